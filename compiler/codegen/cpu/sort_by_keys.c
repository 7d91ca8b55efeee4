// Sorts and selections whose comparator is an order on keys.
//
// Each key becomes a signed integer of 32 or 64 bits that rises along the order, and so one or two
// words. Items are sorted by the first word. Each run of equal words then takes its next word from
// the operands and is sorted by that, so random keys of 64 bits cost little more than those of 32.
//
// A selection reads its row twice. It first deals the row out to groups like cards, and takes each
// one's least key. The best `count` of those bound the keys that it wants, whatever the row's
// order. It then collects the few elements within that bound, and sorts them. If too many come, it
// keeps the best so far and tightens the bound, so its time is linear and its memory is small.
#include "compiler/codegen/cpu/sort_items.h"
#include "compiler/codegen/cpu/sort_row.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/support/integer.h"

static HloType key_type(const SortRow *row, int key) {
  return hlo_type_bytes(hlo_type(row->sort->keys.at[key].value)) == 8 ? HLO_S64 : HLO_S32;
}

static Value as_signed(const Ir *ir, Value x, HloType type, HloType wide) {
  const int bits = 8 * hlo_type_bytes(type);
  if (hlo_type_is(type, HLO_KIND_FLOAT)) x = emit_total_order_key(ir, x, type);
  const bool has_sign = hlo_type_is(type, HLO_KIND_SIGNED | HLO_KIND_FLOAT);
  if (bits < 32) return ir_cast(ir, has_sign ? LLVMSExt : LLVMZExt, x, ir_register_type(ir, wide));
  return has_sign ? x : ir_with_int(ir, LLVMXor, x, bits == 32 ? INT32_MIN : INT64_MIN);
}

static Value emit_key(const SortRow *row, int number, Value position, int lanes) {
  const SortKey key = row->sort->keys.at[number];
  HloComputation up_to_key = *row->sort->instruction->callees[0];
  up_to_key.root = (Hlo *)key.value;
  up_to_key.instructions.count = key.value->position + 1;
  Index *index = sort_row_index(row, position, lanes);
  Value x = NULL;
  emit_scalar_computation(row->ir, &up_to_key, sort_row_pairs(row, index, index), &x);
  x = as_signed(row->ir, x, hlo_type(key.value), key_type(row, number));
  return key.descends ? LLVMBuildNot(row->ir->builder, x, "") : x;
}

// Which of the keys' words.
typedef struct Word {
  int key;
  bool is_low_half;
} Word;

static Word word_after(const SortRow *row, Word word) {
  const bool has_low_half = !word.is_low_half && key_type(row, word.key) == HLO_S64;
  return (Word){word.key + !has_low_half, has_low_half};
}

static Value word_of(const SortRow *row, Word word, Value key) {
  const Ir *ir = row->ir;
  if (key_type(row, word.key) == HLO_S32) return key;
  key = word.is_low_half ? ir_with_int(ir, LLVMXor, key, INT32_MIN)
                         : ir_with_int(ir, LLVMLShr, key, 32);
  return ir_cast(ir, LLVMTrunc, key, ir_int_type(ir, 32));
}

static Value in_scratch(const SortRow *row, int64_t offset) {
  return ir_offset(row->ir, row->scratch, HLO_U8, ir_index(row->ir, offset));
}

static void sort_by_words(const SortRow *row, Value items, Value count) {
  sort_items(row->ir, items, count, in_scratch(row, row->sort->spare_items),
             in_scratch(row, row->sort->counts));
}

static void order_from(const SortRow *row, Word word, Value items, Value count);

// The items are in the order of `word`. The one after the last may be read.
static void break_ties(const SortRow *row, Word word, Value items, Value count) {
  const Ir *ir = row->ir;
  const Word next = word_after(row, word);
  if (next.key == row->sort->keys.count) return;
  Value run_begin = ir_variable(ir, ir_index(ir, 0));
  Value run_word = ir_variable(ir, item_word(ir, items));
  const Loop loop = ir_begin_loop(ir, ir_index(ir, 0), count, ir_index(ir, 1));
  Value end = ir_with_int(ir, LLVMAdd, loop.counter, 1);
  Value following = item_word(ir, item_at(ir, items, end));
  Value differs = ir_compare_int(ir, LLVMIntNE, following, ir_get(ir, run_word));
  LLVMBasicBlockRef in_run =
      ir_begin_if(ir, ir_binary(ir, LLVMOr, differs, ir_compare_int(ir, LLVMIntEQ, end, count)));
  Value begin = ir_get(ir, run_begin);
  LLVMBasicBlockRef alone = ir_begin_if(ir, ir_compare_int(ir, LLVMIntNE, begin, loop.counter));
  order_from(row, next, item_at(ir, items, begin), ir_binary(ir, LLVMSub, end, begin));
  ir_end_if(ir, alone);
  ir_set(ir, run_begin, end);
  ir_set(ir, run_word, following);
  ir_end_if(ir, in_run);
  ir_end_loop(ir, loop);
}

