#include "compiler/support/flatbuffer.h"

#include <string.h>

#include "compiler/support/cursor.h"

// A vtable is its own size, the table's size, and then each field's offset in the table.
enum { VTABLE_ENTRY_WIDTH = 2, VTABLE_HEADER_ENTRIES = 2 };

static void fail(FlatBuffer *buffer, const char *error) {
  if (!buffer->error) buffer->error = error;
}

Bytes flat_range(FlatBuffer *buffer, uint64_t start, uint64_t size) {
  if (start > buffer->bytes.size || size > buffer->bytes.size - start)
    fail(buffer, "it refers to data beyond its end");
  return buffer->error ? (Bytes){"", 0} : (Bytes){buffer->bytes.data + start, (size_t)size};
}

static uint64_t read_unsigned(FlatBuffer *buffer, uint64_t start, int width) {
  Cursor cursor = {.rest = flat_range(buffer, start, (uint64_t)width)};
  return cursor_little_endian(&cursor, width);
}

static int64_t read_signed(FlatBuffer *buffer, uint64_t start, int width) {
  const uint64_t sign = (uint64_t)1 << (8 * width - 1);
  return (int64_t)((read_unsigned(buffer, start, width) ^ sign) - sign);
}

static float float_from_bits(int64_t bits) {
  const uint32_t word = (uint32_t)bits;
  float value;
  memcpy(&value, &word, sizeof value);
  return value;
}

// Offsets only lead forwards, so there are no cycles.
static uint64_t follow(FlatBuffer *buffer, uint64_t place) {
  const uint64_t offset = read_unsigned(buffer, place, FLAT_OFFSET_WIDTH);
  if (offset == 0) fail(buffer, "an offset is zero");
  return place + offset;
}

static FlatTable table_from(FlatBuffer *buffer, uint64_t place) {
  const uint64_t start = follow(buffer, place);
  const uint64_t vtable = start - (uint64_t)read_signed(buffer, start, FLAT_OFFSET_WIDTH);
  const uint64_t vtable_bytes = read_unsigned(buffer, vtable, VTABLE_ENTRY_WIDTH);
  const int field_count = (int)vtable_bytes / VTABLE_ENTRY_WIDTH - VTABLE_HEADER_ENTRIES;
  flat_range(buffer, vtable, vtable_bytes);
  if (field_count < 0) fail(buffer, "a table has no list of its fields");
  return buffer->error ? (FlatTable){.buffer = buffer}
                       : (FlatTable){buffer, start, vtable, field_count};
}

FlatTable flat_root(FlatBuffer *buffer) { return table_from(buffer, 0); }

// 0 if the field is absent.
static uint64_t place_of_field(FlatTable table, int field) {
  if (field >= table.field_count) return 0;
  const uint64_t entry = (uint64_t)(VTABLE_HEADER_ENTRIES + field) * VTABLE_ENTRY_WIDTH;
  const uint64_t offset = read_unsigned(table.buffer, table.vtable + entry, VTABLE_ENTRY_WIDTH);
  return offset == 0 ? 0 : table.start + offset;
}

int64_t flat_int(FlatTable table, int field, int width, int64_t absent) {
  const uint64_t place = place_of_field(table, field);
  return place == 0 ? absent : read_signed(table.buffer, place, width);
}

float flat_float(FlatTable table, int field) {
  return float_from_bits(flat_int(table, field, sizeof(float), 0));
}

FlatTable flat_table(FlatTable table, int field) {
  const uint64_t place = place_of_field(table, field);
  return place == 0 ? (FlatTable){.buffer = table.buffer} : table_from(table.buffer, place);
}

FlatVector flat_vector(FlatTable table, int field, int width) {
  FlatVector vector = {.buffer = table.buffer, .width = width};
  const uint64_t place = place_of_field(table, field);
  if (place == 0) return vector;
  const uint64_t header = follow(table.buffer, place);
  const uint64_t count = read_unsigned(table.buffer, header, FLAT_OFFSET_WIDTH);
  flat_range(table.buffer, header + FLAT_OFFSET_WIDTH, count * (uint64_t)width);
  if (count > INT32_MAX) fail(table.buffer, "a vector is longer than a FlatBuffer can be");
  if (table.buffer->error) return vector;
  vector.start = header + FLAT_OFFSET_WIDTH;
  vector.count = (int)count;
  return vector;
}

Bytes flat_bytes(FlatTable table, int field) {
  const FlatVector vector = flat_vector(table, field, 1);
  return flat_range(table.buffer, vector.start, (uint64_t)vector.count);
}

static uint64_t place_of_element(FlatVector vector, int64_t index) {
  if (index < 0 || index >= vector.count) fail(vector.buffer, "an index is beyond its list");
  return vector.start + (uint64_t)index * (uint64_t)vector.width;
}

int64_t flat_int_at(FlatVector vector, int64_t index) {
  return read_signed(vector.buffer, place_of_element(vector, index), vector.width);
}

float flat_float_at(FlatVector vector, int64_t index) {
  return float_from_bits(flat_int_at(vector, index));
}

FlatTable flat_table_at(FlatVector vector, int64_t index) {
  return table_from(vector.buffer, place_of_element(vector, index));
}

Bytes flat_bytes_at(FlatVector vector, int64_t index) {
  const uint64_t header = follow(vector.buffer, place_of_element(vector, index));
  return flat_range(vector.buffer, header + FLAT_OFFSET_WIDTH,
                    read_unsigned(vector.buffer, header, FLAT_OFFSET_WIDTH));
}
