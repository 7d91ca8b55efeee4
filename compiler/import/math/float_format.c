#include "compiler/import/math/float_format.h"

#include <float.h>
#include <math.h>

#include "compiler/hlo/formula.h"

// Rounds away the lowest bits of an unsigned integer, with ties to even.
static Hlo *round_off_bits(HloBuilder *b, Hlo *bits, int64_t dropped) {
  Hlo *is_odd =
      hlo_binary_int(b, HLO_AND, hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, bits, dropped), 1);
  Hlo *nudge = hlo_binary_int(b, HLO_ADD, is_odd, (INT64_C(1) << (dropped - 1)) - 1);
  Hlo *kept = hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, hlo_add(b, bits, nudge), dropped);
  return hlo_binary_int(b, HLO_SHIFT_LEFT, kept, dropped);
}

// What is not a normal number with an exponent of that many bits becomes a zero or an infinity.
static Hlo *limit_exponent(HloBuilder *b, Hlo *x, int exponent_bits) {
  int bias = (1 << (exponent_bits - 1)) - 1;
  Hlo *magnitude = hlo_abs(b, x);
  Hlo *underflows = hlo_compare_to(b, HLO_LT, magnitude, ldexp(1, 1 - bias));
  Hlo *overflows = hlo_compare_to(b, HLO_GE, magnitude, ldexp(1, 1 + bias));
  magnitude = hlo_except(b, hlo_except(b, magnitude, underflows, 0), overflows, INFINITY);
  return hlo_negate_where(b, magnitude,
                          hlo_compare_to(b, HLO_LT, hlo_bits(b, x, HLO_KIND_SIGNED), 0));
}

Hlo *math_reduce_precision(HloBuilder *b, Hlo *x, int64_t exponent_bits, int64_t fraction_bits) {
  if (exponent_bits < 1 || fraction_bits < 0) {
    return hlo_fail(b, "exponent_bits must be at least 1, and mantissa_bits at least 0");
  }
  Hlo *y = x;
  HloType type = hlo_type(x);
  int64_t dropped = hlo_fraction_bits(type) - fraction_bits;
  if (dropped > 0)
    y = hlo_bitcast_convert(b, round_off_bits(b, hlo_bits(b, x, HLO_KIND_UNSIGNED), dropped), type);
  if (exponent_bits < 8 * hlo_type_bytes(type) - 1 - hlo_fraction_bits(type)) {
    y = limit_exponent(b, y, (int)exponent_bits);
  }
  // A format with no fraction has no NaN.
  Hlo *is_nan = hlo_is_nan(b, x);
  return fraction_bits ? hlo_select(b, is_nan, x, y) : hlo_except(b, y, is_nan, INFINITY);
}

Hlo *math_next_after(HloBuilder *b, Hlo *from, Hlo *to) {
  Hlo *bits = hlo_bits(b, from, HLO_KIND_SIGNED);
  Hlo *grows =
      hlo_compare(b, HLO_EQ, hlo_compare(b, HLO_LT, from, to), hlo_compare_to(b, HLO_GE, bits, 0));
  Hlo *next = hlo_select(b, grows, hlo_offset(b, bits, 1), hlo_offset(b, bits, -1));
  Hlo *sign_of_to = hlo_and(b, hlo_bits(b, to, HLO_KIND_SIGNED), hlo_lowest(b, hlo_type(bits)));
  next = hlo_select(b, hlo_compare_to(b, HLO_EQ, from, 0), hlo_binary_int(b, HLO_OR, sign_of_to, 1),
                    next);
  next = hlo_bitcast_convert(b, next, hlo_type(from));
  next = hlo_select(b, hlo_compare(b, HLO_EQ, from, to), to, next);
  return hlo_except(b, next, hlo_or(b, hlo_is_nan(b, from), hlo_is_nan(b, to)), NAN);
}

static int sign_bit(MathSmallFloat format) {
  return 1 << (format.exponent_bits + format.fraction_bits);
}

static int largest_code(MathSmallFloat format) {
  int reserved = format.specials == MATH_LIKE_IEEE ? 1 << format.fraction_bits
                                                   : format.specials == MATH_NAN_IS_HIGHEST;
  return sign_bit(format) - 1 - reserved;
}

