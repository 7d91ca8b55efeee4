// Types that HLO lacks. Integers of 2 and 4 bits are held as their values in s8 or u8, and floats
// of 8 bits or fewer in f16. An operation is lowered in that type, and its results are then
// narrowed.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_NARROW_TYPES_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_NARROW_TYPES_H_

#include "compiler/import/mlir/module.h"
#include "compiler/import/stablehlo/lowering.h"

// Lowers an operation that looks at their bits, or returns false.
bool shlo_lower_narrow_bits(ShloOp *op, const MlirOp *source);
// For any operation that has been lowered.
void shlo_narrow_results(ShloOp *op, const MlirOp *source);

// An argument or a result has a small float's code, in u8. Any other value stays as it is.
HloShape shlo_stored_shape(const MlirValue *value);
Hlo *shlo_from_stored(HloBuilder *b, const MlirValue *value, Hlo *x);
Hlo *shlo_to_stored(HloBuilder *b, const MlirValue *value, Hlo *x);

#endif
