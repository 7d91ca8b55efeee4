// Reductions over dimensions, running ones, and the positions of extremes.
#include <string.h>

#include "compiler/import/linalg/linalg.h"
#include "compiler/import/math/scan.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/nn/window.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

typedef struct Reduction {
  Hlo *x;  // Widened.
  Dims axes;
} Reduction;

static Reduction read_reduction(OnnxOp *op) {
  Hlo *x = hlo_widen(op->builder, onnx_input(op, 0));
  Dims axes = NO_DIMS;
  onnx_moved_ints(op, "axes", 1, strcmp(op->type, "ReduceSum") == 0 ? 13 : 18, &axes);
  if (axes.count == 0 && !onnx_attr_bool(op, "noop_with_empty_axes", false)) {
    axes = dims_range(0, hlo_rank(x));
  }
  return (Reduction){x, onnx_axes(op, axes, hlo_rank(x))};
}

static void set_reduced_output(OnnxOp *op, const Reduction *reduction, Hlo *result, HloType type) {
  if (hlo_failed(op->builder)) return;
  if (onnx_attr_bool(op, "keepdims", true)) {
    Dims dims = hlo_dims(reduction->x);
    for (int i = 0; i < reduction->axes.count; i++) dims.at[reduction->axes.at[i]] = 1;
    result = hlo_reshape(op->builder, result, dims);
  }
  onnx_set_output(op, 0, hlo_convert(op->builder, result, type));
}

static void finish(OnnxOp *op, const Reduction *reduction, Hlo *result) {
  set_reduced_output(op, reduction, result, hlo_type(onnx_input(op, 0)));
}

static Hlo *sum(HloBuilder *b, const Reduction *reduction, Hlo *terms) {
  return hlo_reduce_with(b, HLO_ADD, terms, reduction->axes);
}

static Hlo *as_floats(HloBuilder *b, Hlo *x) {
  return hlo_type_is(hlo_type(x), HLO_KIND_FLOAT) ? x : hlo_convert(b, x, HLO_F64);
}

static void lower_opcode(OnnxOp *op) {
  Reduction r = read_reduction(op);
  finish(op, &r, hlo_reduce_with(op->builder, (HloOpcode)op->variant, r.x, r.axes));
}

static void lower_mean(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Reduction r = read_reduction(op);
  if (hlo_failed(b)) return;
  if (hlo_type_is(hlo_type(r.x), HLO_KIND_INTEGER)) {
    r.x = hlo_convert(b, r.x, hlo_type_is(hlo_type(r.x), HLO_KIND_SIGNED) ? HLO_S64 : HLO_U64);
  }
  Hlo *total = sum(b, &r, r.x);
  finish(op, &r, hlo_div(b, total, sized_count_like(b, total, r.x, r.axes)));
}

static void lower_l1(OnnxOp *op) {
  Reduction r = read_reduction(op);
  finish(op, &r, sum(op->builder, &r, hlo_abs(op->builder, r.x)));
}

static void lower_l2(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Reduction r = read_reduction(op);
  finish(op, &r, hlo_sqrt(b, sum(b, &r, hlo_square(b, as_floats(b, r.x)))));
}

static void lower_sum_square(OnnxOp *op) {
  Reduction r = read_reduction(op);
  finish(op, &r, sum(op->builder, &r, hlo_square(op->builder, r.x)));
}

static void lower_log_sum(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Reduction r = read_reduction(op);
  finish(op, &r, hlo_log(b, sum(b, &r, as_floats(b, r.x))));
}

static void lower_log_sum_exp(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Reduction r = read_reduction(op);
  Hlo *x = as_floats(b, r.x);
  Hlo *shift = hlo_reduce_with(b, HLO_MAXIMUM, x, r.axes);
  shift = hlo_keep_where(b, hlo_unary(b, HLO_IS_FINITE, shift), shift);
  x = hlo_sub(b, x, hlo_broadcast(b, shift, hlo_dims(x), dims_complement(hlo_rank(x), r.axes)));
  finish(op, &r, hlo_add(b, hlo_log(b, sum(b, &r, hlo_exp(b, x))), shift));
}

static void lower_arg_extreme(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = hlo_widen(b, onnx_input(op, 0));
  int axis = onnx_axis(op, onnx_attr_int(op, "axis", 0), hlo_rank(x));
  Reduction r = {x, DIMS(axis)};
  bool takes_last = onnx_attr_bool(op, "select_last_index", false);
  if (takes_last) x = hlo_reverse(b, x, r.axes);
  Hlo *position = nn_arg_extreme(b, (HloOpcode)op->variant, x, axis);
  if (takes_last) {
    Hlo *size = hlo_convert(b, sized_size(b, x, axis), hlo_type(position));
    position = hlo_sub(b, hlo_offset(b, size, -1), position);
  }
  set_reduced_output(op, &r, position, HLO_S64);
}

