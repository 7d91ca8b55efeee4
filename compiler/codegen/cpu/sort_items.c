// Both ways to sort items count, and then move each item to its place, with no branch on a word.
//
// A short run compares every pair, in vectors: an item's rank is the number of smaller words. A
// long one is a radix sort from the lowest digit up, over only the bits that its range of words
// needs.
#include "compiler/codegen/cpu/sort_items.h"

#include "compiler/codegen/cpu/levels.h"
#include "compiler/codegen/cpu/turn.h"
#include "compiler/select/sort.h"
#include "compiler/support/integer.h"

enum {
  MOST_FOR_WIDE_DIGITS = 1 << 17,  // More items would go to more pages than a CPU keeps at hand.
  BATCH = 8,
};

typedef struct Run {
  const Ir *ir;
  Value items, count, spare, counts;
  int lanes;
} Run;

static Value as_word(const Ir *ir, Value x) {
  return LLVMBuildIntCast2(ir->builder, x, ir_int_type(ir, 32), false, "");
}

static Value as_index(const Ir *ir, Value x) {
  return LLVMBuildIntCast2(ir->builder, x, ir->index_type, false, "");
}

static Value word_address(const Ir *ir, Value item) {
  return ir_offset(ir, item, HLO_S32, ir_index(ir, 1));
}

static Value counting_from(const Ir *ir, Value first, int lanes) {
  Value steps[SORT_MOST_LANES];
  for (int i = 0; i < lanes; ++i) steps[i] = LLVMConstInt(ir_int_type(ir, 32), (unsigned)i, false);
  return ir_binary(ir, LLVMAdd, ir_splat(ir, as_word(ir, first), lanes),
                   ir_concatenate(ir, steps, lanes));
}

Value item_at(const Ir *ir, Value items, Value i) { return ir_offset(ir, items, HLO_U64, i); }

Value item_position(const Ir *ir, Value item) {
  return as_index(ir, ir_load(ir, HLO_U32, 1, item));
}

Value item_word(const Ir *ir, Value item) {
  return ir_load(ir, HLO_S32, 1, word_address(ir, item));
}

void set_item_position(const Ir *ir, Value item, Value position) {
  ir_store(ir, HLO_U32, as_word(ir, position), item);
}

void set_item_word(const Ir *ir, Value item, Value word) {
  ir_store(ir, HLO_S32, word, word_address(ir, item));
}

void set_items(const Ir *ir, Value items, Value first, Value words) {
  Value positions = counting_from(ir, first, ir_lanes(words));
  ir_store(ir, HLO_S32, weave_vectors(ir, IR_LIST(positions, words)), items);
}

static Value load_words(const Ir *ir, Value items, Value i, int lanes) {
  return ir_pick_lanes(ir, ir_load(ir, HLO_S32, 2 * lanes, item_at(ir, items, i)), 1, 2, lanes);
}

static Loop begin_steps(const Ir *ir, Value end, int step) {
  return ir_begin_loop(ir, ir_index(ir, 0), end, ir_index(ir, step));
}

static Value entry(const Ir *ir, Value table, Value i) {
  return ir_offset(ir, table, HLO_U32, as_index(ir, i));
}

// Returns what the entry was.
static Value increment(const Ir *ir, Value table, Value i) {
  Value address = entry(ir, table, i), before = ir_load(ir, HLO_U32, 1, address);
  ir_store(ir, HLO_U32, ir_with_int(ir, LLVMAdd, before, 1), address);
  return before;
}

static void move_item(const Ir *ir, Value item, Value to, Value place) {
  ir_store(ir, HLO_U64, ir_load(ir, HLO_U64, 1, item), item_at(ir, to, as_index(ir, place)));
}

static void copy_items(const Run *r, Value from, Value to) {
  const Ir *ir = r->ir;
  LLVMBuildMemCpy(ir->builder, to, SORT_ITEM_BYTES, from, SORT_ITEM_BYTES,
                  ir_with_int(ir, LLVMMul, r->count, SORT_ITEM_BYTES));
}

