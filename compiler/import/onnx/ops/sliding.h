// The windows of convolutions and pools. Each has an entry for the batch and the channels too.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_SLIDING_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_SLIDING_H_

#include "compiler/import/onnx/lowering.h"

#define ONNX_CONVOLUTION_ATTRIBUTES "auto_pad dilations group kernel_shape pads strides"

typedef enum OnnxAutoPad {
  ONNX_GIVEN_PADS,
  ONNX_VALID,
  ONNX_SAME_UPPER,
  ONNX_SAME_LOWER
} OnnxAutoPad;

OnnxAutoPad onnx_auto_pad(OnnxOp *op);

// An attribute of `count` integers, each of which is `fallback` if it is absent or empty.
Dims onnx_sized_attr(OnnxOp *op, const char *name, int count, int64_t fallback);

// From kernel_shape, strides, dilations and pads, for the image x. `filter` is null for a pool.
HloWindow onnx_window_as_given(OnnxOp *op, const Hlo *x, const Hlo *filter);
// The same, with auto_pad applied.
HloWindow onnx_window(OnnxOp *op, const Hlo *x, const Hlo *filter);
bool onnx_check_window_fits(OnnxOp *op, const HloWindow *window, const Hlo *x);

// With the op's attributes.
Hlo *onnx_convolve(OnnxOp *op, Hlo *x, Hlo *filter);
Hlo *onnx_average_pool(OnnxOp *op, Hlo *x);

#endif
