#include "compiler/select/kernel.h"

#include "compiler/block_loop/block_loop.h"
#include "compiler/hlo/fft_step.h"
#include "compiler/hlo/limits.h"
#include "compiler/hlo/routine.h"
#include "compiler/hlo/view.h"
#include "compiler/hlo/widen.h"
#include "compiler/select/chain.h"
#include "compiler/select/gpu.h"
#include "compiler/select/narrow_weights.h"
#include "compiler/select/row_group.h"
#include "compiler/select/weight_pool.h"
#include "compiler/support/integer.h"

// The computation is not the module's, which stays as it is.
static const HloComputation *wrap(const Hlo *instruction, Arena *arena) {
  HloComputation *body = ARENA_NEW(arena, HloComputation);
  Hlo *root = arena_copy(arena, instruction, sizeof *instruction);
  root->operands = ARENA_ARRAY(arena, Hlo *, root->operand_count);
  for (int i = 0; i < root->operand_count; ++i) {
    Hlo *parameter = root->operands[i] = ARENA_NEW(arena, Hlo);
    *parameter = (Hlo){.opcode = HLO_PARAMETER,
                       .shape = instruction->operands[i]->shape,
                       .attributes.number = i,
                       .position = i};
    VECTOR_PUSH(arena, &body->parameters, parameter);
    VECTOR_PUSH(arena, &body->instructions, parameter);
  }
  root->position = body->instructions.count;
  VECTOR_PUSH(arena, &body->instructions, root);
  body->root = root;
  return body;
}

// The kinds that all devices share. A device may then find a better one.
static void select_by_root(Kernel *kernel) {
  static const KernelKind KINDS[HLO_OPCODE_COUNT] = {[HLO_CONCATENATE] = KERNEL_CONCATENATION,
                                                     [HLO_DYNAMIC_UPDATE_SLICE] = KERNEL_UPDATE,
                                                     [HLO_FFT_STEP] = KERNEL_BUTTERFLIES,
                                                     [HLO_PAD] = KERNEL_PAD,
                                                     [HLO_SCATTER] = KERNEL_ORDERED_SCATTER};
  const Hlo *root = kernel->body->root;
  kernel->kind = KINDS[root->opcode];
  if (hlo_updates_in_place(root))
    kernel->updated_operand = (int)root->operands[0]->attributes.number;
}

static int count_uses(const HloComputation *body, const Hlo *value) {
  int uses = 0;
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *user = body->instructions.at[i];
    for (int k = 0; k < user->operand_count; ++k) uses += user->operands[k] == value;
  }
  return uses;
}

// The constant that x is, if nothing else in the body reads it. `operands` are those of the kernel,
// outside its body.
static const HloLiteral *own_constant(const Kernel *kernel, const Hlo *x, Hlo *const *operands) {
  if (x->opcode != HLO_PARAMETER) return NULL;
  const Hlo *given = operands[x->attributes.number];
  return given->opcode == HLO_CONSTANT && count_uses(kernel->body, x) == 1
             ? given->attributes.literal
             : NULL;
}

static void set_layout(Kernel *kernel, const Hlo *parameter, const WeightLayout *layout) {
  if (parameter != NULL) kernel->operand_layouts[parameter->attributes.number] = layout;
}

static void select_cpu_contraction(Kernel *kernel, const Hlo *x, Hlo *const *operands,
                                   const KernelOptions *options, Arena *arena) {
  const Hlo *weights = hlo_stored_array(x->operands[1]);
  const HloLiteral *values = own_constant(kernel, weights, operands);
  const Contraction *c = select_contraction(x, values, 0, options->device, arena);
  const WeightLayout *shared =
      values != NULL ? weight_pool_layout(options->pool, values, &c->weights) : NULL;
  const bool shares_panels = shared != NULL && shared->form == WEIGHTS_IN_PANELS;
  if (shares_panels && !sums_in_core_registers(c, options->device))
    c = select_contraction(x, values, shared->panel_width, options->device, arena);
  kernel->kind = KERNEL_TILED_CONTRACTION;
  kernel->as.contraction = c;
  if (c->packs_at_run_time) kernel->scratch_bytes = weight_layout_bytes(&c->weights);
  if (c->packs_at_run_time || c->weights.form == WEIGHTS_AS_GIVEN) return;
  set_layout(kernel, weights, &c->weights);
  set_layout(kernel, hlo_widen_operand(x->operands[1], HLO_SCALES), &c->scaling.scales);
  set_layout(kernel, hlo_widen_operand(x->operands[1], HLO_ZEROS), &c->scaling.zeros);
  if (x->opcode != HLO_CONVOLUTION || options->no_winograd || shares_panels ||
      has_narrow_weights(c))
    return;
  const Winograd *winograd = select_winograd(x, values, shared, options->device, arena);
  if (winograd == NULL) return;
  kernel->kind = KERNEL_WINOGRAD;
  kernel->as.winograd = winograd;
  set_layout(kernel, weights, &winograd->weights);
  kernel->scratch_bytes =
      winograd->tasks * winograd_task_scratch(winograd) * (int64_t)sizeof(float);
}

