// A sort finds the order of each row as positions, by which it then permutes the operands.
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/cpu/sort_items.h"
#include "compiler/codegen/cpu/sort_row.h"
#include "compiler/codegen/results.h"
#include "compiler/support/integer.h"

Index *sort_row_index(const SortRow *row, Value position, int lanes) {
  Index *index = index_create(row->emitter, row->start->rank);
  for (int d = 0; d < index->rank; ++d) index->at[d] = row->start->at[d];
  index->at[row->sort->dimension] = affine_add(
      row->ir, affine_variable(position, row->sort->length - lanes + 1), 1, affine_lanes(lanes));
  return index;
}

Value *sort_row_pairs(const SortRow *row, Index *first, Index *second) {
  const Hlo *sort = row->sort->instruction;
  Value *arguments = ARENA_ARRAY(row->ir->arena, Value, 2 * sort->operand_count);
  for (int i = 0; i < 2 * sort->operand_count; ++i)
    arguments[i] = emit_element(row->emitter, sort->operands[i / 2], i % 2 == 0 ? first : second);
  return arguments;
}

// The sort's operand whose elements that result of the body has.
static const Hlo *source_of_result(const SortRow *row, int result) {
  const Hlo *sort = row->sort->instruction, *x = row->emitter->body->root;
  if (x == sort) return sort->operands[result];
  if (x->opcode == HLO_TUPLE_OP) x = x->operands[result];
  x = x->operands[0];
  return sort->operands[x == sort ? 0 : x->attributes.number];
}

static Value position_in_order(const SortRow *row, Value order, Value i) {
  const Ir *ir = row->ir;
  if (row->sort->method != SORT_BY_MERGING) return item_position(ir, item_at(ir, order, i));
  const HloType type = hlo_type_of(HLO_KIND_SIGNED, ir->index_bytes);
  return ir_load(ir, type, 1, ir_offset(ir, order, type, i));
}

static void sort_row(const KernelCall *call, const SortRow *row) {
  const Ir *ir = row->ir;
  const Sort *sort = row->sort;
  const Hlo *root = call->kernel->body->root;
  const Dims *dims = &result_shape(root, 0)->dims;
  Value order = sort->method == SORT_BY_MERGING ? order_by_merging(row) : row->scratch;
  if (sort->method == SORT_BY_DIGITS) order_by_digits(row);
  if (sort->method == SORT_BY_SELECTION) order_by_selection(row);

  const Loop permute = ir_begin_count_or_fewer(
      ir, sort->count, needed_ends(ir, &call->limits, *dims).at[sort->dimension]);
  Value position = position_in_order(row, order, permute.counter);
  if (call->limits.length != NULL) {
    position = ir_select(ir, ir_compare_int(ir, LLVMIntSLT, permute.counter, row->length), position,
                         permute.counter);
  }
  Index *source = sort_row_index(row, position, 1);
  const Affine target = index_offset(row->emitter, sort_row_index(row, permute.counter, 1), dims);
  for (int i = 0; i < result_count(root); ++i) {
    const Hlo *operand = source_of_result(row, i);
    store_elements(row->emitter, hlo_type(operand), call->outputs[i], &target,
                   emit_element(row->emitter, operand, source));
  }
  ir_end_loop(ir, permute);
}

int64_t emit_sort_kernel(const KernelCall *call) {
  Emitter *e = call->emitter;
  const Ir *ir = e->ir;
  const Sort *sort = call->kernel->as.sort;
  if (sort->rows == 0) return 1;
  const Hlo *root = call->kernel->body->root;
  const Dims *dims = &result_shape(root, 0)->dims;
  Value scratch = ir_offset(ir, call->outputs[result_count(root)], HLO_U8,
                            ir_with_int(ir, LLVMMul, call->tasks.begin, sort->task_bytes));

  const int64_t rows_in_a_task = ceil_div(sort->rows, sort->tasks);
  Value end = ir_at_most(ir, ir_with_int(ir, LLVMMul, call->tasks.end, rows_in_a_task), sort->rows);
  const Loop rows = ir_begin_loop(ir, ir_with_int(ir, LLVMMul, call->tasks.begin, rows_in_a_task),
                                  end, ir_index(ir, 1));
  Dims starts = *dims;
  starts.at[sort->dimension] = 1;
  Index *start = index_create(e, starts.count);
  index_set_from_offset(e, start, &starts, 0, affine_variable(rows.counter, sort->rows));
  const Affine first = index_offset(e, start, dims);
  LLVMBasicBlockRef after = begin_if_needed(ir, &call->limits, &first, 1);
  Value length = call->limits.length != NULL ? call->limits.length : ir_index(ir, sort->length);
  sort_row(call, &(SortRow){ir, e, sort, start, length, scratch});
  end_if_needed(ir, after);
  ir_end_loop(ir, rows);
  return sort->tasks;
}
