// The ops that compute on quantised integers. A tensor comes with the two ends of its range, which
// may be known only at run time, and each op gives those of its output.
#include <float.h>
#include <math.h>
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/integer_layers.h"
#include "compiler/import/nn/pooling.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/ops/window.h"

typedef struct Ranged {
  Hlo *levels, *low, *high;
} Ranged;

static Ranged ranged_input(TfOp *op, int index, int low_index) {
  Ranged x = {.levels = tf_input_of_kind(op, index, HLO_KIND_INTEGER)};
  x.low = tf_one_element_input(op, low_index);
  x.high = tf_one_element_input(op, low_index + 1);
  return x;
}

static void set_outputs(TfOp *op, Ranged y) {
  tf_set_output(op, 0, y.levels);
  tf_set_output(op, 1, y.low);
  tf_set_output(op, 2, y.high);
}

static double step_count(HloType type) { return ldexp(1, 8 * hlo_type_bytes(type)) - 1; }

static double least_level(HloType type) {
  return hlo_type_is(type, HLO_KIND_SIGNED) ? -(step_count(type) + 1) / 2 : 0;
}

static Hlo *round_away(HloBuilder *b, Hlo *x) { return hlo_unary(b, HLO_ROUND_NEAREST_AFZ, x); }

// Steps to a unit, or 0 for an empty range.
static Hlo *density(HloBuilder *b, Hlo *width, HloType type) {
  Hlo *steps = hlo_div(b, hlo_like(b, width, step_count(type)), width);
  return hlo_except(b, steps, hlo_compare_to(b, HLO_EQ, width, 0), 0);
}

static Hlo *step_of(HloBuilder *b, Ranged x) {
  Hlo *width = hlo_sub(b, x.high, x.low);
  return hlo_div(b, width, hlo_like(b, width, step_count(hlo_type(x.levels))));
}

// In the precision of `value`. The low end counts as a whole number of steps. Nothing is clamped.
static Hlo *level_of(HloBuilder *b, Hlo *value, Hlo *low, Hlo *high, HloType type) {
  Hlo *steps = density(b, hlo_convert(b, hlo_sub(b, high, low), hlo_type(value)), type);
  Hlo *first = round_away(b, hlo_mul(b, hlo_convert(b, low, hlo_type(value)), steps));
  Hlo *level = round_away(b, hlo_mul(b, value, steps));
  return hlo_sub(b, level, hlo_offset(b, first, -least_level(type)));
}

static Hlo *level_of_number(HloBuilder *b, double value, Ranged x, HloType type) {
  Hlo *level = level_of(b, hlo_scalar(b, HLO_F64, value), x.low, x.high, hlo_type(x.levels));
  return hlo_convert(b, level, type);
}

// The reverse, in `precision`.
static Hlo *value_of(HloBuilder *b, Ranged x, HloType precision) {
  const HloType type = hlo_type(x.levels);
  Hlo *width = hlo_convert(b, hlo_sub(b, x.high, x.low), precision);
  Hlo *step = hlo_div(b, width, hlo_like(b, width, step_count(type)));
  Hlo *short_step = hlo_convert(b, step, HLO_F32);
  Hlo *low = hlo_mul(b, round_away(b, hlo_div(b, x.low, short_step)), short_step);
  low = hlo_select(b, hlo_compare_to(b, HLO_EQ, width, 0), x.low, low);
  Hlo *zero = hlo_sub(b, hlo_convert(b, low, precision), hlo_scale(b, step, least_level(type)));
  Hlo *scaled = hlo_mul(b, hlo_convert(b, x.levels, precision), step);
  return hlo_convert(b, hlo_add(b, scaled, zero), HLO_F32);
}

// What would take `end` to `level`, or the greatest float if their signs differ.
static Hlo *factor_to_reach(HloBuilder *b, double level, Hlo *end) {
  Hlo *is_other_side = hlo_compare_to(b, HLO_LE, hlo_scale(b, end, level), 0);
  return hlo_except(b, hlo_div(b, hlo_like(b, end, level), end), is_other_side, FLT_MAX);
}

