// An operation's attributes, as a tree of typed values with the names that the generic form gives
// them. Nothing in it depends on the notation that was read.
#ifndef KILN_COMPILER_IMPORT_MLIR_ATTRIBUTES_H_
#define KILN_COMPILER_IMPORT_MLIR_ATTRIBUTES_H_

#include "compiler/hlo/literal.h"
#include "compiler/support/vector.h"

typedef enum MlirKind {
  MLIR_DICTIONARY,  // Also a dialect's structure, such as a gather's dimension numbers.
  MLIR_LIST,
  MLIR_INTEGER,  // A boolean is 0 or 1.
  MLIR_FLOAT,
  MLIR_STRING,  // Also a symbol's name, and an enumeration's case.
  MLIR_TENSOR,
  MLIR_UNREAD,  // Any other value. It is an error only to need one.
} MlirKind;

// A zeroed one is an empty dictionary.
typedef struct MlirAttribute {
  MlirKind kind;
  const char *name;  // As an entry of a dictionary.
  union {
    VECTOR(struct MlirAttribute) items;  // Of a dictionary or a list.
    int64_t integer;
    double real;
    const char *string;
    struct {
      HloLiteral *elements;  // A scalar, if one stands for all. The arena holds the reference.
      const HloShape *shape;
    } tensor;
    const char *why_unread;
  };
} MlirAttribute;

MlirAttribute mlir_integer(int64_t value);
MlirAttribute mlir_string(const char *value);
MlirAttribute mlir_unread(const char *why);
void mlir_append(Arena *arena, MlirAttribute *list, MlirAttribute item);
void mlir_add_entry(Arena *arena, MlirAttribute *dictionary, const char *name, MlirAttribute value);

// The dictionary's own entry of that name, never one nested deeper. Null if there is none, or if
// `dictionary` is null or of another kind.
const MlirAttribute *mlir_find(const MlirAttribute *dictionary, const char *name);
// Null unless that entry is a string.
const char *mlir_find_string(const MlirAttribute *dictionary, const char *name);
// A name that two of the dictionary's entries have, or null.
const char *mlir_repeated_name(Arena *arena, const MlirAttribute *dictionary);

typedef VECTOR(int64_t) MlirIntegers;

// Appends an integer, or those of a list, a list of lists or a tensor. Returns null, or what is
// wrong.
const char *mlir_flatten_integers(Arena *arena, const MlirAttribute *value, MlirIntegers *integers);

#endif
