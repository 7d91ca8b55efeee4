#include "compiler/import/onnx/ops/padded.h"

#include "compiler/hlo/formula.h"

static const OnnxPadding *padding_of(OnnxOp *op, int index) {
  const OnnxValue *value = onnx_input_value(op, index);
  return value ? value->padding : NULL;
}

Hlo *onnx_input_with_padding(OnnxOp *op, int index) {
  return padding_of(op, index) ? onnx_input_value(op, index)->tensor : onnx_input(op, index);
}

int onnx_padded_axis(OnnxOp *op, int index) {
  const OnnxPadding *padding = padding_of(op, index);
  return padding ? padding->axis : ONNX_NOT_PADDED;
}

void onnx_refuse_padding(OnnxOp *op, int index, int64_t axis) {
  if (onnx_padded_axis(op, index) == axis) onnx_input(op, index);
}

Hlo *onnx_real_size(OnnxOp *op, int index, int axis) {
  if (onnx_padded_axis(op, index) == axis) return padding_of(op, index)->length;
  return hlo_scalar_int(op->builder, HLO_S32, hlo_dim(onnx_input_with_padding(op, index), axis));
}

void onnx_set_output_padded_like(OnnxOp *op, Hlo *value, OnnxType type, int index, int axis) {
  HloBuilder *b = op->builder;
  const OnnxPadding *source = padding_of(op, index);
  if (!source || hlo_failed(b)) {
    onnx_set_typed_output(op, 0, value, type);
    return;
  }
  OnnxPadding padding = *source;
  padding.axis = axis;
  Hlo *is_real =
      hlo_compare(b, HLO_LT, hlo_iota(b, HLO_S32, hlo_dims(value), axis), padding.length);
  OnnxValue result = *onnx_tensor_value(b->arena, hlo_keep_where(b, is_real, value), type);
  result.padding = arena_copy(b->arena, &padding, sizeof padding);
  onnx_set_output_value(op, 0, arena_copy(b->arena, &result, sizeof result));
}
