#include "compiler/import/tensorflow/value.h"

#include <inttypes.h>

#include "compiler/import/sizes/sizes.h"

const TfValue *tf_value(Arena *arena, TfValue value) {
  return arena_copy(arena, &value, sizeof value);
}

const TfValue *tf_tensor(Arena *arena, Hlo *data) {
  return tf_value(arena, (TfValue){.kind = TF_TENSOR, .parts[TF_DATA] = data});
}

const TfValue *tf_failure(Arena *arena, TfFailure failure) {
  return tf_value(arena, (TfValue){.kind = TF_FAILURE, .failure = failure});
}

bool tf_is_failure(const TfValue *value) { return value && value->kind == TF_FAILURE; }

bool tf_is_resource(const TfValue *value) {
  return value->kind == TF_HANDLE || value->kind == TF_REFERENCE;
}

const TfValue *tf_dereference(const TfValue *value) {
  return value->kind == TF_REFERENCE ? value->resource->value : value;
}

const TfValue *tf_join_failures(Arena *arena, const TfValue *a, const TfValue *b) {
  if (!tf_is_failure(a)) return tf_is_failure(b) ? b : NULL;
  if (!tf_is_failure(b) || a == b) return a;
  bool is_string = a->failure.is_string || b->failure.is_string;
  return tf_failure(arena, (TfFailure){.is_string = is_string, .causes = {a, b}});
}

TfValues tf_flatten_failure(Arena *arena, const TfValue *value) {
  TfValues found = {0}, path = {0};
  Map seen = {.arena = arena};
  if (tf_is_failure(value)) VECTOR_PUSH(arena, &path, value);
  while (path.count > 0) {
    const TfValue *next = NULL, *const *causes = path.at[path.count - 1]->failure.causes;
    for (int i = 0; i < 2 && !next; i++) {
      if (causes[i] && !map_get_pointer(&seen, causes[i])) next = causes[i];
    }
    if (next) {
      map_put_pointer(&seen, next, (void *)next);
      VECTOR_PUSH(arena, &path, next);
    } else {
      VECTOR_PUSH(arena, &found, path.at[--path.count]);
    }
  }
  return found;
}

const char *tf_describe_value(Arena *arena, const TfValue *value) {
  value = tf_dereference(value);
  switch (value->kind) {
    case TF_TENSOR:
      return sized_shape_string(arena, value->parts[TF_DATA]);
    case TF_LIST:
      if (!value->parts[TF_BUFFER]) {
        return arena_printf(arena, "a list with room for %" PRId64, value->list.capacity);
      }
      return arena_printf(arena, "a list held in %s",
                          hlo_shape_string(arena, &value->parts[TF_BUFFER]->shape));
    case TF_TABLE:
      return "a lookup table";
    case TF_HANDLE:
    case TF_REFERENCE:
      return "a resource";
    case TF_FAILURE:
      break;
  }
  return "unknown";
}

bool tf_values_are_alike(const TfValue *a, const TfValue *b) {
  if (a->kind != b->kind || a->kind == TF_FAILURE) return false;
  if (tf_is_resource(a)) return a->resource == b->resource;
  if (a->kind == TF_LIST &&
      (a->list.capacity != b->list.capacity || a->list.can_grow != b->list.can_grow)) {
    return false;
  }
  for (int p = 0; p < TF_PART_COUNT; p++) {
    const Hlo *x = a->parts[p], *y = b->parts[p];
    if (x != y && !(x && y && !x->sizes && !y->sizes && hlo_shape_equal(&x->shape, &y->shape)))
      return false;
  }
  return true;
}

Hlo *tf_repeated_element(const TfValue *list) {
  const Hlo *buffer = list->parts[TF_BUFFER];
  if (!buffer || buffer->opcode != HLO_BROADCAST) return NULL;
  Hlo *element = buffer->operands[0];
  bool is_row = dims_equal(buffer->dimensions, dims_range(1, hlo_rank(buffer)));
  return is_row && element->opcode == HLO_CONSTANT ? element : NULL;
}

static bool is_empty(const TfValue *list) {
  const Hlo *length = list->parts[TF_LENGTH];
  return length->opcode == HLO_CONSTANT && hlo_literal_get_int(length->attributes.literal, 0) == 0;
}

const TfValue *tf_allocate_like(Arena *arena, HloBuilder *b, const TfValue *list,
                                const TfValue *peer) {
  if (list->kind != TF_LIST || list->parts[TF_BUFFER]) return list;
  if (peer->kind != TF_LIST || !peer->parts[TF_BUFFER]) return list;
  Dims dims = hlo_dims(peer->parts[TF_BUFFER]);
  dims.at[0] = list->list.capacity;
  TfValue allocated = *list;
  allocated.list.element_type = peer->list.element_type;
  // An empty list may hold anything, and with the peer's constant it may never have to change.
  const Hlo *repeated = is_empty(list) ? tf_repeated_element(peer) : NULL;
  allocated.parts[TF_BUFFER] = repeated ? hlo_broadcast_to(b, hlo_clone(b, repeated, NULL), dims)
                                        : hlo_full(b, peer->list.element_type, dims, 0);
  return tf_value(arena, allocated);
}