// A look-up finds its rows in the panels of a contraction that has the same weights.
static void select_table_layouts(Kernel *kernel, const Hlo *table, Hlo *const *operands,
                                 WeightPool *pool, Arena *arena) {
  const bool is_widened = table->opcode == HLO_WIDEN;
  for (int k = 0; k < (is_widened ? table->operand_count : 1); ++k) {
    const Hlo *part = is_widened ? table->operands[k] : table;
    const HloLiteral *values = own_constant(kernel, part, operands);
    if (values == NULL || kernel->operand_layouts[part->attributes.number] != NULL) continue;
    const WeightLayout *layout = weight_pool_layout(pool, values, NULL);
    if (layout == NULL && k == HLO_LEVELS && hlo_element_count(part) >= HLO_LEAST_NARROW_WEIGHTS)
      layout = select_table_layout(values, arena);
    set_layout(kernel, part, layout);
  }
}

static void select_sort_kernel(Kernel *kernel, const Hlo *x, const Device *device, Arena *arena) {
  kernel->kind = KERNEL_SORT;
  kernel->as.sort = select_cpu_sort(kernel->body, x, device, arena);
  kernel->scratch_bytes = kernel->as.sort->tasks * kernel->as.sort->task_bytes;
}

// Each task has scratch of its own.
static void select_routine(Kernel *kernel, const Hlo *x) {
  enum { MOST_TASKS = 8 };
  const HloRoutine routine = hlo_routine_of(x);
  kernel->kind = KERNEL_ROUTINE;
  kernel->as.matrices_in_a_task = ceil_div(routine.batch, MOST_TASKS);
  kernel->scratch_bytes = ceil_div(routine.batch, kernel->as.matrices_in_a_task) * routine.work *
                          hlo_type_bytes(hlo_type(x->operands[0]));
}

// A CPU has read all of a row for its reductions before it stores any. A GPU's spare threads read
// what others store.
static OperandUse use_in_rows(const RowKernel *rows, const Hlo *user, OperandUse own) {
  const bool stays_in_row = hlo_keeps_positions(user) || user->opcode == HLO_REDUCE ||
                            row_group_spreads(rows->group, user);
  return stays_in_row && rows->team.size == 0 ? own : OPERAND_READ_FREELY;
}

// For each of the body's instructions.
static OperandUse *find_uses(const Kernel *kernel, Arena *arena) {
  const HloComputation *body = kernel->body;
  OperandUse *uses = ARENA_ARRAY(arena, OperandUse, body->instructions.count);
  uses[body->root->position] = OPERAND_READ_IN_PLACE;
  for (int i = body->instructions.count - 1; i >= 0; --i) {
    const Hlo *user = body->instructions.at[i];
    OperandUse use = hlo_keeps_positions(user) ? uses[i] : OPERAND_READ_FREELY;
    if (hlo_fft_step_keeps_columns(user)) use = OPERAND_READ_IN_PLACE;
    if (kernel->kind == KERNEL_ROW_GROUP) use = use_in_rows(&kernel->as.rows, user, uses[i]);
    for (int k = hlo_updates_in_place(user) ? 1 : 0; k < user->operand_count; ++k) {
      OperandUse *operand = &uses[user->operands[k]->position];
      if (use > *operand) *operand = use;
    }
  }
  return uses;
}

// The body's code is repeated for each row of a tile, so it must be short.
static void select_tiled_transpose(Kernel *kernel, Arena *arena) {
  enum { MOST_INSTRUCTIONS = 24 };
  const HloVector instructions = kernel->body->instructions;
  if (instructions.count > MOST_INSTRUCTIONS) return;
  const OperandUse *uses = find_uses(kernel, arena);
  const Hlo *transpose = NULL;
  for (int i = 0; i < instructions.count; ++i) {
    const Hlo *x = instructions.at[i];
    if (hlo_is_reduction(x) || hlo_opcode_is(x->opcode, HLO_TRANSCENDENTAL)) return;
    if (hlo_is_scattering_transpose(x) && uses[i] == OPERAND_READ_IN_PLACE) transpose = x;
  }
  if (transpose == NULL) return;
  kernel->kind = KERNEL_TILED_TRANSPOSE;
  kernel->as.instruction = transpose;
}

