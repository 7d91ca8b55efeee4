// Normalisation along the last dimension.
#include "compiler/import/nn/softmax.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/normalisation.h"
#include "compiler/import/tflite/ops/curves.h"
#include "compiler/import/tflite/ops/fixed_functions.h"
#include "compiler/import/tflite/ops/levels.h"

enum { SUMMED_FRACTION_BITS = 19 };

// It keeps size 1.
static Hlo *reduce_rows(HloBuilder *b, HloOpcode opcode, Hlo *x) {
  const int last = hlo_rank(x) - 1;
  if (last < 0) return hlo_fail(b, "the input must have at least one dimension");
  return hlo_reshape(b, hlo_reduce_with(b, opcode, x, DIMS(last)),
                     dims_insert(dims_erase(hlo_dims(x), last), last, 1));
}

// How many levels each is below the greatest of its row.
static Hlo *gaps(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = hlo_convert(b, tflite_input(op, 0), HLO_S32);
  return hlo_sub(b, reduce_rows(b, HLO_MAXIMUM, x), x);
}

// exp(-gap * scale) for gaps of 8 bits, as fractions of 32.
static Hlo *exponentials(TfliteOp *op, Hlo *gap, double scale) {
  HloBuilder *b = op->builder;
  const FixedFormat format = {32, 5};
  tflite_check(op, scale > 0, "beta must be positive");
  const NnMultiplier multiplier = nn_multiplier(ldexp(scale, 31 - format.integer_bits));
  Hlo *all = hlo_iota(b, HLO_S32, DIMS(UINT8_MAX + 1), 0);
  Hlo *table = fixed_exp(b, nn_rescale_by(b, hlo_neg(b, all), multiplier), format);
  const double widest = floor(ldexp(31, 31 - format.integer_bits - multiplier.exponent));
  return tflite_look_up(op, hlo_keep_where(b, hlo_compare_to(b, HLO_LE, all, widest), table), gap);
}

static Hlo *sum_of_exponentials(HloBuilder *b, Hlo *terms) {
  const bool fits_32_bits = hlo_dim(terms, -1) < 1 << (31 - SUMMED_FRACTION_BITS);
  terms = nn_rounding_shift_by(b, terms, 31 - SUMMED_FRACTION_BITS);
  return reduce_rows(b, HLO_ADD, hlo_convert(b, terms, fits_32_bits ? HLO_S32 : HLO_S64));
}

// The result's levels span 0 to 1, whatever scale the file gives them.
static Hlo *softmax_of_8_bits(TfliteOp *op, double scale) {
  HloBuilder *b = op->builder;
  const HloType type = tflite_output_affine(op).type;
  Hlo *terms = exponentials(op, gaps(op), scale);
  const FixedFactor reciprocal = fixed_reciprocal(b, sum_of_exponentials(b, terms));
  const int dropped_bits = 31 - SUMMED_FRACTION_BITS - 8 * hlo_type_bytes(type);
  Hlo *count = hlo_offset(b, hlo_neg(b, reciprocal.exponent), dropped_bits);
  Hlo *mantissa = hlo_keep_where(b, hlo_compare_to(b, HLO_LE, count, 31), reciprocal.mantissa);
  Hlo *shares = nn_rounding_shift(b, nn_fraction_product(b, terms, mantissa, 32),
                                  hlo_min(b, count, hlo_like(b, count, 31)));
  shares = hlo_add(b, shares, hlo_convert(b, hlo_lowest(b, type), HLO_S32));
  return hlo_convert(b, nn_saturate(b, shares, type), type);
}

static Hlo *exponential(TfliteOp *op, Hlo *x) { return hlo_exp(op->builder, x); }
static Hlo *log_of_one_plus(TfliteOp *op, Hlo *x) { return hlo_unary(op->builder, HLO_LOG1P, x); }

static Hlo *one_over_one_plus(TfliteOp *op, Hlo *x) {
  return hlo_reciprocal(op->builder, hlo_offset(op->builder, x, 1));
}

// Of a FixedNormalised's fraction. The result has 15 bits of fraction.
static Hlo *function_of_fraction(TfliteOp *op, Hlo *(*function)(TfliteOp *, Hlo *), Hlo *fraction) {
  HloBuilder *b = op->builder;
  const Curve curve = {function, HLO_F64, 1.0 / UINT16_MAX, 2.0 / UINT16_MAX, INT16_MIN};
  Hlo *x = hlo_offset(b, nn_rounding_shift_by(b, fraction, 15), INT16_MIN);
  return curve_follow(op, &curve, nn_saturate(b, x, HLO_S16));
}

static Hlo *softmax_of_16_bits(TfliteOp *op, float scale) {
  HloBuilder *b = op->builder;
  const Curve curve = {exponential, HLO_F64, 10.0 / UINT16_MAX, 2.0 / UINT16_MAX, INT16_MAX};
  tflite_check(op, scale > 0, "beta must be positive");
  Hlo *x = nn_rescale(b, hlo_neg(b, gaps(op)), scale / curve.input_scale);
  Hlo *terms = curve_follow(op, &curve, nn_saturate(b, hlo_offset(b, x, INT16_MAX), HLO_S16));
  const HloType sum_type = hlo_dim(terms, -1) <= UINT16_MAX ? HLO_S32 : HLO_S64;
  const FixedNormalised sum =
      fixed_normalise(b, reduce_rows(b, HLO_ADD, hlo_convert(b, terms, sum_type)));
  Hlo *shares = hlo_mul(b, terms, function_of_fraction(op, one_over_one_plus, sum.fraction));
  shares = nn_rounding_shift(b, shares, hlo_min(b, sum.exponent, hlo_like(b, sum.exponent, 31)));
  return hlo_convert(b, nn_saturate(b, shares, HLO_S16), HLO_S16);
}

