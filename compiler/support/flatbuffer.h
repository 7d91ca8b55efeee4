// Reads FlatBuffers in place, and checks every offset before it follows it.
//
// The reader keeps its first error. What is absent or could not be read is zero, or an empty table
// or vector, so a caller reads all that it needs and checks once.
#ifndef KILN_COMPILER_SUPPORT_FLATBUFFER_H_
#define KILN_COMPILER_SUPPORT_FLATBUFFER_H_

#include <stdint.h>

#include "compiler/support/file.h"

typedef struct FlatBuffer {
  Bytes bytes;
  const char *error;
} FlatBuffer;

typedef struct FlatTable {
  FlatBuffer *buffer;
  uint64_t start;  // 0 if it is absent.
  uint64_t vtable;
  int field_count;
} FlatTable;

typedef struct FlatVector {
  FlatBuffer *buffer;
  uint64_t start;
  int count;
  int width;  // Of an element, in bytes.
} FlatVector;

enum { FLAT_OFFSET_WIDTH = 4 };  // The width of a table or a string in a vector.

FlatTable flat_root(FlatBuffer *buffer);

// Fields are numbered from 0, in the order of the schema. A union takes two numbers.
int64_t flat_int(FlatTable table, int field, int width, int64_t absent);  // Signed.
float flat_float(FlatTable table, int field);
FlatTable flat_table(FlatTable table, int field);
FlatVector flat_vector(FlatTable table, int field, int width);
Bytes flat_bytes(FlatTable table, int field);  // A string, or a vector of bytes.

// An index outside the vector is an error.
int64_t flat_int_at(FlatVector vector, int64_t index);  // Signed.
float flat_float_at(FlatVector vector, int64_t index);
FlatTable flat_table_at(FlatVector vector, int64_t index);
Bytes flat_bytes_at(FlatVector vector, int64_t index);

// For data that the schema places by its own offsets, from the start of the file.
Bytes flat_range(FlatBuffer *buffer, uint64_t start, uint64_t size);

#endif
