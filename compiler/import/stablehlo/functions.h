// Lowers a module's functions and their regions, with the calls and control flow between them.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_FUNCTIONS_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_FUNCTIONS_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/mlir/parser.h"

typedef struct ShloImporter {
  Scanner *scanner;  // Holds the error, and the arena for all that is not HLO.
  const MlirModule *source;
  HloModule *module;
  Map functions;     // By name, the MlirOp.
  Map computations;  // By function.
  Map values;        // By MlirValue, the instruction in the region that is being lowered.
  int depth;
  VECTOR(const MlirOp *) unsupported;  // The first of each name.
  StringVector unsupported_names;
} ShloImporter;

// Its root is a tuple of its results. After an error, or an unsupported op, it is of no use.
HloComputation *shlo_lower_function(ShloImporter *m, const MlirOp *function);
// Such as "jit(f)/mul at model.py:12", or else the line of the text.
const HloSource *shlo_source_of(const ShloImporter *m, const MlirOp *op);

#endif
