// One step of attention with few queries: scores, terms and sums, for one tile of rows at a time.
//
// A cache is mostly far from the CPU, and a step is too short for its prefetcher. So the loop over
// the keys fetches their values, and the loop over the values fetches the next step's keys.
#include <math.h>

#include "compiler/codegen/cpu/few_queries.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/vector_math.h"
#include "compiler/support/integer.h"

enum { LINE_BYTES = 64, SHUFFLE_BLOCK = 4, MOST_LANES = 16 };

typedef struct KeyStep {
  const QueryBlock *block;
  Value first, count;
  Value first_row;  // Of the tile.
  // What the thread is likely to take next, and the last key in use.
  Affine next_head;
  Value next_key, last_key;
} KeyStep;

typedef Value TileVariables[MOST_FEW_QUERY_ROWS][MOST_FEW_QUERY_COLUMNS];

// Keys from `end` on are taken for the one before it.
static Affine key_before(const KeyStep *s, Value offset, Value end) {
  const Ir *ir = s->block->ir;
  Value key = ir_binary(ir, LLVMAdd, s->first, offset);
  return affine_variable(ir_least(ir, key, ir_with_int(ir, LLVMSub, end, 1)),
                         s->block->a->sizes.keys);
}

static Value load_features(const QueryBlock *block, const Hlo *array, Affine key, Affine first,
                           int lanes) {
  return emit_element(
      block->e, array,
      attention_index(block->e, block->head, key, lanes_from(block->ir, first, lanes)));
}

static Value fetch_what_is_loaded(Emitter *e, const Hlo *x, Index *index) {
  if (x->opcode != HLO_PARAMETER) return NULL;
  const Ir *ir = e->ir;
  const Affine offset = index_offset(e, index, &x->shape.dims);
  if (offset.lane_pitch != 1 || affine_is_irregular(&offset)) return NULL;
  LLVMTypeRef i32 = ir_int_type(ir, 32);
  Value for_reading = LLVMConstInt(i32, 0, false), into_l1 = LLVMConstInt(i32, 3, false);
  Value as_data = LLVMConstInt(i32, 1, false);
  Value start =
      ir_offset(ir, e->inputs[x->attributes.number], hlo_type(x), affine_first_lane(ir, offset));
  for (int at = 0; at < offset.lane_count * hlo_type_bytes(hlo_type(x)); at += LINE_BYTES) {
    Value line = ir_offset(ir, start, HLO_U8, ir_index(ir, at));
    ir_intrinsic(ir, "llvm.prefetch", IR_LIST(line, for_reading, into_l1, as_data));
  }
  return NULL;
}

// The optimiser drops the loads themselves.
static void fetch_features(const QueryBlock *block, const Hlo *array, Affine head, Affine key) {
  if (block->t->lanes == 1) return;
  block->e->intercept = fetch_what_is_loaded;
  emit_element(block->e, array,
               attention_index(block->e, head, key, affine_lanes((int)hlo_dim(array, 2))));
  block->e->intercept = NULL;
}

// Each page that a kernel is first to touch costs a walk of the page tables, and walks can overlap.
void fetch_first_keys(const QueryBlock *block, Value begin, Value end) {
  enum { KEYS_AT_ONCE = 16, KEYS_OF_A_PAGE = 16, KEYS_AHEAD = 256 };
  const Ir *ir = block->ir;
  const int64_t keys = block->a->sizes.keys;
  const Loop first =
      begin_range(ir, begin, ir_least(ir, end, ir_with_int(ir, LLVMAdd, begin, KEYS_AT_ONCE)));
  fetch_features(block, block->a->keys, block->head, affine_variable(first.counter, keys));
  ir_end_loop(ir, first);
  const Loop pages =
      ir_begin_loop(ir, begin, ir_least(ir, end, ir_with_int(ir, LLVMAdd, begin, KEYS_AHEAD)),
                    ir_index(ir, KEYS_OF_A_PAGE));
  fetch_features(block, block->a->keys, block->head, affine_variable(pages.counter, keys));
  fetch_features(block, block->a->values, block->head, affine_variable(pages.counter, keys));
  ir_end_loop(ir, pages);
}

static Value tile_row(const KeyStep *s, Value array, int row, int64_t pitch) {
  return float_at(s->block->ir, row_of(s->block->ir, array, s->first_row, pitch), row * pitch);
}