// Equal words have the same rank, and take the places from there on in turn.
static void sort_by_ranks(const Run *r) {
  const Ir *ir = r->ir;
  const int lanes = r->lanes == 1 ? 1 : 2 * r->lanes;
  Value places = r->counts;
  Value ranks =
      entry(ir, places, ir_with_int(ir, LLVMMul, ir_divide_up(ir, r->count, lanes), lanes));
  const Loop block = begin_steps(ir, r->count, lanes);
  Value words = load_words(ir, r->items, block.counter, lanes);
  Value smaller = ir_variable(ir, ir_int_like(ir, words, 0));
  const Loop other = begin_steps(ir, r->count, 1);
  Value word = ir_splat(ir, item_word(ir, item_at(ir, r->items, other.counter)), lanes);
  Value is_smaller = ir_compare_int(ir, LLVMIntSLT, word, words);
  ir_set(ir, smaller,
         ir_binary(ir, LLVMAdd, ir_get(ir, smaller),
                   ir_cast(ir, LLVMZExt, is_smaller, ir_int_type(ir, 32))));
  ir_end_loop(ir, other);
  ir_store(ir, HLO_U32, ir_get(ir, smaller), entry(ir, ranks, block.counter));
  ir_store(ir, HLO_U32, counting_from(ir, block.counter, lanes), entry(ir, places, block.counter));
  ir_end_loop(ir, block);

  const Loop move = begin_steps(ir, r->count, 1);
  Value rank = ir_load(ir, HLO_U32, 1, entry(ir, ranks, move.counter));
  move_item(ir, item_at(ir, r->items, move.counter), r->spare, increment(ir, places, rank));
  ir_end_loop(ir, move);
  copy_items(r, r->spare, r->items);
}

typedef struct Survey {
  Value least, most;
  Value ever_falls, always_falls;  // From one word to the next.
} Survey;

static void accumulate(const Ir *ir, Value variable, const char *extreme, Value a, Value b) {
  Value both = ir_intrinsic(ir, extreme, IR_LIST(a, b));
  ir_set(ir, variable, ir_intrinsic(ir, extreme, IR_LIST(ir_get(ir, variable), both)));
}

static Value across_lanes(const Ir *ir, const char *reduction, Value variable) {
  Value x = ir_get(ir, variable);
  return ir_lanes(x) == 1 ? x : ir_intrinsic(ir, reduction, IR_LIST(x));
}

// The last vector overlaps the one before it.
static Survey survey(const Run *r) {
  const Ir *ir = r->ir;
  Value first = load_words(ir, r->items, ir_index(ir, 0), r->lanes);
  Value least = ir_variable(ir, first), most = ir_variable(ir, first);
  Value falls = ir_variable(ir, ir_int_like(ir, first, 0));
  Value always_falls = ir_variable(ir, ir_int_like(ir, first, -1));
  const Loop loop = begin_steps(ir, r->count, r->lanes);
  Value i = ir_least(ir, loop.counter, ir_with_int(ir, LLVMSub, r->count, r->lanes + 1));
  Value words = load_words(ir, r->items, i, r->lanes);
  Value next = load_words(ir, r->items, ir_with_int(ir, LLVMAdd, i, 1), r->lanes);
  accumulate(ir, least, "llvm.smin", words, next);
  accumulate(ir, most, "llvm.smax", words, next);
  Value fall =
      ir_cast(ir, LLVMSExt, ir_compare_int(ir, LLVMIntSGT, words, next), ir_int_type(ir, 32));
  ir_set(ir, falls, ir_binary(ir, LLVMOr, ir_get(ir, falls), fall));
  ir_set(ir, always_falls, ir_binary(ir, LLVMAnd, ir_get(ir, always_falls), fall));
  ir_end_loop(ir, loop);
  Survey s;
  s.least = across_lanes(ir, "llvm.vector.reduce.smin", least);
  s.most = across_lanes(ir, "llvm.vector.reduce.smax", most);
  s.ever_falls =
      LLVMBuildIsNotNull(ir->builder, across_lanes(ir, "llvm.vector.reduce.or", falls), "");
  s.always_falls =
      LLVMBuildIsNotNull(ir->builder, across_lanes(ir, "llvm.vector.reduce.and", always_falls), "");
  return s;
}

static void reverse(const Run *r) {
  const Ir *ir = r->ir;
  const Loop loop = begin_steps(ir, ir_with_int(ir, LLVMLShr, r->count, 1), 1);
  Value last = ir_with_int(ir, LLVMSub, r->count, 1);
  Value back = item_at(ir, r->items, ir_binary(ir, LLVMSub, last, loop.counter));
  Value front = ir_load(ir, HLO_U64, 1, item_at(ir, r->items, loop.counter));
  move_item(ir, back, r->items, loop.counter);
  ir_store(ir, HLO_U64, front, back);
  ir_end_loop(ir, loop);
}

