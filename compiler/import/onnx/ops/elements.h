// What GatherElements and ScatterElements share.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_ELEMENTS_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_ELEMENTS_H_

#include "compiler/import/onnx/lowering.h"

// The row-major positions in input 0 that the indices in input 1 name along the op's axis. An index
// that is out of range is clamped if `clamps`, and otherwise gives -1.
Hlo *onnx_element_positions(OnnxOp *op, bool clamps);

#endif
