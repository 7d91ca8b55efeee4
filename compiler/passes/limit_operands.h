// Adds the operands that hlo/limits.h describes to fusions that are already in a computation.
#ifndef KILN_COMPILER_PASSES_LIMIT_OPERANDS_H_
#define KILN_COMPILER_PASSES_LIMIT_OPERANDS_H_

#include "compiler/hlo/module.h"

// With a new parameter of its body.
void add_fusion_operand(Hlo *fusion, Hlo *operand);
void add_limit_operand(Hlo *fusion, Hlo *limit, int dimension, int64_t period);

// Moves operands that were appended to the computation ahead of their users.
void restore_order(HloComputation *computation, Arena *arena);

#endif
