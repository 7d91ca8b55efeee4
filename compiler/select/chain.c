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

static const Kernel *select_stage(Kernel *chain, const HloStage *stage, Hlo *const *operands,
                                  const Device *device, Arena *arena) {
  const KernelOptions options = {.device = device, .no_winograd = true};
  if (stage->contraction == NULL) return select_kernel(stage->kernel, false, &options, arena);
  const int64_t weights = stage->kernel->operands[stage->weights]->attributes.number;
  Hlo *alone = arena_copy(arena, stage->kernel, sizeof(Hlo));
  alone->operands = arena_copy(arena, (const void *)alone->operands,
                               (size_t)alone->operand_count * sizeof(Hlo *));
  alone->operands[stage->weights] = operands[weights];
  Kernel *kernel = arena_copy(arena, select_kernel(alone, false, &options, arena), sizeof(Kernel));
  chain->operand_layouts[weights] = kernel->operand_layouts[stage->weights];
  if (!stage->has_window) {
    kernel->as.contraction =
        cut_into_lines(kernel->as.contraction, stage->rows_in_a_line, device, arena);
  }
  return kernel;
}

bool select_chain(Kernel *kernel, Hlo *const *operands, const Device *device, Arena *arena) {
  Chain chain = {0};
  if (!hlo_describe_chain(kernel->body, &chain.cut)) return false;
  for (int i = 0; i < chain.cut.count; ++i)
    chain.stages[i] = select_stage(kernel, &chain.cut.stages[i], operands, device, arena);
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
