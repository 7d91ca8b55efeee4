// Whether a step of attention, or its end, would change nothing. codegen/attention.h has the rule.
#include "compiler/codegen/cpu/attention_task.h"

// Whether the keys and values are tame from that key on. What was found for an earlier task of the
// same head is kept, but the answer does not depend on it.
static Value is_rest_tame(const AttentionTask *task, Value first_key) {
  const Ir *ir = task->ir;
  const int64_t keys = task->a->sizes.keys;
  const Loop loop = begin_range(ir, first_key, ir_get(ir, task->checked_from));
  Value is_tame = ir_variable(ir, truth(ir, true));
  const Hlo *arrays[] = {task->a->keys, task->a->values};
  for (int i = 0; i < COUNT_OF(arrays); ++i) {
    for (int64_t first = 0; first < hlo_dim(arrays[i], 2); first += task->t->lanes) {
      Value features = load_key_features(task, arrays[i], affine_variable(loop.counter, keys),
                                         first, task->t->lanes);
      keep_if_tame(task, is_tame, features);
    }
  }
  Value wild = ir_select(ir, ir_get(ir, is_tame), ir_index(ir, -1), loop.counter);
  ir_set(ir, task->last_wild_key,
         ir_intrinsic(ir, "llvm.smax", IR_LIST(wild, ir_get(ir, task->last_wild_key))));
  ir_end_loop(ir, loop);
  ir_set(ir, task->checked_from,
         ir_intrinsic(ir, "llvm.smin", IR_LIST(first_key, ir_get(ir, task->checked_from))));
  return ir_compare_int(ir, LLVMIntSLT, ir_get(ir, task->last_wild_key), first_key);
}

// It stops at the first logit that counts, which in a step without a mask is the first that it
// tries.
static void end_loop_unless(const Ir *ir, Loop loop, Value variable) {
  LLVMBasicBlockRef goes_on = ir_new_block(ir);
  LLVMBuildCondBr(ir->builder, ir_get(ir, variable), goes_on, loop.after);
  LLVMPositionBuilderAtEnd(ir->builder, goes_on);
  ir_end_loop(ir, loop);
}

static void test_along_keys(const AttentionTask *task, const QueryTile *q, Value offset, int keys,
                            Value can_skip) {
  const Ir *ir = task->ir;
  const Loop loop = begin_range(ir, ir_index(ir, 0), ir_index(ir, q->count));
  const Affine query = affine_add(ir, q->first, 1, affine_variable(loop.counter, q->count));
  Index *index = attention_index(task->e, task->head, query, key_vector_at(task, offset, keys));
  Value greatest = ir_load(ir, HLO_F32, 1, row_of(ir, q->greatest, loop.counter, 1));
  keep_if_all(ir, can_skip, emit_is_negligible(task->e, task->a, index, greatest));
  end_loop_unless(ir, loop, can_skip);
}

// From the last key back. `needed` is a variable, which ends as the count of those that are left.
static void test_along_queries(const AttentionTask *task, const QueryTile *q, Value can_skip,
                               Value needed) {
  const Ir *ir = task->ir;
  const Loop loop = begin_range(ir, ir_index(ir, 0), task->key_count);
  Value offset = ir_with_int(ir, LLVMSub, ir_binary(ir, LLVMSub, task->key_count, loop.counter), 1);
  const Affine key = key_at(task, offset);
  for (int v = 0; v < q->vectors; ++v) {
    Index *index = score_index(task, q, v, key);
    Value greatest =
        ir_pick_lanes(ir, load_vector(task, q->greatest, 0, v), 0, 1, index_lanes(index));
    keep_if_all(ir, can_skip, emit_is_negligible(task->e, task->a, index, greatest));
  }
  ir_set(ir, needed, ir_select(ir, ir_get(ir, can_skip), offset, ir_get(ir, needed)));
  end_loop_unless(ir, loop, can_skip);
}

Value needed_key_tiles(const AttentionTask *task, const QueryTile *q) {
  const Ir *ir = task->ir;
  Value can_skip = ir_variable(ir, ir_get(ir, task->are_queries_tame));
  Value needed = ir_variable(ir, task->key_count);
  if (task->turns_scores) {
    for_each_key_vector(task, q, test_along_keys, can_skip);
    ir_set(ir, needed, ir_select(ir, ir_get(ir, can_skip), ir_index(ir, 0), task->key_count));
  } else {
    test_along_queries(task, q, can_skip, needed);
  }
  Value fewer = ir_divide_up(ir, ir_get(ir, needed), task->t->rows);
  Value tiles = ir_variable(ir, task->key_tiles);
  LLVMBasicBlockRef after = ir_begin_if(ir, ir_compare_int(ir, LLVMIntSLT, fewer, task->key_tiles));
  Value is_tame = is_rest_tame(task, ir_times_plus(ir, fewer, task->t->rows, task->first_key));
  ir_set(ir, tiles, ir_select(ir, is_tame, fewer, task->key_tiles));
  ir_end_if(ir, after);
  return ir_get(ir, tiles);
}

void begin_checks_of_head(const AttentionTask *task) {
  const Ir *ir = task->ir;
  Value head = affine_value(ir, &task->head);
  Value is_other_head = ir_compare_int(ir, LLVMIntNE, head, ir_get(ir, task->checked_head));
  Value has_other_keys =
      ir_compare_int(ir, LLVMIntNE, real_keys(task), ir_get(ir, task->checked_to));
  LLVMBasicBlockRef after = ir_begin_if(ir, ir_binary(ir, LLVMOr, is_other_head, has_other_keys));
  ir_set(ir, task->checked_head, head);
  ir_set(ir, task->checked_to, real_keys(task));
  ir_set(ir, task->checked_from, real_keys(task));
  ir_set(ir, task->last_wild_key, ir_index(ir, -1));
  ir_end_if(ir, after);
}