// Widens the range so that level 0 is zero. The levels are left as floats.
static Ranged quantise_scaled(TfOp *op, Ranged x, Dims axes, HloType type) {
  HloBuilder *b = op->builder;
  const double first = least_level(type) + tf_attr_bool(op, "narrow_range", false);
  const double last = least_level(type) + step_count(type);
  Hlo *factor = factor_to_reach(b, first, x.low);
  factor = hlo_min(b, factor, factor_to_reach(b, last, x.high));
  Hlo *levels = hlo_mul(b, x.levels, hlo_broadcast(b, factor, hlo_dims(x.levels), axes));
  levels = hlo_max(b, levels, hlo_like(b, levels, first));
  const bool is_to_even = !strcmp(tf_attr_string(op, "round_mode", ""), "HALF_TO_EVEN");
  Ranged y = {.levels = is_to_even ? hlo_unary(b, HLO_ROUND_NEAREST_EVEN, levels)
                                   : round_away(b, levels)};
  y.low = hlo_div(b, hlo_like(b, factor, first), factor);
  y.high = hlo_div(b, hlo_like(b, factor, last), factor);
  return y;
}

static void lower_quantize(TfOp *op) {
  HloBuilder *b = op->builder;
  tf_require_attr(op, "T");
  const HloType type = tf_attr_type(op, "T", HLO_U8);
  Hlo *x = tf_input_of_kind(op, 0, HLO_KIND_FLOAT);
  const int64_t axis = tf_attr_int(op, "axis", -1);
  const Dims axes = axis == -1 ? NO_DIMS : DIMS(tf_axis(op, axis, hlo_rank(x)));
  Hlo *low = axis == -1 ? tf_one_element_input(op, 1) : tf_input(op, 1);
  Hlo *high = axis == -1 ? tf_one_element_input(op, 2) : tf_input(op, 2);
  // The range is made to hold zero, and not to be too narrow.
  Hlo *size = hlo_abs(b, low);
  size = hlo_max(b, size, hlo_abs(b, high));
  size = hlo_max(b, size, hlo_like(b, size, 1));
  Hlo *least_width = hlo_scale(b, size, tf_attr_float(op, "ensure_minimum_range", 0.01F));
  low = hlo_min(b, low, hlo_like(b, low, 0));
  high = hlo_max(b, high, hlo_add(b, low, least_width));
  Ranged y = {x, low, hlo_max(b, high, hlo_like(b, high, 0))};
  low = hlo_broadcast(b, y.low, hlo_dims(x), axes);
  high = hlo_broadcast(b, y.high, hlo_dims(x), axes);
  const char *mode = tf_attr_string(op, "mode", "MIN_COMBINED");
  if (!strcmp(mode, "SCALED")) {
    y = quantise_scaled(op, y, axes, type);
  } else if (!strcmp(mode, "MIN_FIRST")) {
    y.levels = level_of(b, x, low, high, type);
  } else {
    tf_check(op, !strcmp(mode, "MIN_COMBINED"), "mode must be MIN_COMBINED, MIN_FIRST or SCALED");
    Hlo *steps = density(b, hlo_sub(b, high, low), type);
    y.levels =
        round_away(b, hlo_offset(b, hlo_mul(b, hlo_sub(b, x, low), steps), least_level(type)));
  }
  y.levels = hlo_convert(b, y.levels, type);
  set_outputs(op, y);
}

static Ranged byte_input(TfOp *op, int index) {
  Ranged x = ranged_input(op, index, 2 + 2 * index);
  tf_check(op, hlo_type_bytes(hlo_type(x.levels)) == 1, "input %d must have 8 bits", index);
  return x;
}

static NnIntegers integers_of(HloBuilder *b, Ranged x) {
  return (NnIntegers){x.levels, level_of_number(b, 0, x, HLO_S32)};
}

// A range need not hold zero, and then its zero point is no level.
static bool has_level_for_zero(TfOp *op, NnIntegers x) {
  const HloLiteral *known = tf_try_constant(op, x.zero_point);
  const double steps =
      known ? hlo_literal_get_double(known, 0) - least_level(hlo_type(x.levels)) : -1;
  return steps >= 0 && steps <= UINT8_MAX;
}

static NnIntegers weights_of(TfOp *op, Ranged weights) {
  HloBuilder *b = op->builder;
  const NnIntegers w = integers_of(b, weights);
  if (has_level_for_zero(op, w)) return w;
  return (NnIntegers){hlo_sub(b, hlo_convert(b, w.levels, HLO_S32), w.zero_point), NULL};
}