// What moves a normal number's code to its exponent in the wider type.
static int64_t rebias(MathSmallFloat format, HloType wide) {
  return (int64_t)((wide == HLO_F32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 1 - format.bias)
         << format.fraction_bits;
}

static double least_denormal(MathSmallFloat format) {
  return ldexp(1, 1 - format.bias - format.fraction_bits);
}

Hlo *math_decode_small_float(HloBuilder *b, Hlo *codes, MathSmallFloat format) {
  codes = hlo_convert(b, codes, HLO_S32);
  Hlo *code = hlo_binary_int(b, HLO_AND, codes, sign_bit(format) - 1);
  Hlo *bits =
      hlo_binary_int(b, HLO_SHIFT_LEFT, hlo_binary_int(b, HLO_ADD, code, rebias(format, HLO_F32)),
                     hlo_fraction_bits(HLO_F32) - format.fraction_bits);
  Hlo *denormal = hlo_scale(b, hlo_convert(b, code, HLO_F32), least_denormal(format));
  Hlo *is_denormal = hlo_compare_to(b, HLO_LT, code, 1 << format.fraction_bits);
  Hlo *x = hlo_select(b, is_denormal, denormal, hlo_bitcast_convert(b, bits, HLO_F32));
  if (format.specials == MATH_NAN_IS_NEGATIVE_ZERO) {
    x = hlo_except(b, x, hlo_compare_to(b, HLO_EQ, codes, sign_bit(format)), NAN);
  } else if (format.specials != MATH_ALL_FINITE) {
    x = hlo_except(b, x, hlo_compare_to(b, HLO_GT, code, largest_code(format)), NAN);
  }
  if (format.specials == MATH_LIKE_IEEE) {
    x = hlo_except(b, x, hlo_compare_to(b, HLO_EQ, code, largest_code(format) + 1), INFINITY);
  }
  return hlo_negate_where(b, x, hlo_compare(b, HLO_NE, codes, code));
}

// As s32, and as if the exponent had no upper limit.
static Hlo *code_of_magnitude(HloBuilder *b, Hlo *magnitude, MathSmallFloat format) {
  int dropped = hlo_fraction_bits(hlo_type(magnitude)) - format.fraction_bits;
  Hlo *bits = round_off_bits(b, hlo_bits(b, magnitude, HLO_KIND_UNSIGNED), dropped);
  Hlo *normal = hlo_convert(b, hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, bits, dropped), HLO_S32);
  normal = hlo_binary_int(b, HLO_SUBTRACT, normal, rebias(format, hlo_type(magnitude)));
  Hlo *steps = hlo_scale(b, magnitude, 1 / least_denormal(format));
  Hlo *denormal = hlo_convert(b, hlo_unary(b, HLO_ROUND_NEAREST_EVEN, steps), HLO_S32);
  Hlo *is_denormal = hlo_compare_to(b, HLO_LT, magnitude, ldexp(1, 1 - format.bias));
  return hlo_select(b, is_denormal, denormal, normal);
}

Hlo *math_encode_small_float(HloBuilder *b, Hlo *x, MathSmallFloat format, bool saturates) {
  // The code after the largest is infinity or NaN, in every format that has either.
  int overflow = largest_code(format) + (!saturates && format.specials != MATH_ALL_FINITE);
  Hlo *code = hlo_binary_int(b, HLO_MINIMUM, code_of_magnitude(b, hlo_abs(b, x), format), overflow);
  Hlo *is_negative = hlo_compare_to(b, HLO_LT, hlo_bits(b, x, HLO_KIND_SIGNED), 0);
  if (format.specials == MATH_NAN_IS_NEGATIVE_ZERO) {
    is_negative = hlo_and(b, is_negative, hlo_compare_to(b, HLO_NE, code, 0));
  }
  code = hlo_select(b, is_negative, hlo_binary_int(b, HLO_OR, code, sign_bit(format)), code);
  // Where there is no NaN, this is a zero.
  bool has_high_nan = format.specials == MATH_LIKE_IEEE || format.specials == MATH_NAN_IS_HIGHEST;
  code = hlo_except(b, code, hlo_is_nan(b, x), sign_bit(format) - has_high_nan);
  return hlo_convert(b, code, HLO_U8);
}
