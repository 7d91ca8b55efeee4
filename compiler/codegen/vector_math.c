#include "compiler/codegen/vector_math.h"

#include <float.h>
#include <math.h>

#include "compiler/codegen/vector_math_coefficients.h"

// ln 2 in two parts. The first has few enough bits that its product with an exponent is exact.
static const double LN2_HIGH = 0x1.63p-1;
static const double LN2_LOW = M_LN2 - 0x1.63p-1;
// Adding it rounds to an integer, which is then in the low bits.
static const double ROUNDER = 0x1.8p23;
// Past these, exp overflows or underflows, and expm1, tanh, erf and erfc round to their limits.
static const double EXP_HIGHEST = 89;
static const double EXP_LOWEST = -104;
static const double EXPM1_LOWEST = -20;
static const double TANH_HIGHEST = 10;
static const double ERF_HIGHEST = 4;
static const double ERFC_HIGHEST = 10.5;

enum { MANTISSA_BITS = 23, BIAS = 127, SQRT_HALF_BITS = 0x3f3504f3 };

static Value number(const Ir *ir, Value like, double value) {
  return ir_float_like(ir, like, value);
}
static Value add(const Ir *ir, Value a, Value b) { return ir_binary(ir, LLVMFAdd, a, b); }
static Value subtract(const Ir *ir, Value a, Value b) { return ir_binary(ir, LLVMFSub, a, b); }
static Value multiply(const Ir *ir, Value a, Value b) { return ir_binary(ir, LLVMFMul, a, b); }
static Value divide(const Ir *ir, Value a, Value b) { return ir_binary(ir, LLVMFDiv, a, b); }
static Value plus(const Ir *ir, Value a, double b) { return add(ir, a, number(ir, a, b)); }
static Value times(const Ir *ir, Value a, double b) { return multiply(ir, a, number(ir, a, b)); }
static Value multiply_add(const Ir *ir, Value a, Value b, Value c) {
  return ir_intrinsic(ir, "llvm.fmuladd", IR_LIST(a, b, c));
}
static Value magnitude(const Ir *ir, Value x) { return ir_intrinsic(ir, "llvm.fabs", IR_LIST(x)); }
static Value with_sign_of(const Ir *ir, Value x, Value sign) {
  return ir_intrinsic(ir, "llvm.copysign", IR_LIST(x, sign));
}
static Value is(const Ir *ir, Value x, LLVMRealPredicate predicate, double value) {
  return ir_compare_float(ir, predicate, x, number(ir, x, value));
}
static Value bits_of(const Ir *ir, Value x) {
  return ir_cast(ir, LLVMBitCast, x, ir_int_type(ir, 32));
}
static Value from_bits(const Ir *ir, Value bits) {
  return ir_cast(ir, LLVMBitCast, bits, ir_register_type(ir, HLO_F32));
}

// Both keep NaN.
static Value at_most(const Ir *ir, Value x, double limit) {
  return ir_select(ir, is(ir, x, LLVMRealOGT, limit), number(ir, x, limit), x);
}
static Value at_least(const Ir *ir, Value x, double limit) {
  return ir_select(ir, is(ir, x, LLVMRealOLT, limit), number(ir, x, limit), x);
}

#define POLYNOMIAL(ir, x, coefficients) polynomial(ir, x, coefficients, COUNT_OF(coefficients))

static Value polynomial(const Ir *ir, Value x, const double *coefficients, int count) {
  Value sum = number(ir, x, coefficients[count - 1]);
  for (int i = count - 2; i >= 0; --i)
    sum = multiply_add(ir, sum, x, number(ir, x, coefficients[i]));
  return sum;
}

static Value power_of_two(const Ir *ir, Value exponent) {
  return from_bits(
      ir, ir_with_int(ir, LLVMShl, ir_with_int(ir, LLVMAdd, exponent, BIAS), MANTISSA_BITS));
}

