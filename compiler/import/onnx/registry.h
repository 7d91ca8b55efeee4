// Every ONNX op that kiln lowers.
#ifndef KILN_COMPILER_IMPORT_ONNX_REGISTRY_H_
#define KILN_COMPILER_IMPORT_ONNX_REGISTRY_H_

#include "compiler/import/onnx/lowering.h"

enum { ONNX_OLDEST_OPSET = 7, ONNX_NEWEST_OPSET = 29 };

const OnnxFamily *onnx_family(int index);  // Null past the last.

#endif
