#include "compiler/integer/fixed_point.h"

#include <math.h>

#include "compiler/hlo/formula.h"

NnMultiplier nn_multiplier(double real) {
  if (!(fabs(real) < 0x1p30 - 1))
    return (NnMultiplier){real < 0 ? -INT32_MAX : INT32_MAX, HLO_MOST_RESCALE};
  int exponent;
  int64_t mantissa = llround(frexp(real, &exponent) * 0x1p31);
  if (mantissa > INT32_MAX) {
    mantissa /= 2;
    exponent++;
  }
  return exponent < HLO_LEAST_RESCALE ? (NnMultiplier){0}
                                      : (NnMultiplier){(int32_t)mantissa, exponent};
}

static Hlo *shift_right(HloBuilder *b, Hlo *x, Hlo *count) {
  return hlo_binary(b, HLO_SHIFT_RIGHT_ARITHMETIC, x, count);
}

static Hlo *power_of_two(HloBuilder *b, Hlo *exponent) {
  return hlo_binary(b, HLO_SHIFT_LEFT, hlo_scalar_like(b, exponent, 1), exponent);
}

static Hlo *wide_product(HloBuilder *b, Hlo *x, Hlo *y) {
  return hlo_mul(b, hlo_convert(b, x, HLO_S64), hlo_convert(b, y, HLO_S64));
}

// Ties go up. The count is positive.
static Hlo *shift_to_nearest(HloBuilder *b, Hlo *x, Hlo *count) {
  count = hlo_convert(b, count, hlo_type(x));
  return shift_right(b, hlo_add(b, x, power_of_two(b, hlo_offset(b, count, -1))), count);
}

Hlo *nn_fraction_product(HloBuilder *b, Hlo *x, Hlo *y, int bits) {
  Hlo *product = bits == 32 ? wide_product(b, x, y) : hlo_mul(b, x, y);
  return hlo_convert(b, shift_to_nearest(b, product, hlo_scalar_like(b, x, bits - 1)), HLO_S32);
}

static Hlo *one_if_negative(HloBuilder *b, Hlo *x) {
  return hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, x, 8 * hlo_type_bytes(hlo_type(x)) - 1);
}

// Adding a half first could overflow, so this looks at what the shift drops.
Hlo *nn_rounding_shift(HloBuilder *b, Hlo *x, Hlo *count) {
  Hlo *mask = hlo_offset(b, power_of_two(b, count), -1);
  Hlo *limit =
      hlo_add(b, hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, mask, 1), one_if_negative(b, x));
  Hlo *rounds_up = hlo_compare(b, HLO_GT, hlo_and(b, x, mask), limit);
  return hlo_add(b, shift_right(b, x, count), hlo_convert(b, rounds_up, hlo_type(x)));
}

Hlo *nn_rounding_shift_by(HloBuilder *b, Hlo *x, int count) {
  return count == 0 ? x : nn_rounding_shift(b, x, hlo_scalar_like(b, x, count));
}

static Hlo *positive_part(HloBuilder *b, Hlo *x) { return hlo_max(b, x, hlo_like(b, x, 0)); }

Hlo *nn_rescale_by_arrays(HloBuilder *b, Hlo *x, Hlo *mantissas, Hlo *exponents) {
  return hlo_ternary(b, HLO_RESCALE, x, mantissas, exponents);
}

static Hlo *subtract_from(HloBuilder *b, int64_t minuend, Hlo *x) {
  return hlo_sub(b, hlo_scalar_int(b, hlo_type(x), minuend), x);
}

static Hlo *rescale_rounding_once(HloBuilder *b, Hlo *x, Hlo *mantissas, Hlo *exponents) {
  if (hlo_type(x) == HLO_S64) {
    // Bits that are worth less than 2^-14 in the result make room for those that 16 bits need.
    Hlo *dropped = positive_part(b, subtract_from(b, -14, exponents));
    x = nn_saturate(b, shift_right(b, x, hlo_convert(b, dropped, HLO_S64)), HLO_S32);
    x = hlo_convert(b, x, HLO_S32);
    exponents = hlo_add(b, exponents, dropped);
  }
  return hlo_ternary(b, HLO_RESCALE_ONCE, x, mantissas, exponents);
}

static Hlo *rescale_by_short_mantissas(HloBuilder *b, Hlo *x, Hlo *mantissas, Hlo *exponents) {
  mantissas = shift_to_nearest(b, hlo_convert(b, mantissas, HLO_S64), hlo_scalar(b, HLO_S64, 16));
  Hlo *product = wide_product(b, x, nn_saturate(b, mantissas, HLO_S16));
  return hlo_convert(b, shift_to_nearest(b, product, subtract_from(b, 15, exponents)), HLO_S32);
}

Hlo *nn_rescale_channels(HloBuilder *b, Hlo *x, const NnMultiplier *multipliers, int64_t count,
                         NnRescaling rescaling) {
  const Dims dims = count == 1 ? NO_DIMS : DIMS(count);
  HloLiteral *mantissa_list = hlo_literal_new(HLO_S32, dims);
  HloLiteral *exponent_list = hlo_literal_new(HLO_S32, dims);
  for (int64_t i = 0; i < count; i++) {
    hlo_literal_set_int(mantissa_list, i, multipliers[i].mantissa);
    hlo_literal_set_int(exponent_list, i, multipliers[i].exponent);
  }
  Hlo *mantissas = hlo_constant(b, mantissa_list), *exponents = hlo_constant(b, exponent_list);
  if (rescaling == NN_ROUND_ONCE) return rescale_rounding_once(b, x, mantissas, exponents);
  if (rescaling == NN_SHORT_MANTISSA) return rescale_by_short_mantissas(b, x, mantissas, exponents);
  return nn_rescale_by_arrays(b, x, mantissas, exponents);
}

Hlo *nn_rescale_by(HloBuilder *b, Hlo *x, NnMultiplier multiplier) {
  return nn_rescale_by_arrays(b, x, hlo_scalar_int(b, HLO_S32, multiplier.mantissa),
                              hlo_scalar_int(b, HLO_S32, multiplier.exponent));
}

Hlo *nn_rescale(HloBuilder *b, Hlo *x, double factor) {
  return factor == 1 ? x : nn_rescale_by(b, x, nn_multiplier(factor));
}

Hlo *nn_saturate(HloBuilder *b, Hlo *x, HloType range) {
  return hlo_clamp(b, hlo_convert(b, hlo_lowest(b, range), hlo_type(x)), x,
                   hlo_convert(b, hlo_highest(b, range), hlo_type(x)));
}
