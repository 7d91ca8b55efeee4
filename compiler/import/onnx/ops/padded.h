// For the few ops that a padded tensor cannot mislead. Every other op is refused one by onnx_input.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_PADDED_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_PADDED_H_

#include "compiler/import/onnx/lowering.h"

enum { ONNX_NOT_PADDED = -1 };

// An input with its padding, if it has any, and the axis that is padded.
Hlo *onnx_input_with_padding(OnnxOp *op, int index);
int onnx_padded_axis(OnnxOp *op, int index);
// Fails, as onnx_input does, if the input is padded along that axis.
void onnx_refuse_padding(OnnxOp *op, int index, int64_t axis);
// Its real size along an axis, as an s32 scalar.
Hlo *onnx_real_size(OnnxOp *op, int index, int axis);

// Sets output 0. If input `index` is padded, then the output has as many real elements along
// `axis`.
void onnx_set_output_padded_like(OnnxOp *op, Hlo *value, OnnxType type, int index, int axis);

#endif
