#include "compiler/codegen/cpu/counters.h"

#include "compiler/codegen/triple.h"

enum { LINUX_CLOCK_MONOTONIC = 1, NANOSECONDS_IN_A_SECOND = 1000000000 };

// A 32-bit libc keeps this symbol for the timespec of two longs, whatever its time_t is now.
static Value declare_clock_gettime(const Ir *ir) {
  static const char NAME[] = "clock_gettime";
  Value function = LLVMGetNamedFunction(ir->module, NAME);
  if (function != NULL) return function;
  LLVMTypeRef parameters[] = {ir_int_type(ir, 32), ir->pointer_type};
  return LLVMAddFunction(ir->module, NAME, LLVMFunctionType(parameters[0], parameters, 2, false));
}

static Value read_nanoseconds(const Ir *ir) {
  Value time = ir_stack_slot(ir, LLVMArrayType2(ir->index_type, 2));
  Value clock = LLVMConstInt(ir_int_type(ir, 32), LINUX_CLOCK_MONOTONIC, false);
  ir_call(ir, declare_clock_gettime(ir), IR_LIST(clock, time));
  Value fields = ir_get(ir, time);
  Value seconds = LLVMBuildExtractValue(ir->builder, fields, 0, "");
  Value nanoseconds = LLVMBuildExtractValue(ir->builder, fields, 1, "");
  LLVMTypeRef i64 = ir_int_type(ir, 64);
  return ir_binary(
      ir, LLVMAdd,
      ir_with_int(ir, LLVMMul, ir_cast(ir, LLVMZExt, seconds, i64), NANOSECONDS_IN_A_SECOND),
      ir_cast(ir, LLVMZExt, nanoseconds, i64));
}

static Value read_counter_of_program(const Ir *ir) {
  static const char NAME[] = "kiln_profile_read_counter";
  Value function = LLVMGetNamedFunction(ir->module, NAME);
  if (function == NULL) {
    function =
        LLVMAddFunction(ir->module, NAME, LLVMFunctionType(ir_int_type(ir, 64), NULL, 0, false));
  }
  return ir_call(ir, function, NULL, 0);
}

Value read_cycles(const Counters *counters) {
  if (counters->layout == NULL) return NULL;
  const Ir *ir = counters->ir;
  const CounterKind kind = triple_counter(LLVMGetTarget(ir->module));
  if (kind == COUNTER_MONOTONIC_CLOCK) return read_nanoseconds(ir);
  if (kind == COUNTER_OF_PROGRAM) return read_counter_of_program(ir);
  return ir_overloaded_intrinsic(ir, "llvm.readcyclecounter", NULL, 0, NULL, 0);
}

static void add_to(const Counters *counters, Value slot, Value amount) {
  const Ir *ir = counters->ir;
  Value address = ir_offset(ir, counters->table, HLO_S64, slot);
  ir_store(ir, HLO_S64, ir_binary(ir, LLVMAdd, ir_load(ir, HLO_S64, 1, address), amount), address);
}

static Value add_cycles(const Counters *counters, int slot, Value start) {
  Value now = read_cycles(counters);
  add_to(counters, ir_index(counters->ir, slot), ir_binary(counters->ir, LLVMSub, now, start));
  return now;
}

Value count_instruction(const Counters *counters, const HloComputation *computation,
                        const Hlo *instruction, Value start) {
  if (counters->layout == NULL) return NULL;
  return add_cycles(counters, profile_instruction_slot(counters->layout, computation, instruction),
                    start);
}

void count_computation(const Counters *counters, const HloComputation *computation, Value start) {
  if (counters->layout == NULL) return;
  const Ir *ir = counters->ir;
  const int slot = profile_computation_slot(counters->layout, computation);
  add_cycles(counters, slot, start);
  add_to(counters, ir_index(ir, counters->layout->slot_count + slot), ir_int_like(ir, start, 1));
}