// exp(x) = 2^exponent * (1 + fraction)
typedef struct Exponential {
  Value exponent, fraction;
} Exponential;

// Of n ln 2 + r, where `rounded` is n + ROUNDER.
static Exponential reduced_exponential(const Ir *ir, Value rounded, Value r) {
  return (Exponential){
      ir_binary(ir, LLVMSub, bits_of(ir, rounded), bits_of(ir, number(ir, r, ROUNDER))),
      multiply_add(ir, multiply(ir, r, r), POLYNOMIAL(ir, r, EXP_SERIES), r)};
}

// Of x + tail, for a small tail that may be null.
static Exponential split_exponential(const Ir *ir, Value x, Value tail) {
  Value rounder = number(ir, x, ROUNDER);
  Value whole = tail == NULL ? x : add(ir, x, tail);
  Value rounded = multiply_add(ir, whole, number(ir, x, M_LOG2E), rounder);
  Value n = subtract(ir, rounded, rounder);
  Value r = multiply_add(ir, n, number(ir, x, -LN2_HIGH), x);
  r = multiply_add(ir, n, number(ir, x, -LN2_LOW), tail == NULL ? r : add(ir, r, tail));
  return reduced_exponential(ir, rounded, r);
}

// In two steps, so that denormal and infinite results come out right.
static Value scale(const Ir *ir, Value x, Value exponent) {
  Value half = ir_with_int(ir, LLVMAShr, exponent, 1);
  return multiply(ir, multiply(ir, x, power_of_two(ir, half)),
                  power_of_two(ir, ir_binary(ir, LLVMSub, exponent, half)));
}

static Value join_exponential(const Ir *ir, Exponential e) {
  return scale(ir, plus(ir, e.fraction, 1), e.exponent);
}

static Value emit_exp(const Ir *ir, Value x) {
  x = at_least(ir, at_most(ir, x, EXP_HIGHEST), EXP_LOWEST);
  return join_exponential(ir, split_exponential(ir, x, NULL));
}

static Value emit_exp2(const Ir *ir, Value x) {
  x = at_least(ir, at_most(ir, x, EXP_HIGHEST * M_LOG2E), EXP_LOWEST * M_LOG2E);
  Value rounded = plus(ir, x, ROUNDER);
  Value r = times(ir, subtract(ir, x, plus(ir, rounded, -ROUNDER)), M_LN2);
  return join_exponential(ir, reduced_exponential(ir, rounded, r));
}

// Where 2^exponent is a normal number.
static Value moderate_expm1(const Ir *ir, Exponential e) {
  Value power = power_of_two(ir, e.exponent);
  return multiply_add(ir, power, e.fraction, plus(ir, power, -1));
}

static Value emit_expm1(const Ir *ir, Value x) {
  const Exponential e =
      split_exponential(ir, at_least(ir, at_most(ir, x, EXP_HIGHEST), EXPM1_LOWEST), NULL);
  // Half of the result, since 2^exponent itself may be too large. Half of a tiny x is flushed.
  Value power = power_of_two(ir, ir_with_int(ir, LLVMSub, e.exponent, 1));
  Value half = multiply_add(ir, power, e.fraction, plus(ir, power, -0.5));
  return ir_select(ir, is(ir, half, LLVMRealOEQ, 0), x, add(ir, half, half));
}

static Value emit_tanh(const Ir *ir, Value x) {
  Value twice = times(ir, at_most(ir, magnitude(ir, x), TANH_HIGHEST), 2);
  Value t = moderate_expm1(ir, split_exponential(ir, twice, NULL));
  return with_sign_of(ir, divide(ir, t, plus(ir, t, 2)), x);
}

// 2^n, for `rounded` = n + BIAS + ROUNDER. It is 0 for n = -BIAS, and infinite for BIAS + 1.
static Value power_from_rounded(const Ir *ir, Value rounded) {
  return from_bits(ir, ir_with_int(ir, LLVMShl, bits_of(ir, rounded), MANTISSA_BITS));
}

