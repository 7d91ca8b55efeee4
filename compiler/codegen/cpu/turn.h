// Transposes in registers.
#ifndef KILN_COMPILER_CODEGEN_CPU_TURN_H_
#define KILN_COMPILER_CODEGEN_CPU_TURN_H_

#include "compiler/codegen/ir.h"

// One lane of each vector in turn.
Value weave_vectors(const Ir *ir, const Value *vectors, int count);

// Transposes a square whose side is a power of two. Only `count` rows are given, and they may be
// shorter. The last row and lane are repeated in place of the others.
void turn_vectors(const Ir *ir, Value *rows, int count, int side);

#endif
