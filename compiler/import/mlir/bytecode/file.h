// The container of MLIR's bytecode, in versions 0 to 6: tables of strings, attributes and types,
// which the operations and each other refer to by index.
//
// Each entry of a table is in its own dialect's encoding, and is decoded when it is first needed.
// A cursor fails for good at its first bad number or index, so a reader checks it once, at its end.
#ifndef KILN_COMPILER_IMPORT_MLIR_BYTECODE_FILE_H_
#define KILN_COMPILER_IMPORT_MLIR_BYTECODE_FILE_H_

#include "compiler/import/mlir/module.h"
#include "compiler/support/cursor.h"

// The version that brought each change.
enum {
  BYTECODE_DIALECT_VERSIONS = 1,
  BYTECODE_REGION_SECTIONS = 2,
  BYTECODE_USE_ORDERS = 3,
  BYTECODE_OPTIONAL_LOCATIONS = 4,
  BYTECODE_PROPERTIES = 5,
  BYTECODE_NEWEST = 6,
};

typedef struct BytecodeEntry {
  const char *dialect;
  Bytes bytes;
  bool is_text;  // It is written as in a text file, and ends with a zero.
  // What it has been decoded to, or null.
  const MlirAttribute *attribute;
  MlirLocation *location;
  const char *spelling;
  const MlirType *type;
} BytecodeEntry;

typedef VECTOR(BytecodeEntry) BytecodeEntries;

typedef struct BytecodeOpName {
  const char *name;    // With its dialect.
  bool is_registered;  // Otherwise its writer did not know it, and its properties are a dictionary.
} BytecodeOpName;

typedef struct BytecodeFile {
  Scanner *scanner;  // Holds the error.
  Arena *arena;
  const char *start;
  uint64_t version;
  StringVector strings;
  VECTOR(BytecodeOpName) op_names;
  BytecodeEntries attributes, types;
  VECTOR(Bytes) properties;
  Bytes operations;
  int depth;  // Of the entries that are being decoded.
} BytecodeFile;

// It points into `bytes`. An error is left in the scanner.
BytecodeFile bytecode_open(Scanner *s, Bytes bytes);

// Whether there is no error. If the cursor has failed, the error is that `what` is damaged.
bool bytecode_check(BytecodeFile *file, const Cursor *c, const char *what);
// The same, for a cursor that must be at its end.
bool bytecode_check_end(BytecodeFile *file, Cursor *c, const char *what);

uint64_t bytecode_number(Cursor *c);
int64_t bytecode_signed(Cursor *c);
// The bits of an integer or a float of at most 64.
uint64_t bytecode_bits(Cursor *c, int width);
double bytecode_double(Cursor *c);
// The length of a list, each of whose items takes a byte or more.
int bytecode_count(Cursor *c);
// Fails unless the index is below the count.
bool bytecode_in_range(Cursor *c, uint64_t index, int count);
const char *bytecode_string(const BytecodeFile *file, Cursor *c);
Bytes bytecode_blob(Cursor *c);
// A section's contents. `id` may be null.
Bytes bytecode_section(const BytecodeFile *file, Cursor *c, int *id);

#endif
