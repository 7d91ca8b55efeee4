// Changes of element type.
#include <math.h>

#include "compiler/import/onnx/ops/conversion.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

static void cast_to(OnnxOp *op, OnnxType type) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_decode(b, onnx_input(op, 0), onnx_input_type(op, 0));
  bool has_one_zero = type == ONNX_FLOAT8E4M3FNUZ || type == ONNX_FLOAT8E5M2FNUZ;
  if (has_one_zero && op->opset < 24 && hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)) {
    x = hlo_except(b, x, hlo_is_infinite(b, x), NAN);  // Later opsets saturate these too.
  }
  OnnxRounding rounding = (OnnxRounding)onnx_attr_choice(op, "round_mode", "up down nearest");
  x = onnx_encode(b, x, type, onnx_attr_bool(op, "saturate", true), rounding);
  onnx_set_typed_output(op, 0, x, type);
}

static OnnxType target_type(OnnxOp *op) {
  OnnxType type = onnx_attr_type(op, "to", ONNX_UNDEFINED);
  nn_check(op->builder, type != ONNX_UNDEFINED, "'to' must name a type");
  return type;
}

static void lower_cast(OnnxOp *op) { cast_to(op, target_type(op)); }

static void lower_cast_like(OnnxOp *op) {
  onnx_input(op, 1);
  cast_to(op, onnx_input_type(op, 1));
}

// HLO changes the bits of neither complex numbers nor preds, so these go through unsigned integers.
static Hlo *to_bits(HloBuilder *b, Hlo *x, int bits) {
  if (hlo_type(x) == HLO_PRED) return hlo_convert(b, x, HLO_U8);
  if (hlo_type(x) == HLO_C64) {
    Hlo *low = hlo_convert(b, hlo_bits(b, hlo_real(b, x), HLO_KIND_UNSIGNED), HLO_U64);
    Hlo *high = hlo_convert(b, hlo_bits(b, hlo_imag(b, x), HLO_KIND_UNSIGNED), HLO_U64);
    return hlo_or(b, low, hlo_binary_int(b, HLO_SHIFT_LEFT, high, 32));
  }
  x = hlo_bits(b, x, HLO_KIND_UNSIGNED);
  return bits < 8 ? hlo_binary_int(b, HLO_AND, x, (1 << bits) - 1) : x;
}

static Hlo *from_bits(HloBuilder *b, Hlo *bits, OnnxType type) {
  if (type == ONNX_BOOL || type == ONNX_INT4 || type == ONNX_INT2) {
    return onnx_encode(b, bits, type, false, ONNX_ROUND_UP);
  }
  if (type != ONNX_COMPLEX64) return hlo_bitcast_convert(b, bits, onnx_type_storage(type));
  Hlo *low = hlo_bits(b, hlo_convert(b, bits, HLO_U32), HLO_KIND_FLOAT);
  Hlo *high = hlo_convert(b, hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, bits, 32), HLO_U32);
  return hlo_binary(b, HLO_COMPLEX, low, hlo_bits(b, high, HLO_KIND_FLOAT));
}

static void lower_bit_cast(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  OnnxType from = onnx_input_type(op, 0), to = target_type(op);
  nn_check(b, onnx_type_bits(from) == onnx_type_bits(to), "%s and %s are not equally wide",
           onnx_type_name(from), onnx_type_name(to));
  if (from != to) x = from_bits(b, to_bits(b, x, onnx_type_bits(from)), to);
  onnx_set_typed_output(op, 0, x, to);
}

static const OnnxLowering LOWERINGS[] = {
    {"BitCast", lower_bit_cast, .since = 26, .inputs = {1, 1}, .attributes = "to",
     .narrow = ONNX_READS_NARROW},
    {"Cast", lower_cast, .inputs = {1, 1}, .attributes = "round_mode saturate to",
     .narrow = ONNX_READS_NARROW},
    {"CastLike", lower_cast_like, .since = 15, .inputs = {2, 2},
     .attributes = "round_mode saturate", .narrow = ONNX_READS_NARROW},
};

const OnnxFamily onnx_cast_family = {"Casts", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
