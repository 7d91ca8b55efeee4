#include <string.h>

#include "compiler/import/mlir/bytecode/entries.h"

// The builtin dialect's codes.
enum {
  CALL_SITE = 10,
  FILE_LINE_COLUMN,
  FUSED,
  FUSED_WITH_METADATA,
  NAME,
  UNKNOWN,
  FILE_RANGE = 22
};

const MlirLocation *bytecode_location(const BytecodeFile *file, Cursor *c, uint64_t index) {
  if (!bytecode_in_range(c, index, file->attributes.count)) return NULL;
  return file->attributes.at[index].location;
}

static const MlirLocation *next_location(const BytecodeFile *file, Cursor *c) {
  return bytecode_location(file, c, bytecode_number(c));
}

static const char *next_name(BytecodeFile *file, Cursor *c) {
  const MlirAttribute name = bytecode_attribute(file, c, bytecode_number(c));
  return name.kind == MLIR_STRING ? name.string : NULL;
}

static void read_fused(const BytecodeFile *file, Cursor *c, MlirLocation *rest) {
  for (int left = bytecode_count(c); left > 0; --left) {
    MlirLocation *next = ARENA_NEW(file->arena, MlirLocation);
    *rest = (MlirLocation){.inner = next_location(file, c), .outer = next};
    rest = next;
  }
}

static void read_location(BytecodeFile *file, Cursor c, MlirLocation *location) {
  const uint64_t code = bytecode_number(&c);
  if (code == CALL_SITE) {
    location->inner = next_location(file, &c);
    location->outer = next_location(file, &c);
  } else if (code == NAME) {
    location->name = next_name(file, &c);
    location->inner = next_location(file, &c);
  } else if (code == FILE_LINE_COLUMN || code == FILE_RANGE) {
    location->file = next_name(file, &c);
    // A range is a list of up to four numbers.
    if (code != FILE_RANGE || bytecode_count(&c) > 0) location->line = (int64_t)bytecode_number(&c);
  } else if (code != UNKNOWN) {
    read_fused(file, &c, location);
  }
  bytecode_check(file, &c, "a location");
}

static bool is_location(const BytecodeEntry *entry) {
  if (entry->is_text || strcmp(entry->dialect, "builtin") != 0) return false;
  const uint64_t code = bytecode_number(&(Cursor){.rest = entry->bytes});
  return (code >= CALL_SITE && code <= UNKNOWN) || code == FILE_RANGE;
}

void bytecode_read_locations(BytecodeFile *file) {
  BytecodeEntry *entries = file->attributes.at;
  for (int i = 0; i < file->attributes.count; ++i) {
    if (is_location(&entries[i])) entries[i].location = ARENA_NEW(file->arena, MlirLocation);
  }
  for (int i = 0; i < file->attributes.count; ++i) {
    if (entries[i].location != NULL)
      read_location(file, (Cursor){.rest = entries[i].bytes}, entries[i].location);
  }
}
