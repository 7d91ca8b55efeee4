// A bottom-up merge sort of positions, by which the operands are then permuted. It is stable, and
// stays within its buffers whatever the comparator says.
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/elementwise.h"

typedef struct Sorter {
  const Ir *ir;
  const KernelCall *call;
  const Hlo *sort;
  HloType position_type;
  int64_t length, stride;
  Value sorted;  // How many are ordered. The rest are in their places already.
  Value first;   // The offset of the sequence that is being sorted.
} Sorter;

static Value element_address(const Sorter *s, Value base, int operand, Value position) {
  Value offset =
      ir_binary(s->ir, LLVMAdd, s->first, ir_with_int(s->ir, LLVMMul, position, s->stride));
  return ir_offset(s->ir, base, hlo_type(s->sort->operands[operand]), offset);
}

static Value load_element(const Sorter *s, int operand, Value position) {
  const Hlo *parameter = s->sort->operands[operand];
  Value base = s->call->emitter->inputs[parameter->attributes.number];
  return ir_load(s->ir, hlo_type(parameter), 1, element_address(s, base, operand, position));
}

static Value load_position(const Sorter *s, Value order, Value i) {
  return ir_load(s->ir, s->position_type, 1, ir_offset(s->ir, order, s->position_type, i));
}

static void store_position(const Sorter *s, Value order, Value i, Value position) {
  ir_store(s->ir, s->position_type, position, ir_offset(s->ir, order, s->position_type, i));
}

static Value comes_before(const Sorter *s, Value a, Value b) {
  Value *arguments = ARENA_ARRAY(s->ir->arena, Value, 2 * s->sort->operand_count);
  for (int i = 0; i < 2 * s->sort->operand_count; ++i) {
    arguments[i] = load_element(s, i / 2, i % 2 == 0 ? a : b);
  }
  Value result = NULL;
  emit_scalar_computation(s->ir, s->sort->callees[0], arguments, &result);
  return result;
}

static Value at_most_sorted(const Sorter *s, Value x, int64_t more) {
  return s->call->limits.length != NULL
             ? ir_least(s->ir, x, ir_with_int(s->ir, LLVMAdd, s->sorted, more))
             : ir_at_most(s->ir, x, s->length + more);
}

static void merge(const Sorter *s, Value from, Value to, Value begin, Value width) {
  const Ir *ir = s->ir;
  Value middle = at_most_sorted(s, ir_binary(ir, LLVMAdd, begin, width), 0);
  Value end = at_most_sorted(s, ir_binary(ir, LLVMAdd, middle, width), 0);
  Value next_left = ir_variable(ir, begin);
  Value next_right = ir_variable(ir, middle);
  const Loop loop = ir_begin_loop(ir, begin, end, ir_index(ir, 1));
  Value i = ir_get(ir, next_left);
  Value k = ir_get(ir, next_right);
  Value left = load_position(s, from, at_most_sorted(s, i, -1));
  Value right = load_position(s, from, at_most_sorted(s, k, -1));
  Value right_wins =
      ir_binary(ir, LLVMOr, ir_compare_int(ir, LLVMIntEQ, i, middle), comes_before(s, right, left));
  right_wins = ir_binary(ir, LLVMAnd, right_wins, ir_compare_int(ir, LLVMIntSLT, k, end));
  store_position(s, to, loop.counter, ir_select(ir, right_wins, right, left));
  ir_set(ir, next_left, ir_select(ir, right_wins, i, ir_with_int(ir, LLVMAdd, i, 1)));
  ir_set(ir, next_right, ir_select(ir, right_wins, ir_with_int(ir, LLVMAdd, k, 1), k));
  ir_end_loop(ir, loop);
}

// Each round doubles the runs that are in order.
static Loop begin_rounds(const Sorter *s) {
  const Ir *ir = s->ir;
  if (s->call->limits.length == NULL) {
    int rounds = 0;
    while (((int64_t)1 << rounds) < s->length) ++rounds;
    return ir_begin_count(ir, rounds);
  }
  Value last = ir_at_least(ir, ir_with_int(ir, LLVMSub, s->sorted, 1), 0);
  Value zeros = ir_intrinsic(ir, "llvm.ctlz", IR_LIST(last, LLVMConstNull(ir_int_type(ir, 1))));
  Value rounds = ir_binary(ir, LLVMSub, ir_index(ir, 8L * ir->index_bytes), zeros);
  return ir_begin_loop(ir, ir_index(ir, 0), rounds, ir_index(ir, 1));
}

// Returns the half of the scratch buffer that holds the order.
static Value sort_positions(const Sorter *s, Value scratch) {
  const Ir *ir = s->ir;
  const Loop fill = ir_begin_count_or_fewer(ir, s->length, s->call->limits.length);
  store_position(s, scratch, fill.counter, fill.counter);
  ir_end_loop(ir, fill);

  Value current = ir_variable(ir, scratch);
  Value spare = ir_variable(ir, ir_offset(ir, scratch, s->position_type, ir_index(ir, s->length)));
  const Loop round = begin_rounds(s);
  Value from = ir_get(ir, current);
  Value to = ir_get(ir, spare);
  Value width = ir_binary(ir, LLVMShl, ir_index(ir, 1), round.counter);
  const Loop runs =
      ir_begin_loop(ir, ir_index(ir, 0), s->sorted, ir_with_int(ir, LLVMMul, width, 2));
  merge(s, from, to, runs.counter, width);
  ir_end_loop(ir, runs);
  ir_set(ir, current, to);
  ir_set(ir, spare, from);
  ir_end_loop(ir, round);
  return ir_get(ir, current);
}

int64_t emit_sort_kernel(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  const Hlo *sort = call->kernel->body->root;
  const Dims dims = hlo_dims(sort->operands[0]);
  if (dims_product(dims) == 0) return 1;
  const int dimension = (int)sort->dimensions.at[0];
  Sorter s = {.ir = ir,
              .call = call,
              .sort = sort,
              .position_type = hlo_type_of(HLO_KIND_SIGNED, ir->index_bytes),
              .length = dims.at[dimension],
              .stride = dims_strides(dims).at[dimension]};
  s.sorted = call->limits.length != NULL ? call->limits.length : ir_index(ir, s.length);
  const Loop outer = ir_begin_count(ir, dims_product(dims_slice(dims, 0, dimension)));
  const Loop inner = ir_begin_count(ir, s.stride);
  s.first = ir_binary(ir, LLVMAdd, ir_with_int(ir, LLVMMul, outer.counter, s.length * s.stride),
                      inner.counter);
  Value order = sort_positions(&s, call->outputs[sort->operand_count]);
  const Loop permute =
      ir_begin_count_or_fewer(ir, s.length, needed_ends(ir, &call->limits, dims).at[dimension]);
  Value position = load_position(&s, order, permute.counter);
  if (call->limits.length != NULL) {
    position = ir_select(ir, ir_compare_int(ir, LLVMIntSLT, permute.counter, s.sorted), position,
                         permute.counter);
  }
  for (int i = 0; i < sort->operand_count; ++i) {
    ir_store(ir, hlo_type(sort->operands[i]), load_element(&s, i, position),
             element_address(&s, call->outputs[i], i, permute.counter));
  }
  ir_end_loop(ir, permute);
  ir_end_loop(ir, inner);
  ir_end_loop(ir, outer);
  return 1;
}