static void lower_cumulative(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = hlo_widen(b, onnx_input(op, 0));
  int64_t axis = op->input_count > 1 ? onnx_int_input(op, 1) : onnx_attr_int(op, "axis", 0);
  MathScan how = math_plain_scan(b, (MathAccumulation)op->variant, hlo_type(x));
  how.is_reversed = onnx_attr_bool(op, "reverse", false);
  how.is_exclusive = onnx_attr_bool(op, "exclusive", false);
  onnx_set_narrowed_output(op, 0, math_scan(b, &how, x, onnx_axis(op, axis, hlo_rank(x))));
}

static void lower_top_k(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input_of_kind(op, 0, HLO_KIND_INTEGER | HLO_KIND_FLOAT);
  int axis = onnx_axis(op, onnx_attr_int(op, "axis", -1), hlo_rank(x));
  bool is_input = onnx_has_become_input(op, "k", 1, 10);
  if (!is_input) onnx_require_attr(op, "k");
  SizedLength count = {.capacity = onnx_attr_int(op, "k", 0)};
  if (is_input && sized_may_be_computed(b) && !onnx_try_constant_input(op, 1)) {
    count = sized_length_within(b, onnx_input(op, 1), x, axis);
  } else if (is_input) {
    count.capacity = onnx_int_input(op, 1);
  }
  if (!nn_check(b, hlo_dim(x, axis) <= INT32_MAX, "there are too many elements")) return;
  Dims order = nn_channels_last_order(hlo_rank(x), axis);
  x = hlo_transpose(b, x, order);
  HloOpcode extreme = onnx_attr_bool(op, "largest", true) ? HLO_MAXIMUM : HLO_MINIMUM;
  const NnTop top = nn_top_of_length(b, x, count, extreme);
  onnx_set_output(op, 0, hlo_transpose(b, top.values, dims_inverse(order)));
  onnx_set_output(op, 1,
                  hlo_transpose(b, hlo_convert(b, top.positions, HLO_S64), dims_inverse(order)));
}

static void lower_determinant(OnnxOp *op) {
  HloBuilder *b = op->builder;
  onnx_real_input(op, 0);
  Hlo *a = hlo_widen(b, onnx_input_in_ranks(op, 0, 2, HLO_MAX_RANK));
  if (!nn_check(b, hlo_dim(a, -2) == hlo_dim(a, -1), "the matrices must be square")) return;
  onnx_set_narrowed_output(op, 0, linalg_determinant(b, a));
}

#define REDUCTION .inputs = {1, 2}, .attributes = "axes keepdims noop_with_empty_axes"
#define ARG_EXTREME .inputs = {1, 1}, .attributes = "axis keepdims select_last_index"
#define CUMULATIVE .inputs = {2, 2}, .attributes = "exclusive reverse"

static const OnnxLowering LOWERINGS[] = {
    {"ArgMax", lower_arg_extreme, HLO_MAXIMUM, ARG_EXTREME},
    {"ArgMin", lower_arg_extreme, HLO_MINIMUM, ARG_EXTREME},
    {"CumProd", lower_cumulative, MATH_PRODUCT, .since = 26, CUMULATIVE},
    {"CumSum", lower_cumulative, MATH_SUM, .since = 11, CUMULATIVE},
    {"Det", lower_determinant, .since = 11, .inputs = {1, 1}},
    {"LogCumSumExp", lower_cumulative, MATH_LOG_SUM_EXP, .since = 29, .inputs = {1, 1},
     .attributes = "axis"},
    {"ReduceL1", lower_l1, REDUCTION},
    {"ReduceL2", lower_l2, REDUCTION},
    {"ReduceLogSum", lower_log_sum, REDUCTION},
    {"ReduceLogSumExp", lower_log_sum_exp, REDUCTION},
    {"ReduceMax", lower_opcode, HLO_MAXIMUM, REDUCTION},
    {"ReduceMean", lower_mean, REDUCTION},
    {"ReduceMin", lower_opcode, HLO_MINIMUM, REDUCTION},
    {"ReduceProd", lower_opcode, HLO_MULTIPLY, REDUCTION},
    {"ReduceSum", lower_opcode, HLO_ADD, REDUCTION},
    {"ReduceSumSquare", lower_sum_square, REDUCTION},
    {"TopK", lower_top_k, .inputs = {1, 2}, .attributes = "axis k largest sorted"},
};

const OnnxFamily onnx_reduce_family = {"Reductions and ranking", LOWERINGS, COUNT_OF(LOWERINGS),
                                       NULL};
