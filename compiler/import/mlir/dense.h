// The values of constants.
#ifndef KILN_COMPILER_IMPORT_MLIR_DENSE_H_
#define KILN_COMPILER_IMPORT_MLIR_DENSE_H_

#include "compiler/hlo/literal.h"
#include "compiler/import/mlir/types.h"

bool mlir_is_dense_next(Scanner s);

// Reads dense<...> as an array of that type, or as a scalar if one element stands for all. Returns
// a reference, or null with an error.
HloLiteral *mlir_read_dense(Scanner *s, const MlirType *type);

#endif
