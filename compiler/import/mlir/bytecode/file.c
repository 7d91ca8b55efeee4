#include "compiler/import/mlir/bytecode/file.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/import/mlir/bytecode/reader.h"
#include "compiler/support/file_kind.h"

enum { STRINGS, DIALECTS, ENTRIES, ENTRY_SIZES, OPERATIONS, PROPERTIES = 8, SECTION_COUNT };
enum { SECTION_IS_ALIGNED = 0x80 };

static const char MAGIC[] = "ML\xefR";

bool mlir_is_bytecode(Bytes bytes) {
  return bytes.size >= strlen(MAGIC) && memcmp(bytes.data, MAGIC, strlen(MAGIC)) == 0;
}

bool bytecode_check(BytecodeFile *file, const Cursor *c, const char *what) {
  if (c->failed) {
    scan_fail(file->scanner, c->rest.data,
              "its MLIR bytecode is damaged or cut short, in %s near byte %td", what,
              c->rest.data - file->start);
  }
  return file->scanner->error == NULL;
}

bool bytecode_check_end(BytecodeFile *file, Cursor *c, const char *what) {
  c->failed |= c->rest.size > 0;
  return bytecode_check(file, c, what);
}

// The first byte has a low zero bit for each byte that follows.
uint64_t bytecode_number(Cursor *c) {
  const uint64_t first = cursor_little_endian(c, 1);
  if (first == 0) return cursor_little_endian(c, 8);
  const int following = __builtin_ctzll(first);
  const uint64_t value = (first | cursor_little_endian(c, following) << 8) >> (following + 1);
  return c->failed ? 0 : value;
}

