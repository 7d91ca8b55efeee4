#include "compiler/codegen/vector_exponentials.h"

#include <math.h>

#include "compiler/codegen/vector_math_coefficients.h"

// Past these, the functions round to their limits.
static double expm1_lowest(Value x) { return is_f64(x) ? -40 : -20; }
static double tanh_highest(Value x) { return is_f64(x) ? 20 : 10; }
static double erf_highest(Value x) { return is_f64(x) ? 6 : 4; }
static double erfc_highest(Value x) { return is_f64(x) ? 27.5 : 10.5; }

// exp(x) = 2^n * (1 + fraction), where `rounded` is n + the rounder.
typedef struct Exponential {
  Value rounded, fraction;
} Exponential;

// Of n ln 2 + r.
static Exponential reduced_exponential(const Ir *ir, Value rounded, Value r) {
  Value square = multiply(ir, r, r);
  return (Exponential){rounded, multiply_add(ir, square, polynomial(ir, r, &EXP_SERIES), r)};
}

// Of x + tail, for a small tail that may be null.
static Exponential split_exponential(const Ir *ir, Value x, Value tail) {
  const FloatFormat *format = float_format(x);
  Value rounder = number(ir, x, format->rounder);
  Value rounded = times_plus(ir, tail == NULL ? x : add(ir, x, tail), M_LOG2E, rounder);
  Value n = subtract(ir, rounded, rounder);
  Value r = times_plus(ir, n, -format->ln2_high, x);
  r = times_plus(ir, n, -format->ln2_low, tail == NULL ? r : add(ir, r, tail));
  return reduced_exponential(ir, rounded, r);
}

static Value join_exponential(const Ir *ir, Exponential e) {
  return times_power_of_two(ir, plus(ir, e.fraction, 1), e.rounded);
}

Value emit_exp(const Ir *ir, Value x) {
  x = no_less_than(ir, no_more_than(ir, x, float_format(x)->exp_highest),
                   float_format(x)->exp_lowest);
  return join_exponential(ir, split_exponential(ir, x, NULL));
}

Value emit_exp2(const Ir *ir, Value x) {
  const FloatFormat *format = float_format(x);
  x = no_less_than(ir, no_more_than(ir, x, format->exp_highest * M_LOG2E),
                   format->exp_lowest * M_LOG2E);
  Value rounded = plus(ir, x, format->rounder);
  Value r = times(ir, subtract(ir, x, plus(ir, rounded, -format->rounder)), M_LN2);
  return join_exponential(ir, reduced_exponential(ir, rounded, r));
}

// 2^shift * expm1, where 2^(n + shift) is a normal number.
static Value shifted_expm1(const Ir *ir, Exponential e, int shift) {
  Value biased =
      ir_with_int(ir, LLVMAdd, bits_of(ir, e.rounded), float_format(e.rounded)->bias + shift);
  Value power = power_from_rounded(ir, from_bits(ir, biased));
  return multiply_add(ir, power, e.fraction, plus(ir, power, -ldexp(1, shift)));
}

Value emit_expm1(const Ir *ir, Value x) {
  Value bounded =
      no_less_than(ir, no_more_than(ir, x, float_format(x)->exp_highest), expm1_lowest(x));
  // Half of the result, since 2^n itself may be too large. Half of a tiny x is flushed.
  Value half = shifted_expm1(ir, split_exponential(ir, bounded, NULL), -1);
  return ir_select(ir, is(ir, half, LLVMRealOEQ, 0), x, add(ir, half, half));
}

Value emit_tanh(const Ir *ir, Value x) {
  Value twice = times(ir, no_more_than(ir, magnitude(ir, x), tanh_highest(x)), 2);
  Value t = shifted_expm1(ir, split_exponential(ir, twice, NULL), 0);
  return with_sign_of(ir, divide(ir, t, plus(ir, t, 2)), x);
}

// 1 / (1 + exp(-x)). The exponential overflows only where the result would be a denormal.
Value emit_logistic(const Ir *ir, Value x) {
  const FloatFormat *format = float_format(x);
  x = no_less_than(ir, no_more_than(ir, x, -expm1_lowest(x)), -format->exp_highest);
  Value one = number(ir, x, 1), rounder = number(ir, x, format->rounder + format->bias);
  Value rounded = times_plus(ir, x, -M_LOG2E, rounder);
  Value n = subtract(ir, rounded, rounder);
  Value r = times_plus(ir, n, -format->ln2_high, negate(ir, x));
  r = times_plus(ir, n, -format->ln2_low, r);
  Value e = multiply_add(ir, multiply_add(ir, polynomial(ir, r, &EXP_SERIES), r, one), r, one);
  return divide(ir, one, multiply_add(ir, e, power_from_rounded(ir, rounded), one));
}

// log(1 + f) - f, as a product that is yet to be rounded.
typedef struct Excess {
  Value factor, series;
} Excess;

// In f64 a polynomial in f would be long. log(1 + f) is also 2 atanh(s), where 2 s = f - s f.
static Excess logarithm_excess(const Ir *ir, Value f) {
  if (!is_f64(f)) {
    Value square = multiply(ir, f, f);
    return (Excess){square, polynomial_in_chains(ir, f, &LOG_SERIES)};
  }
  Value s = divide(ir, f, plus(ir, f, 2));
  Value square = multiply(ir, s, s);
  Value series = polynomial(ir, square, &ATANH_SERIES);
  return (Excess){s, multiply_add(ir, square, series, negate(ir, f))};
}

