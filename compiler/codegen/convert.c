#include "compiler/codegen/convert.h"

#include <math.h>

enum {
  SIGN_BIT16 = 0x8000,
  MAGNITUDE16 = 0x7fff,
  MAGNITUDE32 = 0x7fffffff,
  INFINITY16 = 0x7c00,
  QUIET_NAN16 = 0x7e00,
  LEAST_NORMAL16 = 0x400,
  INFINITY32 = 0x7f800000,
  EXTRA_MANTISSA_BITS = 13,      // Of f32 over f16.
  EXTRA_BIAS = (127 - 15) << 23  // Of f32's exponent over f16's.
};

static Value as_bits(const Ir *ir, Value x) {
  return ir_cast(ir, LLVMBitCast, x, ir_int_type(ir, 32));
}

static Value as_float(const Ir *ir, Value x) {
  return ir_cast(ir, LLVMBitCast, x, ir_register_type(ir, HLO_F32));
}

static Value is_below(const Ir *ir, Value bits, int64_t limit) {
  return ir_compare_int(ir, LLVMIntSLT, bits, ir_int_like(ir, bits, limit));
}

// No step has an f32 denormal in it, so a flush-to-zero mode changes nothing. The instructions
// ignore that mode too. Without them, LLVM would call a library.
static Value widen_f16(const Ir *ir, Value half) {
  if (device_converts_f16(ir->device)) {
    half = ir_cast(ir, LLVMBitCast, half, LLVMHalfTypeInContext(ir->context));
    return ir_cast(ir, LLVMFPExt, half, ir_register_type(ir, HLO_F32));
  }
  Value bits = ir_cast(ir, LLVMZExt, half, ir_int_type(ir, 32));
  Value magnitude = ir_with_int(ir, LLVMAnd, bits, MAGNITUDE16);
  Value shifted = ir_with_int(ir, LLVMShl, magnitude, EXTRA_MANTISSA_BITS);
  Value units = ir_cast(ir, LLVMSIToFP, magnitude, ir_register_type(ir, HLO_F32));
  Value denormal = as_bits(ir, ir_binary(ir, LLVMFMul, units, ir_float_like(ir, units, 0x1p-24)));
  Value result = ir_select(ir, is_below(ir, magnitude, INFINITY16),
                           ir_with_int(ir, LLVMAdd, shifted, EXTRA_BIAS),
                           ir_with_int(ir, LLVMOr, shifted, INFINITY32));
  result = ir_select(ir, is_below(ir, magnitude, LEAST_NORMAL16), denormal, result);
  Value sign = ir_with_int(ir, LLVMShl, ir_with_int(ir, LLVMAnd, bits, SIGN_BIT16), 16);
  return as_float(ir, ir_binary(ir, LLVMOr, result, sign));
}

// Shifts right, to nearest with ties to even.
static Value round_off(const Ir *ir, Value bits, int count) {
  Value is_odd = ir_with_int(ir, LLVMAnd, ir_with_int(ir, LLVMLShr, bits, count), 1);
  Value nudge = ir_with_int(ir, LLVMAdd, is_odd, ((int64_t)1 << (count - 1)) - 1);
  return ir_with_int(ir, LLVMLShr, ir_binary(ir, LLVMAdd, bits, nudge), count);
}

static Value narrow_to_f16(const Ir *ir, Value x) {
  if (device_converts_f16(ir->device)) {
    Value half = ir_cast(ir, LLVMFPTrunc, x, LLVMHalfTypeInContext(ir->context));
    return ir_cast(ir, LLVMBitCast, half, ir_int_type(ir, 16));
  }
  Value magnitude = ir_with_int(ir, LLVMAnd, as_bits(ir, x), MAGNITUDE32);
  Value normal =
      round_off(ir, ir_with_int(ir, LLVMSub, magnitude, EXTRA_BIAS), EXTRA_MANTISSA_BITS);
  normal = ir_at_most(ir, normal, INFINITY16);
  // The last bit of 0.5 is worth one f16 denormal, so this sum does the rounding.
  Value half = ir_float_like(ir, x, 0.5);
  Value sum = as_bits(ir, ir_binary(ir, LLVMFAdd, as_float(ir, magnitude), half));
  Value denormal = ir_binary(ir, LLVMSub, sum, as_bits(ir, half));
  const int64_t least_normal = EXTRA_BIAS + (LEAST_NORMAL16 << EXTRA_MANTISSA_BITS);
  Value result = ir_select(ir, is_below(ir, magnitude, least_normal), denormal, normal);
  result = ir_select(ir, is_below(ir, magnitude, INFINITY32 + 1), result,
                     ir_int_like(ir, result, QUIET_NAN16));
  Value sign = ir_with_int(ir, LLVMAnd, ir_with_int(ir, LLVMLShr, as_bits(ir, x), 16), SIGN_BIT16);
  return ir_cast(ir, LLVMTrunc, ir_binary(ir, LLVMOr, result, sign), ir_int_type(ir, 16));
}

