// Attention with a running softmax. Vectors run along the queries, so a softmax never looks across
// lanes, and the keys and values are read as they come, one broadcast feature at a time:
//
//   scores [key][query]     = sum over features of  keys [key][feature]   * queries
//   [feature][query] sums   [feature][query] += sum over keys of     values [key][feature] * terms
//   [key][query]
//
// Both are the register tile. A task has a few tiles of one head's queries, which it turns on their
// way in and out, and takes them through the keys in steps. All that it keeps is on its stack.
//
// A row of an array here is of 32-bit words. For bf16, a word has two neighbouring terms of a sum:
// two features of a query or a key, or two keys of a term or a value.
//
// A step has whole tiles of keys. Past the end they repeat the last, with terms and values of 0.
#include <math.h>

#include "compiler/codegen/cpu/attention_task.h"
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/cpu/tile.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/vector_math.h"
#include "compiler/support/integer.h"

static void copy_key(const AttentionTask *task, Value offset) {
  const Ir *ir = task->ir;
  const Hlo *keys = task->a->keys;
  const Affine key = key_at(task, offset);
  const int most = task->t->lanes * task->t->word_features;
  Value to = row_of(ir, task->keys, offset, task->depth_words);
  for (int64_t first = 0; first < task->a->sizes.depth; first += most) {
    ir_store(ir, hlo_type(keys), load_key_features(task, keys, key, first, most),
             ir_offset(ir, to, hlo_type(keys), ir_index(ir, first)));
  }
}

// Two vectors of s32, whose high halves are bf16.
static Value join_halves(const Ir *ir, Value first, Value second) {
  Value words = ir_binary(ir, LLVMOr, ir_with_int(ir, LLVMLShr, first, 16),
                          ir_with_int(ir, LLVMAnd, second, -0x10000));
  return as_words(ir, words, ir_lanes(words));
}

// Of as many keys as a word has.
static void copy_values(const AttentionTask *task, Value word_row) {
  const Ir *ir = task->ir;
  const int parts = task->t->word_features;
  Value to = row_of(ir, task->values, word_row, task->a->sizes.width);
  for (int64_t first = 0; first < task->a->sizes.width; first += task->t->lanes) {
    Value x[2] = {0};
    for (int i = 0; i < parts; ++i) {
      Value offset = ir_times_plus(ir, word_row, parts, ir_index(ir, i));
      x[i] = load_key_features(task, task->a->values, key_at(task, offset), first, task->t->lanes);
      if (has_spare_keys(task)) {
        x[i] = ir_select(ir, ir_compare_int(ir, LLVMIntSLT, offset, task->key_count), x[i],
                         LLVMConstNull(LLVMTypeOf(x[i])));
      }
      if (parts > 1)
        x[i] = ir_with_int(ir, LLVMShl, ir_cast(ir, LLVMZExt, x[i], ir_int_type(ir, 32)), 16);
    }
    ir_store(ir, HLO_F32, parts > 1 ? join_halves(ir, x[0], x[1]) : x[0],
             ir_offset(ir, to, HLO_F32, ir_index(ir, first)));
  }
}

// The first queries that need a tile of keys copy it, so that the wait overlaps their arithmetic.
static void copy_keys_and_values(const AttentionTask *task, Value tile) {
  const Ir *ir = task->ir;
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_compare_int(ir, LLVMIntEQ, tile, ir_get(ir, task->copied_tiles)));
  ir_set(ir, task->copied_tiles, ir_with_int(ir, LLVMAdd, tile, 1));
  const int parts = task->t->word_features;
  const Loop loop = ir_begin_count(ir, task->t->rows / parts);
  Value word_row = ir_times_plus(ir, tile, task->t->rows / parts, loop.counter);
  for (int i = 0; i < parts; ++i)
    copy_key(task, ir_times_plus(ir, word_row, parts, ir_index(ir, i)));
  copy_values(task, word_row);
  ir_end_loop(ir, loop);
  ir_end_if(ir, after);
}