// Leaves a vector for each row and key, whose lanes add up to their score.
static void multiply_keys(const KeyStep *s, Value vector_offset, Value lane, int columns) {
  const QueryBlock *block = s->block;
  const Ir *ir = block->ir;
  const Attention *a = block->a;
  const int lanes = block->t->lanes, rows = block->t->rows;
  Value end = ir_binary(ir, LLVMAdd, s->first, s->count), zeros = floats_of(ir, 0, lanes);
  Value offset = ir_binary(ir, LLVMAdd, vector_offset, lane);
  Affine keys[MOST_FEW_QUERY_COLUMNS];
  TileVariables sums;
  for (int j = 0; j < columns; ++j) {
    keys[j] = key_before(s, ir_with_int(ir, LLVMAdd, offset, j), end);
    fetch_features(block, a->values, block->head, keys[j]);
    for (int i = 0; i < rows; ++i) sums[i][j] = ir_variable(ir, zeros);
  }
  for (Pieces features = {.total = a->sizes.depth, .most = lanes}; next_piece(ir, &features);) {
    Value queries[MOST_FEW_QUERY_ROWS], first = affine_value(ir, &features.first);
    for (int i = 0; i < rows; ++i) {
      Value row = tile_row(s, block->queries, i, block->depth_pitch);
      queries[i] = ir_load(ir, HLO_F32, lanes, ir_offset(ir, row, HLO_F32, first));
    }
    for (int j = 0; j < columns; ++j) {
      Value key = ir_overlay(ir, zeros,
                             load_features(block, a->keys, keys[j], features.first, features.size));
      for (int i = 0; i < rows; ++i)
        ir_set(ir, sums[i][j],
               emit_multiply_add(ir, HLO_F32, queries[i], key, ir_get(ir, sums[i][j])));
    }
  }
  Value products = row_of(ir, block->products, lane, lanes);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j)
      ir_store(ir, HLO_F32, ir_get(ir, sums[i][j]),
               float_at(ir, products, (int64_t)(i * lanes + j) * lanes));
  }
}

// Within each span of lanes: every other unit of x, and then of y.
static Value pick_alternate(const Ir *ir, Value x, Value y, int span, int unit, int parity) {
  const int lanes = ir_lanes(x);
  Value mask[MOST_LANES];
  for (int i = 0; i < lanes; ++i) {
    const int place = (i % span / unit * 2 + parity) * unit + i % unit;
    const int lane = place / span * lanes + i / span * span + place % span;
    mask[i] = LLVMConstInt(ir_int_type(ir, 32), (unsigned)lane, false);
  }
  return LLVMBuildShuffleVector(ir->builder, x, y, LLVMConstVector(mask, (unsigned)lanes), "");
}

// Lane i is the total of vector i. The first rounds stay within 128 bits, where shuffles are cheap.
static Value totals_of_vectors(const Ir *ir, Value array, int lanes) {
  Value vectors[MOST_LANES] = {0};
  for (int i = 0; i < lanes; ++i)
    vectors[i] = ir_load(ir, HLO_F32, lanes, float_at(ir, array, (int64_t)i * lanes));
  for (int joined = 1; joined < lanes; joined *= 2) {
    const bool is_near = joined < SHUFFLE_BLOCK;
    const int span = is_near && lanes > SHUFFLE_BLOCK ? SHUFFLE_BLOCK : lanes;
    const int unit = is_near ? 1 : SHUFFLE_BLOCK;
    for (int i = 0; i < lanes / joined; i += 2) {
      vectors[i / 2] =
          ir_binary(ir, LLVMFAdd, pick_alternate(ir, vectors[i], vectors[i + 1], span, unit, 0),
                    pick_alternate(ir, vectors[i], vectors[i + 1], span, unit, 1));
    }
  }
  return vectors[0];
}

static Loop begin_key_vectors(const KeyStep *s, Value end) {
  const Ir *ir = s->block->ir;
  return ir_begin_loop(ir, ir_index(ir, 0), end, ir_index(ir, s->block->t->lanes));
}

static void find_scores(const KeyStep *s) {
  const QueryBlock *block = s->block;
  const Ir *ir = block->ir;
  const int lanes = block->t->lanes, columns = (int)min_int(block->t->columns, lanes);
  const Loop vectors = begin_key_vectors(s, s->count);
  const Loop tiles = ir_begin_count(ir, lanes / columns);
  multiply_keys(s, vectors.counter, ir_with_int(ir, LLVMMul, tiles.counter, columns), columns);
  ir_end_loop(ir, tiles);
  Value terms = ir_offset(ir, block->terms, HLO_F32, vectors.counter);
  for (int64_t i = 0; i < block->t->rows; ++i) {
    ir_store(ir, HLO_F32,
             totals_of_vectors(ir, float_at(ir, block->products, i * lanes * lanes), lanes),
             float_at(ir, terms, i * FEW_QUERY_STEP));
  }
  ir_end_loop(ir, vectors);
}