// 1 / (1 + exp(-x)). The exponential overflows only where the result would be a denormal.
static Value emit_logistic(const Ir *ir, Value x) {
  x = at_least(ir, at_most(ir, x, -EXPM1_LOWEST), -EXP_HIGHEST);
  Value one = number(ir, x, 1), rounder = number(ir, x, ROUNDER + BIAS);
  Value rounded = multiply_add(ir, x, number(ir, x, -M_LOG2E), rounder);
  Value n = subtract(ir, rounded, rounder);
  Value r = multiply_add(ir, n, number(ir, x, -LN2_HIGH), LLVMBuildFNeg(ir->builder, x, ""));
  r = multiply_add(ir, n, number(ir, x, -LN2_LOW), r);
  Value e = multiply_add(ir, multiply_add(ir, POLYNOMIAL(ir, r, EXP_SERIES), r, one), r, one);
  return divide(ir, one, multiply_add(ir, e, power_from_rounded(ir, rounded), one));
}

// x = 2^k * (1 + f), with 1 + f between the square roots of a half and of two.
typedef struct Logarithm {
  Value k, f;
} Logarithm;

static Logarithm split_logarithm(const Ir *ir, Value x) {
  Value is_denormal = is(ir, x, LLVMRealOLT, FLT_MIN);
  Value bits = bits_of(ir, ir_select(ir, is_denormal, times(ir, x, 0x1p23), x));
  Value exponent =
      ir_with_int(ir, LLVMAShr, ir_with_int(ir, LLVMSub, bits, SQRT_HALF_BITS), MANTISSA_BITS);
  Value mantissa = ir_binary(ir, LLVMSub, bits, ir_with_int(ir, LLVMShl, exponent, MANTISSA_BITS));
  Value f = plus(ir, from_bits(ir, mantissa), -1);
  Value k = ir_cast(ir, LLVMSIToFP, exponent, ir_element_type(x));
  return (Logarithm){ir_select(ir, is_denormal, plus(ir, k, -MANTISSA_BITS), k), f};
}

static Value with_edges_of_logarithm(const Ir *ir, Value x, Value result) {
  result = ir_select(ir, is(ir, x, LLVMRealOEQ, INFINITY), x, result);
  result = ir_select(ir, is(ir, x, LLVMRealOEQ, 0), number(ir, x, -INFINITY), result);
  return ir_select(ir, is(ir, x, LLVMRealULT, 0), number(ir, x, NAN), result);
}

static Value emit_log(const Ir *ir, Value x) {
  const Logarithm l = split_logarithm(ir, x);
  Value small = multiply_add(ir, multiply(ir, l.f, l.f), POLYNOMIAL(ir, l.f, LOG_SERIES),
                             times(ir, l.k, LN2_LOW));
  return with_edges_of_logarithm(
      ir, x, multiply_add(ir, l.k, number(ir, x, LN2_HIGH), add(ir, l.f, small)));
}

// (f + small) log2(e), where f itself is added last and so is not rounded.
static Value emit_log2(const Ir *ir, Value x) {
  const Logarithm l = split_logarithm(ir, x);
  Value small = multiply(ir, multiply(ir, l.f, l.f), POLYNOMIAL(ir, l.f, LOG_SERIES));
  Value rest = multiply_add(ir, add(ir, l.f, small), number(ir, x, M_LOG2E - 1), small);
  return with_edges_of_logarithm(ir, x, add(ir, l.k, add(ir, l.f, rest)));
}

static Value emit_log1p(const Ir *ir, Value x) {
  Value sum = plus(ir, x, 1);
  Value lost = divide(ir, subtract(ir, x, plus(ir, sum, -1)), sum);
  lost = ir_select(ir, ir_compare_float(ir, LLVMRealUNO, lost, lost), number(ir, x, 0), lost);
  return ir_select(ir, is(ir, sum, LLVMRealOEQ, 1), x, add(ir, emit_log(ir, sum), lost));
}

