// The values of constants.
#ifndef KILN_COMPILER_IMPORT_MLIR_DENSE_H_
#define KILN_COMPILER_IMPORT_MLIR_DENSE_H_

#include "compiler/hlo/literal.h"
#include "compiler/hlo/text/scanner.h"

bool mlir_is_dense_next(Scanner s);

// Reads dense<...> as an array of that shape, or as a scalar if one element stands for all. Returns
// a reference, or null with an error.
HloLiteral *mlir_read_dense(Scanner *s, const HloShape *shape);

#endif