// Lanes past the step's last key become -inf. `greatest` is a variable.
static void find_vector_of_logits(const KeyStep *s, Affine query, Value row, Value offset, int keys,
                                  Value greatest) {
  const QueryBlock *block = s->block;
  const Ir *ir = block->ir;
  const int lanes = block->t->lanes;
  Value place = ir_offset(ir, row, HLO_F32, offset), lowest = floats_of(ir, -INFINITY, lanes);
  const Affine first =
      affine_variable(ir_binary(ir, LLVMAdd, s->first, offset), block->a->sizes.keys - keys + 1);
  Index *index = attention_index(block->e, block->head, query, lanes_from(ir, first, keys));
  Value logits = emit_logits(block->e, block->a, index, ir_load(ir, HLO_F32, keys, place));
  const Affine numbers = affine_lanes(lanes);
  LLVMTypeRef i32 = ir_int_type(ir, 32);
  Value left = ir_cast(ir, LLVMTrunc, ir_binary(ir, LLVMSub, s->count, offset), i32);
  Value is_real =
      ir_compare_int(ir, LLVMIntSLT, ir_cast(ir, LLVMTrunc, affine_value(ir, &numbers), i32),
                     ir_splat(ir, left, lanes));
  logits = ir_select(ir, is_real, ir_overlay(ir, lowest, logits), lowest);
  ir_store(ir, HLO_F32, logits, place);
  ir_set(ir, greatest, greater_unless_nan(ir, logits, ir_get(ir, greatest)));
}

// A stored mask ends with the array's keys, so the last vector of all may be narrower.
static void find_logits(const KeyStep *s, Affine query, Value row, Value greatest) {
  const Ir *ir = s->block->ir;
  const int64_t keys = s->block->a->sizes.keys;
  const int lanes = s->block->t->lanes, rest = (int)(keys % lanes);
  Value whole = ir_binary(ir, LLVMSub, ir_index(ir, keys - rest), s->first);
  if (keys >= lanes) {
    const Loop loop = begin_key_vectors(s, ir_least(ir, s->count, rest > 0 ? whole : NULL));
    find_vector_of_logits(s, query, row, loop.counter, lanes, greatest);
    ir_end_loop(ir, loop);
  }
  if (rest == 0) return;
  LLVMBasicBlockRef after = ir_begin_if(ir, ir_compare_int(ir, LLVMIntSLT, whole, s->count));
  find_vector_of_logits(s, query, row, whole, rest, greatest);
  ir_end_if(ir, after);
}

static Value add_floats(const Ir *ir, Value x, Value y) { return ir_binary(ir, LLVMFAdd, x, y); }

static Value combine_lanes(const Ir *ir, Value x, Value (*combine)(const Ir *, Value, Value)) {
  for (int half = ir_lanes(x) / 2; half > 0; half /= 2)
    x = combine(ir, ir_pick_lanes(ir, x, 0, 1, half), ir_pick_lanes(ir, x, half, 1, half));
  return x;
}

// Turns a row's scores into terms. Returns what its earlier sums are now worth.
static Value advance_softmax(const KeyStep *s, Value tile_row_number) {
  const QueryBlock *block = s->block;
  const Ir *ir = block->ir;
  const int lanes = block->t->lanes;
  Value number = ir_binary(ir, LLVMAdd, s->first_row, tile_row_number);
  Value row = row_of(ir, block->terms, tile_row_number, FEW_QUERY_STEP);
  Value state = row_of(ir, block->states, number, block->state_pitch);
  Value before = ir_load(ir, HLO_F32, 1, field_of(block, state, GREATEST_FIELD));
  Value greatest = ir_variable(ir, ir_splat(ir, before, lanes));
  find_logits(s, query_of_row(block, number), row, greatest);
  Value now = combine_lanes(ir, ir_get(ir, greatest), greater_unless_nan);
  Value totals = ir_variable(ir, floats_of(ir, 0, lanes));
  const Loop loop = begin_key_vectors(s, s->count);
  Value place = ir_offset(ir, row, HLO_F32, loop.counter);
  Value terms = emit_exp_at_most_one(
      ir, ir_binary(ir, LLVMFSub, ir_load(ir, HLO_F32, lanes, place), ir_splat(ir, now, lanes)));
  ir_store(ir, HLO_F32, terms, place);
  ir_set(ir, totals, add_floats(ir, ir_get(ir, totals), terms));
  ir_end_loop(ir, loop);
  Value factor = emit_exp_at_most_one(ir, ir_binary(ir, LLVMFSub, before, now));
  Value total = field_of(block, state, TOTAL_FIELD);
  ir_store(ir, HLO_F32, now, field_of(block, state, GREATEST_FIELD));
  ir_store(ir, HLO_F32,
           emit_multiply_add(ir, HLO_F32, ir_load(ir, HLO_F32, 1, total), factor,
                             combine_lanes(ir, ir_get(ir, totals), add_floats)),
           total);
  return factor;
}

