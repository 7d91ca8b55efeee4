// Logits that read a stored bias or mask, whose neighbours are keys. The scores are turned to meet
// it, and then turned back.
#include <math.h>

#include "compiler/codegen/cpu/attention_task.h"
#include "compiler/codegen/cpu/turn.h"

// A tile reads a few lines from each of many rows of a bias, which a CPU's own prefetcher cannot
// follow. So each vector that was loaded since `mark` fetches the one that the next step will need.
static void prefetch_next_step(const AttentionTask *task, Value mark) {
  const Ir *ir = task->ir;
  LLVMTypeRef i32 = ir_int_type(ir, 32);
  Value for_reading = LLVMConstInt(i32, 0, false), into_l2 = LLVMConstInt(i32, 2, false);
  Value as_data = LLVMConstInt(i32, 1, false), step = ir_index(ir, task->step_keys);
  for (Value x = LLVMGetNextInstruction(mark); x != NULL; x = LLVMGetNextInstruction(x)) {
    if (LLVMIsALoadInst(x) == NULL || ir_lanes(x) == 1) continue;
    Value address =
        LLVMBuildGEP2(ir->builder, ir_element_type(x), LLVMGetOperand(x, 0), &step, 1, "");
    ir_intrinsic(ir, "llvm.prefetch", IR_LIST(address, for_reading, into_l2, as_data));
  }
}

void turn_scores_into_logits(const AttentionTask *task, const QueryTile *q, Value offset, int keys,
                             Value greatest) {
  const Ir *ir = task->ir;
  const int lanes = task->t->lanes;
  Value *rows = ARENA_ARRAY(ir->arena, Value, lanes);
  const Affine key = key_vector_at(task, offset, keys);
  for (Pieces queries = {.total = q->count, .most = lanes}; next_piece(ir, &queries);) {
    Value first = affine_value(ir, &queries.first);
    Value square = row_of(ir, row_of(ir, task->terms, offset, task->pitch), first, 1);
    for (int i = 0; i < keys; ++i) rows[i] = load_vector(task, square, i, 0);
    turn_vectors(ir, rows, keys, lanes);
    Value mark = LLVMGetLastInstruction(LLVMGetInsertBlock(ir->builder));
    for (int i = 0; i < queries.size; ++i) {
      Index *index = attention_index(task->e, task->head, query_at(task, q, &queries, i), key);
      rows[i] = emit_logits(task->e, task->a, index, ir_pick_lanes(ir, rows[i], 0, 1, keys));
    }
    if (task->a->sizes.keys > task->step_keys) prefetch_next_step(task, mark);
    turn_vectors(ir, rows, queries.size, lanes);
    Value own = row_of(ir, greatest, first, 1), so_far = load_vector(task, own, 0, 0);
    for (int i = 0; i < keys; ++i) {
      store_vector(task, square, i, 0, rows[i]);
      Value raised = greater_unless_nan(ir, rows[i], so_far);
      // A bias does not hide the stale scores past the last key, as an importer's mask does.
      so_far = task->hidden.end == NULL
                   ? raised
                   : ir_select(ir,
                               ir_compare_int(ir, LLVMIntSLT, ir_with_int(ir, LLVMAdd, offset, i),
                                              task->key_count),
                               raised, so_far);
    }
    store_vector(task, own, 0, 0, so_far);
  }
}

// The emitter's estimate for a vector of logits. The optimiser drops the code.
static double cost_of_logits(const AttentionTask *task, int query_lanes, int key_lanes) {
  const double before = task->e->cost;
  Index *index = attention_index(task->e, affine_constant(0), affine_lanes(query_lanes),
                                 affine_lanes(key_lanes));
  emit_logits(task->e, task->a, index, ir_lane(task->ir, lanes_of(task, 0), 0));
  return task->e->cost - before;
}

bool pays_to_turn_scores(const AttentionTask *task) {
  const int lanes = task->t->lanes;
  const double shuffles = log2(lanes);  // Each way, at two a cycle.
  return task->a->sizes.queries >= lanes && task->a->sizes.keys >= lanes &&
         cost_of_logits(task, 1, lanes) + shuffles < cost_of_logits(task, lanes, 1);
}
