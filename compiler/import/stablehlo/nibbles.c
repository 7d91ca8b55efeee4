#include "compiler/import/stablehlo/nibbles.h"

#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/stablehlo/quantised.h"

static bool has_nibbles(MlirValues values) {
  for (int i = 0; i < values.count; ++i) {
    if (values.at[i]->is_nibble) return true;
  }
  return false;
}

// In hexadecimal each has a byte, whose high bits are zeros even if it is negative.
static void extend_signs(HloBuilder *b, const Hlo *x) {
  while (x->opcode != HLO_CONSTANT) x = x->operands[0];
  const bool is_signed = hlo_type(x) == HLO_S8;
  const int sign = is_signed ? 8 : 0;
  uint8_t *bytes = x->attributes.literal->data;
  bool fits = true;
  for (int64_t i = 0, count = hlo_element_count(x); i < count; ++i) {
    fits &= bytes[i] < 16 || (is_signed && bytes[i] >= 256 - 8);
    bytes[i] = (uint8_t)(((bytes[i] & 15) ^ sign) - sign);
  }
  if (!fits) hlo_fail(b, "a number does not fit in 4 bits");
}

// As in XLA, a float saturates and an integer wraps.
static Hlo *narrowed(HloBuilder *b, Hlo *bytes, HloType from) {
  const bool is_signed = hlo_type(bytes) == HLO_S8;
  if (hlo_type_is(from, HLO_KIND_INEXACT)) {
    return hlo_clamp(b, hlo_scalar_like(b, bytes, is_signed ? -8 : 0), bytes,
                     hlo_scalar_like(b, bytes, is_signed ? 7 : 15));
  }
  return hlo_binary_int(b, is_signed ? HLO_SHIFT_RIGHT_ARITHMETIC : HLO_SHIFT_RIGHT_LOGICAL,
                        hlo_binary_int(b, HLO_SHIFT_LEFT, bytes, 4), 4);
}

void shlo_narrow_to_nibbles(ShloOp *op, const MlirOp *source) {
  HloBuilder *b = op->builder;
  const bool is_bitcast = strcmp(source->name, "stablehlo.bitcast_convert") == 0;
  const bool gives_nibbles = has_nibbles(source->results);
  if (hlo_failed(b) || op->results.count == 0) return;
  if (is_bitcast && (gives_nibbles || has_nibbles(source->operands))) {
    hlo_fail(b, "it cannot pack or unpack integers of 4 bits: use shifts on bytes");
  } else if (!gives_nibbles || shlo_only_moves(source->name)) {
    return;
  } else if (strcmp(source->name, "stablehlo.constant") == 0) {
    extend_signs(b, op->results.at[0]);
  } else if (source->results.at[0]->quantisation != NULL) {
    return;  // Quantising has clamped it.
  } else if (strcmp(source->name, "stablehlo.convert") == 0) {
    op->results.at[0] = narrowed(b, op->results.at[0], hlo_type(shlo_operand(op, 0)));
  } else {
    hlo_fail(b, "it cannot compute in integers of 4 bits: convert them to a wider type first");
  }
}
