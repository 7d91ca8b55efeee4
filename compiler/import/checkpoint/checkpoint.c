#include "compiler/import/checkpoint/checkpoint.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/import/checkpoint/format.h"
#include "compiler/import/tensorflow/tensor.h"
#include "compiler/support/integer.h"

#define DIGITS "[0-9?][0-9?][0-9?][0-9?][0-9?]"
#define SHARD "-" DIGITS "-of-" DIGITS

static bool is_file(const char *path) {
  return access(path, F_OK) == 0 && !path_is_directory(path);
}

// A sharded version 1 saver returns a name with question marks for the shard's number.
static const char *prefix_of(Arena *arena, const char *path) {
  static const char *const SUFFIXES[] = {".index", ".meta", ".data" SHARD, SHARD};
  for (const char *end = path; *end; end++) {
    for (int i = 0; i < COUNT_OF(SUFFIXES); i++) {
      if (fnmatch(SUFFIXES[i], end, 0) == 0)
        return arena_strndup(arena, path, (size_t)(end - path));
    }
  }
  return arena_strdup(arena, path);
}

static bool add_sharded_tables(Checkpoint *checkpoint) {
  const char *prefix = checkpoint->prefix;
  glob_t found = {0};
  bool ok =
      glob(arena_printf(checkpoint->arena, "%s" SHARD, prefix), 0, NULL, &found) == 0 ||
      report_error(checkpoint->diagnostics,
                   "%s: no checkpoint has this prefix: there is no file %s.index", prefix, prefix);
  for (size_t i = 0; ok && i < found.gl_pathc; i++) {
    ok = checkpoint_add_slice_table(checkpoint, found.gl_pathv[i]);
  }
  globfree(&found);
  return ok;
}

Checkpoint *checkpoint_open(Arena *arena, const char *path, Diagnostics *diagnostics) {
  const char *prefix = prefix_of(arena, path);
  Checkpoint *checkpoint = ARENA_NEW(arena, Checkpoint);
  *checkpoint = (Checkpoint){
      .arena = arena, .diagnostics = diagnostics, .prefix = prefix, .tensors = {.arena = arena}};
  crc32c_init(&checkpoint->crc);
  const char *index = arena_printf(arena, "%s.index", prefix);
  bool ok = is_file(index)    ? checkpoint_add_bundle(checkpoint, index)
            : is_file(prefix) ? checkpoint_add_slice_table(checkpoint, prefix)
                              : add_sharded_tables(checkpoint);
  return ok ? checkpoint : NULL;
}

bool checkpoint_has(const Checkpoint *checkpoint, const char *key) {
  return map_get_string(&checkpoint->tensors, key) != NULL;
}

static Region whole_region(Dims dims) { return (Region){dims_filled(dims.count, 0), dims}; }

// Returns whether that range lies within the dimension.
static bool narrow(Region *region, int dimension, int64_t start, int64_t length) {
  if (start < 0 || length < 0 || start > region->sizes.at[dimension] - length) return false;
  region->starts.at[dimension] = start;
  region->sizes.at[dimension] = length;
  return true;
}

static bool piece_region(const Kiln__TensorSliceProto *slice, Dims dims, Region *region) {
  *region = whole_region(dims);
  if (!slice) return true;
  if (slice->n_extent != (size_t)dims.count) return false;
  for (int i = 0; i < dims.count; i++) {
    const Kiln__TensorSliceProto__Extent *extent = slice->extent[i];
    if (extent->has_length_case && !narrow(region, i, extent->start, extent->length)) return false;
  }
  return true;
}

static bool parse_region(const char *text, Dims dims, Region *region) {
  *region = whole_region(dims);
  if (*text == '\0') return true;
  char *end = NULL;
  for (int i = 0; i < dims.count; i++, text = end + 1) {
    if (strtoll(text, &end, 10) != dims.at[i] || *end != ' ') return false;
  }
  for (int i = 0; i < dims.count; i++) {
    if (i > 0 && *text++ != ':') return false;
    if (*text == '-') {
      text++;
      continue;
    }
    int64_t start = strtoll(text, &end, 10);
    if (*end != ',' || !narrow(region, i, start, strtoll(end + 1, &end, 10))) return false;
    text = end;
  }
  return *text == '\0';
}

