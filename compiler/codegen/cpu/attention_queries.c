// The start and the end of a task of attention, which turn its queries and its averages.
#include <float.h>

#include "compiler/codegen/cpu/attention_task.h"
#include "compiler/codegen/cpu/turn.h"

// Where a square of those features and queries starts.
static Value square_at(const AttentionTask *task, Value array, const Pieces *features,
                       const Pieces *queries) {
  const Affine offset = affine_add(task->ir, queries->first, task->pitch, features->first);
  return ir_offset(task->ir, array, HLO_F32, affine_value(task->ir, &offset));
}

void load_queries(const AttentionTask *task, const QueryTile *q) {
  const Ir *ir = task->ir;
  const int lanes = task->t->lanes;
  Value *rows = ARENA_ARRAY(ir->arena, Value, lanes);
  for (Pieces queries = {.total = q->count, .most = lanes}; next_piece(ir, &queries);) {
    for (Pieces features = {.total = task->depth_words, .most = lanes};
         next_piece(ir, &features);) {
      const Affine loaded = affine_add(ir, affine_lanes(features.size * task->t->word_features),
                                       task->t->word_features, features.first);
      for (int i = 0; i < queries.size; ++i) {
        Index *index = attention_index(task->e, task->head, query_at(task, q, &queries, i), loaded);
        Value x = emit_element(task->e, task->a->queries, index);
        if (task->a->skips_steps) keep_if_tame(task, task->are_queries_tame, x);
        rows[i] = as_words(ir, x, features.size);
      }
      turn_vectors(ir, rows, queries.size, lanes);
      Value square = square_at(task, q->features, &features, &queries);
      for (int i = 0; i < features.size; ++i) store_vector(task, square, i, 0, rows[i]);
    }
  }
  ir_clear(ir, q->sums, task->a->sizes.width * task->pitch * (int64_t)sizeof(float));
  for (int v = 0; v < q->vectors; ++v) {
    store_vector(task, q->greatest, 0, v, lanes_of(task, -FLT_MAX));
    store_vector(task, q->totals, 0, v, lanes_of(task, 0));
  }
}

static void mend_blind_rows(const AttentionTask *task, const QueryTile *q) {
  const Ir *ir = task->ir;
  const int64_t width = task->a->sizes.width;
  Value total = load_vector(task, q->totals, 0, 0);
  for (int v = 1; v < q->vectors; ++v)
    total = ir_binary(ir, LLVMFAdd, total, load_vector(task, q->totals, 0, v));
  Value are_sound = LLVMBuildNot(ir->builder, emit_needs_blind_sums(ir, total), "");
  LLVMBasicBlockRef after =
      ir_begin_unlikely_if(ir, LLVMBuildNot(ir->builder, emit_all_lanes(ir, are_sound), ""));
  const Loop loop = ir_begin_count(ir, width);
  Value blind = emit_blind_sums(task->e, task->a, task->head, affine_variable(loop.counter, width),
                                task->real_keys);
  Value sums = row_of(ir, q->sums, loop.counter, task->pitch);
  for (int v = 0; v < q->vectors; ++v) {
    store_vector(task, sums, 0, v,
                 ir_select(ir, emit_needs_blind_sums(ir, load_vector(task, q->totals, 0, v)),
                           ir_splat(ir, blind, task->t->lanes), load_vector(task, sums, 0, v)));
  }
  ir_end_loop(ir, loop);
  ir_end_if(ir, after);
}

void store_averages(const AttentionTask *task, const QueryTile *q) {
  const Ir *ir = task->ir;
  const int lanes = task->t->lanes;
  Value *rows = ARENA_ARRAY(ir->arena, Value, lanes);
  if (task->a->zeroes_blind_rows) mend_blind_rows(task, q);
  for (Pieces queries = {.total = q->count, .most = lanes}; next_piece(ir, &queries);) {
    Value totals = ir_offset(ir, q->totals, HLO_F32, affine_value(ir, &queries.first));
    Value inverses = emit_inverse_total(ir, task->a, load_vector(task, totals, 0, 0));
    for (Pieces features = {.total = task->a->sizes.width, .most = lanes};
         next_piece(ir, &features);) {
      Value square = square_at(task, q->sums, &features, &queries);
      for (int i = 0; i < features.size; ++i)
        rows[i] = ir_binary(ir, LLVMFMul, load_vector(task, square, i, 0), inverses);
      turn_vectors(ir, rows, features.size, lanes);
      for (int i = 0; i < queries.size; ++i) {
        Index *index = attention_index(task->e, task->head, query_at(task, q, &queries, i),
                                       lanes_from(ir, features.first, features.size));
        store_average(task->e, task->a, index, ir_pick_lanes(ir, rows[i], 0, 1, features.size),
                      task->outputs);
      }
    }
  }
}
