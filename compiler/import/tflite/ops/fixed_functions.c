// The steps and their order decide the last bits, so none may be simplified or made more accurate.
#include "compiler/import/tflite/ops/fixed_functions.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/integer/fixed_point.h"

static int fraction_bits(FixedFormat format) { return format.bits - 1 - format.integer_bits; }

// One of 16 bits is rounded from that of 32.
static Hlo *number(HloBuilder *b, double value, FixedFormat format) {
  const double wide = round(ldexp(value, 31 - format.integer_bits));
  const double greatest = ldexp(1, format.bits - 1) - 1;
  return hlo_scalar(b, HLO_S32, fmin(round(ldexp(wide, format.bits - 32)), greatest));
}

static Hlo *fraction(HloBuilder *b, double value, int bits) {
  return number(b, value, (FixedFormat){bits, 0});
}

Hlo *fixed_saturating_shift(HloBuilder *b, Hlo *x, int count, int bits) {
  const int64_t greatest = ((int64_t)1 << (bits - 1)) - 1;
  Hlo *wide = hlo_convert(b, x, bits + count <= 32 ? HLO_S32 : HLO_S64);
  wide = hlo_clamp(b, hlo_scalar_int(b, hlo_type(wide), -greatest - 1),
                   hlo_binary_int(b, HLO_SHIFT_LEFT, wide, count),
                   hlo_scalar_int(b, hlo_type(wide), greatest));
  return hlo_convert(b, wide, HLO_S32);
}

// For x from -1/4 to just below 0: four terms of the series around -1/8.
static Hlo *exp_near_zero(HloBuilder *b, Hlo *x, int bits) {
  Hlo *u = hlo_add(b, x, fraction(b, 0.125, bits));
  Hlo *square = nn_fraction_product(b, u, u, bits);
  Hlo *cube = nn_fraction_product(b, square, u, bits);
  Hlo *sum = nn_rounding_shift_by(b, nn_fraction_product(b, square, square, bits), 2);
  sum = nn_fraction_product(b, hlo_add(b, sum, cube), fraction(b, 1.0 / 3, bits), bits);
  sum = hlo_add(b, u, nn_rounding_shift_by(b, hlo_add(b, sum, square), 1));
  Hlo *centre = fraction(b, exp(-0.125), bits);
  sum = hlo_add(b, centre, nn_fraction_product(b, centre, sum, bits));
  return hlo_min(b, sum, fraction(b, 1, bits));
}

// Each whole quarter of x that exp_near_zero leaves out is one more factor.
Hlo *fixed_exp(HloBuilder *b, Hlo *x, FixedFormat format) {
  enum { MOST_INTEGER_BITS = 5 };  // Below -32, the result is 0.
  const int bits = format.bits;
  Hlo *quarter = number(b, 0.25, format);
  Hlo *part = hlo_sub(b, hlo_and(b, x, hlo_offset(b, quarter, -1)), quarter);
  Hlo *quarters = hlo_sub(b, part, x);
  Hlo *result =
      exp_near_zero(b, hlo_binary_int(b, HLO_SHIFT_LEFT, part, format.integer_bits), bits);
  for (int power = -2; power < format.integer_bits && power < MOST_INTEGER_BITS; power++) {
    Hlo *bit = hlo_binary_int(b, HLO_AND, quarters, (int64_t)1 << (fraction_bits(format) + power));
    Hlo *scaled = nn_fraction_product(b, result, fraction(b, exp(-ldexp(1, power)), bits), bits);
    result = hlo_select(b, hlo_compare_to(b, HLO_NE, bit, 0), scaled, result);
  }
  if (format.integer_bits > MOST_INTEGER_BITS)
    result = hlo_except(b, result, hlo_compare(b, HLO_LT, x, number(b, -32, format)), 0);
  return hlo_select(b, hlo_compare_to(b, HLO_EQ, x, 0), fraction(b, 1, bits), result);
}

// 2 / (1 + x) for x from 0 to 1, with two integer bits, by Newton's method.
static Hlo *two_over_one_plus(HloBuilder *b, Hlo *x, int bits) {
  const FixedFormat format = {bits, 2};
  Hlo *half =
      hlo_add(b, hlo_binary_int(b, HLO_SHIFT_RIGHT_ARITHMETIC, x, 1), fraction(b, 0.5, bits));
  Hlo *guess = nn_fraction_product(b, half, number(b, -32.0 / 17, format), bits);
  guess = hlo_add(b, guess, number(b, 48.0 / 17, format));
  for (int step = 0; step < 3; step++) {
    Hlo *error = hlo_sub(b, number(b, 1, format), nn_fraction_product(b, half, guess, bits));
    Hlo *change = nn_fraction_product(b, guess, error, bits);
    guess = hlo_add(b, guess, hlo_binary_int(b, HLO_SHIFT_LEFT, change, 2));
  }
  return guess;
}

