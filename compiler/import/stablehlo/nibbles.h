// Integers of 4 bits, which are held as their values in s8 or u8. That serves weights, which are
// only moved and converted. Arithmetic would wrap differently, so it is refused.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_NIBBLES_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_NIBBLES_H_

#include "compiler/import/mlir/parser.h"
#include "compiler/import/stablehlo/lowering.h"

// For an operation that has been lowered as if they were bytes: corrects its result, or fails.
void shlo_narrow_to_nibbles(ShloOp *op, const MlirOp *source);

#endif
