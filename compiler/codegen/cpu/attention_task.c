#include "compiler/codegen/cpu/attention_task.h"

#include "compiler/codegen/convert.h"
#include "compiler/support/integer.h"

enum { CACHE_LINE_BYTES = 64 };

Value stack_floats(const Ir *ir, int64_t count) {
  Value slot = ir_stack_slot(ir, LLVMArrayType2(ir_memory_type(ir, HLO_F32), (uint64_t)count));
  LLVMSetAlignment(slot, CACHE_LINE_BYTES);
  return slot;
}

void keep_if_all(const Ir *ir, Value variable, Value predicates) {
  ir_set(ir, variable,
         ir_binary(ir, LLVMAnd, ir_get(ir, variable), emit_all_lanes(ir, predicates)));
}

void keep_if_tame(const AttentionTask *task, Value variable, Value features) {
  Value wide = emit_convert(task->ir, features, hlo_type(task->a->keys), HLO_F32);
  keep_if_all(task->ir, variable, emit_is_tame(task->ir, wide));
}

static void emit_stage(const AttentionTask *task, QueryStage *stage, Affine tile, int64_t count) {
  const Ir *ir = task->ir;
  Value own = ir_binary(ir, LLVMSub, affine_value(ir, &tile), task->first_tile);
  QueryTile q = {.first = affine_scale(ir, tile, task->pitch, 0),
                 .count = (int)count,
                 .vectors = (int)ceil_div(count, task->t->lanes),
                 .features = task->t->task_tiles == 1
                                 ? task->states
                                 : row_of(ir, task->states, own, state_rows(task) * task->pitch)};
  q.sums = vector_at(task, q.features, task->depth_words, 0);
  q.greatest = vector_at(task, q.sums, task->a->sizes.width, 0);
  q.totals = vector_at(task, q.greatest, 1, 0);
  stage(task, &q);
}

void for_each_query_tile(const AttentionTask *task, QueryStage *stage) {
  const Ir *ir = task->ir;
  const int64_t whole = task->a->sizes.queries / task->pitch,
                rest = task->a->sizes.queries % task->pitch;
  Value end = ir_with_int(ir, LLVMAdd, task->first_tile, task->t->task_tiles);
  end = ir_least(ir, end, task->needed_tiles);
  if (whole > 0) {
    const Loop loop = begin_range(ir, task->first_tile, ir_at_most(ir, end, whole));
    emit_stage(task, stage, affine_variable(loop.counter, whole), task->pitch);
    ir_end_loop(ir, loop);
  }
  if (rest == 0) return;
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_compare_int(ir, LLVMIntSGT, end, ir_index(ir, whole)));
  emit_stage(task, stage, affine_constant(whole), rest);
  ir_end_if(ir, after);
}

bool next_piece(const Ir *ir, Pieces *pieces) {
  ir_end_loop(ir, pieces->loop);
  const int64_t left = pieces->total - pieces->done;
  if (left == 0) return false;
  pieces->size = (int)min_int(left, pieces->most);
  const int64_t count = left / pieces->size;
  pieces->loop = ir_begin_count(ir, count);
  pieces->first =
      affine_scale(ir, affine_variable(pieces->loop.counter, count), pieces->size, pieces->done);
  pieces->done += count * pieces->size;
  return true;
}

Affine query_at(const AttentionTask *task, const QueryTile *q, const Pieces *pieces, int i) {
  return affine_add(task->ir, q->first, 1, affine_scale(task->ir, pieces->first, 1, i));
}

Affine key_at(const AttentionTask *task, Value offset) {
  const int64_t keys = task->a->sizes.keys;
  Value key = ir_binary(task->ir, LLVMAdd, task->first_key, offset);
  if (task->real_keys != NULL) {
    Value last = ir_with_int(task->ir, LLVMSub, task->real_keys, 1);
    return affine_variable(ir_least(task->ir, key, last), keys);
  }
  return affine_variable(has_spare_keys(task) ? ir_at_most(task->ir, key, keys - 1) : key, keys);
}

Value load_key_features(const AttentionTask *task, const Hlo *array, Affine key, int64_t first,
                        int most) {
  const int lanes = (int)min_int(most, hlo_dim(array, 2) - first);
  const Affine features = lanes_from(task->ir, affine_constant(first), lanes);
  return emit_element(task->e, array, attention_index(task->e, task->head, key, features));
}

Index *score_index(const AttentionTask *task, const QueryTile *q, int vector, Affine key) {
  const int first = vector * task->t->lanes;
  const Affine lanes = affine_lanes((int)min_int(task->t->lanes, q->count - first));
  return attention_index(task->e, task->head,
                         affine_add(task->ir, q->first, 1, affine_scale(task->ir, lanes, 1, first)),
                         key);
}

void for_each_key_vector(const AttentionTask *task, const QueryTile *q, KeyVector *body,
                         Value variable) {
  const Ir *ir = task->ir;
  const int lanes = task->t->lanes, rest = (int)(task->a->sizes.keys % lanes);
  Value count = task->key_count;
  if (task->real_keys != NULL) {  // What this adds is masked, or left out of the softmax.
    Value left = ir_binary(ir, LLVMSub, ir_index(ir, task->a->sizes.keys), task->first_key);
    count = ir_least(ir, ir_with_int(ir, LLVMMul, ir_divide_up(ir, count, lanes), lanes), left);
  }
  Value whole = ir_with_int(ir, LLVMAnd, count, -lanes);
  if (task->a->sizes.keys >= lanes) {
    const Loop loop = ir_begin_loop(ir, ir_index(ir, 0), whole, ir_index(ir, lanes));
    body(task, q, loop.counter, lanes, variable);
    ir_end_loop(ir, loop);
  }
  if (rest == 0) return;
  LLVMBasicBlockRef after = ir_begin_if(ir, ir_compare_int(ir, LLVMIntNE, whole, count));
  body(task, q, whole, rest, variable);
  ir_end_if(ir, after);
}

Affine key_vector_at(const AttentionTask *task, Value offset, int lanes) {
  Value first = ir_binary(task->ir, LLVMAdd, task->first_key, offset);
  return lanes_from(task->ir, affine_variable(first, task->a->sizes.keys - lanes + 1), lanes);
}
