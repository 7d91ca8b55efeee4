// Every ONNX op that kiln lowers.
#ifndef KILN_COMPILER_IMPORT_ONNX_REGISTRY_H_
#define KILN_COMPILER_IMPORT_ONNX_REGISTRY_H_

#include "compiler/import/onnx/lowering.h"

enum { ONNX_OLDEST_OPSET = 7, ONNX_NEWEST_OPSET = 29 };

const OnnxFamily *onnx_family(int index);  // Null past the last.

// "Relu" in ONNX's own domain, which is null or "", and "com.microsoft.Gelu" in another.
const char *onnx_qualified_name(Arena *arena, const char *domain, const char *type);
// A table for onnx_find_lowering, with a key for each qualified name.
Map onnx_lowerings_by_name(Arena *arena);
// Null if kiln does not have the op as that opset of its domain defines it.
const OnnxLowering *onnx_find_lowering(const Map *lowerings, const char *name, int opset);

int onnx_word_position(const char *words, const char *word);  // Among spaces. -1 if it is absent.

#endif
