// x86 before AVX-512 can neither convert a 64-bit integer nor shift its sign in, so exponents stay
// biased here, and are never negative.
#include "compiler/codegen/math_parts.h"

#include <float.h>
#include <math.h>

static const FloatFormat F32_FORMAT = {.type = HLO_F32,
                                       .bits = 32,
                                       .mantissa_bits = 23,
                                       .bias = 127,
                                       .least_normal = FLT_MIN,
                                       .rounder = 0x1.8p23,
                                       .ln2_high = 0x1.63p-1,
                                       .ln2_low = M_LN2 - 0x1.63p-1,
                                       .exp_highest = 89,
                                       .exp_lowest = -104};
static const FloatFormat F64_FORMAT = {.type = HLO_F64,
                                       .bits = 64,
                                       .mantissa_bits = 52,
                                       .bias = 1023,
                                       .least_normal = DBL_MIN,
                                       .rounder = 0x1.8p52,
                                       .ln2_high = 0x1.62e42fefa38p-1,
                                       .ln2_low = 0x1.ef35793c7673p-45,
                                       .exp_highest = 710,
                                       .exp_lowest = -746};

const FloatFormat *float_format(Value x) {
  return LLVMGetTypeKind(ir_element_type(x)) == LLVMDoubleTypeKind ? &F64_FORMAT : &F32_FORMAT;
}

Value no_more_than(const Ir *ir, Value x, double limit) {
  return ir_select(ir, is(ir, x, LLVMRealOGT, limit), number(ir, x, limit), x);
}

Value no_less_than(const Ir *ir, Value x, double limit) {
  return ir_select(ir, is(ir, x, LLVMRealOLT, limit), number(ir, x, limit), x);
}

Value bits_of(const Ir *ir, Value x) {
  return ir_cast(ir, LLVMBitCast, x, ir_int_type(ir, float_format(x)->bits));
}

Value from_bits(const Ir *ir, Value bits) {
  const HloType type = LLVMGetIntTypeWidth(ir_element_type(bits)) == 64 ? HLO_F64 : HLO_F32;
  return ir_cast(ir, LLVMBitCast, bits, ir_register_type(ir, type));
}

Value top_bit_is_set(const Ir *ir, Value bits) {
  return ir_compare_int(ir, LLVMIntSLT, bits, ir_int_like(ir, bits, 0));
}

Value flip_sign(const Ir *ir, Value x, Value bits) {
  Value sign = ir_binary(ir, LLVMAnd, bits, bits_of(ir, number(ir, x, -0.0)));
  return from_bits(ir, ir_binary(ir, LLVMXor, bits_of(ir, x), sign));
}

Value leading_bits(const Ir *ir, Value x, int count) {
  const int64_t unit = (int64_t)1 << (float_format(x)->mantissa_bits + 1 - count);
  return from_bits(ir, ir_with_int(ir, LLVMAnd, bits_of(ir, x), -unit));
}

Value power_from_rounded(const Ir *ir, Value rounded) {
  return from_bits(
      ir, ir_with_int(ir, LLVMShl, bits_of(ir, rounded), float_format(rounded)->mantissa_bits));
}

// In two steps, by half of the exponent each. The rounder's own bits are shifted out.
Value times_power_of_two(const Ir *ir, Value x, Value rounded) {
  Value both = ir_with_int(ir, LLVMAdd, bits_of(ir, rounded), 2 * float_format(x)->bias);
  Value first = ir_with_int(ir, LLVMLShr, both, 1);
  Value second = ir_binary(ir, LLVMSub, both, first);
  return multiply(ir, multiply(ir, x, power_from_rounded(ir, from_bits(ir, first))),
                  power_from_rounded(ir, from_bits(ir, second)));
}

// Of the coefficients first, first + step, and so on.
static Value horner(const Ir *ir, Value x, const Coefficients *c, int first, int step) {
  int i = first + (c->count - 1 - first) / step * step;
  Value sum = number(ir, x, c->at[i]);
  while ((i -= step) >= first) sum = multiply_add(ir, sum, x, number(ir, x, c->at[i]));
  return sum;
}

// The same, in that many chains, which is a power of two.
static Value chains(const Ir *ir, Value x, const Coefficients *c, int first, int step, int count) {
  if (count == 1) return horner(ir, x, c, first, step);
  Value square = multiply(ir, x, x);
  Value odd = chains(ir, square, c, first + step, 2 * step, count / 2);
  return multiply_add(ir, odd, x, chains(ir, square, c, first, 2 * step, count / 2));
}

// The largest term is still added last, and so is rounded once.
Value polynomial_in_chains(const Ir *ir, Value x, const Series *series) {
  enum { MOST_TERMS_IN_TWO_CHAINS = 16 };
  const Coefficients *c = is_f64(x) ? &series->f64 : &series->f32;
  Value rest = chains(ir, x, c, 1, 1, c->count > MOST_TERMS_IN_TWO_CHAINS ? 4 : 2);
  return multiply_add(ir, rest, x, number(ir, x, c->at[0]));
}

Value polynomial(const Ir *ir, Value x, const Series *series) {
  enum { LONGEST_F64_CHAIN = 6 };
  if (!is_f64(x)) return horner(ir, x, &series->f32, 0, 1);
  return series->f64.count > LONGEST_F64_CHAIN ? polynomial_in_chains(ir, x, series)
                                               : horner(ir, x, &series->f64, 0, 1);
}

Logarithm split_normal(const Ir *ir, Value x) {
  const FloatFormat *format = float_format(x);
  Value least = bits_of(ir, number(ir, x, M_SQRT1_2));
  Value bits = ir_binary(ir, LLVMAdd, bits_of(ir, x),
                         ir_binary(ir, LLVMSub, bits_of(ir, number(ir, x, 1)), least));
  Value mantissa = ir_with_int(ir, LLVMAnd, bits, ((int64_t)1 << format->mantissa_bits) - 1);
  Value rounded = ir_binary(ir, LLVMOr, ir_with_int(ir, LLVMLShr, bits, format->mantissa_bits),
                            bits_of(ir, number(ir, x, format->rounder)));
  return (Logarithm){plus(ir, from_bits(ir, rounded), -format->rounder - format->bias),
                     plus(ir, from_bits(ir, ir_binary(ir, LLVMAdd, mantissa, least)), -1)};
}

Logarithm split_logarithm(const Ir *ir, Value x) {
  const FloatFormat *format = float_format(x);
  Value is_denormal = is(ir, x, LLVMRealOLT, format->least_normal);
  Value raised = times(ir, x, ldexp(1, format->mantissa_bits));
  const Logarithm l = split_normal(ir, ir_select(ir, is_denormal, raised, x));
  Value shift = ir_select(ir, is_denormal, number(ir, x, format->mantissa_bits), number(ir, x, 0));
  return (Logarithm){subtract(ir, l.k, shift), l.f};
}
