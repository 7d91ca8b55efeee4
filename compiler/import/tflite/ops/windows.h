#ifndef KILN_COMPILER_IMPORT_TFLITE_OPS_WINDOWS_H_
#define KILN_COMPILER_IMPORT_TFLITE_OPS_WINDOWS_H_

#include "compiler/import/nn/window.h"
#include "compiler/import/tflite/lowering.h"

// The window of a convolution or a pooling over (batch, spatial..., channels). The other lists are
// spatial. All their options start with the padding and the strides.
HloWindow tflite_window(TfliteOp *op, Dims input, Dims sizes, Dims dilations);
// Spatial options from `field` on, which the schema lists as (depth,) width, height.
Dims tflite_spatial_options(const TfliteOp *op, int field, int count, int64_t absent);

#endif
