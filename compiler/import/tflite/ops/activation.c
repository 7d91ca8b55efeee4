// Elementwise functions of one operand. Of 8-bit levels, most are a table of all 256 results.
#include "compiler/import/nn/activation.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/tflite/ops/curves.h"
#include "compiler/import/tflite/ops/fixed_functions.h"
#include "compiler/import/tflite/ops/levels.h"
#include "compiler/support/integer.h"

typedef Hlo *RealFunction(TfliteOp *op, Hlo *x);

static Hlo *apply_opcode(TfliteOp *op, Hlo *x) {
  return hlo_unary(op->builder, (HloOpcode)op->variant, x);
}

static void lower_opcode(TfliteOp *op) {
  tflite_set_output(op, 0, apply_opcode(op, tflite_input(op, 0)));
}

static void lower_square(TfliteOp *op) {
  tflite_set_output(op, 0, hlo_square(op->builder, tflite_input(op, 0)));
}

static Hlo *tabulate(TfliteOp *op, RealFunction *function) {
  HloBuilder *b = op->builder;
  const NnAffine input = tflite_input_affine(op, 0), output = tflite_output_affine(op);
  Hlo *x = tflite_dequantise(op, tflite_input_tensor(op, 0), tflite_all_levels(b, input.type));
  Hlo *y = hlo_unary(b, HLO_ROUND_NEAREST_AFZ, hlo_scale(b, function(op, x), 1 / output.scale));
  return hlo_convert(b, hlo_offset(b, y, output.zero_point), output.type);
}

static void set_by_curve(TfliteOp *op, RealFunction *function) {
  HloBuilder *b = op->builder;
  const NnAffine input = tflite_input_affine(op, 0), output = tflite_output_affine(op);
  const Curve curve = {function, HLO_F32, input.scale, output.scale, input.zero_point};
  Hlo *y = curve_follow(op, &curve, hlo_convert(b, tflite_input(op, 0), HLO_S32));
  tflite_set_centred_output(op, TFLITE_NO_ACTIVATION, y);
}

static bool has_16_bit_levels(const TfliteOp *op) {
  return tflite_input_has_levels(op, 0) &&
         hlo_type_bytes(tflite_input_tensor(op, 0)->type.held_as) == 2;
}

static void lower_function(TfliteOp *op, RealFunction *function) {
  Hlo *x = tflite_input(op, 0);
  if (!tflite_input_has_levels(op, 0)) {
    tflite_set_output(op, 0, function(op, x));
  } else if (has_16_bit_levels(op)) {
    set_by_curve(op, function);
  } else {
    tflite_set_output(op, 0, tflite_look_up(op, tabulate(op, function), x));
  }
}

static void lower_tabulated(TfliteOp *op) { lower_function(op, apply_opcode); }

// For levels, what is outside the function's domain takes the end of the output's range.
static Hlo *apply_to_positive(TfliteOp *op, Hlo *x) {
  HloBuilder *b = op->builder;
  if (!tflite_input_has_levels(op, 0)) return apply_opcode(op, x);
  const NnAffine output = tflite_output_affine(op);
  const NnLevelRange range = nn_level_range(output, -INFINITY, INFINITY);
  const int32_t end = op->variant == HLO_LOG     ? range.low
                      : op->variant == HLO_RSQRT ? range.high
                                                 : output.zero_point;
  return hlo_except(b, apply_opcode(op, x), hlo_compare_to(b, HLO_LE, x, 0),
                    (double)output.scale * (end - output.zero_point));
}

static void lower_of_positive(TfliteOp *op) { lower_function(op, apply_to_positive); }

static void lower_inverse_root(TfliteOp *op) {
  enum { FRACTION_BITS = 20 };
  HloBuilder *b = op->builder;
  if (!tflite_input_has_levels(op, 0) || has_16_bit_levels(op)) {
    lower_of_positive(op);
    return;
  }
  const NnAffine input = tflite_input_affine(op, 0), output = tflite_output_affine(op);
  Hlo *x = nn_centre_levels(b, tflite_all_levels(b, input.type), input);
  const FixedFactor root = fixed_inverse_root(b, x);
  Hlo *y = nn_rescale_by_arrays(b, hlo_like(b, x, 1), root.mantissa,
                                hlo_offset(b, root.exponent, FRACTION_BITS));
  y = nn_rescale(b, y, ldexp(1 / (double)(sqrtf(input.scale) * output.scale), -FRACTION_BITS));
  Hlo *table =
      nn_store_levels(b, hlo_except(b, y, hlo_compare_to(b, HLO_LE, x, 0), UINT16_MAX), output);
  tflite_set_output(op, 0, tflite_look_up(op, table, tflite_input(op, 0)));
}

