#include "compiler/import/onnx/value.h"

const OnnxValue *onnx_tensor_value(Arena *arena, Hlo *tensor, OnnxType type) {
  OnnxValue *value = ARENA_NEW(arena, OnnxValue);
  *value = (OnnxValue){.kind = ONNX_TENSOR, .type = type, .tensor = tensor};
  return value;
}

const OnnxValue *onnx_container_value(Arena *arena, OnnxValueKind kind,
                                      const OnnxValue *const *elements, int count) {
  OnnxValue *value = ARENA_NEW(arena, OnnxValue);
  *value = (OnnxValue){.kind = kind, .elements = elements, .count = count};
  return value;
}

const char *onnx_value_string(Arena *arena, const OnnxValue *value) {
  if (value->kind == ONNX_SEQUENCE) return arena_printf(arena, "a sequence of %d", value->count);
  if (value->kind == ONNX_OPTIONAL) return value->count ? "an optional" : "an empty optional";
  if (!onnx_type_is_narrow(value->type)) return hlo_shape_string(arena, &value->tensor->shape);
  return arena_printf(arena, "%s%s", onnx_type_name(value->type),
                      dims_string(arena, hlo_dims(value->tensor)));
}
