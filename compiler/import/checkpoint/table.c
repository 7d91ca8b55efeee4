#include "compiler/import/checkpoint/table.h"

#include <string.h>

#include "compiler/import/checkpoint/snappy.h"
#include "compiler/support/cursor.h"

enum { FOOTER_BYTES = 48, MAGIC_BYTES = 8, WORD_BYTES = 4 };
enum { BLOCK_RAW, BLOCK_SNAPPY };
static const uint64_t MAGIC = 0xdb4775248b80fb57;
static const char MALFORMED[] = "a block is malformed";

typedef struct TableFile {
  Arena *arena;
  Bytes contents;
  const Crc32c *crc;
} TableFile;

static Cursor last_bytes(Bytes bytes, size_t count) {
  Cursor cursor = {.rest = bytes, .failed = bytes.size < count};
  cursor_bytes(&cursor, bytes.size - count);
  return cursor;
}

// A key is stored as the length that it shares with the one before, and the rest.
static bool parse_entries(Arena *arena, Bytes block, Table *entries) {
  Cursor tail = last_bytes(block, WORD_BYTES);
  uint64_t restart_bytes = (cursor_little_endian(&tail, WORD_BYTES) + 1) * WORD_BYTES;
  if (restart_bytes > block.size) return false;
  Cursor in = {.rest = {block.data, block.size - restart_bytes}};
  for (Bytes key = {"", 0}; cursor_has_more(&in);) {
    uint64_t shared = cursor_varint(&in), own = cursor_varint(&in), value = cursor_varint(&in);
    if (shared > key.size) return false;
    Bytes suffix = cursor_bytes(&in, own);
    char *whole = arena_alloc(arena, shared + suffix.size);
    memcpy(whole, key.data, shared);
    memcpy(whole + shared, suffix.data, suffix.size);
    key = (Bytes){whole, shared + suffix.size};
    VECTOR_PUSH(arena, entries, (TableEntry){key, cursor_bytes(&in, value)});
  }
  return !in.failed;
}

// Appends the entries of the block whose offset and size are next in `handle`.
// This and read_entries return null, or what is wrong.
static const char *read_block(const TableFile *file, Cursor *handle, Table *entries) {
  Cursor in = {.rest = file->contents};
  cursor_bytes(&in, cursor_varint(handle));
  Bytes block = cursor_bytes(&in, cursor_varint(handle));
  uint64_t compression = cursor_little_endian(&in, 1);
  uint64_t checksum = cursor_little_endian(&in, WORD_BYTES);
  if (handle->failed || in.failed) return "a block lies outside the file";
  if (!crc32c_matches(file->crc, block.data, block.size + 1, checksum)) {
    return "a block's checksum does not match";
  }
  if (compression > BLOCK_SNAPPY) return "a block's compression is unknown";
  if (compression == BLOCK_SNAPPY && !snappy_expand(file->arena, block, &block)) return MALFORMED;
  return parse_entries(file->arena, block, entries) ? NULL : MALFORMED;
}

static const char *read_entries(const TableFile *file, Table *table) {
  Cursor magic = last_bytes(file->contents, MAGIC_BYTES);
  if (cursor_little_endian(&magic, MAGIC_BYTES) != MAGIC) return "its last bytes are not a table's";
  Cursor footer = last_bytes(file->contents, FOOTER_BYTES);
  cursor_varint(&footer);  // The offset and size of the filters' index, which is empty.
  cursor_varint(&footer);
  Table index = {0};
  const char *problem = read_block(file, &footer, &index);
  for (int i = 0; i < index.count && !problem; i++) {
    problem = read_block(file, &(Cursor){.rest = index.at[i].value}, table);
  }
  if (!problem && (table->count == 0 || table->at[0].key.size > 0)) return "it has no header";
  return problem;
}

static void free_contents(void *contents) { file_free(contents); }

bool table_read(Arena *arena, const char *path, const Crc32c *crc, Table *table,
                Diagnostics *diagnostics) {
  Bytes *contents = ARENA_NEW(arena, Bytes);
  if (!file_read(path, contents, diagnostics)) return false;
  arena_defer(arena, free_contents, contents);
  const char *problem = read_entries(&(TableFile){arena, *contents, crc}, table);
  return !problem ||
         report_error(diagnostics, "%s: damaged, or not a checkpoint: %s", path, problem);
}