// No table follows it closely near zero, so 16-bit levels are multiplied by their inverse root.
static void lower_root(TfliteOp *op) {
  enum { FRACTION_BITS = 15 };
  HloBuilder *b = op->builder;
  if (!has_16_bit_levels(op)) {
    lower_of_positive(op);
    return;
  }
  const double unit = sqrt((double)tflite_input_affine(op, 0).scale);
  Hlo *x = tflite_centred_input(op, 0);
  x = hlo_max(b, x, hlo_like(b, x, 0));
  const FixedFactor inverse = fixed_inverse_root(b, x);
  Hlo *y = nn_rescale_by_arrays(b, hlo_binary_int(b, HLO_SHIFT_LEFT, x, FRACTION_BITS),
                                inverse.mantissa, inverse.exponent);
  y = nn_rescale(b, y, ldexp(unit / tflite_output_affine(op).scale, -FRACTION_BITS));
  tflite_set_centred_output(op, TFLITE_NO_ACTIVATION, y);
}

static void lower_logistic_or_tanh(TfliteOp *op) {
  if (!has_16_bit_levels(op)) {
    lower_function(op, apply_opcode);
    return;
  }
  const float scale = tflite_input_affine(op, 0).scale;
  tflite_check(op, fabs(log2((double)tflite_output_affine(op).scale) + 15) < 1e-3,
               "the output's scale must be 2^-15");
  Hlo *x = tflite_centred_input(op, 0);
  Hlo *y = (op->variant == HLO_TANH ? curve_tanh : curve_logistic)(op->builder, x, scale);
  tflite_set_centred_output(op, TFLITE_NO_ACTIVATION, y);
}

static Hlo *apply_activation(TfliteOp *op, Hlo *x) {
  enum { APPROXIMATE };
  NnActivationKind kind = (NnActivationKind)op->variant;
  if (kind == NN_GELU && tflite_byte_option(op, APPROXIMATE)) kind = NN_GELU_BY_TANH;
  return nn_activate(op->builder, (NnActivation){.kind = kind}, x);
}

static void lower_activation(TfliteOp *op) { lower_function(op, apply_activation); }

static NnMultiplier short_multiplier(float real) {
  NnMultiplier multiplier = nn_multiplier(real);
  multiplier.mantissa =
      (int32_t)min_int(((int64_t)multiplier.mantissa + (1 << 15)) >> 16, INT16_MAX);
  return multiplier;
}

// In 16 bits: x, in the output's scale, times a ramp from 0 at -3 to 1 at 3.
static Hlo *hard_swish_table(TfliteOp *op) {
  enum { EXTRA_BITS = 7 };
  HloBuilder *b = op->builder;
  const NnAffine input = tflite_input_affine(op, 0), output = tflite_output_affine(op);
  const float fine_scale = input.scale / (1 << EXTRA_BITS);
  const NnMultiplier gain = short_multiplier(fine_scale / output.scale);
  const NnMultiplier slope = short_multiplier(fine_scale / (3.0F / 32768));
  if (gain.exponent > 0) return hlo_fail(b, "the output's scale is too small for the input's");
  Hlo *x = nn_centre_levels(b, tflite_all_levels(b, input.type), input);
  x = hlo_binary_int(b, HLO_SHIFT_LEFT, x, EXTRA_BITS);
  Hlo *ramp = fixed_saturating_shift(b, x, (int)max_int(slope.exponent - 1, 0), 16);
  ramp = nn_fraction_product(b, ramp, hlo_like(b, x, slope.mantissa), 16);
  ramp = slope.exponent > 0 ? fixed_saturating_shift(b, ramp, 1, 16)
                            : nn_rounding_shift_by(b, ramp, -slope.exponent);
  ramp = hlo_binary_int(b, HLO_SHIFT_RIGHT_ARITHMETIC, hlo_offset(b, ramp, 1 << 15), 1);
  Hlo *y = hlo_mul(b, ramp, nn_fraction_product(b, x, hlo_like(b, x, gain.mantissa), 16));
  y = hlo_binary_int(b, HLO_DIVIDE, y, 1 << 15);
  return nn_store_levels(b, nn_rounding_shift_by(b, y, -gain.exponent), output);
}

static void lower_hard_swish(TfliteOp *op) {
  if (!tflite_input_has_levels(op, 0) || has_16_bit_levels(op)) {
    lower_activation(op);
    return;
  }
  Hlo *table = hard_swish_table(op);
  tflite_set_output(op, 0, tflite_look_up(op, table, tflite_input(op, 0)));
}

