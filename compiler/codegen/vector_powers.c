// A power is exp(y log x), and the exponential magnifies the logarithm's error several hundredfold.
// So an f32 power is computed in f64, and an f64 one in pairs of numbers. Both take
// log(1 + f) = 2 atanh(s), where s = f / (2 + f).
#include "compiler/codegen/vector_powers.h"

#include <math.h>

#include "compiler/codegen/libm.h"
#include "compiler/codegen/vector_math_coefficients.h"

static Value widen(const Ir *ir, Value x) {
  return ir_cast(ir, LLVMFPExt, x, ir_register_type(ir, HLO_F64));
}

static Value f32_power(const Ir *ir, Logarithm l, Value y) {
  enum { FAR_OUT_OF_RANGE = 200 };
  Value f = widen(ir, l.f);
  Value s = divide(ir, f, plus(ir, f, 2));
  Value series = polynomial(ir, multiply(ir, s, s), &POWER_LOG2_SERIES);
  Value logarithm = multiply_add(ir, s, series, widen(ir, l.k));
  Value exponent = multiply(ir, logarithm, widen(ir, y));
  exponent = no_less_than(ir, no_more_than(ir, exponent, FAR_OUT_OF_RANGE), -FAR_OUT_OF_RANGE);
  const double rounder = float_format(f)->rounder + float_format(f)->bias;
  Value rounded = plus(ir, exponent, rounder);
  Value r = subtract(ir, exponent, plus(ir, rounded, -rounder));
  Value fraction = multiply_add(ir, polynomial(ir, r, &EXP2_SERIES), r, number(ir, r, 1));
  Value result = multiply(ir, fraction, power_from_rounded(ir, rounded));
  return ir_cast(ir, LLVMFPTrunc, result, ir_element_type(y));
}

// A number as the sum of two, of which the second is far smaller.
typedef struct Pair {
  Value high, low;
} Pair;

static Pair exact_product(const Ir *ir, Value a, Value b) {
  Value high = multiply(ir, a, b);
  return (Pair){high, fused(ir, a, b, negate(ir, high))};
}

// `larger` may also be 0.
static Pair exact_sum(const Ir *ir, Value larger, Value smaller) {
  Value high = add(ir, larger, smaller);
  return (Pair){high, add(ir, subtract(ir, larger, high), smaller)};
}

// k ln 2 + 2 s + 2 s^3 / 3 + s^5 (...), to about 64 bits. Only the last term may be rounded.
static Pair long_logarithm(const Ir *ir, Logarithm l) {
  static const double TWO_THIRDS_HIGH = 0x1.5555555555555p-1,
                      TWO_THIRDS_LOW = 0x1.5555555555555p-55;
  const FloatFormat *format = float_format(l.f);
  Value s = divide(ir, l.f, plus(ir, l.f, 2));
  Value twice = add(ir, s, s);
  const Pair square = exact_product(ir, s, s);
  const Pair cube = exact_product(ir, square.high, s);
  const Pair third = exact_product(ir, cube.high, number(ir, s, TWO_THIRDS_HIGH));
  const Pair series = exact_sum(ir, twice, third.high);
  const Pair whole = exact_sum(ir, times(ir, l.k, format->ln2_high), series.high);

  // The division's remainder adds itself over 1 + s, which is nearly (1 - s) (1 + s^2 + s^4).
  Value remainder = fused(ir, negate(ir, s), l.f, subtract(ir, l.f, twice));
  remainder = multiply_add(ir, negate(ir, s), remainder, remainder);
  Value even_powers = multiply_add(ir, square.high, square.high, square.high);
  Value low = multiply_add(ir, remainder, even_powers, remainder);
  low = add(ir, low, add(ir, series.low, whole.low));
  Value cube_low = multiply_add(ir, square.low, s, cube.low);
  low = add(ir, low, times_plus(ir, cube_low, TWO_THIRDS_HIGH, third.low));
  low = times_plus(ir, l.k, format->ln2_low, low);
  Value rest = polynomial(ir, square.high, &POWER_LOG_SERIES);
  rest = multiply_add(ir, square.high, rest, number(ir, s, TWO_THIRDS_LOW));
  return exact_sum(ir, whole.high, multiply_add(ir, cube.high, rest, low));
}

