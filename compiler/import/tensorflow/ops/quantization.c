// Fake quantisation, which rounds floats to the values that a few bits could hold, and the
// expansion of weights that were stored as such bits.
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/quantisation.h"
#include "compiler/import/tensorflow/ops/inputs.h"

typedef enum RangeSource { FROM_ATTRIBUTES, PER_TENSOR, PER_CHANNEL } RangeSource;

static Hlo *range_end(TfOp *op, int index, const Hlo *x) {
  Hlo *end = tf_input(op, index);
  tf_check_dims(op, "each end of the range", end,
                op->variant == PER_CHANNEL ? DIMS(hlo_dim(x, -1)) : NO_DIMS);
  return end;
}

static NnNudgedRange nudge(TfOp *op, Hlo *low, Hlo *high) {
  NnLevels levels = {tf_attr_int(op, "num_bits", 8), tf_attr_bool(op, "narrow_range", false)};
  tf_check(op, levels.bits >= 2 && levels.bits <= 16, "num_bits must be between 2 and 16");
  return nn_nudge_range(op->builder, low, high, levels);
}

// The ends follow the quantised tensor, which is input `index`.
static NnNudgedRange read_range(TfOp *op, int index) {
  HloBuilder *b = op->builder;
  if (op->variant != FROM_ATTRIBUTES) {
    Hlo *x = tf_input(op, index), *low = range_end(op, index + 1, x);
    return nudge(op, low, range_end(op, index + 2, x));
  }
  float low = tf_attr_float(op, "min", -6), high = tf_attr_float(op, "max", 6);
  if (!(low < high)) hlo_fail(b, "min must be less than max");
  Hlo *low_end = hlo_scalar(b, HLO_F32, low);
  return nudge(op, low_end, hlo_scalar(b, HLO_F32, high));
}

static void lower_fake_quant(TfOp *op) {
  HloBuilder *b = op->builder;
  NnNudgedRange range = read_range(op, 0);
  tf_set_output(op, 0, nn_fake_quantise(b, tf_input(op, 0), &range, op->variant == PER_TENSOR));
}

static void lower_fake_quant_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *dy = tf_input(op, 0), *x = tf_input(op, 1);
  NnNudgedRange range = read_range(op, 1);
  Hlo *inside = hlo_compare(b, HLO_EQ, x, hlo_clamp(b, range.low, x, range.high));
  tf_set_output(op, 0, hlo_keep_where(b, hlo_or(b, inside, range.is_unset), dy));
  if (op->variant == FROM_ATTRIBUTES) return;
  Dims summed = dims_range(0, hlo_rank(x) - (op->variant == PER_CHANNEL));
  Hlo *below = hlo_keep_where(b, hlo_compare(b, HLO_LT, x, range.low), dy);
  Hlo *above = hlo_keep_where(b, hlo_compare(b, HLO_GT, x, range.high), dy);
  tf_set_output(op, 1, hlo_reduce_with(b, HLO_ADD, below, summed));
  tf_set_output(op, 2, hlo_reduce_with(b, HLO_ADD, above, summed));
}

// The dimension along which the range varies, or none.
static Dims range_dimensions(TfOp *op, const Hlo *x) {
  int64_t axis = tf_attr_int(op, "axis", -1);
  return axis == -1 ? NO_DIMS : DIMS(tf_axis(op, axis, hlo_rank(x)));
}

static Hlo *spread_range(TfOp *op, Hlo *end, const Hlo *x) {
  return hlo_broadcast(op->builder, end, hlo_dims(x), range_dimensions(op, x));
}

