// What the lowerings of a network's layers share.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_LAYER_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_LAYER_H_

#include "compiler/import/nn/activation.h"
#include "compiler/import/onnx/lowering.h"

#define ONNX_RUNTIME_DOMAIN "com.microsoft"

// Each of these fails unless the input is what it says.
Hlo *onnx_real_input(OnnxOp *op, int index);     // Of a floating-point type.
Hlo *onnx_wide_input(OnnxOp *op, int index);     // The same, with f16 and bf16 converted to f32.
Hlo *onnx_integer_input(OnnxOp *op, int index);  // Converted to s64.
// Floats of those dimensions, converted to the type of `like`. Null if the input is left out.
Hlo *onnx_layer_parameter(OnnxOp *op, int index, Dims dims, const Hlo *like);

bool onnx_check_rank(OnnxOp *op, const char *what, const Hlo *x, int rank);
bool onnx_check_image(OnnxOp *op, const Hlo *x);  // That it is (batch, channels, spatial...).
// A required attribute that counts something, and so is from 1 to INT32_MAX. It is 1 after an
// error.
int64_t onnx_count_attr(OnnxOp *op, const char *name);
// Refuses an input that kiln does not implement.
void onnx_refuse_input(OnnxOp *op, int index, const char *name);

// Converts the value to the type of input 0.
void onnx_set_narrowed_output(OnnxOp *op, int index, Hlo *value);

// The parameters of activations that an attribute names. Each takes those that it has from the
// front, and its defaults once they run out.
typedef struct OnnxActivationParameters {
  const float *alphas, *betas;
  int alpha_count, beta_count;
} OnnxActivationParameters;

NnActivation onnx_named_activation(OnnxOp *op, const char *name,
                                   OnnxActivationParameters *parameters);

typedef enum OnnxSoftmax { ONNX_SOFTMAX, ONNX_LOG_SOFTMAX, ONNX_HARDMAX } OnnxSoftmax;

// Along the op's axis. Before opset 13, all the dimensions from there on count as one.
Hlo *onnx_softmax(OnnxOp *op, OnnxSoftmax kind, Hlo *x, int64_t opset);

// NumPy's matmul.
Hlo *onnx_matmul(HloBuilder *b, Hlo *x, Hlo *y);
// With the transposes of a Gemm.
Hlo *onnx_gemm_product(OnnxOp *op, Hlo *x, Hlo *y);

#endif