static void set_sums(TfOp *op, Hlo *sums, Ranged x, Ranged weights, const char *type_attribute) {
  HloBuilder *b = op->builder;
  tf_check(op, tf_attr_type(op, type_attribute, HLO_S32) == HLO_S32, "%s must be qint32",
           type_attribute);
  Hlo *step = step_of(b, x);
  step = hlo_mul(b, step, step_of(b, weights));
  Hlo *low = hlo_scale(b, step, INT32_MIN);
  set_outputs(op, (Ranged){sums, low, hlo_neg(b, low)});
}

static void lower_matmul(TfOp *op) {
  HloBuilder *b = op->builder;
  Ranged x = byte_input(op, 0), w = byte_input(op, 1);
  tf_check(op, hlo_rank(x.levels) == 2 && hlo_rank(w.levels) == 2, "both inputs must have rank 2");
  if (tf_attr_bool(op, "transpose_a", false)) x.levels = hlo_transpose(b, x.levels, DIMS(1, 0));
  if (tf_attr_bool(op, "transpose_b", false)) w.levels = hlo_transpose(b, w.levels, DIMS(1, 0));
  const NnIntegers weights = weights_of(op, w);
  set_sums(op, nn_integer_product(b, integers_of(b, x), weights, NULL), x, w, "Toutput");
}

static void lower_convolution(TfOp *op) {
  HloBuilder *b = op->builder;
  const Ranged x = byte_input(op, 0), w = byte_input(op, 1);
  tf_check(op, hlo_rank(x.levels) == 4 && hlo_rank(w.levels) == 4, "both inputs must have rank 4");
  tf_require_attr(op, "strides");
  if (hlo_failed(b)) return;
  const Dims strides = tf_window_attr(op, "strides", 4);
  const NnConvolution convolution = {
      .window = tf_window(op, hlo_dims(x.levels), nn_filter_window_sizes(hlo_dims(w.levels)),
                          strides, tf_window_attr(op, "dilations", 4))};
  const NnIntegers image = integers_of(b, x), filter = weights_of(op, w);
  Hlo *sums = NULL;
  if (has_level_for_zero(op, image) || !strcmp(tf_attr_string(op, "padding", ""), "VALID")) {
    sums = nn_integer_convolution(b, image, filter, NULL, &convolution);
  } else {
    // No level can pad the image, so each window loses the zero point of just its own taps.
    const NnIntegers ones = {hlo_like(b, x.levels, 1), NULL};
    Hlo *totals = nn_integer_convolution(b, ones, filter, NULL, &convolution);
    sums = nn_integer_convolution(b, (NnIntegers){x.levels, NULL}, filter, NULL, &convolution);
    sums = hlo_sub(b, sums, hlo_mul(b, totals, image.zero_point));
  }
  set_sums(op, sums, x, w, "out_type");
}

// The sum's range is so wide that its steps are fine and it cannot overflow.
static void lower_bias_add(TfOp *op) {
  HloBuilder *b = op->builder;
  const Ranged terms[] = {byte_input(op, 0), byte_input(op, 1)};
  tf_check_dims(op, "the bias", terms[1].levels, DIMS(hlo_dim(terms[0].levels, -1)));
  tf_check(op, tf_attr_type(op, "out_type", HLO_S32) == HLO_S32, "out_type must be qint32");
  Hlo *extreme = hlo_max(b, terms[0].high, terms[1].high);
  extreme = hlo_max(b, extreme, hlo_neg(b, hlo_min(b, terms[0].low, terms[1].low)));
  Ranged y = {.high = hlo_scale(b, extreme, 1 << 17)};
  y.low = hlo_neg(b, y.high);
  Hlo *steps = density(b, hlo_sub(b, y.high, y.low), HLO_S32);
  for (int i = 0; i < 2; i++) {
    Hlo *levels = round_away(b, hlo_mul(b, value_of(b, terms[i], HLO_F32), steps));
    levels = hlo_convert(b, levels, HLO_S32);
    y.levels = i == 0 ? levels : hlo_add(b, y.levels, levels);
  }
  y.levels = hlo_add(b, y.levels, level_of_number(b, 0, y, HLO_S32));
  set_outputs(op, y);
}

static Ranged used_range(HloBuilder *b, Ranged x) {
  const Dims all = dims_range(0, hlo_rank(x.levels));
  Ranged least = x, greatest = x;
  least.levels = hlo_reduce_with(b, HLO_MINIMUM, x.levels, all);
  greatest.levels = hlo_reduce_with(b, HLO_MAXIMUM, x.levels, all);
  Hlo *low = value_of(b, least, HLO_F64);
  low = hlo_min(b, low, hlo_like(b, low, 0));
  return (Ranged){x.levels, low, value_of(b, greatest, HLO_F64)};
}

