// The files beside a model that hold its tensors' bytes.
#ifndef KILN_COMPILER_IMPORT_ONNX_EXTERNAL_DATA_H_
#define KILN_COMPILER_IMPORT_ONNX_EXTERNAL_DATA_H_

#include "compiler/support/file.h"
#include "compiler/support/map.h"
#include "proto/onnx.pb-c.h"

typedef struct OnnxExternalData {
  const char *model_path;
  Diagnostics *diagnostics;  // Only to own the mappings.
  Map files;                 // By location. Its arena owns the files that were read instead.
} OnnxExternalData;

// Finds a tensor's `size` bytes. Returns null, or what is wrong.
const char *onnx_external_bytes(OnnxExternalData *external, const Onnx__TensorProto *tensor,
                                size_t size, const char **data);

#endif
