#include "compiler/codegen/long_sum.h"

enum {
  MOST_RUNS_IN_F32 = 64,  // The totals of more are f64.
  MOST_CHAINED_TERMS = 512,
  TERMS_IN_A_RUN = 128,
};

// Volatile, so that the totals stay in memory and leave the registers to the accumulators.
static Value load_total(const Ir *ir, Value total) {
  Value value = ir_get(ir, total);
  LLVMSetVolatile(value, true);
  return value;
}

static Value with_run(const Ir *ir, const LongSum *sum, int i) {
  Value total = load_total(ir, sum->totals[i]);
  Value run = LLVMBuildFPCast(ir->builder, ir_get(ir, sum->accumulators[i]), LLVMTypeOf(total), "");
  return ir_binary(ir, LLVMFAdd, total, run);
}

LongSum long_sum_begin(const Ir *ir, const Value *accumulators, int count, int64_t terms,
                       int64_t run_length) {
  const LongSum sum = {accumulators, count, ARENA_ARRAY(ir->arena, Value, count),
                       ir_variable(ir, ir_index(ir, 0)), run_length};
  LLVMTypeRef type =
      ir_register_type(ir, terms > MOST_RUNS_IN_F32 * run_length ? HLO_F64 : HLO_F32);
  for (int i = 0; i < count; ++i) {
    const int lanes = ir_lanes(ir_get(ir, accumulators[i]));
    sum.totals[i] = ir_variable(ir, ir_splat(ir, LLVMConstReal(type, -0.0), lanes));
  }
  return sum;
}

LongSum long_sum_of_terms(const Ir *ir, HloType type, const Value *accumulator, int64_t terms) {
  if (type != HLO_F32 || terms <= MOST_CHAINED_TERMS) return (LongSum){0};
  return long_sum_begin(ir, accumulator, 1, terms, TERMS_IN_A_RUN);
}

void long_sum_count(const Ir *ir, const LongSum *sum, int64_t terms) {
  if (sum->count == 0) return;
  Value taken = ir_with_int(ir, LLVMAdd, ir_get(ir, sum->terms_in_run), terms);
  ir_set(ir, sum->terms_in_run, taken);
  LLVMBasicBlockRef after = ir_begin_unlikely_if(
      ir, ir_compare_int(ir, LLVMIntSGE, taken, ir_index(ir, sum->run_length)));
  ir_set(ir, sum->terms_in_run, ir_index(ir, 0));
  for (int i = 0; i < sum->count; ++i) {
    ir_set(ir, sum->totals[i], with_run(ir, sum, i));
    ir_set(ir, sum->accumulators[i], ir_float_like(ir, ir_get(ir, sum->accumulators[i]), -0.0));
  }
  ir_end_if(ir, after);
}

void long_sum_end(const Ir *ir, const LongSum *sum) {
  for (int i = 0; i < sum->count; ++i) {
    LLVMTypeRef type = LLVMGetAllocatedType(sum->accumulators[i]);
    ir_set(ir, sum->accumulators[i], LLVMBuildFPCast(ir->builder, with_run(ir, sum, i), type, ""));
  }
}
