// The generated header: typed functions for C, and tfcompile's class for C++.
#ifndef KILN_COMPILER_ARTIFACTS_HEADER_H_
#define KILN_COMPILER_ARTIFACTS_HEADER_H_

#include "compiler/artifacts/accessors.h"
#include "compiler/support/file.h"

typedef struct ClassName {
  StringVector namespaces;
  const char *name;
  const char *c_prefix;  // a_b_Class, for a::b::Class.
} ClassName;

bool class_name_parse(const char *text, Arena *arena, ClassName *name, Diagnostics *diagnostics);

// What follows the entry point in the names of the metadata object's symbols.
#define PROGRAM_SHAPE_PART "program_shape"
#define PRINTER_DATA_PART "hlo_profile_printer_data"

typedef struct Header {
  ClassName class_name;
  Accessors accessors;
  const char *entry_point;
  const char *fingerprint;  // Of the objects.
  bool has_program_shape;
  bool has_profile;
  bool has_name_indices;
  bool has_weights_file;
  int64_t memory_bytes;
  int64_t arena_bytes;
  int64_t weight_bytes;
  int64_t device_bytes;  // 0 unless the model is for a GPU.
  int64_t stack_bytes;   // 0 unless it is for bare metal.
} Header;

Bytes header_print(const Header *header, Arena *arena);

#endif