static void add_values(const KeyStep *s, const Pieces *features, Value factors) {
  const QueryBlock *block = s->block;
  const Ir *ir = block->ir;
  const Attention *a = block->a;
  const int lanes = block->t->lanes, rows = block->t->rows;
  const int columns = (int)ceil_div(features->size, lanes);
  int widths[MOST_FEW_QUERY_COLUMNS];
  TileVariables sums;
  for (int j = 0; j < columns; ++j) {
    widths[j] = (int)min_int(lanes, features->size - j * lanes);
    for (int i = 0; i < rows; ++i) sums[i][j] = ir_variable(ir, floats_of(ir, 0, widths[j]));
  }
  Value pass = ir_with_int(ir, LLVMUDiv, affine_value(ir, &features->first), features->most);
  Value turns_before = ir_binary(ir, LLVMMul, pass, s->count);
  const Loop loop = begin_range(ir, ir_index(ir, 0), s->count);
  const Affine key = affine_variable(ir_binary(ir, LLVMAdd, s->first, loop.counter), a->sizes.keys);
  // The passes over a value's features share out the keys to fetch.
  Value turn = ir_binary(ir, LLVMAdd, turns_before, loop.counter);
  Value fetched =
      ir_binary(ir, LLVMAdd, s->next_key,
                ir_with_int(ir, LLVMUDiv, turn, ceil_div(a->sizes.width, features->most)));
  fetch_features(block, a->keys, s->next_head,
                 affine_variable(ir_least(ir, fetched, s->last_key), a->sizes.keys));
  Value terms[MOST_FEW_QUERY_ROWS], of_key = ir_offset(ir, block->terms, HLO_F32, loop.counter);
  for (int i = 0; i < rows; ++i)
    terms[i] = ir_load(ir, HLO_F32, 1, float_at(ir, of_key, (int64_t)i * FEW_QUERY_STEP));
  for (int j = 0; j < columns; ++j) {
    Value x = load_features(block, a->values, key,
                            affine_scale(ir, features->first, 1, (int64_t)j * lanes), widths[j]);
    for (int i = 0; i < rows; ++i) {
      ir_set(ir, sums[i][j],
             emit_multiply_add(ir, HLO_F32, ir_splat(ir, terms[i], widths[j]), x,
                               ir_get(ir, sums[i][j])));
    }
  }
  ir_end_loop(ir, loop);
  for (int i = 0; i < rows; ++i) {
    Value factor = ir_load(ir, HLO_F32, 1, float_at(ir, factors, i));
    Value row = ir_offset(ir, tile_row(s, block->states, i, block->state_pitch), HLO_F32,
                          affine_value(ir, &features->first));
    for (int j = 0; j < columns; ++j) {
      Value place = float_at(ir, row, (int64_t)j * lanes);
      ir_store(ir, HLO_F32,
               emit_multiply_add(ir, HLO_F32, ir_load(ir, HLO_F32, widths[j], place),
                                 ir_splat(ir, factor, widths[j]), ir_get(ir, sums[i][j])),
               place);
    }
  }
}

void take_key_range(const QueryBlock *block, Value begin, Value end, Value fetch_end) {
  const Ir *ir = block->ir;
  const FewQueryTile *t = block->t;
  Value factors = stack_floats(ir, t->rows);
  const Loop steps = ir_begin_loop(ir, begin, end, ir_index(ir, FEW_QUERY_STEP));
  Value count = ir_at_most(ir, ir_binary(ir, LLVMSub, end, steps.counter), FEW_QUERY_STEP);
  const Loop tiles = ir_begin_count(ir, t->task_tiles);
  const int64_t heads = block->a->sizes.heads;
  Value next = ir_binary(ir, LLVMAdd, steps.counter, count), head = affine_value(ir, &block->head);
  Value stays = ir_compare_int(ir, LLVMIntSLT, next, fetch_end);
  head = ir_select(ir, stays, head, ir_at_most(ir, ir_with_int(ir, LLVMAdd, head, 1), heads - 1));
  const KeyStep s = {.block = block,
                     .first = steps.counter,
                     .count = count,
                     .first_row = ir_with_int(ir, LLVMMul, tiles.counter, t->rows),
                     .next_head = affine_variable(head, heads),
                     .next_key = ir_select(ir, stays, next, ir_index(ir, 0)),
                     .last_key = ir_with_int(ir, LLVMSub, fetch_end, 1)};
  find_scores(&s);
  const Loop rows = ir_begin_count(ir, t->rows);
  ir_store(ir, HLO_F32, advance_softmax(&s, rows.counter), row_of(ir, factors, rows.counter, 1));
  ir_end_loop(ir, rows);
  for (Pieces features = {.total = block->a->sizes.width, .most = (int64_t)t->columns * t->lanes};
       next_piece(ir, &features);)
    add_values(&s, &features, factors);
  ir_end_loop(ir, tiles);
  ir_end_loop(ir, steps);
}