static Hlo *one_over_one_plus(HloBuilder *b, Hlo *x, int bits) {
  return fixed_saturating_shift(b, two_over_one_plus(b, x, bits), 1, bits);
}

Hlo *fixed_logistic(HloBuilder *b, Hlo *x, FixedFormat format) {
  const int bits = format.bits;
  Hlo *upper = one_over_one_plus(b, fixed_exp(b, hlo_neg(b, hlo_abs(b, x)), format), bits);
  Hlo *lower = hlo_sub(b, fraction(b, 1, bits), upper);
  return hlo_select(b, hlo_compare_to(b, HLO_EQ, x, 0), fraction(b, 0.5, bits),
                    hlo_select(b, hlo_compare_to(b, HLO_GT, x, 0), upper, lower));
}

Hlo *fixed_tanh(HloBuilder *b, Hlo *x, FixedFormat format) {
  const int bits = format.bits;
  const FixedFormat doubled = {bits, format.integer_bits + 1};
  Hlo *sum = two_over_one_plus(b, fixed_exp(b, hlo_neg(b, hlo_abs(b, x)), doubled), bits);
  Hlo *size = hlo_sub(b, sum, number(b, 1, (FixedFormat){bits, 2}));
  return hlo_mul(b, fixed_saturating_shift(b, size, 2, bits), hlo_unary(b, HLO_SIGN, x));
}

FixedNormalised fixed_normalise(HloBuilder *b, Hlo *x) {
  const int bits = 8 * hlo_type_bytes(hlo_type(x));
  Hlo *zeros = hlo_unary(b, HLO_COUNT_LEADING_ZEROS, x);
  Hlo *top = hlo_binary(b, HLO_SHIFT_LEFT, x, zeros);
  top = hlo_convert(b, hlo_binary_int(b, HLO_SHIFT_RIGHT_ARITHMETIC, top, bits - 32), HLO_S32);
  Hlo *exponent = hlo_offset(b, hlo_neg(b, hlo_convert(b, zeros, HLO_S32)), bits - 1);
  return (FixedNormalised){hlo_binary_int(b, HLO_AND, top, INT32_MAX), exponent};
}

FixedFactor fixed_reciprocal(HloBuilder *b, Hlo *x) {
  const FixedNormalised parts = fixed_normalise(b, x);
  return (FixedFactor){one_over_one_plus(b, parts.fraction, 32), hlo_neg(b, parts.exponent)};
}

// 1 / sqrt(x) for x from 1/4 to 1, with three integer bits, by Newton's method.
static Hlo *inverse_root_near_one(HloBuilder *b, Hlo *x) {
  const FixedFormat format = {32, 3};
  Hlo *half = nn_rounding_shift_by(b, x, 1),
      *guess = hlo_broadcast_to(b, number(b, 1, format), hlo_dims(x));
  for (int step = 0; step < 5; step++) {
    Hlo *cube = nn_fraction_product(b, nn_fraction_product(b, guess, guess, 32), guess, 32);
    Hlo *less = nn_fraction_product(b, half, fixed_saturating_shift(b, cube, 6, 32), 32);
    Hlo *more = nn_fraction_product(b, guess, number(b, 1.5, format), 32);
    guess = fixed_saturating_shift(b, hlo_sub(b, more, less), 3, 32);
  }
  return guess;
}

FixedFactor fixed_inverse_root(HloBuilder *b, Hlo *x) {
  // An even shift brings x to between 2^27 and 2^29.
  Hlo *zeros = hlo_unary(b, HLO_COUNT_LEADING_ZEROS, x), *zero = hlo_like(b, x, 0);
  Hlo *pairs = hlo_binary_int(b, HLO_SHIFT_RIGHT_ARITHMETIC, hlo_offset(b, zeros, -3), 1);
  Hlo *count = hlo_add(b, pairs, pairs);
  Hlo *scaled = hlo_binary(b, HLO_SHIFT_LEFT, x, hlo_max(b, count, zero));
  scaled =
      hlo_binary(b, HLO_SHIFT_RIGHT_ARITHMETIC, scaled, hlo_one_minus(b, hlo_min(b, count, zero)));
  Hlo *root =
      nn_fraction_product(b, inverse_root_near_one(b, scaled), fraction(b, M_SQRT1_2, 32), 32);
  Hlo *exponent = hlo_offset(b, pairs, -11), *is_small = hlo_compare_to(b, HLO_LE, x, 1);
  root = hlo_binary(b, HLO_SHIFT_LEFT, root, hlo_max(b, exponent, zero));
  return (FixedFactor){hlo_except(b, root, is_small, INT32_MAX),
                       hlo_except(b, hlo_min(b, exponent, zero), is_small, 0)};
}