// `rows` rows of inputs times the tile's queries, or its terms. The sum has `runs` times `terms`
// words, and the pitches are in words too.
static TileSums multiply(const AttentionTask *task, const QueryTile *q, Tile tile, int rows,
                         int64_t row_pitch, int64_t term_pitch, int64_t terms, Value runs) {
  const int64_t most_runs = runs != NULL ? task->t->step_tiles : 1, parts = task->t->word_features;
  const HloType type = hlo_type(task->a->keys);
  const Contraction product = {
      .input_type = type,
      .sum_type = HLO_F32,
      .multiply = task->t->multiply,
      .line_axes = {{.taps = most_runs, .dilation = 1, .input_pitch = terms * term_pitch * parts}},
      .line_axis_count = runs != NULL,
      .row = {.outputs = rows,
              .inputs = rows,
              .taps = 1,
              .stride = 1,
              .dilation = 1,
              .input_pitch = row_pitch * parts},
      .depth = terms,
      .depth_pitch = term_pitch * parts,
      .weights = {.type = parts > 1 ? HLO_S32 : type,
                  .has_words = parts > 1,
                  .word_part = type,
                  .terms = most_runs * terms,
                  .given.term_pitch = task->pitch},
      .tiling = {.lanes = task->t->lanes, .vectors = q->vectors}};
  tile.contraction = &product;
  tile.segment = &(Segment){.rows = rows};
  tile.columns = q->vectors * task->t->lanes;
  tile.line_taps[0] = (TapRange){ir_index(task->ir, 0), runs};
  return emit_tile(task->ir, &tile);
}

// Leaves the logits in `terms`, and raises each of `greatest`, which are variables.
static void find_logits(const AttentionTask *task, const QueryTile *q, const Value *greatest) {
  const Ir *ir = task->ir;
  const int64_t depth = task->depth_words;
  const Loop loop = begin_range(ir, ir_index(ir, 0), task->key_tiles);
  Value first = ir_with_int(ir, LLVMMul, loop.counter, task->t->rows);
  copy_keys_and_values(task, loop.counter);
  const Tile tile = {.input = row_of(ir, task->keys, first, depth), .weights = q->features};
  const TileSums scores = multiply(task, q, tile, task->t->rows, depth, 1, depth, NULL);
  Value terms = row_of(ir, task->terms, first, task->pitch);
  for (int i = 0; i < task->t->rows; ++i) {
    const Affine key = key_at(task, ir_with_int(ir, LLVMAdd, first, i));
    for (int v = 0; v < q->vectors; ++v) {
      if (task->turns_scores) {
        store_vector(task, terms, i, v, scores.at[i][v]);
        continue;
      }
      Index *index = score_index(task, q, v, key);
      Value logits = emit_logits(task->e, task->a, index,
                                 ir_pick_lanes(ir, scores.at[i][v], 0, 1, index_lanes(index)));
      logits = ir_overlay(ir, lanes_of(task, 0), logits);
      store_vector(task, terms, i, v, logits);
      ir_set(ir, greatest[v], greater_unless_nan(ir, logits, ir_get(ir, greatest[v])));
    }
  }
  ir_end_loop(ir, loop);
  if (!task->turns_scores) return;
  Value raised = stack_floats(ir, task->pitch);
  for (int v = 0; v < q->vectors; ++v) store_vector(task, raised, 0, v, ir_get(ir, greatest[v]));
  for_each_key_vector(task, q, turn_scores_into_logits, raised);
  for (int v = 0; v < q->vectors; ++v) ir_set(ir, greatest[v], load_vector(task, raised, 0, v));
}

static void mask_spare_keys(const AttentionTask *task, const QueryTile *q) {
  const Ir *ir = task->ir;
  const Loop loop =
      begin_range(ir, task->key_count, ir_with_int(ir, LLVMMul, task->key_tiles, task->t->rows));
  for (int v = 0; v < q->vectors; ++v)
    store_vector(task, row_of(ir, task->terms, loop.counter, task->pitch), 0, v,
                 lanes_of(task, -INFINITY));
  ir_end_loop(ir, loop);
}

// Its high half is the nearest bf16. A NaN may be lost, since the total has it too.
static Value round_term(const Ir *ir, Value term) {
  return ir_with_int(ir, LLVMAdd, ir_cast(ir, LLVMBitCast, term, ir_int_type(ir, 32)), 0x8000);
}

