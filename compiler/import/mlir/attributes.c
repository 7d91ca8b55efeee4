#include "compiler/import/mlir/attributes.h"

#include <string.h>

#include "compiler/support/map.h"

// More than any list of dimensions has, in pairs.
enum { MOST_INTEGERS = 4 * HLO_MAX_RANK };

MlirAttribute mlir_integer(int64_t value) {
  return (MlirAttribute){.kind = MLIR_INTEGER, .integer = value};
}

MlirAttribute mlir_string(const char *value) {
  return (MlirAttribute){.kind = MLIR_STRING, .string = value};
}

MlirAttribute mlir_unread(const char *why) {
  return (MlirAttribute){.kind = MLIR_UNREAD, .why_unread = why};
}

void mlir_append(Arena *arena, MlirAttribute *list, MlirAttribute item) {
  VECTOR_PUSH(arena, &list->items, item);
}

void mlir_add_entry(Arena *arena, MlirAttribute *dictionary, const char *name,
                    MlirAttribute value) {
  value.name = name;
  mlir_append(arena, dictionary, value);
}

const MlirAttribute *mlir_find(const MlirAttribute *dictionary, const char *name) {
  if (dictionary == NULL || dictionary->kind != MLIR_DICTIONARY) return NULL;
  for (int i = 0; i < dictionary->items.count; ++i) {
    if (strcmp(dictionary->items.at[i].name, name) == 0) return &dictionary->items.at[i];
  }
  return NULL;
}

const char *mlir_find_string(const MlirAttribute *dictionary, const char *name) {
  const MlirAttribute *entry = mlir_find(dictionary, name);
  return entry != NULL && entry->kind == MLIR_STRING ? entry->string : NULL;
}

const char *mlir_repeated_name(Arena *arena, const MlirAttribute *dictionary) {
  if (dictionary->items.count < 2) return NULL;
  Map seen = {.arena = arena};
  for (int i = 0; i < dictionary->items.count; ++i) {
    MlirAttribute *entry = &dictionary->items.at[i];
    if (map_get_string(&seen, entry->name) != NULL) return entry->name;
    map_put_string(&seen, entry->name, entry);
  }
  return NULL;
}

static const char *append_integer(Arena *arena, int64_t value, MlirIntegers *integers) {
  if (integers->count == MOST_INTEGERS) return "this list is too long";
  VECTOR_PUSH(arena, integers, value);
  return NULL;
}

static const char *flatten_tensor(Arena *arena, const MlirAttribute *value,
                                  MlirIntegers *integers) {
  const HloLiteral *elements = value->tensor.elements;
  if (!hlo_type_is(elements->shape.type, HLO_KIND_BITS)) return "it must hold integers";
  const char *fault = NULL;
  for (int64_t i = 0; i < dims_product(value->tensor.shape->dims) && fault == NULL; ++i) {
    const int64_t position = elements->shape.dims.count == 0 ? 0 : i;
    fault = append_integer(arena, hlo_literal_get_int(elements, position), integers);
  }
  return fault;
}

static const char *flatten(Arena *arena, const MlirAttribute *value, int depth,
                           MlirIntegers *integers) {
  const char *fault = NULL;
  switch (value->kind) {
    case MLIR_INTEGER:
      return append_integer(arena, value->integer, integers);
    case MLIR_TENSOR:
      return flatten_tensor(arena, value, integers);
    case MLIR_LIST:
      if (depth == 2 || value->items.count > MOST_INTEGERS) return "this list is too long";
      for (int i = 0; i < value->items.count && fault == NULL; ++i)
        fault = flatten(arena, &value->items.at[i], depth + 1, integers);
      return fault;
    case MLIR_UNREAD:
      return value->why_unread;
    default:
      return "it must hold integers";
  }
}

const char *mlir_flatten_integers(Arena *arena, const MlirAttribute *value,
                                  MlirIntegers *integers) {
  return flatten(arena, value, 0, integers);
}
