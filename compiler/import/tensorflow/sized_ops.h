// Which ops take tensors whose sizes vary, and shapes that depend on data.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_SIZED_OPS_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_SIZED_OPS_H_

#include "compiler/import/tensorflow/importer.h"

// Lowers the op, and returns true, if it has such an input.
bool tf_lower_sized(TfOp *op, const TfLowering *plain);

#endif