// Of each word's distance from the least. Each digit has a table of counts for its values.
typedef struct Digits {
  Value least;
  Value count, width, values;  // Of the index type.
} Digits;

static Value table_of(const Run *r, const Digits *digits, Value digit) {
  return entry(r->ir, r->counts, ir_binary(r->ir, LLVMMul, digit, digits->values));
}

static Value digit_of(const Ir *ir, const Digits *digits, Value digit, Value word) {
  Value shift = as_word(ir, ir_binary(ir, LLVMMul, digit, digits->width));
  Value shifted = ir_binary(ir, LLVMLShr, ir_binary(ir, LLVMSub, word, digits->least), shift);
  return ir_binary(ir, LLVMAnd, shifted, as_word(ir, ir_with_int(ir, LLVMSub, digits->values, 1)));
}

// One pass counts all the digits, and has code for each number of them.
static void count_digits(const Run *r, const Digits *digits) {
  const Ir *ir = r->ir;
  Value entries = ir_binary(ir, LLVMMul, digits->count, digits->values);
  LLVMBuildMemSet(ir->builder, r->counts, LLVMConstNull(ir_int_type(ir, 8)),
                  ir_with_int(ir, LLVMMul, entries, sizeof(uint32_t)), sizeof(uint32_t));
  for (int count = 1; count <= 32 / SORT_NARROW_DIGIT_BITS; ++count) {
    LLVMBasicBlockRef after =
        ir_begin_if(ir, ir_compare_int(ir, LLVMIntEQ, digits->count, ir_index(ir, count)));
    const Loop loop = begin_steps(ir, r->count, 1);
    Value word = item_word(ir, item_at(ir, r->items, loop.counter));
    for (int i = 0; i < count; ++i) {
      Value digit = ir_index(ir, i);
      increment(ir, table_of(r, digits, digit), digit_of(ir, digits, digit, word));
    }
    ir_end_loop(ir, loop);
    ir_end_if(ir, after);
  }
}

static void turn_counts_into_places(const Ir *ir, Value table, Value entries) {
  Value total = ir_variable(ir, as_word(ir, ir_index(ir, 0)));
  const Loop loop = begin_steps(ir, entries, 1);
  Value address = entry(ir, table, loop.counter), own = ir_load(ir, HLO_U32, 1, address);
  ir_store(ir, HLO_U32, ir_get(ir, total), address);
  ir_set(ir, total, ir_binary(ir, LLVMAdd, ir_get(ir, total), own));
  ir_end_loop(ir, loop);
}

// A batch finds all its places before it stores any item. Otherwise a CPU makes the load of each
// place wait for the address of the store before it, which doubles the time.
static void sort_by_digit(const Run *r, const Digits *digits, Value digit, Value from, Value to) {
  const Ir *ir = r->ir;
  Value table = table_of(r, digits, digit);
  turn_counts_into_places(ir, table, digits->values);
  Value whole = ir_with_int(ir, LLVMAnd, r->count, -BATCH);
  const Value bounds[] = {ir_index(ir, 0), whole, r->count};
  for (int part = 0; part < 2; ++part) {
    const int batch = part == 0 ? BATCH : 1;
    const Loop loop = ir_begin_loop(ir, bounds[part], bounds[part + 1], ir_index(ir, batch));
    Value first = item_at(ir, from, loop.counter), places[BATCH];
    for (int i = 0; i < batch; ++i) {
      Value word = item_word(ir, item_at(ir, first, ir_index(ir, i)));
      places[i] = increment(ir, table, digit_of(ir, digits, digit, word));
    }
    for (int i = 0; i < batch; ++i)
      move_item(ir, item_at(ir, first, ir_index(ir, i)), to, places[i]);
    ir_end_loop(ir, loop);
  }
}

static Value divide_up(const Ir *ir, Value x, Value divisor) {
  Value most = ir_binary(ir, LLVMAdd, x, ir_with_int(ir, LLVMSub, divisor, 1));
  return as_index(ir, ir_binary(ir, LLVMUDiv, as_word(ir, most), as_word(ir, divisor)));
}

