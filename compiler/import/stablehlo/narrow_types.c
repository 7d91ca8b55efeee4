#include "compiler/import/stablehlo/narrow_types.h"

#include "compiler/hlo/formula.h"
#include "compiler/hlo/text/normalise.h"
#include "compiler/import/stablehlo/importer.h"
#include "compiler/import/stablehlo/quantised.h"

HloShape shlo_stored_shape(const MlirValue *value) {
  return value->small_float == NULL ? value->shape : hlo_array_shape(HLO_U8, value->shape.dims);
}

Hlo *shlo_from_stored(HloBuilder *b, const MlirValue *value, Hlo *x) {
  if (value->small_float == NULL) return x;
  return hlo_convert(b, math_decode_small_float(b, x, *value->small_float), HLO_F16);
}

Hlo *shlo_to_stored(HloBuilder *b, const MlirValue *value, Hlo *x) {
  if (value->small_float == NULL) return x;
  if (hlo_type(x) != HLO_F64) x = hlo_convert(b, x, HLO_F32);
  return math_encode_small_float(b, x, *value->small_float, false);
}

// Of the first value, or 0 if it has a type of HLO's.
static int narrow_bits(MlirValues values) {
  if (values.count == 0) return 0;
  const MathSmallFloat *format = values.at[0]->small_float;
  return format ? 1 + format->exponent_bits + format->fraction_bits : values.at[0]->narrow_bits;
}

// Fills the bits above the low ones, with zeros or with copies of the sign.
static Hlo *extended(HloBuilder *b, Hlo *bytes, int bits, bool is_signed) {
  return hlo_binary_int(b, is_signed ? HLO_SHIFT_RIGHT_ARITHMETIC : HLO_SHIFT_RIGHT_LOGICAL,
                        hlo_binary_int(b, HLO_SHIFT_LEFT, bytes, 8 - bits), 8 - bits);
}

static Hlo *lower_bitcast(ShloOp *op, const MlirOp *source, int from_bits, int to_bits) {
  HloBuilder *b = op->builder;
  if (source->operands.count != 1 || source->results.count != 1)
    return hlo_fail(b, "it needs one operand and one result");
  Hlo *x = shlo_to_stored(b, source->operands.at[0], shlo_operand(op, 0));
  const HloType type = shlo_stored_shape(source->results.at[0]).type;
  if (from_bits == 0) from_bits = bits_of_type(hlo_type(x));
  if (to_bits == 0) to_bits = bits_of_type(type);
  if (from_bits != to_bits && (from_bits == 6 || to_bits == 6))
    return hlo_fail(b, "floats of 6 bits divide no other type");
  const bool are_bytes = from_bits % 8 == 0 && to_bits % 8 == 0;
  x = are_bytes ? hlo_bitcast_convert(b, x, type) : repack_bits(b, x, from_bits, type, to_bits);
  return shlo_from_stored(b, source->results.at[0], x);
}

bool shlo_lower_narrow_bits(ShloOp *op, const MlirOp *source) {
  HloBuilder *b = op->builder;
  const int bits = narrow_bits(source->operands), result_bits = narrow_bits(source->results);
  if (bits == 0 && result_bits == 0) return false;
  if (shlo_is(source, "stablehlo.bitcast_convert")) {
    shlo_add_result(op, lower_bitcast(op, source, bits, result_bits));
    return true;
  }
  const bool copies_sign = shlo_is(source, "stablehlo.shift_right_arithmetic");
  const bool counts_zeros = shlo_is(source, "stablehlo.count_leading_zeros");
  if (bits == 0 || source->operands.at[0]->small_float != NULL ||
      !(copies_sign || counts_zeros || shlo_is(source, "stablehlo.popcnt") ||
        shlo_is(source, "stablehlo.shift_right_logical"))) {
    return false;
  }
  op->operands.at[0] = extended(b, shlo_operand(op, 0), bits, copies_sign);
  shlo_lower(op, source->name);
  if (counts_zeros && !hlo_failed(b))
    op->results.at[0] = hlo_binary_int(b, HLO_SUBTRACT, op->results.at[0], 8 - bits);
  return true;
}

// In hexadecimal each has a byte, whose high bits are zeros even if it is negative.
static void extend_constant(HloBuilder *b, const Hlo *x, int bits) {
  while (x->opcode != HLO_CONSTANT) x = x->operands[0];
  const int span = 1 << bits, sign = hlo_type(x) == HLO_S8 ? span / 2 : 0;
  uint8_t *bytes = x->attributes.literal->data;
  bool fits = true;
  for (int64_t i = 0, count = hlo_element_count(x); i < count; ++i) {
    fits &= bytes[i] < span || bytes[i] >= 256 - sign;
    bytes[i] = (uint8_t)(((bytes[i] & (span - 1)) ^ sign) - sign);
  }
  if (!fits) hlo_fail(b, "a number does not fit in %d bits", bits);
}

// As in XLA, a float saturates and an integer wraps.
static Hlo *narrowed(ShloOp *op, const MlirOp *source, Hlo *bytes, int bits) {
  HloBuilder *b = op->builder;
  const bool is_signed = hlo_type(bytes) == HLO_S8;
  if (!shlo_is(source, "stablehlo.convert") ||
      !hlo_type_is(hlo_type(shlo_operand(op, 0)), HLO_KIND_INEXACT)) {
    return extended(b, bytes, bits, is_signed);
  }
  const int least = is_signed ? -(1 << (bits - 1)) : 0;
  Hlo *low = hlo_scalar_like(b, bytes, least);
  return hlo_clamp(b, low, bytes, hlo_scalar_like(b, bytes, least + (1 << bits) - 1));
}

// A conversion rounds only once.
static Hlo *rounded(ShloOp *op, const MlirOp *source, const MlirValue *declared, Hlo *x) {
  HloBuilder *b = op->builder;
  const char *name = mlir_find_string(&source->attributes, "name");
  if (shlo_is(source, "chlo.next_after") || (name != NULL && strcmp(name, "chlo.next_after") == 0))
    return hlo_fail(b, "it needs floats of at least 16 bits");
  if (shlo_is(source, "stablehlo.convert")) x = hlo_real(b, shlo_operand(op, 0));
  return shlo_from_stored(b, declared, shlo_to_stored(b, declared, x));
}

void shlo_narrow_results(ShloOp *op, const MlirOp *source) {
  HloBuilder *b = op->builder;
  for (int i = 0; i < op->results.count && i < source->results.count && !hlo_failed(b); ++i) {
    const MlirValue *declared = source->results.at[i];
    Hlo **result = &op->results.at[i];
    if (hlo_type(*result) != declared->shape.type || shlo_only_moves(source->name)) continue;
    if (declared->small_float != NULL) *result = rounded(op, source, declared, *result);
    if (declared->narrow_bits == 0) continue;
    if (shlo_is(source, "stablehlo.constant")) {
      extend_constant(b, *result, declared->narrow_bits);
    } else if (declared->quantisation == NULL || shlo_is(source, "stablehlo.bitcast_convert")) {
      *result = narrowed(op, source, *result, declared->narrow_bits);  // Quantising clamps.
    }
  }
}