static Value with_edges_of_logarithm(const Ir *ir, Value x, Value result) {
  result = ir_select(ir, is(ir, x, LLVMRealOEQ, INFINITY), x, result);
  result = ir_select(ir, is(ir, x, LLVMRealOEQ, 0), number(ir, x, -INFINITY), result);
  return ir_select(ir, is(ir, x, LLVMRealULT, 0), number(ir, x, NAN), result);
}

static Value join_logarithm(const Ir *ir, Value x, Logarithm l) {
  const Excess excess = logarithm_excess(ir, l.f);
  Value small =
      multiply_add(ir, excess.factor, excess.series, times(ir, l.k, float_format(x)->ln2_low));
  Value result = times_plus(ir, l.k, float_format(x)->ln2_high, add(ir, l.f, small));
  return with_edges_of_logarithm(ir, x, result);
}

Value emit_log(const Ir *ir, Value x) { return join_logarithm(ir, x, split_logarithm(ir, x)); }

// (f + small) log2(e), where f itself is added last and so is not rounded.
Value emit_log2(const Ir *ir, Value x) {
  static const double LOG2E_MINUS_ONE = 0.44269504088896340736;
  const Logarithm l = split_logarithm(ir, x);
  const Excess excess = logarithm_excess(ir, l.f);
  Value small = multiply(ir, excess.factor, excess.series);
  Value rest = times_plus(ir, add(ir, l.f, small), LOG2E_MINUS_ONE, small);
  return with_edges_of_logarithm(ir, x, add(ir, l.k, add(ir, l.f, rest)));
}

Value emit_log1p(const Ir *ir, Value x) {
  Value sum = plus(ir, x, 1);
  Value lost = divide(ir, subtract(ir, x, plus(ir, sum, -1)), sum);
  lost = ir_select(ir, ir_compare_float(ir, LLVMRealUNO, lost, lost), number(ir, x, 0), lost);
  Value result = add(ir, join_logarithm(ir, sum, split_normal(ir, sum)), lost);
  return ir_select(ir, is(ir, sum, LLVMRealOEQ, 1), x, result);
}

Value emit_erf(const Ir *ir, Value x) {
  Value size = no_more_than(ir, magnitude(ir, x), erf_highest(x));
  Value near = multiply_add(ir, size, polynomial(ir, multiply(ir, size, size), &ERF_SERIES), size);
  // A root of erfc falls gently enough for a polynomial, and two squares cost less than an exp.
  Value root = polynomial(ir, plus(ir, size, -1), &ERFC_ROOT_SERIES);
  Value square = multiply(ir, root, root);
  Value far = multiply_add(ir, negate(ir, square), square, number(ir, x, 1));
  return with_sign_of(ir, ir_select(ir, is(ir, size, LLVMRealOLT, 1), near, far), x);
}

Value emit_erfc(const Ir *ir, Value x) {
  Value size = no_more_than(ir, magnitude(ir, x), erfc_highest(x));
  // exp magnifies any error in the square, so take the square of half of the bits, which is exact.
  Value high = leading_bits(ir, size, (float_format(x)->mantissa_bits + 1) / 2);
  Value low = subtract(ir, high, size);
  Value tail = multiply(ir, low, add(ir, high, size));
  const Exponential e = split_exponential(ir, negate(ir, multiply(ir, high, high)), tail);
  Value t = divide(ir, number(ir, x, 2), plus(ir, size, 2));
  Value ratio = multiply(ir, t, polynomial(ir, plus(ir, t, -0.5), &ERFC_RATIO_SERIES));
  Value result = times_power_of_two(ir, multiply_add(ir, ratio, e.fraction, ratio), e.rounded);
  Value mirrored = subtract(ir, number(ir, x, 2), result);
  return ir_select(ir, is(ir, x, LLVMRealOLT, 0), mirrored, result);
}

Value emit_exp2_at_most_one(const Ir *ir, Value x) {
  const FloatFormat *format = float_format(x);
  Value exponent = no_less_than(ir, x, -format->bias);
  Value rounded = plus(ir, exponent, format->rounder + format->bias);
  Value r = subtract(ir, exponent, plus(ir, rounded, -(format->rounder + format->bias)));
  Value fraction = multiply_add(ir, polynomial(ir, r, &EXP2_SERIES), r, number(ir, x, 1));
  return multiply(ir, fraction, power_from_rounded(ir, rounded));
}

// The series keeps falling past the range that it was fitted on, so the tail ends at exactly 0.
Value emit_erf_plus_one(const Ir *ir, Value x) {
  if (is_f64(x)) return emit_erfc(ir, negate(ir, x));
  Value size = magnitude(ir, x);
  Value tail =
      emit_exp2_at_most_one(ir, multiply(ir, size, polynomial(ir, size, &LOG2_ERFC_SERIES)));
  Value mirrored = subtract(ir, number(ir, x, 2), tail);
  return ir_select(ir, is(ir, x, LLVMRealOLT, 0), tail, mirrored);
}
