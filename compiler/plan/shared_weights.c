#include "compiler/plan/shared_weights.h"

#include "compiler/hlo/view.h"
#include "compiler/hlo/widen.h"

static bool has_look_up(const HloModule *module, Arena *arena) {
  const HloComputationVector order = hlo_module_post_order(module, arena);
  for (int c = 0; c < order.count; ++c) {
    for (int i = 0; i < order.at[c]->instructions.count; ++i) {
      if (hlo_looks_up_rows(order.at[c]->instructions.at[i])) return true;
    }
  }
  return false;
}

static void offer_layouts(WeightPool *pool, const Hlo *x, const KernelOptions *options,
                          Arena *arena) {
  const Kernel *kernel = select_kernel(x, false, options, arena);
  for (int k = 0; k < x->operand_count; ++k) {
    if (kernel->operand_layouts[k] != NULL)
      weight_pool_offer(pool, x->operands[k]->attributes.literal, kernel->operand_layouts[k]);
  }
}

static void collect_offers(WeightPool *pool, const HloModule *module, const KernelOptions *options,
                           Arena *arena) {
  HloComputationVector pending = {0};
  VECTOR_PUSH(arena, &pending, module->entry);
  for (int c = 0; c < pending.count; ++c) {
    for (int i = 0; i < pending.at[c]->instructions.count; ++i) {
      const Hlo *x = pending.at[c]->instructions.at[i];
      for (int k = 0; hlo_is_control_flow(x) && k < x->callee_count; ++k)
        VECTOR_PUSH(arena, &pending, x->callees[k]);
      if (hlo_is_contraction(x) ||
          (x->opcode == HLO_FUSION && x->attributes.fusion_kind == HLO_OUTPUT_FUSION))
        offer_layouts(pool, x, options, arena);
    }
  }
}

WeightPool *pool_weights(const HloProgram *program, const KernelOptions *options, Arena *arena) {
  WeightPool *pool = weight_pool_create(arena);
  const int count = program->functions.count;
  if (options->device->kind != DEVICE_CPU ||
      (count == 1 && !has_look_up(program->functions.at[0]->module, arena))) {
    return pool;
  }
  for (int i = 0; i < count; ++i)
    collect_offers(pool, program->functions.at[i]->module, options, arena);
  return pool;
}