static Value f64_power(const Ir *ir, Logarithm l, Value y) {
  const FloatFormat *format = float_format(y);
  const Pair logarithm = long_logarithm(ir, l);
  const Pair exponent = exact_product(ir, logarithm.high, y);
  Value high =
      no_less_than(ir, no_more_than(ir, exponent.high, format->exp_highest), format->exp_lowest);
  // Only where the result is far out of range can this be large enough to change its sign.
  Value tail = no_less_than(ir, multiply_add(ir, logarithm.low, y, exponent.low), -0x1p-20);
  Value rounded = times_plus(ir, high, M_LOG2E, number(ir, y, format->rounder));
  Value n = plus(ir, rounded, -format->rounder);
  Value r = times_plus(ir, n, -format->ln2_high, high);
  tail = times_plus(ir, n, -format->ln2_low, no_more_than(ir, tail, 0x1p-20));
  const Pair start = exact_sum(ir, number(ir, y, 1), r);
  Value square = multiply(ir, r, r);
  Value low = multiply_add(ir, square, polynomial(ir, r, &EXP_SERIES), start.low);
  low = multiply_add(ir, tail, add(ir, start.high, low), low);
  return times_power_of_two(ir, add(ir, start.high, low), rounded);
}

// Negative bases and a base of zero are common, and so are inline. Infinities, NaN, denormals,
// exponents too large to round, and zero to a power that is not positive go to libm.
Value emit_power(const Ir *ir, Value x, Value y) {
  const FloatFormat *format = float_format(x);
  Value size = magnitude(ir, x);
  const Logarithm l = split_normal(ir, size);
  Value result = is_f64(x) ? f64_power(ir, l, y) : f32_power(ir, l, y);
  Value is_zero = is(ir, x, LLVMRealOEQ, 0);
  Value vanishes = ir_binary(ir, LLVMAnd, is_zero, is(ir, y, LLVMRealOGT, 0));
  result = ir_select(ir, vanishes, number(ir, x, 0), result);

  Value rounded = plus(ir, y, format->rounder);
  Value is_whole = ir_compare_float(ir, LLVMRealOEQ, plus(ir, rounded, -format->rounder), y);
  Value odd = ir_with_int(ir, LLVMShl, bits_of(ir, rounded), format->bits - 1);
  Value with_sign = flip_sign(ir, result, ir_binary(ir, LLVMAnd, odd, bits_of(ir, x)));
  Value root = ir_select(ir, is(ir, x, LLVMRealOLT, 0), number(ir, x, NAN), result);
  result = ir_select(ir, is_whole, with_sign, root);

  Value is_usual = is(ir, size, LLVMRealOGE, format->least_normal);
  is_usual = ir_binary(ir, LLVMOr, is_usual, vanishes);
  is_usual = ir_binary(ir, LLVMAnd, is_usual, is(ir, size, LLVMRealOLT, INFINITY));
  is_usual = ir_binary(ir, LLVMAnd, is_usual,
                       is(ir, magnitude(ir, y), LLVMRealOLT, ldexp(0.5, format->mantissa_bits)));
  return emit_libm_where(ir, LLVMBuildNot(ir->builder, is_usual, ""), result, "pow", IR_LIST(x, y));
}

// x = 8^n z, with z near 1. A guess at the root of z is cut to a third of the type's bits, so that
// its cube is exact, and then corrected by the series of cbrt(1 + d).
Value emit_cbrt(const Ir *ir, Value x) {
  static const Series CORRECTION = {.f32 = {4, {1.0 / 3, -1.0 / 9, 5.0 / 81, -10.0 / 243}},
                                    .f64 = {4, {1.0 / 3, -1.0 / 9, 5.0 / 81, -10.0 / 243}}};
  // The cube roots of 1/2, 1 and 2, at -1, 0 and 1.
  static const Series ROOT_OF_POWER = {.f32 = {3, {1, 0.233110262, 0.026810788}},
                                       .f64 = {3, {1, 0.233110262, 0.026810788}}};
  const FloatFormat *format = float_format(x);
  const double rounder = format->rounder + format->bias;
  Value size = magnitude(ir, x);
  const Logarithm l = split_logarithm(ir, size);
  Value rounded = times_plus(ir, l.k, 1.0 / 3, number(ir, x, rounder));
  Value left = times_plus(ir, plus(ir, rounded, -rounder), -3, l.k);
  Value power = power_from_rounded(ir, plus(ir, left, rounder));
  Value z = multiply_add(ir, l.f, power, power);
  Value guess = polynomial(ir, l.f, &CBRT_SERIES);
  guess = multiply(ir, guess, polynomial(ir, left, &ROOT_OF_POWER));
  guess = leading_bits(ir, guess, (format->mantissa_bits + 1) / 3);
  Value cube = multiply(ir, multiply(ir, guess, guess), guess);
  Value d = divide(ir, subtract(ir, z, cube), cube);
  Value step = multiply(ir, guess, d);
  Value root = multiply_add(ir, step, polynomial(ir, d, &CORRECTION), guess);
  root = with_sign_of(ir, multiply(ir, root, power_from_rounded(ir, rounded)), x);
  // Zeros, infinities and NaN are their own roots, and only they equal their doubles or nothing.
  Value twice = add(ir, x, x);
  return ir_select(ir, ir_compare_float(ir, LLVMRealUEQ, twice, x), twice, root);
}
