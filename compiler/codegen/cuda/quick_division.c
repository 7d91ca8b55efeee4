#include "compiler/codegen/cuda/quick_division.h"

#include "compiler/support/vector.h"

// Between this and its inverse, no step underflows or overflows, and the remainder is exact.
static const double LARGEST_MODERATE = 0x1p50;

QuickDivisions begin_quick_divisions(const Ir *ir) {
  const QuickDivisions divisions = {ir_new_block(ir),
                                    ir_variable(ir, LLVMConstNull(ir_int_type(ir, 1)))};
  LLVMBuildBr(ir->builder, divisions.first_block);
  LLVMPositionBuilderAtEnd(ir->builder, divisions.first_block);
  return divisions;
}

static void note_if_extreme(const Ir *ir, Value is_extreme, Value x) {
  Value size = ir_intrinsic(ir, "llvm.fabs", IR_LIST(x));
  Value is_large = ir_compare_float(ir, LLVMRealUGT, size, ir_float_like(ir, x, LARGEST_MODERATE));
  Value is_small =
      ir_compare_float(ir, LLVMRealOLT, size, ir_float_like(ir, x, 1 / LARGEST_MODERATE));
  ir_set(ir, is_extreme,
         ir_binary(ir, LLVMOr, ir_get(ir, is_extreme), ir_binary(ir, LLVMOr, is_large, is_small)));
}

// One of Newton's steps from the estimate of a / b, with that inverse of b.
static Value refine(const Ir *ir, Value a, Value b, Value estimate, Value inverse) {
  Value remainder =
      ir_intrinsic(ir, "llvm.fma", IR_LIST(LLVMBuildFNeg(ir->builder, b, ""), estimate, a));
  return ir_intrinsic(ir, "llvm.fma", IR_LIST(inverse, remainder, estimate));
}

// These are the steps that ptxas takes for moderate operands.
static Value divide(const Ir *ir, Value a, Value b) {
  Value one = ir_float_like(ir, b, 1);
  Value inverse = ir_overloaded_intrinsic(ir, "llvm.nvvm.rcp.approx.ftz.f", NULL, 0, IR_LIST(b));
  inverse = refine(ir, one, b, inverse, inverse);
  return a == one ? inverse : refine(ir, a, b, ir_binary(ir, LLVMFMul, a, inverse), inverse);
}

Value end_quick_divisions(const Ir *ir, QuickDivisions divisions) {
  VECTOR(Value) found = {0};
  for (LLVMBasicBlockRef block = divisions.first_block; block != NULL;
       block = LLVMGetNextBasicBlock(block)) {
    for (Value x = LLVMGetFirstInstruction(block); x != NULL; x = LLVMGetNextInstruction(x)) {
      if (LLVMGetInstructionOpcode(x) == LLVMFDiv && LLVMTypeOf(x) == ir_register_type(ir, HLO_F32))
        VECTOR_PUSH(ir->arena, &found, x);
    }
  }
  if (found.count < 2) return NULL;
  LLVMBasicBlockRef last = LLVMGetInsertBlock(ir->builder);
  for (int i = 0; i < found.count; ++i) {
    Value division = found.at[i], a = LLVMGetOperand(division, 0), b = LLVMGetOperand(division, 1);
    LLVMPositionBuilderBefore(ir->builder, division);
    note_if_extreme(ir, divisions.is_extreme, a);
    note_if_extreme(ir, divisions.is_extreme, b);
    LLVMReplaceAllUsesWith(division, divide(ir, a, b));
    LLVMInstructionEraseFromParent(division);
  }
  LLVMPositionBuilderAtEnd(ir->builder, last);
  return ir_get(ir, divisions.is_extreme);
}