// Of two neighbouring keys. `totals` are variables.
static void find_pair_of_terms(const AttentionTask *task, const QueryTile *q, Value pair,
                               const Value *greatest, const Value *totals) {
  const Ir *ir = task->ir;
  const int lanes = task->t->lanes;
  Value logits = row_of(ir, task->terms, pair, 2 * task->pitch);
  Value terms = row_of(ir, task->terms, pair, 2 * task->pitch / task->t->word_features);
  Value exponents[2 * MAX_TILE_VECTORS];
  for (int i = 0; i < 2 * q->vectors; ++i) {
    exponents[i] = ir_binary(ir, LLVMFSub, load_vector(task, logits, i % 2, i / 2),
                             ir_get(ir, greatest[i / 2]));
  }
  // As one long vector, their chains of operations are interleaved.
  Value all = emit_exp_at_most_one(ir, ir_concatenate(ir, exponents, 2 * q->vectors));
  for (int v = 0; v < q->vectors; ++v) {
    Value first = ir_pick_lanes(ir, all, 2 * v * lanes, 1, lanes);
    Value second = ir_pick_lanes(ir, all, (2 * v + 1) * lanes, 1, lanes);
    ir_set(ir, totals[v],
           ir_binary(ir, LLVMFAdd, ir_get(ir, totals[v]), ir_binary(ir, LLVMFAdd, first, second)));
    if (task->t->word_features > 1) {
      store_vector(task, terms, 0, v,
                   join_halves(ir, round_term(ir, first), round_term(ir, second)));
    } else {
      store_vector(task, terms, 0, v, first);
      store_vector(task, terms, 1, v, second);
    }
  }
}

// Turns the logits into terms. Each of `factors` is what the rows' earlier sums are now worth.
static void advance_softmax(const AttentionTask *task, const QueryTile *q, const Value *greatest,
                            Value *factors) {
  const Ir *ir = task->ir;
  Value totals[MAX_TILE_VECTORS];
  for (int v = 0; v < q->vectors; ++v) totals[v] = ir_variable(ir, lanes_of(task, 0));
  if (has_spare_keys(task)) mask_spare_keys(task, q);
  const Loop loop = begin_range(ir, ir_index(ir, 0),
                                ir_with_int(ir, LLVMMul, task->key_tiles, task->t->rows / 2));
  find_pair_of_terms(task, q, loop.counter, greatest, totals);
  ir_end_loop(ir, loop);
  for (int v = 0; v < q->vectors; ++v) {
    Value now = ir_get(ir, greatest[v]);
    factors[v] = emit_exp_at_most_one(
        ir, ir_binary(ir, LLVMFSub, load_vector(task, q->greatest, 0, v), now));
    store_vector(task, q->greatest, 0, v, now);
    store_vector(task, q->totals, 0, v,
                 emit_multiply_add(ir, HLO_F32, load_vector(task, q->totals, 0, v), factors[v],
                                   ir_get(ir, totals[v])));
  }
}

static void add_to_sums(const AttentionTask *task, const QueryTile *q, const Value *factors) {
  const Ir *ir = task->ir;
  const int64_t width = task->a->sizes.width;
  for (Pieces features = {.total = width, .most = task->t->rows}; next_piece(ir, &features);) {
    Value first = affine_value(ir, &features.first);
    const Tile tile = {.input = row_of(ir, task->values, first, 1), .weights = task->terms};
    const TileSums added = multiply(task, q, tile, features.size, 1, width,
                                    task->t->rows / task->t->word_features, task->key_tiles);
    Value sums = row_of(ir, q->sums, first, task->pitch);
    for (int i = 0; i < features.size; ++i) {
      for (int v = 0; v < q->vectors; ++v)
        store_vector(task, sums, i, v,
                     emit_multiply_add(ir, HLO_F32, load_vector(task, sums, i, v), factors[v],
                                       added.at[i][v]));
    }
  }
}

static void take_step(const AttentionTask *whole, const QueryTile *q) {
  const Ir *ir = whole->ir;
  AttentionTask shortened = *whole;
  const AttentionTask *task = &shortened;
  if (whole->a->skips_steps) shortened.key_tiles = needed_key_tiles(whole, q);
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_compare_int(ir, LLVMIntSGT, task->key_tiles, ir_index(ir, 0)));
  Value greatest[MAX_TILE_VECTORS], factors[MAX_TILE_VECTORS];
  for (int v = 0; v < q->vectors; ++v)
    greatest[v] = ir_variable(ir, load_vector(task, q->greatest, 0, v));
  find_logits(task, q, greatest);
  advance_softmax(task, q, greatest, factors);
  add_to_sums(task, q, factors);
  ir_end_if(ir, after);
}

static void take_steps(AttentionTask *task) {
  const Ir *ir = task->ir;
  Value keys = real_keys(task);
  const Loop loop = ir_begin_loop(ir, ir_index(ir, 0), keys, ir_index(ir, task->step_keys));
  task->first_key = loop.counter;
  task->key_count = ir_at_most(ir, ir_binary(ir, LLVMSub, keys, loop.counter), task->step_keys);
  task->key_tiles = ir_with_int(
      ir, LLVMUDiv, ir_with_int(ir, LLVMAdd, task->key_count, task->t->rows - 1), task->t->rows);
  task->copied_tiles = ir_variable(ir, ir_index(ir, 0));
  for_each_query_tile(task, take_step);
  ir_end_loop(ir, loop);
}