const Kernel *select_kernel(const Hlo *instruction, bool is_unrolled, const KernelOptions *options,
                            Arena *arena) {
  Kernel *kernel = ARENA_NEW(arena, Kernel);
  *kernel = (Kernel){
      .body =
          instruction->opcode == HLO_FUSION ? instruction->callees[0] : wrap(instruction, arena),
      .limited = hlo_limit_count(instruction) > 0 ? instruction : NULL,
      .operand_layouts = ARENA_ARRAY(arena, const WeightLayout *, instruction->operand_count),
      .updated_operand = NO_OPERAND,
      .index_bytes = options->device->pointer_bytes};
  if (select_chain(kernel, instruction->operands, options, arena)) return kernel;
  select_by_root(kernel);
  kernel->as.attention = select_attention(kernel->body, options->device, arena);
  if (kernel->as.attention != NULL) {
    kernel->kind = KERNEL_ATTENTION;
    kernel->scratch_bytes = attention_scratch_bytes(kernel->as.attention);
  }
  const RowGroup *group = find_row_group(kernel->body, arena);
  if (group != NULL) {
    kernel->kind = KERNEL_ROW_GROUP;
    kernel->as.rows.group = group;
  }
  // Any other body has at most one instruction that needs loops of its own.
  for (int i = 0; kernel->kind != KERNEL_ATTENTION && i < kernel->body->instructions.count; ++i) {
    const Hlo *x = kernel->body->instructions.at[i];
    if (x->opcode == HLO_REDUCE_PREFIX) {
      kernel->kind = KERNEL_PREFIXES;
      kernel->as.instruction = x;
    } else if (hlo_is_linear_algebra(x)) {
      select_routine(kernel, x);
    } else if (options->device->kind == DEVICE_CPU && hlo_is_contraction(x) && !is_unrolled) {
      select_cpu_contraction(kernel, x, instruction->operands, options, arena);
    } else if (options->device->kind == DEVICE_CPU && x->opcode == HLO_SORT) {
      select_sort_kernel(kernel, x, options->device, arena);
    }
  }
  const bool reads_packed =
      options->device->kind == DEVICE_CPU && !is_unrolled && options->pool != NULL;
  for (int i = 0; reads_packed && i < kernel->body->instructions.count; ++i) {
    const Hlo *x = kernel->body->instructions.at[i];
    if (hlo_looks_up_rows(x) && kernel->kind != KERNEL_ATTENTION)
      select_table_layouts(kernel, x->operands[0], instruction->operands, options->pool, arena);
  }
  if (options->device->kind == DEVICE_GPU) {
    select_gpu_kernel(kernel, options->device, arena);
  } else if (kernel->kind == KERNEL_ELEMENTS && !is_unrolled &&
             device_lanes(options->device, 4) > 1) {
    select_tiled_transpose(kernel, arena);
  }
  return kernel;
}

const Kernel *retile_kernel(const Kernel *kernel, const Device *level, Arena *arena) {
  Kernel *copy = arena_copy(arena, kernel, sizeof *kernel);
  if (kernel->kind == KERNEL_WINOGRAD) {
    copy->as.winograd = retile_winograd(kernel->as.winograd, level, arena);
  } else if (kernel->kind == KERNEL_CHAIN) {
    copy->as.chain = retile_chain(kernel->as.chain, level, arena);
  } else if (kernel->kind == KERNEL_TILED_CONTRACTION) {
    copy->as.contraction = retile_contraction(kernel->as.contraction, level, arena);
  } else if (kernel->kind == KERNEL_ATTENTION) {
    copy->as.attention = select_attention(kernel->body, level, arena);
  }
  return copy;
}

const Hlo *kernel_namesake(const Kernel *kernel) {
  switch (kernel->kind) {
    case KERNEL_PREFIXES:
    case KERNEL_LIBRARY_CALL:
    case KERNEL_PLAIN_CONTRACTION:
      return kernel->as.instruction;
    case KERNEL_ATTENTION:
      return kernel->as.attention->scores;
    case KERNEL_TILED_CONTRACTION:
      return kernel->as.contraction->instruction;
    case KERNEL_CHAIN:
      return kernel->as.chain->cut.stages[kernel->as.chain->cut.count - 1].contraction;
    case KERNEL_WINOGRAD:
      return kernel->as.winograd->convolution;
    case KERNEL_BLOCK_TILES:
      return kernel->as.gpu_tiling->instruction;
    case KERNEL_DEPTHWISE:
      return kernel->as.depthwise.convolution;
    case KERNEL_BLOCK_LOOP:
      return kernel->as.loop->loop;
    case KERNEL_TEAM_REDUCTION:
      return kernel->as.teams.reduce;
    case KERNEL_ROW_GROUP:
      return kernel->as.rows.group->reduce;
    case KERNEL_SORT:
      return kernel->as.sort->instruction;
    case KERNEL_TOP_K:
      return kernel->as.top.sort;
    default:
      return kernel->body->root;
  }
}

const OperandUse *kernel_operand_uses(const Kernel *kernel, Arena *arena) {
  const HloComputation *body = kernel->body;
  const OperandUse *uses = find_uses(kernel, arena);
  OperandUse *by_operand = ARENA_ARRAY(arena, OperandUse, body->parameters.count);
  for (int i = 0; i < body->parameters.count; ++i) {
    by_operand[i] = uses[body->parameters.at[i]->position];
  }
  for (int i = 0; kernel->limited != NULL && i < hlo_limit_count(kernel->limited); ++i)
    by_operand[hlo_limit(kernel->limited, i).operand] = OPERAND_READ_FREELY;
  return by_operand;
}