// Orders items that have only their positions, by that word and all after it.
static void order_from(const SortRow *row, Word word, Value items, Value count) {
  const Ir *ir = row->ir;
  const Loop loop = ir_begin_loop(ir, ir_index(ir, 0), count, ir_index(ir, 1));
  Value item = item_at(ir, items, loop.counter);
  set_item_word(ir, item, word_of(row, word, emit_key(row, word.key, item_position(ir, item), 1)));
  ir_end_loop(ir, loop);
  sort_by_words(row, items, count);
  break_ties(row, word, items, count);
}

static int lanes_of_words(const SortRow *row) { return device_lanes(row->ir->device, 4); }

static void fill_items(const SortRow *row, Value begin, Value end, int lanes) {
  const Ir *ir = row->ir;
  const Loop loop = ir_begin_loop(ir, begin, end, ir_index(ir, lanes));
  Value words = word_of(row, (Word){0}, emit_key(row, 0, loop.counter, lanes));
  set_items(ir, item_at(ir, row->scratch, loop.counter), loop.counter, words);
  ir_end_loop(ir, loop);
}

void order_by_digits(const SortRow *row) {
  const Ir *ir = row->ir;
  const int lanes = (int)min_int(min_int(lanes_of_words(row), SORT_MOST_LANES), row->sort->length);
  Value whole = ir_with_int(ir, LLVMMul, ir_with_int(ir, LLVMUDiv, row->length, lanes), lanes);
  fill_items(row, ir_index(ir, 0), whole, lanes);
  fill_items(row, whole, row->length, 1);
  sort_by_words(row, row->scratch, row->length);
  break_ties(row, (Word){0}, row->scratch, row->length);
}

static Value group_key_address(const SortRow *row, Value group) {
  return ir_offset(row->ir, in_scratch(row, row->sort->group_keys), key_type(row, 0), group);
}

// What is left after the last whole round goes to no group.
static void find_least_of_groups(const SortRow *row, int lanes) {
  const Ir *ir = row->ir;
  const HloType type = key_type(row, 0);
  const int64_t groups = row->sort->groups;
  const Loop first_round = ir_begin_count(ir, groups / lanes);
  Value group = ir_with_int(ir, LLVMMul, first_round.counter, lanes);
  ir_store(ir, type, emit_key(row, 0, group, lanes), group_key_address(row, group));
  ir_end_loop(ir, first_round);

  Value end = ir_index(ir, row->sort->length / groups * groups);
  const Loop round = ir_begin_loop(ir, ir_index(ir, groups), end, ir_index(ir, groups));
  const Loop vector = ir_begin_count(ir, groups / lanes);
  group = ir_with_int(ir, LLVMMul, vector.counter, lanes);
  Value address = group_key_address(row, group);
  Value keys = emit_key(row, 0, ir_binary(ir, LLVMAdd, round.counter, group), lanes);
  ir_store(ir, type, ir_least(ir, keys, ir_load(ir, type, lanes, address)), address);
  ir_end_loop(ir, vector);
  ir_end_loop(ir, round);
}

// A first key that at least `count` elements do not exceed.
static Value find_bound(const SortRow *row, int lanes) {
  const Ir *ir = row->ir;
  const HloType type = key_type(row, 0);
  find_least_of_groups(row, lanes);
  Value groups = ir_index(ir, row->sort->groups);
  const Loop fill = ir_begin_loop(ir, ir_index(ir, 0), groups, ir_index(ir, lanes));
  Value keys = ir_load(ir, type, lanes, group_key_address(row, fill.counter));
  set_items(ir, item_at(ir, row->scratch, fill.counter), fill.counter,
            word_of(row, (Word){0}, keys));
  ir_end_loop(ir, fill);
  sort_by_words(row, row->scratch, groups);

  const uint64_t lowest = (uint64_t)1 << (8 * hlo_type_bytes(type) - 1);
  Value bound = ir_variable(ir, LLVMConstInt(ir_register_type(ir, type), lowest, false));
  const Loop best = ir_begin_count(ir, row->sort->count);
  Value group = item_position(ir, item_at(ir, row->scratch, best.counter));
  Value key = ir_load(ir, type, 1, group_key_address(row, group));
  ir_set(ir, bound, ir_intrinsic(ir, "llvm.smax", IR_LIST(ir_get(ir, bound), key)));
  ir_end_loop(ir, best);
  return ir_get(ir, bound);
}

