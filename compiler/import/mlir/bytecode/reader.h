// Reads a module from MLIR's bytecode. That may be StableHLO itself, or a portable artifact, which
// is in the versioned dialect VHLO. Either gives the tree that the same program's text does.
#ifndef KILN_COMPILER_IMPORT_MLIR_BYTECODE_READER_H_
#define KILN_COMPILER_IMPORT_MLIR_BYTECODE_READER_H_

#include "compiler/import/mlir/module.h"
#include "compiler/support/file.h"

// By its first bytes.
bool mlir_is_bytecode(Bytes bytes);

// The tree is in the scanner's arena and points into the bytes. An error is left in the scanner,
// which scans nothing.
MlirModule mlir_read_bytecode(Scanner *s, Bytes bytes);

#endif