int64_t bytecode_signed(Cursor *c) {
  const uint64_t zigzag = bytecode_number(c);
  return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

uint64_t bytecode_bits(Cursor *c, int width) {
  return width <= 8 ? cursor_little_endian(c, 1) : (uint64_t)bytecode_signed(c);
}

double bytecode_double(Cursor *c) {
  double value = 0;
  memcpy(&value, &(uint64_t){bytecode_bits(c, 64)}, sizeof value);
  return value;
}

int bytecode_count(Cursor *c) {
  const uint64_t count = bytecode_number(c);
  c->failed |= count > c->rest.size || count > INT32_MAX / 2;
  return c->failed ? 0 : (int)count;
}

bool bytecode_in_range(Cursor *c, uint64_t index, int count) {
  c->failed |= index >= (uint64_t)count;
  return !c->failed;
}

static const char *string_at(StringVector strings, Cursor *c, uint64_t index) {
  return bytecode_in_range(c, index, strings.count) ? strings.at[index] : "";
}

const char *bytecode_string(const BytecodeFile *file, Cursor *c) {
  return string_at(file->strings, c, bytecode_number(c));
}

Bytes bytecode_blob(Cursor *c) { return cursor_bytes(c, bytecode_number(c)); }

Bytes bytecode_section(const BytecodeFile *file, Cursor *c, int *id) {
  const int first = (int)cursor_little_endian(c, 1);
  const uint64_t size = bytecode_number(c);
  const uint64_t alignment = first & SECTION_IS_ALIGNED ? bytecode_number(c) : 1;
  cursor_bytes(c, -(uint64_t)(c->rest.data - file->start) & (alignment - 1));
  if (id != NULL) *id = first & ~SECTION_IS_ALIGNED;
  return cursor_bytes(c, size);
}

static bool ends_with_zero(Bytes bytes) {
  return bytes.size > 0 && bytes.data[bytes.size - 1] == '\0';
}

// The sizes come first, from the last string's to the first's.
static bool read_strings(BytecodeFile *file, Cursor c) {
  const int count = bytecode_count(&c);
  uint64_t *sizes = ARENA_ARRAY(file->arena, uint64_t, count);
  for (int i = count - 1; i >= 0; --i) sizes[i] = bytecode_number(&c);
  for (int i = 0; i < count && !c.failed; ++i) {
    const Bytes string = cursor_bytes(&c, sizes[i]);
    c.failed |= !ends_with_zero(string);
    VECTOR_PUSH(file->arena, &file->strings, string.data);
  }
  return bytecode_check_end(file, &c, "the strings");
}

static StringVector read_dialects(BytecodeFile *file, Cursor *c) {
  StringVector dialects = {0};
  const bool has_flag = file->version >= BYTECODE_DIALECT_VERSIONS;
  for (int left = bytecode_count(c); left > 0; --left) {
    const uint64_t number = bytecode_number(c);
    VECTOR_PUSH(file->arena, &dialects, string_at(file->strings, c, number >> has_flag));
    if (has_flag && number & 1) bytecode_section(file, c, NULL);
  }
  return dialects;
}

static bool read_op_names(BytecodeFile *file, Cursor c, StringVector dialects) {
  const bool has_flag = file->version >= BYTECODE_PROPERTIES;
  if (file->version >= BYTECODE_OPTIONAL_LOCATIONS) bytecode_number(&c);  // How many there are.
  while (cursor_has_more(&c)) {
    const char *dialect = string_at(dialects, &c, bytecode_number(&c));
    for (int left = bytecode_count(&c); left > 0; --left) {
      const uint64_t number = bytecode_number(&c);
      const char *name = string_at(file->strings, &c, number >> has_flag);
      VECTOR_PUSH(file->arena, &file->op_names,
                  (BytecodeOpName){arena_printf(file->arena, "%.64s.%.128s", dialect, name),
                                   has_flag && number & 1});
    }
  }
  return bytecode_check(file, &c, "the dialects");
}

// The attributes and then the types, each in runs of one dialect.
static bool read_entries(BytecodeFile *file, Cursor sizes, Cursor contents, StringVector dialects) {
  const int attribute_count = bytecode_count(&sizes), type_count = bytecode_count(&sizes);
  while (cursor_has_more(&sizes)) {
    const char *dialect = string_at(dialects, &sizes, bytecode_number(&sizes));
    for (int left = bytecode_count(&sizes); left > 0; --left) {
      const uint64_t number = bytecode_number(&sizes);
      const BytecodeEntry entry = {.dialect = dialect,
                                   .bytes = cursor_bytes(&contents, number >> 1),
                                   .is_text = !(number & 1)};
      contents.failed |= entry.is_text && !ends_with_zero(entry.bytes);
      BytecodeEntries *table =
          file->attributes.count < attribute_count ? &file->attributes : &file->types;
      VECTOR_PUSH(file->arena, table, entry);
    }
  }
  sizes.failed |= file->attributes.count != attribute_count || file->types.count != type_count;
  return bytecode_check(file, &sizes, "the list of attributes and types") &&
         bytecode_check_end(file, &contents, "the attributes and types");
}

static void read_properties(BytecodeFile *file, Cursor c) {
  if (c.rest.size == 0) return;
  for (int left = bytecode_count(&c); left > 0; --left)
    VECTOR_PUSH(file->arena, &file->properties, bytecode_blob(&c));
  bytecode_check_end(file, &c, "the properties");
}

static bool read_header(BytecodeFile *file, Cursor *c) {
  const Bytes all = c->rest;
  if (!mlir_is_bytecode(all)) {
    const FileKind *kind = file_kind_guess(all);
    return scan_fail(file->scanner, all.data, "%s",
                     all.size == 0 ? "it is empty"
                     : kind        ? kind->advice
                                   : "it is not MLIR bytecode");
  }
  cursor_bytes(c, strlen(MAGIC));
  file->version = bytecode_number(c);
  while (cursor_little_endian(c, 1) != 0) continue;  // The name of what wrote it.
  if (file->version <= BYTECODE_NEWEST) return true;
  return scan_fail(file->scanner, all.data,
                   "its MLIR bytecode has version %" PRIu64
                   ", and kiln reads up to %d: write a portable artifact for an older version of "
                   "StableHLO, or write text",
                   file->version, BYTECODE_NEWEST);
}

BytecodeFile bytecode_open(Scanner *s, Bytes bytes) {
  BytecodeFile file = {.scanner = s, .arena = s->arena, .start = bytes.data};
  Cursor c = {.rest = bytes}, sections[SECTION_COUNT] = {0};
  if (!read_header(&file, &c)) return file;
  while (cursor_has_more(&c)) {
    int id = 0;
    const Bytes contents = bytecode_section(&file, &c, &id);
    if (bytecode_in_range(&c, (uint64_t)id, SECTION_COUNT)) sections[id].rest = contents;
  }
  for (int id = 0; id <= OPERATIONS; ++id) c.failed |= sections[id].rest.data == NULL;
  if (!bytecode_check(&file, &c, "the sections") || !read_strings(&file, sections[STRINGS]))
    return file;
  const StringVector dialects = read_dialects(&file, &sections[DIALECTS]);
  if (read_op_names(&file, sections[DIALECTS], dialects) &&
      read_entries(&file, sections[ENTRY_SIZES], sections[ENTRIES], dialects))
    read_properties(&file, sections[PROPERTIES]);
  file.operations = sections[OPERATIONS].rest;
  return file;
}