// Variables.
typedef struct Selection {
  Value bound;
  Value filled;      // Of the items.
  Value open_lanes;  // All ones, until no later element can be among the first.
} Selection;

// A bit for each lane of the block that is within the bound. The last block overlaps the one
// before.
static Value find_candidates(const SortRow *row, const Selection *s, Value block, int lanes) {
  const Ir *ir = row->ir;
  Value start = ir_at_most(ir, block, row->sort->length - lanes);
  Value keys = emit_key(row, 0, start, lanes);
  Value passes = ir_compare_int(ir, LLVMIntSLE, keys, ir_splat(ir, ir_get(ir, s->bound), lanes));
  Value bits = LLVMBuildBitCast(ir->builder, passes, ir_int_type(ir, lanes), "");
  bits = LLVMBuildZExt(ir->builder, bits, ir->index_type, "");
  bits = ir_binary(ir, LLVMLShr, bits, ir_binary(ir, LLVMSub, block, start));
  return ir_binary(ir, LLVMAnd, bits, ir_get(ir, s->open_lanes));
}

// At least one bit is set.
static void add_candidates(const SortRow *row, const Selection *s, Value block, Value bits) {
  const Ir *ir = row->ir;
  Value bits_left = ir_variable(ir, bits);
  LLVMBasicBlockRef again = ir_new_block(ir), after = ir_new_block(ir);
  LLVMBuildBr(ir->builder, again);
  LLVMPositionBuilderAtEnd(ir->builder, again);
  bits = ir_get(ir, bits_left);
  Value lane = ir_intrinsic(ir, "llvm.cttz", IR_LIST(bits, LLVMConstAllOnes(ir_int_type(ir, 1))));
  Value filled = ir_get(ir, s->filled);
  set_item_position(ir, item_at(ir, row->scratch, filled), ir_binary(ir, LLVMAdd, block, lane));
  ir_set(ir, s->filled, ir_with_int(ir, LLVMAdd, filled, 1));
  bits = ir_binary(ir, LLVMAnd, bits, ir_with_int(ir, LLVMSub, bits, 1));
  ir_set(ir, bits_left, bits);
  LLVMBuildCondBr(ir->builder, LLVMBuildIsNotNull(ir->builder, bits, ""), again, after);
  LLVMPositionBuilderAtEnd(ir->builder, after);
}

// A later element loses a tie with the last one that is kept, unless another key decides it.
static void keep_the_best(const SortRow *row, const Selection *s) {
  const Ir *ir = row->ir;
  order_from(row, (Word){0}, row->scratch, ir_get(ir, s->filled));
  ir_set(ir, s->filled, ir_index(ir, row->sort->count));
  Value last = item_at(ir, row->scratch, ir_index(ir, row->sort->count - 1));
  Value key = emit_key(row, 0, item_position(ir, last), 1);
  Value bound = ir_with_int(ir, LLVMSub, key, row->sort->keys.count == 1);
  ir_set(ir, s->bound, bound);
  Value has_not_wrapped = ir_compare_int(ir, LLVMIntSLE, bound, key);
  ir_set(ir, s->open_lanes, ir_cast(ir, LLVMSExt, has_not_wrapped, ir->index_type));
}

// It has no limit on its length.
void order_by_selection(const SortRow *row) {
  const Ir *ir = row->ir;
  const Sort *sort = row->sort;
  const int most_lanes = lanes_of_words(row) == 1 ? 1 : 4 * lanes_of_words(row);
  const int lanes = (int)min_int(most_lanes, SORT_MOST_LANES);
  Selection s = {.bound = ir_variable(ir, find_bound(row, (int)min_int(lanes, sort->groups)))};
  s.filled = ir_variable(ir, ir_index(ir, 0));
  s.open_lanes = ir_variable(ir, ir_index(ir, -1));

  const Loop block = ir_begin_loop(ir, ir_index(ir, 0), row->length, ir_index(ir, lanes));
  Value bits = find_candidates(row, &s, block.counter, lanes);
  LLVMBasicBlockRef none = ir_begin_if(ir, LLVMBuildIsNotNull(ir->builder, bits, ""));
  add_candidates(row, &s, block.counter, bits);
  Value room = ir_index(ir, sort->capacity - lanes);
  LLVMBasicBlockRef has_room =
      ir_begin_unlikely_if(ir, ir_compare_int(ir, LLVMIntSGT, ir_get(ir, s.filled), room));
  keep_the_best(row, &s);
  ir_end_if(ir, has_room);
  ir_end_if(ir, none);
  ir_end_loop(ir, block);
  order_from(row, (Word){0}, row->scratch, ir_get(ir, s.filled));
}