static Value widen_bf16(const Ir *ir, Value x) {
  return as_float(ir, ir_with_int(ir, LLVMShl, ir_cast(ir, LLVMZExt, x, ir_int_type(ir, 32)), 16));
}

static Value narrow_to_bf16(const Ir *ir, Value x) {
  const int64_t quiet_bit = 0x40;
  Value bits = as_bits(ir, x);
  Value nan = ir_with_int(ir, LLVMOr, ir_with_int(ir, LLVMLShr, bits, 16), quiet_bit);
  Value result =
      ir_select(ir, ir_compare_float(ir, LLVMRealUNO, x, x), nan, round_off(ir, bits, 16));
  return ir_cast(ir, LLVMTrunc, result, ir_int_type(ir, 16));
}

// Unlike llvm.fptosi.sat, this stays in vectors on every target.
static Value saturate(const Ir *ir, Value x, HloType to) {
  const bool is_signed = hlo_type_is(to, HLO_KIND_SIGNED);
  const int bits = 8 * hlo_type_bytes(to) - is_signed;
  Value lowest = ir_float_like(ir, x, is_signed ? -ldexp(1, bits) : 0);
  Value too_high = ir_compare_float(ir, LLVMRealOGE, x, ir_float_like(ir, x, ldexp(1, bits)));
  Value unfit = ir_binary(ir, LLVMOr, too_high, ir_compare_float(ir, LLVMRealUNO, x, x));
  x = ir_select(ir, ir_compare_float(ir, LLVMRealOLT, x, lowest), lowest, x);
  x = ir_select(ir, unfit, ir_float_like(ir, x, 0), x);
  Value result = ir_cast(ir, is_signed ? LLVMFPToSI : LLVMFPToUI, x, ir_register_type(ir, to));
  return ir_select(ir, too_high, ir_int_like(ir, result, (int64_t)(UINT64_MAX >> (64 - bits))),
                   result);
}

Value emit_convert(const Ir *ir, Value x, HloType from, HloType to) {
  if (from == to) return x;
  if (from == HLO_F16) return emit_convert(ir, widen_f16(ir, x), HLO_F32, to);
  if (from == HLO_BF16) return emit_convert(ir, widen_bf16(ir, x), HLO_F32, to);
  if (to == HLO_F16) return narrow_to_f16(ir, emit_convert(ir, x, from, HLO_F32));
  if (to == HLO_BF16) return narrow_to_bf16(ir, emit_convert(ir, x, from, HLO_F32));
  LLVMTypeRef type = ir_register_type(ir, to);
  Value zero = LLVMConstNull(LLVMTypeOf(x));
  if (hlo_type_is(from, HLO_KIND_FLOAT)) {
    if (to == HLO_PRED) return ir_compare_float(ir, LLVMRealUNE, x, zero);
    if (hlo_type_is(to, HLO_KIND_INTEGER)) return saturate(ir, x, to);
    return ir_cast(ir, to == HLO_F64 ? LLVMFPExt : LLVMFPTrunc, x, type);
  }
  const bool is_signed = hlo_type_is(from, HLO_KIND_SIGNED);
  if (to == HLO_PRED) return ir_compare_int(ir, LLVMIntNE, x, zero);
  if (hlo_type_is(to, HLO_KIND_FLOAT))
    return ir_cast(ir, is_signed ? LLVMSIToFP : LLVMUIToFP, x, type);
  return LLVMBuildIntCast2(ir->builder, x, ir_type_like(type, x), is_signed, "");
}

Value emit_clamped_index(const Ir *ir, Value x, HloType type, int64_t most) {
  if (hlo_type_is(type, HLO_KIND_SIGNED)) x = ir_at_least(ir, x, 0);
  if (hlo_type_bytes(type) < ir->index_bytes) x = ir_cast(ir, LLVMZExt, x, ir->index_type);
  x = ir_intrinsic(ir, "llvm.umin", IR_LIST(x, ir_int_like(ir, x, most)));
  return LLVMBuildIntCast2(ir->builder, x, ir_type_like(ir->index_type, x), false, "");
}
