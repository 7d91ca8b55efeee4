#include "compiler/codegen/requantise.h"

static Value widened(const Ir *ir, Value x) {
  return ir_cast(ir, LLVMSExt, x, ir_int_type(ir, 64));
}
static Value narrowed(const Ir *ir, Value x) {
  return ir_cast(ir, LLVMTrunc, x, ir_int_type(ir, 32));
}
static Value wide_product(const Ir *ir, Value x, Value y) {
  return ir_binary(ir, LLVMMul, widened(ir, x), widened(ir, y));
}
static Value one_if_negative(const Ir *ir, Value x) {
  return ir_with_int(ir, LLVMLShr, x, LLVMGetIntTypeWidth(ir_element_type(x)) - 1);
}
static Value power_of_two(const Ir *ir, Value exponent) {
  return ir_binary(ir, LLVMShl, ir_int_like(ir, exponent, 1), exponent);
}

// Adding a half first could overflow, so this looks at what the shift drops.
static Value rounding_shift(const Ir *ir, Value x, Value count) {
  Value mask = ir_with_int(ir, LLVMSub, power_of_two(ir, count), 1);
  Value limit = ir_binary(ir, LLVMAdd, ir_with_int(ir, LLVMLShr, mask, 1), one_if_negative(ir, x));
  Value rounds_up = ir_compare_int(ir, LLVMIntSGT, ir_binary(ir, LLVMAnd, x, mask), limit);
  return ir_binary(ir, LLVMAdd, ir_binary(ir, LLVMAShr, x, count),
                   ir_cast(ir, LLVMZExt, rounds_up, ir_element_type(x)));
}

static Value rescale_in_steps(const Ir *ir, Value x, Value mantissa, Value exponent) {
  Value left = ir_at_least(ir, exponent, 0);
  Value product = wide_product(ir, ir_binary(ir, LLVMShl, x, left), mantissa);
  Value high = ir_with_int(ir, LLVMAShr, ir_with_int(ir, LLVMAdd, product, 1 << 30), 31);
  return rounding_shift(ir, narrowed(ir, high), ir_binary(ir, LLVMSub, left, exponent));
}

static Value rescale_once(const Ir *ir, Value x, Value mantissa, Value exponent) {
  Value product = wide_product(ir, x, mantissa);
  Value count = widened(ir, ir_binary(ir, LLVMSub, ir_int_like(ir, exponent, 31), exponent));
  Value nudge = ir_binary(ir, LLVMSub, power_of_two(ir, ir_with_int(ir, LLVMSub, count, 1)),
                          one_if_negative(ir, product));
  return narrowed(ir, ir_binary(ir, LLVMAShr, ir_binary(ir, LLVMAdd, product, nudge), count));
}

// NaN gives the bound.
static Value kept_if(const Ir *ir, Value x, LLVMRealPredicate predicate, Value bound) {
  return ir_select(ir, ir_compare_float(ir, predicate, x, bound), x, bound);
}

// With constant bounds, LLVM folds the limits that are put on them.
static Value round_into(const Ir *ir, Value x, Value low, Value high) {
  Value most = ir_float_like(ir, x, HLO_MOST_ROUNDED),
        least = ir_float_like(ir, x, -HLO_MOST_ROUNDED);
  low = kept_if(ir, kept_if(ir, low, LLVMRealOGT, least), LLVMRealOLT, most);
  high = kept_if(ir, kept_if(ir, high, LLVMRealOLT, most), LLVMRealOGT, least);
  x = kept_if(ir, kept_if(ir, x, LLVMRealOGT, low), LLVMRealOLT, high);
  // Adding it rounds to an integer, which is then in the low bits.
  Value rounder = ir_float_like(ir, x, 0x1.8p23);
  LLVMTypeRef i32 = ir_int_type(ir, 32);
  return ir_binary(ir, LLVMSub, ir_cast(ir, LLVMBitCast, ir_binary(ir, LLVMFAdd, x, rounder), i32),
                   ir_cast(ir, LLVMBitCast, rounder, i32));
}

Value emit_requantisation(const Ir *ir, HloOpcode opcode, const Value *operands) {
  if (opcode == HLO_ROUND_INTO) return round_into(ir, operands[0], operands[1], operands[2]);
  Value exponent =
      ir_at_most(ir, ir_at_least(ir, operands[2], HLO_LEAST_RESCALE), HLO_MOST_RESCALE);
  return opcode == HLO_RESCALE ? rescale_in_steps(ir, operands[0], operands[1], exponent)
                               : rescale_once(ir, operands[0], operands[1], exponent);
}
