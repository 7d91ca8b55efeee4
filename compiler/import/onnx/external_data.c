// A model names its data files, so a hostile one could copy any file of the user's into an object.
// The name must therefore be relative and free of "..", and the file, with all links followed, must
// lie under the model's folder. If the model is itself a link, the folder of its target counts too:
// Bazel's sandbox and Hugging Face's cache link each file, side by side, to one other place.
#include "compiler/import/onnx/external_data.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/support/mapped_file.h"

typedef struct DataFile {
  const char *path;
  Bytes contents;
  const char *problem;
} DataFile;

static const char *folder_of(Arena *arena, const char *path) {
  return dirname(arena_strdup(arena, path));
}

// Null if there is no such file.
static const char *real_path(Arena *arena, const char *path) {
  char *real = realpath(path, NULL);
  if (real) arena_defer(arena, free, real);
  return real;
}

static bool lies_under(const char *path, const char *folder) {
  if (!folder) return false;
  const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
  return strncmp(path, folder, length) == 0 && path[length] == '/';
}

// Hugging Face's cache may link files on to CACHE/blobs/XX/, a store that all its models share.
static bool is_in_same_hub_cache(Arena *arena, const char *real_data, const char *real_model) {
  const char *store = folder_of(arena, folder_of(arena, real_data));
  return access(arena_printf(arena, "%s/.huggingface-shared-blobs", store), F_OK) == 0 &&
         lies_under(real_model, folder_of(arena, store));
}

static bool is_with_model(Arena *arena, const char *real_data, const char *model) {
  const char *real_model = real_path(arena, model);
  return lies_under(real_data, real_path(arena, folder_of(arena, model))) ||
         (real_model && (lies_under(real_data, folder_of(arena, real_model)) ||
                         is_in_same_hub_cache(arena, real_data, real_model)));
}

static void free_contents(void *file) { file_free(&((DataFile *)file)->contents); }

static const char *load(const OnnxExternalData *external, const char *location, DataFile *file) {
  Arena *arena = external->files.arena;
  if (*location == '/' || strstr(arena_printf(arena, "/%s/", location), "/../")) {
    return arena_printf(arena,
                        "its external data, '%s', is outside the model's folder, and kiln reads "
                        "none from there. Save the model again with its data beside it",
                        location);
  }
  file->path = arena_printf(arena, "%s/%s", folder_of(arena, external->model_path), location);
  const char *real = real_path(arena, file->path);
  if (!real) {
    return arena_printf(arena,
                        "cannot read its external data, %s: %s. Put that file, which was saved "
                        "with the model, beside it; in Bazel, list it in `external_data` too",
                        file->path, strerror(errno));
  }
  if (!is_with_model(arena, real, external->model_path)) {
    return arena_printf(arena,
                        "its external data, %s, is a link to a file outside the model's folder, "
                        "and kiln reads none from there. Replace the link by a copy",
                        file->path);
  }
  struct stat status;
  if (stat(real, &status) != 0 || !S_ISREG(status.st_mode)) {
    return arena_printf(arena, "its external data, %s, is not a regular file", file->path);
  }
  if (mapped_file_open(real, INT64_MAX, &file->contents, external->diagnostics)) return NULL;
  Diagnostics reading = {.arena = arena};
  if (!file_read(file->path, &file->contents, &reading)) return reading.errors.at[0];
  arena_defer(arena, free_contents, file);
  return NULL;
}

static const char *entry_of(const Onnx__TensorProto *tensor, const char *key) {
  for (size_t i = 0; i < tensor->n_external_data; i++) {
    const Onnx__StringStringEntryProto *entry = tensor->external_data[i];
    if (entry->key && strcmp(entry->key, key) == 0) return entry->value;
  }
  return NULL;
}

// Leaves `number` alone if there is no such entry.
static bool read_number(const Onnx__TensorProto *tensor, const char *key, uint64_t *number) {
  const char *text = entry_of(tensor, key);
  if (!text) return true;
  char *end = NULL;
  *number = strtoull(text, &end, 10);
  return isdigit((unsigned char)*text) && *end == '\0';
}

const char *onnx_external_bytes(OnnxExternalData *external, const Onnx__TensorProto *tensor,
                                size_t size, const char **data) {
  Arena *arena = external->files.arena;
  const char *location = entry_of(tensor, "location");
  uint64_t offset = 0, length = 0;
  if (!location || !read_number(tensor, "offset", &offset) ||
      !read_number(tensor, "length", &length)) {
    return "the location of its external data is malformed";
  }
  if (length != 0 && length != size) {
    return arena_printf(arena, "its external data has %" PRIu64 " bytes, but its shape needs %zu",
                        length, size);
  }
  DataFile *file = map_get_string(&external->files, location);
  if (!file) {
    file = ARENA_NEW(arena, DataFile);
    file->problem = load(external, location, file);
    map_put_string(&external->files, location, file);
  }
  if (file->problem) return file->problem;
  if (offset > file->contents.size || size > file->contents.size - offset) {
    return arena_printf(arena,
                        "its external data is %zu bytes from byte %" PRIu64
                        " of %s, which has only %zu. That file is truncated, or is another "
                        "model's: download or export both again",
                        size, offset, file->path, file->contents.size);
  }
  *data = file->contents.data + offset;
  return NULL;
}
