// The tokens that MLIR's text has and HLO's does not.
#ifndef KILN_COMPILER_IMPORT_MLIR_TOKENS_H_
#define KILN_COMPILER_IMPORT_MLIR_TOKENS_H_

#include "compiler/hlo/text/scanner.h"

// Passes over a word, a string or something in brackets.
void mlir_skip_term(Scanner *s);
// Also over the terms that are joined to it.
void mlir_skip_value(Scanner *s);

const char *mlir_read_string(Scanner *s);
const char *mlir_read_symbol(Scanner *s);  // @name or @"name"

// Takes nothing.
bool mlir_are_next(Scanner s, const char *first, const char *second);

#endif
