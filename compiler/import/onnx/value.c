#include "compiler/import/onnx/value.h"

#include "compiler/import/sizes/sizes.h"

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

const OnnxValue *onnx_failed_value(Arena *arena, const char *failure) {
  OnnxValue *value = ARENA_NEW(arena, OnnxValue);
  *value = (OnnxValue){.kind = ONNX_OPTIONAL, .failure = failure};
  return value;
}

bool onnx_values_are_alike(const OnnxValue *a, const OnnxValue *b) {
  if (a->kind != b->kind || a->count != b->count) return false;
  for (int i = 0; i < a->count; i++) {
    if (!onnx_values_are_alike(a->elements[i], b->elements[i])) return false;
  }
  if (a->kind != ONNX_TENSOR) return true;
  return a->type == b->type && hlo_shape_equal(&a->tensor->shape, &b->tensor->shape) &&
         !a->tensor->sizes && !b->tensor->sizes;
}

const OnnxValue *onnx_replace_parts(Arena *arena, const OnnxValue *value, OnnxReplacer *replace,
                                    void *context) {
  if (value->failure) return value;
  if (value->kind != ONNX_TENSOR) {
    const OnnxValue **elements = ARENA_ARRAY(arena, const OnnxValue *, value->count);
    for (int i = 0; i < value->count; i++) {
      elements[i] = onnx_replace_parts(arena, value->elements[i], replace, context);
    }
    return onnx_container_value(arena, value->kind, elements, value->count);
  }
  OnnxValue *copy = arena_copy(arena, value, sizeof *value);
  copy->tensor = replace(value->tensor, context);
  return copy;
}

void onnx_list_parts(Arena *arena, const OnnxValue *value, HloVector *parts) {
  for (int i = 0; i < value->count; i++) onnx_list_parts(arena, value->elements[i], parts);
  if (value->tensor) VECTOR_PUSH(arena, parts, value->tensor);
}

static Hlo *take_next(Hlo *x, void *context) {
  (void)x;
  Hlo ***parts = context;
  return *(*parts)++;
}

const OnnxValue *onnx_with_parts(Arena *arena, const OnnxValue *value, Hlo ***parts) {
  return onnx_replace_parts(arena, value, take_next, (void *)parts);
}

const char *onnx_value_string(Arena *arena, const OnnxValue *value) {
  if (value->failure) return "?";
  if (value->kind == ONNX_SEQUENCE) return arena_printf(arena, "a sequence of %d", value->count);
  if (value->kind == ONNX_OPTIONAL) return value->count ? "an optional" : "an empty optional";
  if (!onnx_type_is_narrow(value->type)) return sized_shape_string(arena, value->tensor);
  return arena_printf(arena, "%s%s", onnx_type_name(value->type),
                      dims_string(arena, hlo_dims(value->tensor)));
}
