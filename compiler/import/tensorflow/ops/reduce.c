// Reductions over dimensions, and the positions of extremes.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static Dims reduced_axes(TfOp *op) { return tf_axes_input(op, 1, hlo_rank(tf_input(op, 0))); }

static Hlo *reduce(TfOp *op, HloOpcode opcode, Hlo *x) {
  Dims axes = reduced_axes(op);
  if (axes.count == 0) return x;
  Hlo *result = hlo_reduce_with(op->builder, opcode, x, axes);
  if (!tf_attr_bool(op, "keep_dims", false)) return result;
  Dims dims = hlo_dims(x);
  for (int i = 0; i < axes.count; i++) dims.at[axes.at[i]] = 1;
  return hlo_reshape(op->builder, result, dims);
}

static void lower_reduction(TfOp *op) {
  tf_set_rounded_output(op, reduce(op, (HloOpcode)op->variant, tf_widened_input(op, 0)));
}

static void lower_mean(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_widened_input(op, 0);
  int64_t count = dims_product(dims_select(hlo_dims(x), reduced_axes(op)));
  if (hlo_type_is(hlo_type(x), HLO_KIND_INTEGER)) {
    // As in TensorFlow, the sum is too wide to overflow, and the mean of no integers is 0.
    x = hlo_convert(b, x, hlo_type_is(hlo_type(x), HLO_KIND_SIGNED) ? HLO_S64 : HLO_U64);
    if (count == 0) count = 1;
  }
  Hlo *divisor = hlo_scalar_like(b, x, (double)count);
  if (sized_along_any(x, reduced_axes(op))) {
    divisor = sized_count_like(b, divisor, x, reduced_axes(op));
    if (hlo_type_is(hlo_type(x), HLO_KIND_INTEGER))
      divisor = hlo_binary_int(b, HLO_MAXIMUM, divisor, 1);
  }
  tf_set_rounded_output(op, hlo_div(b, reduce(op, HLO_ADD, x), divisor));
}

static void lower_euclidean_norm(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_widened_input(op, 0);
  Hlo *sum = reduce(op, HLO_ADD, hlo_mul(b, x, hlo_conjugate(b, x)));
  if (hlo_type_is(hlo_type(x), HLO_KIND_INTEGER)) sum = hlo_convert(b, sum, HLO_F64);
  tf_set_rounded_output(op, hlo_sqrt(b, sum));
}

static void lower_arg_extreme(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_widened_input(op, 0);
  int axis = tf_axis_input(op, 1, hlo_rank(x));
  Hlo *position = nn_arg_extreme(b, (HloOpcode)op->variant, x, axis);
  tf_set_output(op, 0, hlo_convert(b, position, tf_attr_type(op, "output_type", HLO_S64)));
}

static const TfLowering LOWERINGS[] = {
    {"All", lower_reduction, HLO_AND, NULL},
    {"Any", lower_reduction, HLO_OR, NULL},
    {"ArgMax", lower_arg_extreme, HLO_MAXIMUM, NULL},
    {"ArgMin", lower_arg_extreme, HLO_MINIMUM, NULL},
    {"EuclideanNorm", lower_euclidean_norm, 0, NULL},
    {"Max", lower_reduction, HLO_MAXIMUM, NULL},
    {"Mean", lower_mean, 0, NULL},
    {"Min", lower_reduction, HLO_MINIMUM, NULL},
    {"Prod", lower_reduction, HLO_MULTIPLY, NULL},
    {"Sum", lower_reduction, HLO_ADD, NULL},
};

const TfFamily tf_reduce_family = {"Reductions", LOWERINGS, COUNT_OF(LOWERINGS)};
