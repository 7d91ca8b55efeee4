// StableHLO's own syntax abbreviates attributes: "dims = [1, 0]" is a transposition's permutation,
// and "[0:4]" is three attributes of a slice. These add what each piece stands for to the
// operation, so that no lowering knows which form was read.
#ifndef KILN_COMPILER_IMPORT_MLIR_OWN_SYNTAX_H_
#define KILN_COMPILER_IMPORT_MLIR_OWN_SYNTAX_H_

#include "compiler/import/mlir/parser.h"

// The value after "keyword =".
void mlir_parse_keyword_value(Scanner *s, const Map *aliases, MlirOp *op, const char *keyword);
// A value that has no keyword, and is known by how many such come before it.
void mlir_parse_positional_value(Scanner *s, const Map *aliases, MlirOp *op, int position);

#endif