static Value emit_erf(const Ir *ir, Value x) {
  Value size = at_most(ir, magnitude(ir, x), ERF_HIGHEST);
  Value near = multiply_add(ir, size, POLYNOMIAL(ir, multiply(ir, size, size), ERF_SERIES), size);
  Value log_erfc = POLYNOMIAL(ir, plus(ir, size, -1), LOG_ERFC_SERIES);
  Value far = times(ir, moderate_expm1(ir, split_exponential(ir, log_erfc, NULL)), -1);
  return with_sign_of(ir, ir_select(ir, is(ir, size, LLVMRealOLT, 1), near, far), x);
}

static Value exp2_at_most_one(const Ir *ir, Value x) {
  Value exponent = at_least(ir, x, -BIAS);
  Value rounded = plus(ir, exponent, ROUNDER + BIAS);
  Value r = subtract(ir, exponent, plus(ir, rounded, -(ROUNDER + BIAS)));
  return multiply(ir, multiply_add(ir, POLYNOMIAL(ir, r, EXP2_SERIES), r, number(ir, x, 1)),
                  power_from_rounded(ir, rounded));
}

Value emit_exp_at_most_one(const Ir *ir, Value x) {
  return exp2_at_most_one(ir, times(ir, x, M_LOG2E));
}

// The series keeps falling past the range that it was fitted on, so the tail ends at exactly 0.
static Value emit_erf_plus_one(const Ir *ir, Value x) {
  Value size = magnitude(ir, x);
  Value tail = exp2_at_most_one(ir, multiply(ir, size, POLYNOMIAL(ir, size, LOG2_ERFC_SERIES)));
  return ir_select(ir, is(ir, x, LLVMRealOLT, 0), tail, subtract(ir, number(ir, x, 2), tail));
}

static Value emit_erfc(const Ir *ir, Value x) {
  Value size = at_most(ir, magnitude(ir, x), ERFC_HIGHEST);
  // exp magnifies any error in the square, so take the square of the upper 12 bits, which is exact.
  Value high = from_bits(ir, ir_with_int(ir, LLVMAnd, bits_of(ir, size), ~0xfff));
  const Exponential e =
      split_exponential(ir, times(ir, multiply(ir, high, high), -1),
                        multiply(ir, subtract(ir, high, size), add(ir, high, size)));
  Value t = divide(ir, number(ir, x, 2), plus(ir, size, 2));
  Value ratio = multiply(ir, t, POLYNOMIAL(ir, plus(ir, t, -0.5), ERFC_RATIO_SERIES));
  Value result = scale(ir, multiply_add(ir, ratio, e.fraction, ratio), e.exponent);
  return ir_select(ir, is(ir, x, LLVMRealOLT, 0), subtract(ir, number(ir, x, 2), result), result);
}

static Value (*const EMITTERS[HLO_OPCODE_COUNT])(const Ir *, Value) = {
    [HLO_EXP] = emit_exp,
    [HLO_EXPM1] = emit_expm1,
    [HLO_LOG] = emit_log,
    [HLO_LOG1P] = emit_log1p,
    [HLO_TANH] = emit_tanh,
    [HLO_LOGISTIC] = emit_logistic,
    [HLO_ERF] = emit_erf,
    [HLO_ERFC] = emit_erfc,
    [HLO_EXP2] = emit_exp2,
    [HLO_LOG2] = emit_log2,
    [HLO_ERF_PLUS_ONE] = emit_erf_plus_one};

bool has_inline_math(const Hlo *x) { return hlo_type(x) == HLO_F32 && EMITTERS[x->opcode] != NULL; }

Value emit_inline_math(const Ir *ir, HloOpcode opcode, Value x) {
  return EMITTERS[opcode] == NULL ? NULL : EMITTERS[opcode](ir, x);
}
