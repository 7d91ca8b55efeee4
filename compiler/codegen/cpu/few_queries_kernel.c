// Attention with too few queries to fill vectors, as in decoding. Vectors run along the features,
// so keys and values are read where they lie, in their own type, and serve a whole tile of queries.
//
// A task takes a block of one head's queries through a range of keys, with a running softmax. A few
// heads would leave threads idle, so the keys in use may be cut into a fixed number of parts. Each
// leaves its state in the scratch, and a final task joins those in order. The cuts depend on the
// limit alone, so the bits do not depend on the threads.
#include <float.h>

#include "compiler/codegen/cpu/few_queries.h"
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/vector_math.h"
#include "compiler/support/integer.h"

enum { PART_ALIGNMENT = 16 };  // Whole vectors of keys, of any length.

typedef struct Keys {
  Value all, shown;  // They are the same value unless there is an HLO_SHOWN_LIMIT.
} Keys;

static int64_t blocks_of_a_head(const QueryBlock *block) {
  return ceil_div(block->a->sizes.queries, block->rows);
}

static void go_to_block(QueryBlock *block, Value number) {
  const Ir *ir = block->ir;
  const Affine first =
      affine_scale(ir, affine_take_digit(ir, &number, blocks_of_a_head(block)), block->rows, 0);
  block->first_query = affine_value(ir, &first);
  block->head = affine_variable(number, block->a->sizes.heads);
}

static Loop begin_real_rows(const QueryBlock *block) {
  const Ir *ir = block->ir;
  Value left = ir_binary(ir, LLVMSub, ir_index(ir, block->a->sizes.queries), block->first_query);
  return begin_range(ir, ir_index(ir, 0), ir_at_most(ir, left, block->rows));
}

static Value state_of(const QueryBlock *block, Value row) {
  return row_of(block->ir, block->states, row, block->state_pitch);
}

static Value load_field(const QueryBlock *block, Value state, int field) {
  return ir_load(block->ir, HLO_F32, 1, field_of(block, state, field));
}

static Value piece_of(const Ir *ir, Value row, const Pieces *features) {
  return ir_offset(ir, row, HLO_F32, affine_value(ir, &features->first));
}

static void start_rows(const QueryBlock *block) {
  const Ir *ir = block->ir;
  const int lanes = block->t->lanes;
  ir_clear(ir, block->states, block->rows * block->state_pitch * (int64_t)sizeof(float));
  const Loop rows = ir_begin_count(ir, block->rows);
  ir_store(ir, HLO_F32, floats_of(ir, -FLT_MAX, 1),
           field_of(block, state_of(block, rows.counter), GREATEST_FIELD));
  const Affine query = query_of_row(block, rows.counter);
  Value row = row_of(ir, block->queries, rows.counter, block->depth_pitch);
  for (Pieces features = {.total = block->a->sizes.depth, .most = lanes};
       next_piece(ir, &features);) {
    Index *index = attention_index(block->e, block->head, query,
                                   lanes_from(ir, features.first, features.size));
    ir_store(
        ir, HLO_F32,
        ir_overlay(ir, floats_of(ir, 0, lanes), emit_element(block->e, block->a->queries, index)),
        piece_of(ir, row, &features));
  }
  ir_end_loop(ir, rows);
}

// Where one part of the keys leaves the state of a row.
static Value saved_state(const QueryBlock *block, Value scratch, Value part, Value row) {
  const Ir *ir = block->ir;
  const AttentionSizes *sizes = &block->a->sizes;
  Value number = ir_times_plus(ir, affine_value(ir, &block->head), block->t->parts, part);
  number =
      ir_times_plus(ir, number, sizes->queries, ir_binary(ir, LLVMAdd, block->first_query, row));
  return row_of(ir, scratch, number, sizes->width + FIELD_COUNT);
}