// From the input's scale, times `factor`, to the output's.
static Hlo *rescale(TfliteOp *op, Hlo *centred, double factor) {
  const double scale = tflite_input_affine(op, 0).scale * factor;
  return nn_rescale(op->builder, centred, scale / tflite_output_affine(op).scale);
}

static void lower_relu(TfliteOp *op) {
  const TfliteActivation activation = (TfliteActivation)op->variant;
  if (tflite_input_has_levels(op, 0)) {
    tflite_set_centred_output(op, activation, rescale(op, tflite_centred_input(op, 0), 1));
  } else {
    tflite_set_clamped_output(op, activation, tflite_input(op, 0));
  }
}

static void lower_abs(TfliteOp *op) {
  if (!tflite_input_has_levels(op, 0)) {
    lower_opcode(op);
    return;
  }
  Hlo *size = hlo_abs(op->builder, tflite_centred_input(op, 0));
  tflite_set_centred_output(op, TFLITE_NO_ACTIVATION, rescale(op, size, 1));
}

static void set_leaking_output(TfliteOp *op, Hlo *x, Hlo *leak) {
  HloBuilder *b = op->builder;
  Hlo *y = hlo_select(b, hlo_compare_to(b, HLO_GE, x, 0), rescale(op, x, 1), leak);
  tflite_set_centred_output(op, TFLITE_NO_ACTIVATION, y);
}

static void lower_leaky_relu(TfliteOp *op) {
  enum { ALPHA };
  const NnActivation leaky = {.kind = NN_LEAKY_RELU, .slope = flat_float(op->options, ALPHA)};
  if (!tflite_input_has_levels(op, 0)) {
    tflite_set_output(op, 0, nn_activate(op->builder, leaky, tflite_input(op, 0)));
    return;
  }
  Hlo *x = tflite_centred_input(op, 0);
  set_leaking_output(op, x, rescale(op, x, leaky.slope));
}

static void lower_prelu(TfliteOp *op) {
  HloBuilder *b = op->builder;
  if (!tflite_input_has_levels(op, 0)) {
    Hlo *x = tflite_input(op, 0), *leak = hlo_mul(b, x, tflite_input(op, 1));
    tflite_set_output(op, 0, hlo_select(b, hlo_compare_to(b, HLO_GE, x, 0), x, leak));
    return;
  }
  Hlo *x = tflite_centred_input(op, 0), *leak = hlo_mul(b, x, tflite_centred_input(op, 1));
  set_leaking_output(op, x, rescale(op, leak, tflite_input_affine(op, 1).scale));
}

static const TfliteLowering LOWERINGS[] = {
    {"ABS", lower_abs, HLO_ABS, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"CEIL", lower_opcode, HLO_CEIL, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"COMPLEX_ABS", lower_opcode, HLO_ABS, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"COS", lower_tabulated, HLO_COSINE, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"ELU", lower_activation, NN_ELU, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"EXP", lower_tabulated, HLO_EXP, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"FLOOR", lower_opcode, HLO_FLOOR, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"GELU", lower_activation, NN_GELU, TFLITE_GELU_OPTIONS, TFLITE_QUANTISED},
    {"HARD_SWISH", lower_hard_swish, NN_HARD_SWISH, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"IMAG", lower_opcode, HLO_IMAG, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"LEAKY_RELU", lower_leaky_relu, 0, TFLITE_LEAKY_RELU_OPTIONS, TFLITE_QUANTISED},
    {"LOG", lower_of_positive, HLO_LOG, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"LOGICAL_NOT", lower_opcode, HLO_NOT, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"LOGISTIC", lower_logistic_or_tanh, HLO_LOGISTIC, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"NEG", lower_opcode, HLO_NEGATE, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"PRELU", lower_prelu, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"REAL", lower_opcode, HLO_REAL, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"RELU", lower_relu, TFLITE_RELU, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"RELU6", lower_relu, TFLITE_RELU6, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"RELU_0_TO_1", lower_relu, TFLITE_RELU_0_TO_1, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"RELU_N1_TO_1", lower_relu, TFLITE_RELU_N1_TO_1, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"ROUND", lower_opcode, HLO_ROUND_NEAREST_EVEN, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"RSQRT", lower_inverse_root, HLO_RSQRT, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SIGN", lower_opcode, HLO_SIGN, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"SIN", lower_tabulated, HLO_SINE, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SQRT", lower_root, HLO_SQRT, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SQUARE", lower_square, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"TANH", lower_logistic_or_tanh, HLO_TANH, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
};

const TfliteFamily tflite_activation_family = {"Functions of one operand", LOWERINGS,
                                               COUNT_OF(LOWERINGS)};
