// What the slices of fixed and of varying sizes share.
#ifndef KILN_COMPILER_IMPORT_TFLITE_OPS_SLICES_H_
#define KILN_COMPILER_IMPORT_TFLITE_OPS_SLICES_H_

#include "compiler/import/region.h"
#include "compiler/import/tflite/lowering.h"

StridedSlice tflite_strided_slice(TfliteOp *op);

#endif
