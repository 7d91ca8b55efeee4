#include "compiler/codegen/libm.h"

#include "compiler/codegen/math_parts.h"

enum { MOST_OPERANDS = 3 };

Value emit_libm_call(const Ir *ir, const char *name, const Value *operands, int count) {
  Value result = operands[0];
  if (!is_f64(result)) name = arena_printf(ir->arena, "%sf", name);
  Value function = LLVMGetNamedFunction(ir->module, name);
  if (function == NULL) {
    LLVMTypeRef scalar = ir_element_type(result);
    function = LLVMAddFunction(
        ir->module, name,
        LLVMFunctionType(scalar, (LLVMTypeRef[]){scalar, scalar, scalar}, (unsigned)count, 0));
    ir_add_attribute(ir, function, LLVMAttributeFunctionIndex, "nounwind");
    // Or LLVM would trade it for functions that not every libm has.
    ir_add_attribute(ir, function, LLVMAttributeFunctionIndex, "nobuiltin");
  }
  for (int lane = 0; lane < ir_lanes(result); ++lane) {
    Value arguments[MOST_OPERANDS];
    for (int i = 0; i < count; ++i) arguments[i] = ir_lane(ir, operands[i], lane);
    result = ir_set_lane(ir, result, lane, ir_call(ir, function, arguments, count));
  }
  return result;
}

// A copy in memory, whose lanes a loop can index. Its lifetime is marked, so that all the rare
// paths of a kernel share their stack.
static Value spill(const Ir *ir, Value value) {
  Value slot = ir_stack_slot(ir, LLVMArrayType2(ir_element_type(value), (uint64_t)ir_lanes(value)));
  ir_intrinsic(ir, "llvm.lifetime.start", IR_LIST(slot));
  ir_store(ir, float_format(value)->type, value, slot);
  return slot;
}

static Value any_lane(const Ir *ir, Value condition) {
  if (ir_lanes(condition) == 1) return condition;
  return ir_intrinsic(ir, "llvm.vector.reduce.or", IR_LIST(condition));
}

Value emit_libm_where(const Ir *ir, Value is_rare, Value result, const char *name,
                      const Value *operands, int count) {
  const HloType type = float_format(result)->type;
  Value outcome = ir_variable(ir, result);
  LLVMBasicBlockRef after = ir_begin_unlikely_if(ir, any_lane(ir, is_rare));
  Value slots[MOST_OPERANDS + 2];
  for (int i = 0; i < count; ++i) slots[i] = spill(ir, operands[i]);
  Value results = slots[count] = spill(ir, result);
  Value marks = slots[count + 1] =
      spill(ir, ir_select(ir, is_rare, number(ir, result, 1), number(ir, result, 0)));

  const Loop loop = ir_begin_count(ir, ir_lanes(result));
  Value mark = ir_load(ir, type, 1, ir_offset(ir, marks, type, loop.counter));
  LLVMBasicBlockRef next = ir_begin_if(ir, is(ir, mark, LLVMRealOGT, 0));
  Value arguments[MOST_OPERANDS] = {0};
  for (int i = 0; i < count; ++i)
    arguments[i] = ir_load(ir, type, 1, ir_offset(ir, slots[i], type, loop.counter));
  ir_store(ir, type, emit_libm_call(ir, name, arguments, count),
           ir_offset(ir, results, type, loop.counter));
  ir_end_if(ir, next);
  ir_end_loop(ir, loop);

  ir_set(ir, outcome, ir_load(ir, type, ir_lanes(result), results));
  for (int i = 0; i < count + 2; ++i) ir_intrinsic(ir, "llvm.lifetime.end", IR_LIST(slots[i]));
  ir_end_if(ir, after);
  return ir_get(ir, outcome);
}
