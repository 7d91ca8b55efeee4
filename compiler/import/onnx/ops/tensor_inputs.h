// The kinds of operand that the ops on tensors share. Each getter fails for any other kind.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_TENSOR_INPUTS_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_TENSOR_INPUTS_H_

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/onnx/ops/layer.h"

Hlo *onnx_input_of_kind(OnnxOp *op, int index, HloKind kinds);
Hlo *onnx_input_in_ranks(OnnxOp *op, int index, int least, int most);
Hlo *onnx_scalar_input(OnnxOp *op, int index);  // From any shape of one element.
// Constants that are not negative, and not too large for an array.
int64_t onnx_size_input(OnnxOp *op, int index);
Dims onnx_shape_input(OnnxOp *op, int index);

// Whether the operand that was the attribute `name` until the opset `since` is an input by now.
// Fails if the node has it in the other form.
bool onnx_has_become_input(OnnxOp *op, const char *name, int index, int since);
// Reads such a list. Returns false, and leaves it alone, if the node has none.
bool onnx_moved_ints(OnnxOp *op, const char *name, int index, int since, Dims *values);

// Indices as s32 or s64, with those that count from the end made positive. The last dimension goes
// through the axes of x, which are neighbours, if there are several. Fails for a constant that is
// out of range.
Hlo *onnx_positive_indices(OnnxOp *op, Hlo *indices, const Hlo *x, Dims axes);

// In pad.c: what a Pad of x adds.
Hlo *onnx_pad_value(OnnxOp *op, const Hlo *x);

// A type that is an attribute, and not a narrow one.
HloType onnx_attr_plain_type(OnnxOp *op, const char *name, HloType fallback);

static inline Hlo *onnx_flattened(HloBuilder *b, Hlo *x) {
  return hlo_reshape(b, x, DIMS(hlo_element_count(x)));
}

#endif
