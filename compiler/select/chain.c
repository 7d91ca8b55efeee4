#include "compiler/select/chain.h"

// Without a window, all of a contraction's rows are one line.
static const Contraction *cut_into_lines(const Contraction *whole, int64_t rows,
                                         const Device *device, Arena *arena) {
  Contraction c = *whole;
  c.lines = c.row.outputs / rows;
  c.row.outputs = c.row.inputs = rows;
  Axis *axis = &c.line_axes[c.line_axis_count++];
  *axis = c.row;
  axis->outputs = axis->inputs = c.lines;
  axis->input_pitch *= rows;
  return retile_contraction(&c, device, arena);
}

// By itself a stage would see the chain's parameters, and not the constants that they are.
static const Kernel *select_stage(Kernel *chain, const HloStage *stage, Hlo *const *operands,
                                  const KernelOptions *options, Arena *arena) {
  const Device *device = options->device;
  Hlo *const *inside = stage->kernel->operands;
  Hlo *alone = arena_copy(arena, stage->kernel, sizeof(Hlo));
  alone->operands = ARENA_ARRAY(arena, Hlo *, alone->operand_count);
  for (int k = 0; k < alone->operand_count; ++k) {
    alone->operands[k] =
        inside[k]->opcode == HLO_PARAMETER ? operands[inside[k]->attributes.number] : inside[k];
  }
  const KernelOptions direct = {.device = device, .no_winograd = true, .pool = options->pool};
  Kernel *kernel = arena_copy(arena, select_kernel(alone, false, &direct, arena), sizeof(Kernel));
  for (int k = 0; k < alone->operand_count; ++k) {
    if (kernel->operand_layouts[k] != NULL)
      chain->operand_layouts[inside[k]->attributes.number] = kernel->operand_layouts[k];
  }
  if (stage->contraction != NULL && !stage->has_window) {
    kernel->as.contraction =
        cut_into_lines(kernel->as.contraction, stage->rows_in_a_line, device, arena);
  }
  return kernel;
}

bool select_chain(Kernel *kernel, Hlo *const *operands, const KernelOptions *options,
                  Arena *arena) {
  Chain chain = {0};
  if (!hlo_describe_chain(kernel->body, &chain.cut)) return false;
  for (int i = 0; i < chain.cut.count; ++i)
    chain.stages[i] = select_stage(kernel, &chain.cut.stages[i], operands, options, arena);
  kernel->kind = KERNEL_CHAIN;
  kernel->as.chain = arena_copy(arena, &chain, sizeof chain);
  kernel->scratch_bytes = chain.cut.tasks * chain.cut.task_bytes;
  return true;
}

const Chain *retile_chain(const Chain *chain, const Device *level, Arena *arena) {
  Chain *copy = arena_copy(arena, chain, sizeof *chain);
  for (int i = 0; i < chain->cut.count; ++i)
    copy->stages[i] = retile_kernel(chain->stages[i], level, arena);
  return copy;
}