static void save_part(const QueryBlock *block, Value scratch, Value part) {
  const Ir *ir = block->ir;
  const Loop rows = begin_real_rows(block);
  Value from = state_of(block, rows.counter), to = saved_state(block, scratch, part, rows.counter);
  for (Pieces floats = {.total = block->a->sizes.width + FIELD_COUNT, .most = block->t->lanes};
       next_piece(ir, &floats);) {
    ir_store(ir, HLO_F32, ir_load(ir, HLO_F32, floats.size, piece_of(ir, from, &floats)),
             piece_of(ir, to, &floats));
  }
  ir_end_loop(ir, rows);
}

static void join_parts(const QueryBlock *block, Value scratch) {
  const Ir *ir = block->ir;
  const int parts = block->t->parts;
  Value *saved = ARENA_ARRAY(ir->arena, Value, parts);
  Value *greatests = ARENA_ARRAY(ir->arena, Value, parts);
  const Loop rows = begin_real_rows(block);
  Value state = state_of(block, rows.counter), greatest = NULL, total = NULL;
  for (int p = 0; p < parts; ++p) {
    saved[p] = saved_state(block, scratch, ir_index(ir, p), rows.counter);
    greatests[p] = load_field(block, saved[p], GREATEST_FIELD);
    greatest = p == 0 ? greatests[p] : greater_unless_nan(ir, greatests[p], greatest);
  }
  Value factors = emit_exp_at_most_one(
      ir,
      ir_binary(ir, LLVMFSub, ir_concatenate(ir, greatests, parts), ir_splat(ir, greatest, parts)));
  for (int p = 0; p < parts; ++p) {
    total = emit_multiply_add(ir, HLO_F32, load_field(block, saved[p], TOTAL_FIELD),
                              ir_lane(ir, factors, p), total);
  }
  ir_store(ir, HLO_F32, greatest, field_of(block, state, GREATEST_FIELD));
  ir_store(ir, HLO_F32, total, field_of(block, state, TOTAL_FIELD));
  for (Pieces features = {.total = block->a->sizes.width, .most = block->t->lanes};
       next_piece(ir, &features);) {
    Value sums = NULL;
    for (int p = 0; p < parts; ++p) {
      sums = emit_multiply_add(
          ir, HLO_F32, ir_load(ir, HLO_F32, features.size, piece_of(ir, saved[p], &features)),
          ir_splat(ir, ir_lane(ir, factors, p), features.size), sums);
    }
    ir_store(ir, HLO_F32, sums, piece_of(ir, state, &features));
  }
  ir_end_loop(ir, rows);
}

// Returns how many keys the rows have now taken.
static Value take_hidden_keys_if_they_count(const QueryBlock *block, Keys keys) {
  const Ir *ir = block->ir;
  if (keys.shown == keys.all) return keys.all;
  const HiddenKeys hidden = {keys.shown, keys.all, ir_variable(ir, truth(ir, true))};
  const Loop rows = begin_real_rows(block);
  check_hidden_keys(block->e, block->a, &hidden, block->head, query_of_row(block, rows.counter),
                    load_field(block, state_of(block, rows.counter), GREATEST_FIELD));
  ir_end_loop(ir, rows);
  Value are_negligible = ir_get(ir, hidden.are_negligible);
  LLVMBasicBlockRef after = ir_begin_unlikely_if(ir, LLVMBuildNot(ir->builder, are_negligible, ""));
  start_rows(block);
  take_key_range(block, ir_index(ir, 0), keys.all, keys.all);
  ir_end_if(ir, after);
  return ir_select(ir, are_negligible, keys.shown, keys.all);
}

