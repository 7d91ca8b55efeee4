// Reads a module's text, in the generic form or in StableHLO's own.
#ifndef KILN_COMPILER_IMPORT_MLIR_PARSER_H_
#define KILN_COMPILER_IMPORT_MLIR_PARSER_H_

#include "compiler/import/mlir/module.h"

// The tree is in the scanner's arena and points into its text. An error is left in the scanner.
MlirModule mlir_parse(Scanner *s);

#endif
