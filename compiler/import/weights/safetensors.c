#include "compiler/import/weights/safetensors.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/support/json.h"
#include "compiler/support/map.h"
#include "compiler/support/mapped_file.h"

enum { MOST_HEADER_BYTES = 100000000 };  // The format's own limit.

static const char *const TYPE_NAMES[HLO_TUPLE] = {
    [HLO_PRED] = "BOOL", [HLO_S8] = "I8",   [HLO_S16] = "I16", [HLO_S32] = "I32", [HLO_S64] = "I64",
    [HLO_U8] = "U8",     [HLO_U16] = "U16", [HLO_U32] = "U32", [HLO_U64] = "U64", [HLO_F16] = "F16",
    [HLO_BF16] = "BF16", [HLO_F32] = "F32", [HLO_F64] = "F64", [HLO_C64] = "C64",
};

static bool find_type(const char *name, HloType *type) {
  for (*type = 0; *type < HLO_TUPLE; ++*type) {
    if (TYPE_NAMES[*type] && strcmp(TYPE_NAMES[*type], name) == 0) return true;
  }
  return false;
}

static bool read_naturals(const json_t *list, Dims *numbers) {
  *numbers = NO_DIMS;
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *number = json_array_get(list, i);
    if (!json_is_integer(number) || json_integer_value(number) < 0) return false;
    dims_push(numbers, json_integer_value(number));
  }
  return json_is_array(list) && !numbers->overflowed;
}

// Returns what is wrong with the header's entry, or null.
static const char *read_tensor(Arena *arena, const json_t *entry, Bytes data, NamedTensor *tensor) {
  const char *type_name = json_string_value(json_object_get(entry, "dtype"));
  Dims dims, range;
  if (!type_name) return "it has no dtype";
  if (!read_naturals(json_object_get(entry, "shape"), &dims) || !dims_are_valid_sizes(dims))
    return "its shape is malformed, or too large";
  if (!read_naturals(json_object_get(entry, "data_offsets"), &range) || range.count != 2 ||
      range.at[0] > range.at[1]) {
    return "its data_offsets are malformed";
  }
  if ((uint64_t)range.at[1] > data.size) return "it ends after the file, which may be truncated";
  HloType type;
  if (!find_type(type_name, &type)) {
    tensor->problem = arena_printf(arena, "%s: tensor \"%s\": kiln has no type for %s",
                                   tensor->path, tensor->key, type_name);
    return NULL;
  }
  const HloShape shape = hlo_array_shape(type, dims);
  const int64_t bytes = range.at[1] - range.at[0];
  if (bytes != hlo_array_bytes(&shape)) {
    return arena_printf(arena, "it has %" PRId64 " bytes, but %s takes %" PRId64, bytes,
                        hlo_shape_string(arena, &shape), hlo_array_bytes(&shape));
  }
  tensor->value =
      hlo_literal_release_with(arena, hlo_literal_from_input(type, dims, data.data + range.at[0]));
  return NULL;
}

static void release_json(void *value) { json_decref(value); }

// The arena releases the object, and with it the keys.
static json_t *parse_object(Arena *arena, const char *path, const char *what, Bytes text,
                            Diagnostics *diagnostics) {
  json_error_t error;
  json_t *object = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &error);
  arena_defer(arena, release_json, object);
  if (json_is_object(object)) return object;
  report_error(diagnostics, "%s: %s is not a JSON object%s%s", path, what, object ? "" : ": ",
               object ? "" : error.text);
  return NULL;
}

static bool parse_file(Arena *arena, const char *path, Bytes file, NamedTensors *tensors,
                       Diagnostics *diagnostics) {
  uint64_t length = 0;
  const size_t start = sizeof length;
  if (file.size > start) memcpy(&length, file.data, start);
  if (file.size <= start || length > MOST_HEADER_BYTES || file.data[start] != '{')
    return report_error(diagnostics, "%s: it is not a .safetensors file", path);
  if (length > file.size - start)
    return report_error(diagnostics, "%s: it is truncated, within its header", path);
  json_t *header =
      parse_object(arena, path, "its header", (Bytes){file.data + start, length}, diagnostics);
  if (!header) return false;
  const Bytes data = {file.data + start + length, file.size - start - length};
  const char *key;
  json_t *entry;
  json_object_foreach(header, key, entry) {
    if (strcmp(key, "__metadata__") == 0) continue;
    NamedTensor tensor = {.path = path, .key = key};
    const char *fault = read_tensor(arena, entry, data, &tensor);
    if (fault) return report_error(diagnostics, "%s: tensor \"%s\": %s", path, key, fault);
    VECTOR_PUSH(arena, tensors, tensor);
  }
  return true;
}

bool safetensors_read(Arena *arena, const char *path, NamedTensors *tensors,
                      Diagnostics *diagnostics) {
  Bytes file;
  if (mapped_file_open(path, INT64_MAX, &file, diagnostics))
    return parse_file(arena, path, file, tensors, diagnostics);
  if (!file_read(path, &file, diagnostics)) return false;
  const bool ok = parse_file(arena, path, file, tensors, diagnostics);
  file_free(&file);
  return ok;
}

// Returns the tensors, by key, of the file of that name beside the index, or null.
static Map *read_shard(Arena *arena, const char *index, const char *name,
                       Diagnostics *diagnostics) {
  const char *slash = strrchr(index, '/');
  const char *path =
      arena_printf(arena, "%.*s%s", slash ? (int)(slash + 1 - index) : 0, index, name);
  NamedTensors tensors = {0};
  if (!safetensors_read(arena, path, &tensors, diagnostics)) return NULL;
  Map *by_key = ARENA_NEW(arena, Map);
  by_key->arena = arena;
  for (int i = 0; i < tensors.count; i++) map_put_string(by_key, tensors.at[i].key, &tensors.at[i]);
  return by_key;
}

bool safetensors_read_index(Arena *arena, const char *path, NamedTensors *tensors,
                            Diagnostics *diagnostics) {
  Bytes text;
  if (!file_read(path, &text, diagnostics)) return false;
  const json_t *index = parse_object(arena, path, "it", text, diagnostics);
  file_free(&text);
  if (!index) return false;
  json_t *files = json_object_get(index, "weight_map");
  if (!json_is_object(files)) {
    return report_error(diagnostics, "%s: it has no \"weight_map\", so it is no index of shards",
                        path);
  }
  Map shards = {.arena = arena};
  const char *key;
  json_t *file;
  json_object_foreach(files, key, file) {
    const char *name = json_string_value(file);
    if (!name || strchr(name, '/')) {
      return report_error(
          diagnostics, "%s: tensor \"%s\": its shard must be a file beside the index", path, key);
    }
    Map *shard = map_get_string(&shards, name);
    if (!shard) shard = read_shard(arena, path, name, diagnostics);
    if (!shard) return false;
    map_put_string(&shards, name, shard);
    const NamedTensor *tensor = map_get_string(shard, key);
    if (!tensor) {
      return report_error(diagnostics, "%s: it lists tensor \"%s\" in %s, which lacks it", path,
                          key, name);
    }
    VECTOR_PUSH(arena, tensors, *tensor);
  }
  return true;
}