static void finish_block(const QueryBlock *block, Keys keys, const Value *outputs) {
  const Ir *ir = block->ir;
  const Attention *a = block->a;
  Value taken = take_hidden_keys_if_they_count(block, keys);
  const Loop rows = begin_real_rows(block);
  const Affine query = query_of_row(block, rows.counter);
  Value state = state_of(block, rows.counter), total = load_field(block, state, TOTAL_FIELD);
  Value inverse = emit_inverse_total(ir, a, total);
  for (Pieces features = {.total = a->sizes.width, .most = block->t->lanes};
       next_piece(ir, &features);) {
    const Affine lanes = lanes_from(ir, features.first, features.size);
    Value sums = piece_of(ir, state, &features);
    if (a->zeroes_blind_rows) {
      LLVMBasicBlockRef after = ir_begin_unlikely_if(ir, emit_needs_blind_sums(ir, total));
      ir_store(ir, HLO_F32, emit_blind_sums(block->e, a, block->head, lanes, taken), sums);
      ir_end_if(ir, after);
    }
    Value average = ir_binary(ir, LLVMFMul, ir_load(ir, HLO_F32, features.size, sums),
                              ir_splat(ir, inverse, features.size));
    store_average(block->e, a, attention_index(block->e, block->head, query, lanes), average,
                  outputs);
  }
  ir_end_loop(ir, rows);
}

static QueryBlock create_block(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  const Attention *a = call->kernel->as.attention;
  const FewQueryTile *t = &a->few;
  QueryBlock block = {.ir = ir,
                      .e = call->emitter,
                      .a = a,
                      .t = t,
                      .rows = (int64_t)t->task_tiles * t->rows,
                      .depth_pitch = round_up(a->sizes.depth, t->lanes),
                      .state_pitch = round_up(a->sizes.width + FIELD_COUNT, t->lanes)};
  block.queries = stack_floats(ir, block.rows * block.depth_pitch);
  block.states = stack_floats(ir, block.rows * block.state_pitch);
  block.terms = stack_floats(ir, (int64_t)t->rows * FEW_QUERY_STEP);
  block.products = stack_floats(ir, (int64_t)t->rows * t->lanes * t->lanes);
  return block;
}

int64_t emit_few_query_kernel(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  QueryBlock block = create_block(call);
  const int parts = block.t->parts;
  const int64_t blocks = block.a->sizes.heads * blocks_of_a_head(&block), tasks = blocks * parts;
  Keys keys = {call->limits.length, call->limits.shown};
  if (keys.all == NULL) keys.all = ir_index(ir, block.a->sizes.keys);
  if (keys.shown == NULL) keys.shown = keys.all;
  Value part_keys = ir_with_int(
      ir, LLVMMul, ir_divide_up(ir, keys.shown, (int64_t)parts * PART_ALIGNMENT), PART_ALIGNMENT);

  const Loop loop = begin_range(ir, call->tasks.begin, ir_at_most(ir, call->tasks.end, tasks));
  Value part = ir_with_int(ir, LLVMURem, loop.counter, parts);
  go_to_block(&block, ir_with_int(ir, LLVMUDiv, loop.counter, parts));
  Value first = ir_binary(ir, LLVMMul, part, part_keys);
  LLVMBasicBlockRef fetched = ir_begin_if(
      ir, ir_binary(ir, LLVMOr, ir_compare_int(ir, LLVMIntEQ, loop.counter, call->tasks.begin),
                    ir_compare_int(ir, LLVMIntEQ, part, ir_index(ir, 0))));
  fetch_first_keys(&block, first, keys.shown);
  ir_end_if(ir, fetched);
  start_rows(&block);
  take_key_range(&block, first, ir_least(ir, ir_binary(ir, LLVMAdd, first, part_keys), keys.shown),
                 keys.shown);
  if (parts == 1) {
    finish_block(&block, keys, call->outputs);
  } else {
    save_part(&block, call->outputs[1], part);
  }
  ir_end_loop(ir, loop);
  if (parts == 1) return tasks;

  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_compare_int(ir, LLVMIntSGT, call->tasks.end, ir_index(ir, tasks)));
  const Loop joined = ir_begin_count(ir, blocks);
  go_to_block(&block, joined.counter);
  join_parts(&block, call->outputs[1]);
  finish_block(&block, keys, call->outputs);
  ir_end_loop(ir, joined);
  ir_end_if(ir, after);
  return tasks + 1;
}
