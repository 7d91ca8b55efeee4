// What flows along an edge of an ONNX graph. A value never changes once it is made.
#ifndef KILN_COMPILER_IMPORT_ONNX_VALUE_H_
#define KILN_COMPILER_IMPORT_ONNX_VALUE_H_

#include "compiler/hlo/module.h"
#include "compiler/import/onnx/type.h"

typedef enum OnnxValueKind { ONNX_TENSOR, ONNX_SEQUENCE, ONNX_OPTIONAL } OnnxValueKind;

typedef struct OnnxValue {
  OnnxValueKind kind;
  OnnxType type;  // Of a tensor.
  Hlo *tensor;    // In the type's storage.
  // A sequence holds tensors, and an optional holds a tensor or a sequence.
  // A sequence's length, and whether an optional has its one element, are known when compiling.
  const struct OnnxValue *const *elements;
  int count;
  int capacity;  // If it is not 0, the length of `elements`, whose unused places are null.
  // Why it could not be computed. That is an error only if a result needs it. No op is given one.
  const char *failure;
} OnnxValue;

typedef VECTOR(const OnnxValue *) OnnxValues;

const OnnxValue *onnx_tensor_value(Arena *arena, Hlo *tensor, OnnxType type);
// Keeps the list, which must last as long as the arena.
const OnnxValue *onnx_container_value(Arena *arena, OnnxValueKind kind,
                                      const OnnxValue *const *elements, int count);

const OnnxValue *onnx_failed_value(Arena *arena, const char *failure);

// Whether they differ in nothing but the contents of their instructions, and no size varies.
bool onnx_values_are_alike(const OnnxValue *a, const OnnxValue *b);
// A copy with each of its instructions replaced, in a fixed order.
typedef Hlo *OnnxReplacer(Hlo *x, void *context);
const OnnxValue *onnx_replace_parts(Arena *arena, const OnnxValue *value, OnnxReplacer *replace,
                                    void *context);
// Appends its instructions, in that order.
void onnx_list_parts(Arena *arena, const OnnxValue *value, HloVector *parts);
// A copy made of the instructions from `*parts` on, which it moves past.
const OnnxValue *onnx_with_parts(Arena *arena, const OnnxValue *value, Hlo ***parts);

// Such as "f32[2,3]", "int4[8]" or "a sequence of 3".
const char *onnx_value_string(Arena *arena, const OnnxValue *value);

#endif
