// Version 2 checkpoints, which TensorFlow calls tensor bundles.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "compiler/import/checkpoint/format.h"
#include "compiler/import/tensorflow/tensor.h"
#include "compiler/support/mapped_file.h"
#include "compiler/support/proto.h"

// The sign-extended big-endian value, with as many leading bits flipped as it has bytes.
static void append_ordered_integer(Text *key, int64_t value) {
  int bytes = 1;
  while (bytes < 8 && value >> (7 * bytes - 1) > 0) bytes++;
  uint64_t code = (uint64_t)value ^ (((uint64_t)1 << bytes) - 1) << 7 * bytes;
  while (bytes-- > 0) text_append_bytes(key, &(uint8_t){(uint8_t)(code >> 8 * bytes)}, 1);
}

// The key of one slice of a partitioned tensor: zero, the name, the rank and the extents, in an
// encoding that sorts as they do.
static Text slice_key(Arena *arena, const char *name, const Kiln__TensorSliceProto *slice) {
  Text key = {.arena = arena};
  text_append_bytes(&key, "\0", 1);
  text_append(&key, name);
  text_append_bytes(&key, "\0\1", 2);
  const uint8_t rank[] = {slice->n_extent > 0, (uint8_t)slice->n_extent};
  text_append_bytes(&key, rank, 1 + rank[0]);
  for (size_t i = 0; i < slice->n_extent; i++) {
    const Kiln__TensorSliceProto__Extent *extent = slice->extent[i];
    append_ordered_integer(&key, extent->start);
    append_ordered_integer(&key, extent->has_length_case ? extent->length : -1);
  }
  return key;
}

// Null if the file ends too soon.
static HloLiteral *read_at(const Checkpoint *checkpoint, const char *path, FILE *shard,
                           int64_t offset, HloShape shape) {
  const size_t size = (size_t)hlo_array_bytes(&shape);
  Bytes file;
  if (size > 0 && mapped_file_open(path, INT64_MAX, &file, checkpoint->diagnostics) &&
      (size_t)offset + size <= file.size) {
    return hlo_literal_from_input(shape.type, shape.dims, file.data + offset);
  }
  HloLiteral *literal = hlo_literal_new(shape.type, shape.dims);
  if (fseeko(shard, offset, SEEK_SET) == 0 && fread(literal->data, 1, size, shard) == size)
    return literal;
  hlo_literal_release(literal);
  return NULL;
}

// Returns null after setting `problem`.
static HloLiteral *read_data(const Checkpoint *checkpoint, const char *path, FILE *shard,
                             const Kiln__BundleEntryProto *entry, HloShape shape,
                             const char **problem) {
  struct stat status;
  *problem = "its size does not fit its shape";
  if (entry->size != hlo_array_bytes(&shape)) return NULL;
  *problem = "the file is too short";
  if (fstat(fileno(shard), &status) != 0 || entry->offset < 0 ||
      entry->offset > status.st_size - entry->size) {
    return NULL;
  }
  HloLiteral *literal = read_at(checkpoint, path, shard, entry->offset, shape);
  size_t size = (size_t)entry->size;
  if (literal) {
    if (crc32c_matches(&checkpoint->crc, literal->data, size, entry->crc32c)) return literal;
    *problem = "its checksum does not match, so the file is damaged or from another checkpoint";
  }
  hlo_literal_release(literal);
  return NULL;
}

static HloLiteral *read_piece(const Checkpoint *checkpoint, const StoredTensor *tensor,
                              const StoredPiece *piece, Dims sizes) {
  const Kiln__BundleEntryProto *entry = piece->location;
  const char *path = arena_printf(checkpoint->arena, "%s.data-%05d-of-%05d", checkpoint->prefix,
                                  entry->shard_id, checkpoint->shard_count);
  FILE *shard = fopen(path, "rb");
  const char *problem = shard ? NULL : strerror(errno);
  HloLiteral *literal = NULL;
  if (shard) {
    HloShape shape = hlo_array_shape(tf_element_type(tensor->type), sizes);
    literal = read_data(checkpoint, path, shard, entry, shape, &problem);
    fclose(shard);
  }
  if (!literal) {
    report_error(checkpoint->diagnostics, "%s: cannot read '%s': %s", path, tensor->key, problem);
  }
  return literal;
}

static bool read_header(Checkpoint *checkpoint, const char *path, Bytes value) {
  Kiln__BundleHeaderProto *header = proto_parse_binary(&kiln__bundle_header_proto__descriptor, path,
                                                       value, checkpoint->diagnostics);
  if (!header) return false;
  arena_defer(checkpoint->arena, proto_free, header);
  checkpoint->shard_count = header->num_shards;
  return !header->big_endian || report_error(checkpoint->diagnostics,
                                             "%s: big-endian checkpoints are not supported", path);
}

// A slice without an entry is left out, and reading it then finds the gap.
static void add_tensor(Checkpoint *checkpoint, Bytes key, const Map *entries) {
  Arena *arena = checkpoint->arena;
  const Kiln__BundleEntryProto *entry = map_get(entries, key.data, key.size);
  StoredTensor *tensor = ARENA_NEW(arena, StoredTensor);
  *tensor = (StoredTensor){
      .key = arena_strndup(arena, key.data, key.size), .type = entry->dtype, .shape = entry->shape};
  if (entry->n_slices == 0) VECTOR_PUSH(arena, &tensor->pieces, (StoredPiece){NULL, entry});
  for (size_t i = 0; i < entry->n_slices; i++) {
    Text name = slice_key(arena, tensor->key, entry->slices[i]);
    StoredPiece piece = {entry->slices[i], map_get(entries, name.data, name.length)};
    if (piece.location) VECTOR_PUSH(arena, &tensor->pieces, piece);
  }
  map_put(&checkpoint->tensors, key.data, key.size, tensor);
}

bool checkpoint_add_bundle(Checkpoint *checkpoint, const char *index_path) {
  Table table = {0};
  if (!table_read(checkpoint->arena, index_path, &checkpoint->crc, &table,
                  checkpoint->diagnostics) ||
      !read_header(checkpoint, index_path, table.at[0].value)) {
    return false;
  }
  Map entries = {.arena = checkpoint->arena};
  for (int i = 1; i < table.count; i++) {
    void *entry = proto_parse_binary(&kiln__bundle_entry_proto__descriptor, index_path,
                                     table.at[i].value, checkpoint->diagnostics);
    if (!entry) return false;
    arena_defer(checkpoint->arena, proto_free, entry);
    map_put(&entries, table.at[i].key.data, table.at[i].key.size, entry);
  }
  for (int i = 1; i < table.count; i++) add_tensor(checkpoint, table.at[i].key, &entries);
  checkpoint->read_piece = read_piece;
  return true;
}
