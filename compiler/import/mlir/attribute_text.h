// Reads attributes from text.
//
// Any dialect may add notations of its own. A value that is well bracketed but not understood
// becomes MLIR_UNREAD, so it stops only a lowering that needs it.
#ifndef KILN_COMPILER_IMPORT_MLIR_ATTRIBUTE_TEXT_H_
#define KILN_COMPILER_IMPORT_MLIR_ATTRIBUTE_TEXT_H_

#include "compiler/hlo/text/scanner.h"
#include "compiler/import/mlir/attributes.h"
#include "compiler/support/map.h"

// In each of these, `aliases` has the MlirAttribute of each name that may follow a #.

// A value, and its type if a colon follows.
MlirAttribute mlir_parse_attribute(Scanner *s, const Map *aliases);
// A value in an operation's own syntax, where a colon after it begins the operation's types.
// [0] x [1] is a list of two lists.
MlirAttribute mlir_parse_bare_attribute(Scanner *s, const Map *aliases);
// Adds the entries of {...} to a dictionary. A name may be in it only once.
void mlir_parse_entries(Scanner *s, const Map *aliases, MlirAttribute *dictionary);
void mlir_require_distinct_names(Scanner *s, const char *place, const MlirAttribute *dictionary);

// [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], as the structure that it abbreviates.
MlirAttribute mlir_parse_convolution_dimensions(Scanner *s);

#endif