// The variant is the version.
static void lower_quantize_and_dequantize(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_widened_input(op, 0);
  int64_t bits = op->variant == 3 ? tf_int_input(op, 3) : tf_attr_int(op, "num_bits", 8);
  if (bits < 1 || bits > 62) hlo_fail(b, "num_bits must be between 1 and 62");
  bool is_given = tf_attr_bool(op, "range_given", op->variant == 3);
  NnRange range = {.axes = range_dimensions(op, x)};
  if (is_given) {
    range.low = tf_widened_input(op, 1);
    range.high = tf_widened_input(op, 2);
  } else {
    range = nn_observe_range(b, x, range.axes);
  }
  NnRounding rounding = {
      .levels = {bits, tf_attr_bool(op, "narrow_range", false)},
      .is_signed = tf_attr_bool(op, "signed_input", true),
      .clamps = is_given,
      .rounds_half_up = !strcmp(tf_attr_string(op, "round_mode", "HALF_TO_EVEN"), "HALF_UP")};
  tf_set_rounded_output(op, nn_round_to_levels(b, x, &range, rounding));
}

static void lower_quantize_and_dequantize_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 1), *low = spread_range(op, tf_input(op, 2), x);
  Hlo *clamped = hlo_clamp(b, low, x, spread_range(op, tf_input(op, 3), x));
  tf_set_output(op, 0, hlo_keep_where(b, hlo_compare(b, HLO_EQ, x, clamped), tf_input(op, 0)));
  for (int i = 1; i <= 2; i++) tf_set_output(op, i, hlo_like(b, tf_input(op, i + 1), 0));
}

static void lower_dequantize(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input_of_kind(op, 0, HLO_KIND_INTEGER), *low = tf_input(op, 1),
      *high = tf_input(op, 2);
  if (range_dimensions(op, x).count == 0) {
    low = tf_one_element_input(op, 1);
    high = tf_one_element_input(op, 2);
  }
  const char *mode = tf_attr_string(op, "mode", "MIN_COMBINED");
  NnLevelMapping mapping = NN_FROM_LOW;
  if (!strcmp(mode, "MIN_FIRST")) mapping = NN_FROM_ROUNDED_LOW;
  if (!strcmp(mode, "SCALED")) mapping = NN_SYMMETRIC;
  NnRange range = {low, high, range_dimensions(op, x)};
  Hlo *y = nn_dequantise(b, x, &range, mapping, tf_attr_bool(op, "narrow_range", false));
  tf_set_output(op, 0, hlo_convert(b, y, tf_attr_type(op, "dtype", HLO_F32)));
}

static const char GRADIENT_OUTPUTS[] = "backprops_wrt_input backprop_wrt_min backprop_wrt_max";

static const TfLowering LOWERINGS[] = {
    {"Dequantize", lower_dequantize, 0, NULL},
    {"FakeQuantWithMinMaxArgs", lower_fake_quant, FROM_ATTRIBUTES, NULL},
    {"FakeQuantWithMinMaxArgsGradient", lower_fake_quant_gradient, FROM_ATTRIBUTES, NULL},
    {"FakeQuantWithMinMaxVars", lower_fake_quant, PER_TENSOR, NULL},
    {"FakeQuantWithMinMaxVarsGradient", lower_fake_quant_gradient, PER_TENSOR, GRADIENT_OUTPUTS},
    {"FakeQuantWithMinMaxVarsPerChannel", lower_fake_quant, PER_CHANNEL, NULL},
    {"FakeQuantWithMinMaxVarsPerChannelGradient", lower_fake_quant_gradient, PER_CHANNEL,
     GRADIENT_OUTPUTS},
    {"QuantizeAndDequantizeV2", lower_quantize_and_dequantize, 2, NULL},
    {"QuantizeAndDequantizeV3", lower_quantize_and_dequantize, 3, NULL},
    {"QuantizeAndDequantizeV4", lower_quantize_and_dequantize, 4, NULL},
    {"QuantizeAndDequantizeV4Grad", lower_quantize_and_dequantize_gradient, 0,
     "input_backprop input_min_backprop input_max_backprop"},
};

const TfFamily tf_quantization_family = {"Quantisation", LOWERINGS, COUNT_OF(LOWERINGS)};
