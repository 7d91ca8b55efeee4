// A bottom-up merge sort of positions. It stays within its buffers whatever the comparator says.
#include "compiler/codegen/cpu/sort_row.h"
#include "compiler/codegen/elementwise.h"

static HloType position_type(const Ir *ir) { return hlo_type_of(HLO_KIND_SIGNED, ir->index_bytes); }

// Past the last position, it is the last.
static Value load_position(const SortRow *row, Value order, Value i) {
  const Ir *ir = row->ir;
  i = ir_least(ir, i, ir_with_int(ir, LLVMSub, row->length, 1));
  return ir_load(ir, position_type(ir), 1, ir_offset(ir, order, position_type(ir), i));
}

static void store_position(const Ir *ir, Value order, Value i, Value position) {
  ir_store(ir, position_type(ir), position, ir_offset(ir, order, position_type(ir), i));
}

static Value comes_before(const SortRow *row, Value a, Value b) {
  Index *first = sort_row_index(row, a, 1);
  Value *arguments = sort_row_pairs(row, first, sort_row_index(row, b, 1));
  Value result = NULL;
  emit_scalar_computation(row->ir, row->sort->instruction->callees[0], arguments, &result);
  return result;
}

static void merge(const SortRow *row, Value from, Value to, Value begin, Value width) {
  const Ir *ir = row->ir;
  Value middle = ir_least(ir, ir_binary(ir, LLVMAdd, begin, width), row->length);
  Value end = ir_least(ir, ir_binary(ir, LLVMAdd, middle, width), row->length);
  Value next_left = ir_variable(ir, begin);
  Value next_right = ir_variable(ir, middle);
  const Loop loop = ir_begin_loop(ir, begin, end, ir_index(ir, 1));
  Value i = ir_get(ir, next_left);
  Value k = ir_get(ir, next_right);
  Value left = load_position(row, from, i);
  Value right = load_position(row, from, k);
  Value right_wins = comes_before(row, right, left);
  right_wins = ir_binary(ir, LLVMOr, ir_compare_int(ir, LLVMIntEQ, i, middle), right_wins);
  right_wins = ir_binary(ir, LLVMAnd, right_wins, ir_compare_int(ir, LLVMIntSLT, k, end));
  store_position(ir, to, loop.counter, ir_select(ir, right_wins, right, left));
  ir_set(ir, next_left, ir_select(ir, right_wins, i, ir_with_int(ir, LLVMAdd, i, 1)));
  ir_set(ir, next_right, ir_select(ir, right_wins, ir_with_int(ir, LLVMAdd, k, 1), k));
  ir_end_loop(ir, loop);
}

// Each round doubles the runs that are in order.
static Loop begin_rounds(const SortRow *row) {
  const Ir *ir = row->ir;
  Value last = ir_at_least(ir, ir_with_int(ir, LLVMSub, row->length, 1), 0);
  Value zeros = ir_intrinsic(ir, "llvm.ctlz", IR_LIST(last, LLVMConstNull(ir_int_type(ir, 1))));
  Value rounds = ir_binary(ir, LLVMSub, ir_index(ir, 8L * ir->index_bytes), zeros);
  return ir_begin_loop(ir, ir_index(ir, 0), rounds, ir_index(ir, 1));
}

Value order_by_merging(const SortRow *row) {
  const Ir *ir = row->ir;
  const Loop fill = ir_begin_loop(ir, ir_index(ir, 0), row->length, ir_index(ir, 1));
  store_position(ir, row->scratch, fill.counter, fill.counter);
  ir_end_loop(ir, fill);

  Value current = ir_variable(ir, row->scratch);
  Value spare = ir_variable(
      ir, ir_offset(ir, row->scratch, position_type(ir), ir_index(ir, row->sort->length)));
  const Loop round = begin_rounds(row);
  Value from = ir_get(ir, current);
  Value to = ir_get(ir, spare);
  Value width = ir_binary(ir, LLVMShl, ir_index(ir, 1), round.counter);
  const Loop runs =
      ir_begin_loop(ir, ir_index(ir, 0), row->length, ir_with_int(ir, LLVMMul, width, 2));
  merge(row, from, to, runs.counter, width);
  ir_end_loop(ir, runs);
  ir_set(ir, current, to);
  ir_set(ir, spare, from);
  ir_end_loop(ir, round);
  return ir_get(ir, current);
}
