// Reductions, running sums and ranking.
#include "compiler/hlo/formula.h"
#include "compiler/import/math/scan.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/tflite/ops/levels.h"
#include "compiler/support/integer.h"

// Input 1 lists the axes. Sets `count` to how many elements each result reduces.
static Hlo *reduce(TfliteOp *op, HloOpcode opcode, Hlo *x, int64_t *count) {
  enum { KEEP_DIMS };
  HloBuilder *b = op->builder;
  const Dims axes = hlo_rank(x) == 0 ? NO_DIMS : tflite_axes_input(op, 1, hlo_rank(x));
  Dims kept = hlo_dims(x);
  *count = dims_product(dims_select(kept, axes));
  for (int i = 0; i < axes.count; i++) kept.at[axes.at[i]] = 1;
  x = hlo_reduce_with(b, opcode, x, axes);
  return tflite_byte_option(op, KEEP_DIMS) ? hlo_reshape(b, x, kept) : x;
}

static void lower_reduction(TfliteOp *op) {
  int64_t count;
  tflite_set_output(op, 0, reduce(op, (HloOpcode)op->variant, tflite_input(op, 0), &count));
}

// The mantissa is first made as much larger as it can be, and is then rounded down.
static NnMultiplier divided(NnMultiplier multiplier, int64_t count) {
  const int shift =
      (int)min_int(min_int(63 - __builtin_clzll((uint64_t)count), 32), 31 + multiplier.exponent);
  return (NnMultiplier){(int32_t)(multiplier.mantissa * ((int64_t)1 << shift) / count),
                        multiplier.exponent - shift};
}

// Null if it is fixed.
static Hlo *real_count(TfliteOp *op) {
  const Hlo *x = tflite_input(op, 0);
  const Dims axes = x->sizes ? tflite_axes_input(op, 1, hlo_rank(x)) : NO_DIMS;
  return sized_along_any(x, axes) ? sized_count(op->builder, x, axes) : NULL;
}

// The variant says whether it is a mean.
static void lower_sum(TfliteOp *op) {
  HloBuilder *b = op->builder;
  int64_t count;
  if (tflite_input_has_levels(op, 0)) {
    const double scale = tflite_input_affine(op, 0).scale;
    NnMultiplier multiplier = nn_multiplier(scale / tflite_output_affine(op).scale);
    Hlo *sum = reduce(op, HLO_ADD, tflite_centred_input(op, 0), &count);
    tflite_check(op, !op->variant || !real_count(op), "a quantised mean needs axes of fixed sizes");
    if (op->variant && count > 0) multiplier = divided(multiplier, count);
    tflite_set_centred_output(op, TFLITE_NO_ACTIVATION, nn_rescale_by(b, sum, multiplier));
    return;
  }
  Hlo *x = tflite_input(op, 0);
  const bool widens = op->variant && hlo_type_is(hlo_type(x), HLO_KIND_INTEGER);
  Hlo *sum = reduce(op, HLO_ADD, widens ? hlo_convert(b, x, HLO_S64) : hlo_widen(b, x), &count);
  Hlo *real = op->variant ? real_count(op) : NULL;
  if (real) {
    sum = hlo_div(b, sum, hlo_convert(b, hlo_binary_int(b, HLO_MAXIMUM, real, 1), hlo_type(sum)));
  } else if (op->variant && count > 0) {
    sum = hlo_div(b, sum, hlo_like(b, sum, (double)count));
  }
  tflite_set_output(op, 0, hlo_convert(b, sum, hlo_type(x)));
}

static void lower_cumulative_sum(TfliteOp *op) {
  enum { EXCLUSIVE, REVERSE };
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  const int axis = tflite_axis_input(op, 1, hlo_rank(x));
  MathScan how = math_plain_scan(b, MATH_SUM, hlo_type(x));
  how.is_reversed = tflite_byte_option(op, REVERSE);
  how.is_exclusive = tflite_byte_option(op, EXCLUSIVE);
  if (!hlo_failed(b)) tflite_set_output(op, 0, math_scan(b, &how, x, axis));
}

static void lower_arg_extreme(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  const int axis = tflite_axis_input(op, 1, hlo_rank(x));
  if (!tflite_check(op, hlo_dim(x, axis) > 0, "the axis is empty")) return;
  tflite_set_converted_output(op, 0, nn_arg_extreme(op->builder, (HloOpcode)op->variant, x, axis));
}

static void lower_top_k(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  const SizedLength count = tflite_is_computed(op, 1)
                                ? sized_length_within(b, tflite_input(op, 1), x, -1)
                                : tflite_length_input(op, 1);
  if (!tflite_check(op, hlo_rank(x) > 0 && (count.size || count.capacity <= hlo_dim(x, -1)),
                    "k is more than a row holds"))
    return;
  const NnTop top = nn_top_of_length(b, x, count, HLO_MAXIMUM);
  tflite_set_output(op, 0, top.values);
  tflite_set_converted_output(op, 1, top.positions);
}

static void lower_bucketise(TfliteOp *op) {
  enum { BOUNDARIES };
  HloBuilder *b = op->builder;
  const FlatVector list = flat_vector(op->options, BOUNDARIES, sizeof(float));
  HloLiteral *boundaries = hlo_literal_new(HLO_F32, DIMS(list.count));
  for (int i = 0; i < list.count; i++)
    hlo_literal_set_double(boundaries, i, flat_float_at(list, i));
  Hlo *sorted = hlo_constant(b, boundaries), *x = tflite_input(op, 0);
  if (hlo_type(x) != HLO_F64) x = hlo_convert(b, x, HLO_F32);
  tflite_set_converted_output(op, 0,
                              nn_search_sorted(b, hlo_convert(b, sorted, hlo_type(x)), x, HLO_LE));
}

static const TfliteLowering LOWERINGS[] = {
    {"ARG_MAX", lower_arg_extreme, HLO_MAXIMUM, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"ARG_MIN", lower_arg_extreme, HLO_MINIMUM, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"BUCKETIZE", lower_bucketise, 0, TFLITE_BUCKETIZE_OPTIONS, TFLITE_PLAIN},
    {"CUMSUM", lower_cumulative_sum, 0, TFLITE_CUMSUM_OPTIONS, TFLITE_PLAIN},
    {"MEAN", lower_sum, true, TFLITE_REDUCER_OPTIONS, TFLITE_QUANTISED},
    {"REDUCE_ALL", lower_reduction, HLO_AND, TFLITE_REDUCER_OPTIONS, TFLITE_PLAIN},
    {"REDUCE_ANY", lower_reduction, HLO_OR, TFLITE_REDUCER_OPTIONS, TFLITE_PLAIN},
    {"REDUCE_MAX", lower_reduction, HLO_MAXIMUM, TFLITE_REDUCER_OPTIONS, TFLITE_QUANTISED},
    {"REDUCE_MIN", lower_reduction, HLO_MINIMUM, TFLITE_REDUCER_OPTIONS, TFLITE_QUANTISED},
    {"REDUCE_PROD", lower_reduction, HLO_MULTIPLY, TFLITE_REDUCER_OPTIONS, TFLITE_PLAIN},
    {"SUM", lower_sum, false, TFLITE_REDUCER_OPTIONS, TFLITE_QUANTISED},
    {"TOPK_V2", lower_top_k, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
};

const TfliteFamily tflite_reduction_family = {"Reductions and ranking", LOWERINGS,
                                              COUNT_OF(LOWERINGS)};
