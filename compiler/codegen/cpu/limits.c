#include "compiler/codegen/cpu/limits.h"

#include "compiler/codegen/results.h"

static Dims limited_dims(const Kernel *kernel) {
  if (kernel->kind == KERNEL_ATTENTION) return hlo_dims(kernel->as.attention->average);
  return result_shape(kernel->body->root, 0)->dims;
}

Limits load_limits(const Emitter *e, const Kernel *kernel) {
  if (kernel->limited == NULL) return (Limits){0};
  const Ir *ir = e->ir;
  const Dims dims = limited_dims(kernel);
  Limits limits = {.elements = dims_product(dims)};
  for (int i = 0; i < hlo_limit_count(kernel->limited); ++i) {
    const HloLimit limit = hlo_limit(kernel->limited, i);
    Value end = LLVMBuildIntCast2(ir->builder, ir_load(ir, HLO_S32, 1, e->inputs[limit.operand]),
                                  ir->index_type, true, "");
    if (limit.dimension == HLO_LENGTH_LIMIT) {
      limits.length = end;
    } else if (limit.dimension == HLO_SHOWN_LIMIT) {
      limits.shown = end;
    } else {
      limits.at[limits.count++] =
          (Limit){end, dims_strides(dims).at[limit.dimension], limit.period};
    }
  }
  if (limits.shown != NULL) limits.shown = ir_least(ir, limits.shown, limits.length);
  return limits;
}

Value needed_units_in(const Ir *ir, const Limits *limits, int64_t span, int64_t unit) {
  for (int i = 0; i < limits->count; ++i) {
    const Limit *limit = &limits->at[i];
    if (limit->stride * limit->period == span)
      return ir_divide_up(ir, ir_with_int(ir, LLVMMul, limit->end, limit->stride), unit);
  }
  return NULL;
}

Value needed_units(const Ir *ir, const Limits *limits, int64_t unit) {
  return needed_units_in(ir, limits, limits->elements, unit);
}

LoopEnds needed_ends(const Ir *ir, const Limits *limits, Dims dims) {
  LoopEnds ends = {0};
  const Dims strides = dims_strides(dims);
  for (int d = 0; d < dims.count; ++d) {
    if (dims.at[d] > 1)
      ends.at[d] = needed_units_in(ir, limits, strides.at[d] * dims.at[d], strides.at[d]);
  }
  return ends;
}

LLVMBasicBlockRef begin_if_needed(const Ir *ir, const Limits *limits, const Affine *first,
                                  int64_t count) {
  Value is_needed = NULL;
  for (int i = 0; i < limits->count; ++i) {
    const Limit *limit = &limits->at[i];
    const int64_t span = limit->stride * limit->period;
    if (count >= span) continue;
    Value place = ir_with_int(ir, LLVMURem, affine_value(ir, first), span);
    Value is_before_end =
        ir_compare_int(ir, LLVMIntULT, place, ir_with_int(ir, LLVMMul, limit->end, limit->stride));
    Value wraps = ir_compare_int(ir, LLVMIntUGT, place, ir_index(ir, span - count));
    Value passes =
        span < limits->elements ? ir_binary(ir, LLVMOr, is_before_end, wraps) : is_before_end;
    is_needed = is_needed != NULL ? ir_binary(ir, LLVMAnd, is_needed, passes) : passes;
  }
  return is_needed != NULL ? ir_begin_if(ir, is_needed) : NULL;
}

void end_if_needed(const Ir *ir, LLVMBasicBlockRef after) {
  if (after != NULL) ir_end_if(ir, after);
}
