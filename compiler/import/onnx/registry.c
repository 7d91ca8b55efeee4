#include "compiler/import/onnx/registry.h"

// X(name) stands for the `const OnnxFamily onnx_name_family` that some file defines.

// Ops about the graph itself.
#define GRAPH_FAMILIES(X)

// Ops on tensors of any kind.
#define TENSOR_FAMILIES(X)

// The layers of networks.
#define NETWORK_FAMILIES(X)                                                          \
  X(activation)                                                                      \
  X(convolution)                                                                     \
  X(pooling) X(matmul) X(normalisation) X(recurrent) X(resize) X(runtime_activation) \
      X(runtime_convolution) X(runtime_matmul) X(runtime_normalisation)

#define FAMILIES(X) GRAPH_FAMILIES(X) TENSOR_FAMILIES(X) NETWORK_FAMILIES(X)

#define X(name) extern const OnnxFamily onnx_##name##_family;
FAMILIES(X)
#undef X

const OnnxFamily *onnx_family(int index) {
  static const OnnxFamily *const families[] = {
#define X(name) &onnx_##name##_family,
      FAMILIES(X)
#undef X
          NULL};
  return families[index];
}
