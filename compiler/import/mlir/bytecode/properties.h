// An operation's own attributes are stored without their names, in an order that only its
// definition knows. VHLO fixes that order for each version of an operation. The other dialects
// change it from release to release, so there the number of attributes tells which order it is.
#ifndef KILN_COMPILER_IMPORT_MLIR_BYTECODE_PROPERTIES_H_
#define KILN_COMPILER_IMPORT_MLIR_BYTECODE_PROPERTIES_H_

#include "compiler/import/mlir/bytecode/file.h"

// Adds them to the attributes of `op`, which still has the name that the file gives it.
void bytecode_add_properties(BytecodeFile *file, Bytes properties, MlirOp *op);

// Turns an operation of VHLO into StableHLO's, unless its version is unknown. Leaves any other.
void bytecode_convert_vhlo(Arena *arena, MlirOp *op, bool is_in_function);

#endif