static void lower_softmax(TfliteOp *op) {
  enum { BETA };
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  const float beta = flat_float(op->options, BETA);
  if (!tflite_input_has_levels(op, 0)) {
    if (beta != 1) x = hlo_scale(b, x, beta);
    tflite_set_converted_output(op, 0, nn_softmax(b, x, hlo_rank(x) - 1).probabilities);
    return;
  }
  const NnAffine input = tflite_input_affine(op, 0);
  tflite_set_output(op, 0,
                    hlo_type_bytes(input.type) == 1
                        ? softmax_of_8_bits(op, (double)input.scale * beta)
                        : softmax_of_16_bits(op, input.scale * beta));
}

static void lower_log_softmax(TfliteOp *op) {
  enum { FRACTION_BITS = 15 };
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  if (!tflite_input_has_levels(op, 0)) {
    tflite_set_converted_output(op, 0, nn_softmax(b, x, hlo_rank(x) - 1).logarithms);
    return;
  }
  tflite_check(op, hlo_type_bytes(hlo_type(x)) == 1, "it is not supported for 16-bit levels");
  const double scale = tflite_input_affine(op, 0).scale;
  Hlo *gap = gaps(op);
  const FixedNormalised sum =
      fixed_normalise(b, sum_of_exponentials(b, exponentials(op, gap, scale)));
  Hlo *logarithm = nn_rescale(b, hlo_offset(b, sum.exponent, -SUMMED_FRACTION_BITS),
                              ldexp(M_LN2, FRACTION_BITS));
  logarithm = hlo_add(b, logarithm, function_of_fraction(op, log_of_one_plus, sum.fraction));
  Hlo *y = hlo_neg(b, hlo_add(b, nn_rescale(b, gap, ldexp(scale, FRACTION_BITS)), logarithm));
  y = nn_rescale(b, y, ldexp(1 / tflite_output_affine(op).scale, -FRACTION_BITS));
  tflite_set_centred_output(op, TFLITE_NO_ACTIVATION, y);
}

static void lower_l2_normalisation(TfliteOp *op) {
  enum { FUSED_ACTIVATION };
  enum { FRACTION_BITS = 7 };
  HloBuilder *b = op->builder;
  tflite_check(op, tflite_activation_option(op, FUSED_ACTIVATION) == TFLITE_NO_ACTIVATION,
               "a fused activation is not supported");
  const bool has_levels = tflite_input_has_levels(op, 0);
  Hlo *x = has_levels ? tflite_centred_input(op, 0) : tflite_input(op, 0);
  Hlo *sum = reduce_rows(b, HLO_ADD, hlo_square(b, x));
  if (!has_levels) {
    tflite_set_output(op, 0, hlo_div(b, x, hlo_max(b, hlo_sqrt(b, sum), hlo_like(b, sum, 1e-6))));
    return;
  }
  const NnAffine output = tflite_output_affine(op);
  tflite_check(op, hlo_type_bytes(output.type) == 1 && output.scale == ldexp(1, -FRACTION_BITS),
               "the output must have 8 bits and a scale of 1/128");
  FixedFactor root = fixed_inverse_root(b, sum);
  if (output.type == HLO_U8) {
    x = hlo_binary_int(b, HLO_SHIFT_LEFT, x, FRACTION_BITS);
  } else {
    root.exponent = hlo_offset(b, root.exponent, FRACTION_BITS);
  }
  tflite_set_centred_output(op, TFLITE_NO_ACTIVATION,
                            nn_rescale_by_arrays(b, x, root.mantissa, root.exponent));
}

static void lower_local_response(TfliteOp *op) {
  enum { RADIUS, BIAS, ALPHA, BETA };
  Hlo *x = tflite_input_of_rank(op, 0, 4);
  const int64_t radius = tflite_int_option(op, RADIUS);
  if (!tflite_check(op, radius >= 0, "the radius must not be negative")) return;
  const NnLocalResponse options = {.axis = 3,
                                   .before = radius,
                                   .after = radius,
                                   .bias = flat_float(op->options, BIAS),
                                   .alpha = flat_float(op->options, ALPHA),
                                   .beta = flat_float(op->options, BETA)};
  tflite_set_output(op, 0, nn_normalise_locally(op->builder, x, options));
}

static const TfliteLowering LOWERINGS[] = {
    {"L2_NORMALIZATION", lower_l2_normalisation, 0, TFLITE_L2_NORM_OPTIONS, TFLITE_QUANTISED},
    {"LOCAL_RESPONSE_NORMALIZATION", lower_local_response, 0,
     TFLITE_LOCAL_RESPONSE_NORMALIZATION_OPTIONS, TFLITE_PLAIN},
    {"LOG_SOFTMAX", lower_log_softmax, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SOFTMAX", lower_softmax, 0, TFLITE_SOFTMAX_OPTIONS, TFLITE_QUANTISED},
};

const TfliteFamily tflite_normalisation_family = {"Normalisation", LOWERINGS, COUNT_OF(LOWERINGS)};
