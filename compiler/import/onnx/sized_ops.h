// Which ops take tensors whose sizes vary, and shapes that depend on data.
#ifndef KILN_COMPILER_IMPORT_ONNX_SIZED_OPS_H_
#define KILN_COMPILER_IMPORT_ONNX_SIZED_OPS_H_

#include "compiler/import/onnx/importer.h"

// Lowers the op, and returns true, if it has such an input.
bool onnx_lower_sized(OnnxOp *op);

#endif
