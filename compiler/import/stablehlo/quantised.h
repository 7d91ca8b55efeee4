// Operations on quantised tensors, which HLO holds as their stored integers.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_QUANTISED_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_QUANTISED_H_

#include "compiler/import/mlir/parser.h"
#include "compiler/import/stablehlo/lowering.h"

bool shlo_is_quantised(const MlirOp *source);  // An operand or a result is.

// As shlo_lower.
bool shlo_lower_quantised(ShloOp *op, const MlirOp *source, const char *name);
// Whether each element of the operation's results is one of its operands'.
bool shlo_only_moves(const char *name);

#endif
