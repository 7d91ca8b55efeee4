// Decodes the entries of a file's tables. Each function takes an index that `c` has just given, and
// fails `c` if it is out of range. After any error it returns something harmless.
#ifndef KILN_COMPILER_IMPORT_MLIR_BYTECODE_ENTRIES_H_
#define KILN_COMPILER_IMPORT_MLIR_BYTECODE_ENTRIES_H_

#include "compiler/import/mlir/bytecode/file.h"

// As text has it, such as "tensor<2xf32>" or "ui8". VHLO's types are spelled as StableHLO's.
const char *bytecode_spelling(BytecodeFile *file, Cursor *c, uint64_t index);
// Null if kiln has no such values, and `fault` then says why.
const MlirType *bytecode_type(BytecodeFile *file, Cursor *c, uint64_t index, const char **fault);

// Its items are shared with every other use. A type is the string that spells it.
MlirAttribute bytecode_attribute(BytecodeFile *file, Cursor *c, uint64_t index);

// Decodes all the locations. They only refer to each other, so a chain of calls has any length.
void bytecode_read_locations(BytecodeFile *file);
const MlirLocation *bytecode_location(const BytecodeFile *file, Cursor *c, uint64_t index);

#endif