// The words are not all equal.
static Digits choose_digits(const Run *r, Value least, Value most) {
  const Ir *ir = r->ir;
  Value range = ir_binary(ir, LLVMSub, most, least);
  Value zeros = ir_intrinsic(ir, "llvm.ctlz", IR_LIST(range, LLVMConstNull(ir_int_type(ir, 1))));
  Value bits = ir_binary(ir, LLVMSub, ir_index(ir, 32), as_index(ir, zeros));
  Value is_long =
      ir_compare_int(ir, LLVMIntSGE, r->count, ir_index(ir, SORT_LEAST_FOR_WIDE_DIGITS));
  Value is_cached = ir_compare_int(ir, LLVMIntSLE, r->count, ir_index(ir, MOST_FOR_WIDE_DIGITS));
  Value widest =
      ir_select(ir, ir_binary(ir, LLVMAnd, is_long, is_cached), ir_index(ir, SORT_WIDE_DIGIT_BITS),
                ir_index(ir, SORT_NARROW_DIGIT_BITS));
  Digits digits = {.least = least, .count = divide_up(ir, bits, widest)};
  digits.width = divide_up(ir, bits, digits.count);
  digits.values = ir_binary(ir, LLVMShl, ir_index(ir, 1), digits.width);
  return digits;
}

static void sort_by_digits(const Run *r, Value least, Value most) {
  const Ir *ir = r->ir;
  const Digits digits = choose_digits(r, least, most);
  count_digits(r, &digits);
  Value current = ir_variable(ir, r->items), spare = ir_variable(ir, r->spare);
  const Loop digit = begin_steps(ir, digits.count, 1);
  Value from = ir_get(ir, current), to = ir_get(ir, spare);
  sort_by_digit(r, &digits, digit.counter, from, to);
  ir_set(ir, current, to);
  ir_set(ir, spare, from);
  ir_end_loop(ir, digit);
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_compare_int(ir, LLVMIntNE, ir_get(ir, current), r->items));
  copy_items(r, r->spare, r->items);
  ir_end_if(ir, after);
}

static void return_before(const Ir *ir, LLVMBasicBlockRef otherwise) {
  LLVMBuildRetVoid(ir->builder);
  LLVMPositionBuilderAtEnd(ir->builder, otherwise);
}

static void emit_body(const Run *r) {
  const Ir *ir = r->ir;
  const int64_t most_ranked = sort_most_ranked(ir->device);
  LLVMBasicBlockRef otherwise =
      ir_begin_if(ir, ir_compare_int(ir, LLVMIntSLE, r->count, ir_index(ir, most_ranked)));
  sort_by_ranks(r);
  return_before(ir, otherwise);
  // Counting up or down is the worst order for digits, whose places then share the cache's sets.
  const Survey s = survey(r);
  otherwise = ir_begin_if(ir, s.always_falls);
  reverse(r);
  return_before(ir, otherwise);
  LLVMBasicBlockRef after = ir_begin_if(ir, s.ever_falls);
  sort_by_digits(r, s.least, s.most);
  ir_end_if(ir, after);
  LLVMBuildRetVoid(ir->builder);
}

static Value define(const Ir *ir, const char *name) {
  LLVMBasicBlockRef caller = LLVMGetInsertBlock(ir->builder);
  LLVMTypeRef types[] = {ir->pointer_type, ir->index_type, ir->pointer_type, ir->pointer_type};
  Value function = ir_begin_function(ir, name, NULL, types, COUNT_OF(types));
  level_inherit(LLVMGetBasicBlockParent(caller), function);
  ir_add_attribute(ir, function, LLVMAttributeFunctionIndex, "noinline");
  Value parameters[COUNT_OF(types)];
  LLVMGetParams(function, parameters);
  for (int i = 0; i < COUNT_OF(types); ++i) {
    if (types[i] == ir->pointer_type) ir_add_attribute(ir, function, i + 1, "noalias");
  }
  const int lanes = (int)min_int(device_lanes(ir->device, sizeof(int32_t)), SORT_MOST_LANES / 2);
  emit_body(&(Run){ir, parameters[0], parameters[1], parameters[2], parameters[3], lanes});
  LLVMPositionBuilderAtEnd(ir->builder, caller);
  return function;
}

void sort_items(const Ir *ir, Value items, Value count, Value spare, Value counts) {
  // The levels of one object that have sorts differ in their vectors.
  const char *name = arena_printf(ir->arena, "kernel.sort.items.%d", ir->device->cpu.vector_bytes);
  Value function = LLVMGetNamedFunction(ir->module, name);
  ir_call(ir, function != NULL ? function : define(ir, name), IR_LIST(items, count, spare, counts));
}
