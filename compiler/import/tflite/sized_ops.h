// Which ops take tensors whose sizes vary, and shapes that depend on data.
#ifndef KILN_COMPILER_IMPORT_TFLITE_SIZED_OPS_H_
#define KILN_COMPILER_IMPORT_TFLITE_SIZED_OPS_H_

#include "compiler/import/tflite/lowering.h"

// Lowers the op, and returns true, if it has such an input.
bool tflite_lower_sized(TfliteOp *op, const TfliteLowering *plain);

#endif