static void check_hidden_keys_of_tile(const AttentionTask *task, const QueryTile *q) {
  const Ir *ir = task->ir;
  const Loop loop = ir_begin_count(ir, q->count);
  check_hidden_keys(task->e, task->a, &task->hidden, task->head,
                    affine_add(ir, q->first, 1, affine_variable(loop.counter, q->count)),
                    ir_load(ir, HLO_F32, 1, row_of(ir, q->greatest, loop.counter, 1)));
  ir_end_loop(ir, loop);
}

static void take_keys(AttentionTask *task) {
  begin_checks_of_head(task);
  for_each_query_tile(task, load_queries);
  take_steps(task);
}

// The second trip, over all the keys, is rare.
static void take_shown_keys(AttentionTask *task, const Limits *limits) {
  const Ir *ir = task->ir;
  HiddenKeys *hidden = &task->hidden;
  hidden->end = limits->length != NULL ? limits->length : ir_index(ir, task->a->sizes.keys);
  Value keys = ir_variable(ir, limits->shown);
  LLVMBasicBlockRef trip = ir_new_block(ir), done = ir_new_block(ir);
  LLVMBuildBr(ir->builder, trip);
  LLVMPositionBuilderAtEnd(ir->builder, trip);
  task->real_keys = hidden->begin = ir_get(ir, keys);
  take_keys(task);
  hidden->are_negligible = ir_variable(ir, truth(ir, true));
  for_each_query_tile(task, check_hidden_keys_of_tile);
  ir_set(ir, keys, hidden->end);
  LLVMBuildCondBr(ir->builder, ir_get(ir, hidden->are_negligible), done, trip);
  LLVMPositionBuilderAtEnd(ir->builder, done);
}

int64_t emit_attention_kernel(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  const Attention *a = call->kernel->as.attention;
  if (a->few.rows > 0) return emit_few_query_kernel(call);
  const CpuAttentionTile *t = &a->cpu;
  AttentionTask task = {.ir = ir,
                        .e = call->emitter,
                        .outputs = call->outputs,
                        .a = a,
                        .t = t,
                        .pitch = (int64_t)t->vectors * t->lanes,
                        .depth_words = a->sizes.depth / t->word_features,
                        .step_keys = (int64_t)t->step_tiles * t->rows};
  task.real_keys = call->limits.length;
  task.needed_tiles = needed_units_in(ir, &call->limits, a->sizes.queries * a->sizes.width,
                                      task.pitch * a->sizes.width);
  task.turns_scores = pays_to_turn_scores(&task);
  task.states = stack_floats(ir, t->task_tiles * state_rows(&task) * task.pitch);
  task.keys = stack_floats(ir, task.step_keys * task.depth_words);
  task.values = stack_floats(ir, task.step_keys / t->word_features * a->sizes.width);
  task.terms = stack_floats(ir, task.step_keys * task.pitch);
  task.checked_head = ir_variable(ir, ir_index(ir, -1));
  task.checked_to = ir_variable(ir, ir_index(ir, 0));
  task.checked_from = ir_variable(ir, ir_index(ir, 0));
  task.last_wild_key = ir_variable(ir, ir_index(ir, 0));
  const int64_t tasks_of_a_head = ceil_div(a->sizes.queries, t->task_tiles * task.pitch);
  const Loop loop = begin_range(ir, call->tasks.begin, call->tasks.end);
  Value rest = loop.counter;
  const Affine first_tile =
      affine_scale(ir, affine_take_digit(ir, &rest, tasks_of_a_head), t->task_tiles, 0);
  task.first_tile = affine_value(ir, &first_tile);
  task.head = affine_variable(rest, a->sizes.heads);
  const int64_t task_outputs = t->task_tiles * task.pitch * a->sizes.width;
  const Affine first_output =
      affine_add(ir, affine_scale(ir, first_tile, task.pitch * a->sizes.width, 0),
                 a->sizes.queries * a->sizes.width, task.head);
  LLVMBasicBlockRef skipped = begin_if_needed(ir, &call->limits, &first_output, task_outputs);
  task.are_queries_tame = ir_variable(ir, truth(ir, true));
  if (call->limits.shown != NULL) {
    take_shown_keys(&task, &call->limits);
  } else {
    take_keys(&task);
  }
  for_each_query_tile(&task, store_averages);
  end_if_needed(ir, skipped);
  ir_end_loop(ir, loop);
  return a->sizes.heads * tasks_of_a_head;
}
