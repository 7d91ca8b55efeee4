#include "compiler/import/tflite/flexbuffer.h"

#include <stdint.h>
#include <string.h>

enum {
  TYPE_NULL = 0,
  TYPE_INT = 1,
  TYPE_UINT = 2,
  TYPE_FLOAT = 3,
  TYPE_INDIRECT_INT = 6,
  TYPE_INDIRECT_FLOAT = 8,
  TYPE_MAP = 9,
  TYPE_BOOL = 26,
};

// What cannot be read is zero. A position that wraps around is too large, and so is damage too.
typedef struct Reader {
  const uint8_t *bytes;
  uint64_t size;
  bool is_damaged;
} Reader;

// A value's slot holds a scalar itself, and otherwise the distance back to the value.
typedef struct Slot {
  uint64_t position, width;
  int type;
  uint64_t target_width;
} Slot;

static bool check(Reader *r, bool condition) {
  r->is_damaged |= !condition;
  return !r->is_damaged;
}

static uint64_t read_unsigned(Reader *r, uint64_t position, uint64_t width) {
  check(r, width == 1 || width == 2 || width == 4 || width == 8);
  if (!check(r, position <= r->size && width <= r->size - position)) return 0;
  uint64_t value = 0;
  for (uint64_t i = 0; i < width; i++) value |= (uint64_t)r->bytes[position + i] << (8 * i);
  return value;
}

static uint64_t follow(Reader *r, uint64_t position, uint64_t width) {
  const uint64_t distance = read_unsigned(r, position, width);
  return check(r, distance <= position) ? position - distance : 0;
}

static Slot read_slot(Reader *r, uint64_t position, uint64_t width, uint64_t type_position) {
  const uint64_t packed = read_unsigned(r, type_position, 1);
  return (Slot){position, width, (int)(packed >> 2), UINT64_C(1) << (packed & 3)};
}

static double float_of(Reader *r, uint64_t bits, uint64_t width) {
  const uint32_t low_bits = (uint32_t)bits;
  float narrow;
  double wide;
  memcpy(&narrow, &low_bits, sizeof narrow);
  memcpy(&wide, &bits, sizeof wide);
  check(r, width >= sizeof narrow);
  return width == sizeof narrow ? narrow : wide;
}

static FlexResult read_number(Reader *r, Slot slot, double *number) {
  if (slot.type >= TYPE_INDIRECT_INT && slot.type <= TYPE_INDIRECT_FLOAT) {
    slot.position = follow(r, slot.position, slot.width);
    slot.width = slot.target_width;
    slot.type += TYPE_INT - TYPE_INDIRECT_INT;
  }
  const uint64_t bits = read_unsigned(r, slot.position, slot.width);
  if (r->is_damaged) return FLEX_DAMAGED;
  if (slot.type == TYPE_NULL) return FLEX_ABSENT;
  if (slot.type > TYPE_FLOAT && slot.type != TYPE_BOOL) return FLEX_NOT_A_NUMBER;
  const uint64_t sign = slot.type == TYPE_INT ? UINT64_C(1) << (8 * slot.width - 1) : 0;
  double value = sign ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
  if (slot.type == TYPE_FLOAT) value = float_of(r, bits, slot.width);
  if (r->is_damaged) return FLEX_DAMAGED;
  *number = value;
  return FLEX_FOUND;
}

static bool has_text(const Reader *r, uint64_t position, const char *text) {
  const size_t size = strlen(text) + 1;
  return !r->is_damaged && size <= r->size - position &&
         memcmp(r->bytes + position, text, size) == 0;
}

// The buffer ends with the root's slot, type and width. Before a map's values lie the distance to
// its keys, their width and their number, and after them a byte of type for each.
FlexResult flex_find_number(Bytes buffer, const char *key, double *number) {
  if (buffer.size == 0) return FLEX_ABSENT;
  Reader r = {(const uint8_t *)buffer.data, buffer.size, false};
  const uint64_t root_width = read_unsigned(&r, r.size - 1, 1);
  const Slot root = read_slot(&r, r.size - 2 - root_width, root_width, r.size - 2);
  const uint64_t values = follow(&r, root.position, root.width), width = root.target_width;
  const uint64_t keys = follow(&r, values - 3 * width, width);
  const uint64_t key_width = read_unsigned(&r, values - 2 * width, width);
  const uint64_t count = read_unsigned(&r, values - width, width);
  check(&r, root.type == TYPE_MAP && count <= (r.size - values) / (width + 1));
  for (uint64_t i = 0; i < count && !r.is_damaged; i++) {
    if (!has_text(&r, follow(&r, keys + i * key_width, key_width), key)) continue;
    const Slot slot = read_slot(&r, values + i * width, width, values + count * width + i);
    return read_number(&r, slot, number);
  }
  return r.is_damaged ? FLEX_DAMAGED : FLEX_ABSENT;
}
