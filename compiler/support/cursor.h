// Reads bytes in order. Reading past the end gives zeros, and sets `failed` for good.
#ifndef KILN_COMPILER_SUPPORT_CURSOR_H_
#define KILN_COMPILER_SUPPORT_CURSOR_H_

#include <stdint.h>

#include "compiler/support/file.h"

typedef struct Cursor {
  Bytes rest;
  bool failed;
} Cursor;

static inline bool cursor_has_more(const Cursor *cursor) {
  return !cursor->failed && cursor->rest.size > 0;
}

// Empty if there are too few.
static inline Bytes cursor_bytes(Cursor *cursor, uint64_t count) {
  if (count > cursor->rest.size) cursor->failed = true;
  Bytes taken = {cursor->rest.data, cursor->failed ? 0 : (size_t)count};
  cursor->rest.data += taken.size;
  cursor->rest.size -= taken.size;
  return taken;
}

static inline uint64_t cursor_little_endian(Cursor *cursor, int width) {
  Bytes bytes = cursor_bytes(cursor, (uint64_t)width);
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size; i++) value |= (uint64_t)(uint8_t)bytes.data[i] << 8 * i;
  return value;
}

static inline uint64_t cursor_varint(Cursor *cursor) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    uint64_t byte = cursor_little_endian(cursor, 1);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  cursor->failed = true;
  return 0;
}

#endif
