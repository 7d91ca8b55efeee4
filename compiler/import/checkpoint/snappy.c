#include "compiler/import/checkpoint/snappy.h"

#include <snappy-c.h>

// Validating first keeps a short block from claiming gigabytes.
bool snappy_expand(Arena *arena, Bytes compressed, Bytes *expanded) {
  size_t size = 0;
  if (snappy_validate_compressed_buffer(compressed.data, compressed.size) != SNAPPY_OK ||
      snappy_uncompressed_length(compressed.data, compressed.size, &size) != SNAPPY_OK) {
    return false;
  }
  char *out = arena_alloc(arena, size);
  *expanded = (Bytes){out, size};
  return snappy_uncompress(compressed.data, compressed.size, out, &size) == SNAPPY_OK;
}