static void lower_requantization_range(TfOp *op) {
  const Ranged used = used_range(op->builder, ranged_input(op, 0, 1));
  tf_set_output(op, 0, used.low);
  tf_set_output(op, 1, used.high);
}

// The variant says that the new range is the one that the values use.
static void lower_requantize(TfOp *op) {
  HloBuilder *b = op->builder;
  const Ranged x = ranged_input(op, 0, 1);
  tf_check(op, hlo_type(x.levels) == HLO_S32 && tf_attr_type(op, "out_type", HLO_U8) == HLO_U8,
           "it must turn qint32 into quint8");
  Ranged y = op->variant ? used_range(b, x) : ranged_input(op, 0, 3);
  Hlo *steps = density(b, hlo_sub(b, y.high, y.low), HLO_U8);
  Hlo *factor = hlo_mul(b, step_of(b, x), steps);
  Hlo *middle = hlo_scale(b, hlo_add(b, x.low, x.high), 0.5);
  Hlo *shift = hlo_offset(b, hlo_mul(b, hlo_sub(b, middle, y.low), steps), 0.5);
  Hlo *levels = hlo_add(b, hlo_mul(b, hlo_convert(b, x.levels, HLO_F32), factor), shift);
  y.levels = hlo_convert(b, levels, HLO_U8);
  set_outputs(op, y);
}

// The variant is the greatest value, or 0 for none.
static void lower_relu(TfOp *op) {
  HloBuilder *b = op->builder;
  Ranged x = ranged_input(op, 0, 1);
  const HloType type = hlo_type(x.levels);
  x.levels = hlo_max(b, x.levels, level_of_number(b, 0, x, type));
  if (op->variant) x.levels = hlo_min(b, x.levels, level_of_number(b, op->variant, x, type));
  set_outputs(op, x);
}

// The variant is the reduction. An average is rounded towards zero.
static void lower_pool(TfOp *op) {
  HloBuilder *b = op->builder;
  Ranged x = ranged_input(op, 0, 1);
  tf_check(op, hlo_rank(x.levels) == 4, "the input must have rank 4");
  tf_require_attr(op, "ksize");
  tf_require_attr(op, "strides");
  if (hlo_failed(b)) return;
  const Dims sizes = tf_window_attr(op, "ksize", 4);
  const HloWindow window =
      tf_window(op, hlo_dims(x.levels), sizes, tf_window_attr(op, "strides", 4), dims_filled(4, 1));
  if (op->variant == HLO_MAXIMUM) {
    x.levels = nn_max_pool(b, x.levels, &window);
  } else {
    Hlo *wide = hlo_convert(b, x.levels, HLO_S32);
    Hlo *counts = hlo_reduce_window_with(b, HLO_ADD, hlo_like(b, wide, 1), &window);
    Hlo *means = hlo_div(b, hlo_reduce_window_with(b, HLO_ADD, wide, &window), counts);
    x.levels = hlo_convert(b, means, hlo_type(x.levels));
  }
  set_outputs(op, x);
}

static const char OUTPUTS[] = "output output_min output_max";
static const char LAYER_OUTPUTS[] = "output min_output max_output";
static const char ACTIVATIONS[] = "activations min_activations max_activations";

static const TfLowering LOWERINGS[] = {
    {"QuantizeDownAndShrinkRange", lower_requantize, true, OUTPUTS},
    {"QuantizeV2", lower_quantize, 0, OUTPUTS},
    {"QuantizedAvgPool", lower_pool, HLO_ADD, LAYER_OUTPUTS},
    {"QuantizedBiasAdd", lower_bias_add, 0, "output min_out max_out"},
    {"QuantizedConv2D", lower_convolution, 0, LAYER_OUTPUTS},
    {"QuantizedMatMul", lower_matmul, 0, "out min_out max_out"},
    {"QuantizedMaxPool", lower_pool, HLO_MAXIMUM, LAYER_OUTPUTS},
    {"QuantizedRelu", lower_relu, 0, ACTIVATIONS},
    {"QuantizedRelu6", lower_relu, 6, ACTIVATIONS},
    {"RequantizationRange", lower_requantization_range, 0, "output_min output_max"},
    {"Requantize", lower_requantize, false, OUTPUTS},
};

const TfFamily tf_quantized_layers_family = {"Quantised layers", LOWERINGS, COUNT_OF(LOWERINGS)};
