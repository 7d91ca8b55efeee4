// ptxas ends each f32 division in a branch to the code for extreme operands, and moves nothing
// across it. So a thread computes the gates of a cell one after another, although they are
// independent.
#ifndef KILN_COMPILER_CODEGEN_CUDA_QUICK_DIVISION_H_
#define KILN_COMPILER_CODEGEN_CUDA_QUICK_DIVISION_H_

#include "compiler/codegen/ir.h"

typedef struct QuickDivisions {
  LLVMBasicBlockRef first_block;
  Value is_extreme;
} QuickDivisions;

QuickDivisions begin_quick_divisions(const Ir *ir);
// Takes the branches out of the divisions since then, if there are several, and otherwise returns
// null. Each is still correctly rounded, unless the returned condition holds: then an operand was
// extreme, and the caller must do that work again.
Value end_quick_divisions(const Ir *ir, QuickDivisions divisions);

#endif
