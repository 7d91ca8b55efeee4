#include "compiler/import/checkpoint/snappy.h"

#include <string.h>

#include "compiler/support/cursor.h"

// The low two bits of an element's first byte. A copy's kind gives the width of its distance.
enum { LITERAL, COPY_1, COPY_2, COPY_4 };
enum { LONGEST_INLINE_LITERAL = 60, BEST_RATIO = 22 };

static Bytes read_literal(Cursor *in, unsigned tag) {
  uint64_t length = (tag >> 2) + 1;
  if (length > LONGEST_INLINE_LITERAL) {
    length = cursor_little_endian(in, (int)length - LONGEST_INLINE_LITERAL) + 1;
  }
  return cursor_bytes(in, length);
}

typedef struct Copy {
  uint64_t length, distance;
} Copy;

static Copy read_copy(Cursor *in, unsigned tag) {
  if ((tag & 3) == COPY_1) {
    return (Copy){(tag >> 2 & 7) + 4, (tag >> 5 << 8) + cursor_little_endian(in, 1)};
  }
  return (Copy){(tag >> 2) + 1, cursor_little_endian(in, (tag & 3) == COPY_2 ? 2 : 4)};
}

bool snappy_expand(Arena *arena, Bytes compressed, Bytes *expanded) {
  Cursor in = {.rest = compressed};
  uint64_t size = cursor_varint(&in);
  if (size / BEST_RATIO > compressed.size) return false;
  char *out = arena_alloc(arena, size);
  size_t done = 0;
  while (cursor_has_more(&in)) {
    unsigned tag = (unsigned)cursor_little_endian(&in, 1);
    if ((tag & 3) == LITERAL) {
      Bytes literal = read_literal(&in, tag);
      if (literal.size > size - done) return false;
      memcpy(out + done, literal.data, literal.size);
      done += literal.size;
    } else {
      Copy copy = read_copy(&in, tag);
      if (copy.distance == 0 || copy.distance > done || copy.length > size - done) return false;
      // A copy may overlap its own output, and so repeat it.
      for (size_t end = done + copy.length; done < end; done++)
        out[done] = out[done - copy.distance];
    }
  }
  *expanded = (Bytes){out, done};
  return !in.failed && done == size;
}
