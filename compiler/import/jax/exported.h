// Reads what jax.export's serialize() writes: a FlatBuffer around a portable artifact.
//
// The module's @main is not quite the function that was exported. It lacks the arguments that the
// function does not use, and with several platforms it first takes the index of one. This gives it
// the function's own arguments again.
#ifndef KILN_COMPILER_IMPORT_JAX_EXPORTED_H_
#define KILN_COMPILER_IMPORT_JAX_EXPORTED_H_

#include "compiler/import/mlir/module.h"
#include "compiler/support/file.h"

// As mlir_read_bytecode.
MlirModule jax_read_exported(Scanner *s, Bytes bytes);

#endif