static Region intersection(Region a, Region b) {
  Region both = a;
  for (int i = 0; i < a.sizes.count; i++) {
    int64_t limit = min_int(a.starts.at[i] + a.sizes.at[i], b.starts.at[i] + b.sizes.at[i]);
    both.starts.at[i] = max_int(a.starts.at[i], b.starts.at[i]);
    both.sizes.at[i] = max_int(limit - both.starts.at[i], 0);
  }
  return both;
}

// The position in `holder` of the element at `index` in `part`.
static int64_t position_in(const Region *holder, const Region *part, const Dims *index) {
  int64_t position = 0;
  for (int i = 0; i < index->count; i++) {
    position =
        position * holder->sizes.at[i] + part->starts.at[i] + index->at[i] - holder->starts.at[i];
  }
  return position;
}

// The regions overlap, and have at least one dimension.
static void copy_overlap(HloLiteral *to, Region to_region, const HloLiteral *from,
                         Region from_region) {
  Region part = intersection(to_region, from_region);
  int64_t width = hlo_type_bytes(to->shape.type);
  Dims rows = part.sizes, index = dims_filled(rows.count, 0);
  int64_t row_bytes = rows.at[rows.count - 1] * width;
  rows.at[rows.count - 1] = 1;
  do {
    memcpy((char *)to->data + position_in(&to_region, &part, &index) * width,
           (const char *)from->data + position_in(&from_region, &part, &index) * width,
           (size_t)row_bytes);
  } while (dims_next_index(&index, &rows));
}

static HloLiteral *fail(const Checkpoint *checkpoint, const char *key, const char *cause) {
  report_error(checkpoint->diagnostics, "%s: cannot read '%s': %s", checkpoint->prefix, key, cause);
  return NULL;
}

// The writer keeps pieces apart, so they cover the region if their sizes add up to it.
static bool pieces_cover(const StoredTensor *tensor, Dims dims, Region wanted) {
  int64_t missing = dims_product(wanted.sizes);
  for (int i = 0; i < tensor->pieces.count && missing >= 0; i++) {
    Region stored;
    if (!piece_region(tensor->pieces.at[i].slice, dims, &stored)) return false;
    missing -= dims_product(intersection(stored, wanted).sizes);
  }
  return missing == 0;
}

static HloLiteral *assemble(const Checkpoint *checkpoint, const StoredTensor *tensor, Dims dims,
                            Region wanted) {
  HloType type = tf_element_type(tensor->type);
  HloLiteral *result = NULL;
  for (int i = 0; i < tensor->pieces.count; i++) {
    Region stored;
    piece_region(tensor->pieces.at[i].slice, dims, &stored);
    if (dims_product(intersection(stored, wanted).sizes) == 0) continue;
    HloLiteral *piece =
        checkpoint->read_piece(checkpoint, tensor, &tensor->pieces.at[i], stored.sizes);
    if (!piece ||
        (dims_equal(stored.starts, wanted.starts) && dims_equal(stored.sizes, wanted.sizes))) {
      hlo_literal_release(result);
      return piece;
    }
    if (!result) result = hlo_literal_new(type, wanted.sizes);
    copy_overlap(result, wanted, piece, stored);
    hlo_literal_release(piece);
  }
  return result ? result : hlo_literal_new(type, wanted.sizes);
}

HloLiteral *checkpoint_read(const Checkpoint *checkpoint, const char *key, const char *slice) {
  Arena *arena = checkpoint->arena;
  const StoredTensor *tensor = map_get_string(&checkpoint->tensors, key);
  if (!tensor) return fail(checkpoint, key, "the checkpoint has no such tensor");
  if (tf_element_type(tensor->type) == HLO_TYPE_COUNT) {
    return fail(checkpoint, key,
                arena_printf(arena, "%s is not a numeric type", tf_type_name(tensor->type)));
  }
  Dims dims;
  Region wanted;
  if (!tf_shape_dims(tensor->shape, &dims) || !dims_are_valid_sizes(dims)) {
    return fail(checkpoint, key, "its shape is invalid");
  }
  if (!parse_region(slice, dims, &wanted)) {
    return fail(checkpoint, key,
                arena_printf(arena, "the slice '%s' is not a part of its shape %s", slice,
                             dims_string(arena, dims)));
  }
  if (!pieces_cover(tensor, dims, wanted)) return fail(checkpoint, key, "a part of it is missing");
  return assemble(checkpoint, tensor, dims, wanted);
}
