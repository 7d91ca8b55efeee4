// The named tensors of a file of weights, whatever its format.
#ifndef KILN_COMPILER_IMPORT_WEIGHTS_TENSORS_H_
#define KILN_COMPILER_IMPORT_WEIGHTS_TENSORS_H_

#include "compiler/hlo/literal.h"
#include "compiler/support/diagnostics.h"

typedef struct NamedTensor {
  const char *path;  // Of its file, which may be a shard.
  const char *key;
  HloLiteral *value;    // The arena releases it. Null if kiln has no such type.
  const char *problem;  // The message for that case, which matters only if the tensor is used.
} NamedTensor;

typedef VECTOR(NamedTensor) NamedTensors;

#endif
