// Turns the tensors in a model's file into literals.
#ifndef KILN_COMPILER_IMPORT_ONNX_TENSOR_H_
#define KILN_COMPILER_IMPORT_ONNX_TENSOR_H_

#include "compiler/import/onnx/external_data.h"
#include "compiler/import/onnx/value.h"

typedef struct OnnxTensor {
  OnnxType type;
  HloLiteral *literal;  // Null if there is a problem.
  const char *problem;
} OnnxTensor;

// The arena of `external->files` owns what these return.
OnnxTensor onnx_read_tensor(OnnxExternalData *external, const Onnx__TensorProto *tensor);
OnnxTensor onnx_read_sparse_tensor(OnnxExternalData *external,
                                   const Onnx__SparseTensorProto *sparse);

// Elements narrower than a byte are a stream of bits, from the low end of each byte. The caller
// owns the result.
HloLiteral *onnx_unpack_bits(OnnxType type, Dims dims, const uint8_t *bytes);

#endif
