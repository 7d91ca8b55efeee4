// What the inline functions are built from. Everything here works on f32 and f64 alike, in any
// number of lanes, and takes its type from its operands.
#ifndef KILN_COMPILER_CODEGEN_MATH_PARTS_H_
#define KILN_COMPILER_CODEGEN_MATH_PARTS_H_

#include "compiler/codegen/ir.h"

typedef struct FloatFormat {
  HloType type;
  int bits, mantissa_bits, bias;
  double least_normal;
  double rounder;  // Adding it rounds to an integer, which is then in the low bits.
  // ln 2 in two parts. The first has few enough bits that its product with an exponent is exact.
  double ln2_high, ln2_low;
  double exp_highest, exp_lowest;  // Past these, exp overflows or underflows.
} FloatFormat;

const FloatFormat *float_format(Value x);
static inline bool is_f64(Value x) { return float_format(x)->type == HLO_F64; }

static inline Value number(const Ir *ir, Value like, double value) {
  return ir_float_like(ir, like, value);
}
static inline Value add(const Ir *ir, Value a, Value b) { return ir_binary(ir, LLVMFAdd, a, b); }
static inline Value subtract(const Ir *ir, Value a, Value b) {
  return ir_binary(ir, LLVMFSub, a, b);
}
static inline Value multiply(const Ir *ir, Value a, Value b) {
  return ir_binary(ir, LLVMFMul, a, b);
}
static inline Value divide(const Ir *ir, Value a, Value b) { return ir_binary(ir, LLVMFDiv, a, b); }
static inline Value negate(const Ir *ir, Value x) { return LLVMBuildFNeg(ir->builder, x, ""); }
static inline Value plus(const Ir *ir, Value a, double b) { return add(ir, a, number(ir, a, b)); }
static inline Value times(const Ir *ir, Value a, double b) {
  return multiply(ir, a, number(ir, a, b));
}
// In one rounding if the CPU can, and otherwise in two.
static inline Value multiply_add(const Ir *ir, Value a, Value b, Value c) {
  return ir_intrinsic(ir, "llvm.fmuladd", IR_LIST(a, b, c));
}
static inline Value times_plus(const Ir *ir, Value a, double b, Value c) {
  return multiply_add(ir, a, number(ir, a, b), c);
}
// In one rounding. Only for a CPU that has the instruction.
static inline Value fused(const Ir *ir, Value a, Value b, Value c) {
  return ir_intrinsic(ir, "llvm.fma", IR_LIST(a, b, c));
}
static inline Value magnitude(const Ir *ir, Value x) {
  return ir_intrinsic(ir, "llvm.fabs", IR_LIST(x));
}
static inline Value with_sign_of(const Ir *ir, Value x, Value sign) {
  return ir_intrinsic(ir, "llvm.copysign", IR_LIST(x, sign));
}
static inline Value is(const Ir *ir, Value x, LLVMRealPredicate predicate, double value) {
  return ir_compare_float(ir, predicate, x, number(ir, x, value));
}

// Both keep NaN.
Value no_more_than(const Ir *ir, Value x, double limit);
Value no_less_than(const Ir *ir, Value x, double limit);

Value bits_of(const Ir *ir, Value x);
Value from_bits(const Ir *ir, Value bits);
Value top_bit_is_set(const Ir *ir, Value bits);
// Changes the sign of x where the top bit of `bits` is set.
Value flip_sign(const Ir *ir, Value x, Value bits);
// Cuts x short, to that many significant bits.
Value leading_bits(const Ir *ir, Value x, int count);
// 2^n, for `rounded` = n + bias + rounder. It is 0 for n = -bias, and infinite for bias + 1.
Value power_from_rounded(const Ir *ir, Value rounded);
// x * 2^n, for `rounded` = n + rounder, where the result may be a denormal or infinite.
Value times_power_of_two(const Ir *ir, Value x, Value rounded);

typedef struct Coefficients {
  int count;
  double at[25];  // The constant term comes first.
} Coefficients;

typedef struct Series {
  Coefficients f32, f64;
} Series;

Value polynomial(const Ir *ir, Value x, const Series *series);
// With the odd and even terms side by side, since one long chain leaves the multipliers idle.
Value polynomial_in_chains(const Ir *ir, Value x, const Series *series);

// x = 2^k * (1 + f), with 1 + f between the square roots of a half and of two.
typedef struct Logarithm {
  Value k, f;
} Logarithm;

// Of a positive normal number, and of one that may also be a denormal.
Logarithm split_normal(const Ir *ir, Value x);
Logarithm split_logarithm(const Ir *ir, Value x);

#endif
