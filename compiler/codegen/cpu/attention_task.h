// What the parts of the kernel for attention share. attention_kernel.c explains it.
#ifndef KILN_COMPILER_CODEGEN_CPU_ATTENTION_TASK_H_
#define KILN_COMPILER_CODEGEN_CPU_ATTENTION_TASK_H_

#include "compiler/codegen/attention.h"

typedef struct AttentionTask {
  const Ir *ir;
  Emitter *e;
  const Value *outputs;
  const Attention *a;
  const CpuAttentionTile *t;
  int64_t pitch;  // The queries of a whole tile.
  int64_t step_keys, depth_words;
  bool turns_scores;  // The logits are computed in vectors of keys, as a stored bias has them.
  Value real_keys, needed_tiles;  // Null for all. The tiles are of queries.
  HiddenKeys hidden;
  Affine head;
  Value first_tile;
  Value states, keys, values, terms;  // On the stack.
  // Of the step:
  Value first_key, key_count, key_tiles;
  Value copied_tiles;  // A variable: how many of the step's are in `keys` and `values`.
  // Variables, for skipping. Keys from `checked_from` on, and their values, have been looked at.
  Value are_queries_tame, checked_head, checked_from, checked_to, last_wild_key;
} AttentionTask;

// A tile of queries. Each of its arrays has rows of `pitch` floats.
typedef struct QueryTile {
  Affine first;
  int count, vectors;
  Value features, sums, greatest, totals;
} QueryTile;

typedef void QueryStage(const AttentionTask *task, const QueryTile *q);

// A length, cut into pieces of `most` and then a shorter one.
typedef struct Pieces {
  int64_t total, most;
  int size;
  Affine first;  // Of the piece.
  int64_t done;
  Loop loop;
} Pieces;

typedef void KeyVector(const AttentionTask *task, const QueryTile *q, Value offset, int lanes,
                       Value variable);

static inline Value lanes_of(const AttentionTask *task, double value) {
  return ir_splat(task->ir, LLVMConstReal(ir_register_type(task->ir, HLO_F32), value),
                  task->t->lanes);
}

static inline Value truth(const Ir *ir, bool value) {
  return LLVMConstInt(ir_int_type(ir, 1), value, false);
}

static inline Value row_of(const Ir *ir, Value array, Value row, int64_t pitch) {
  return ir_offset(ir, array, HLO_F32, ir_with_int(ir, LLVMMul, row, pitch));
}

static inline Value vector_at(const AttentionTask *task, Value array, int64_t row, int vector) {
  return ir_offset(task->ir, array, HLO_F32,
                   ir_index(task->ir, row * task->pitch + (int64_t)vector * task->t->lanes));
}

static inline Value load_vector(const AttentionTask *task, Value array, int64_t row, int vector) {
  return ir_load(task->ir, HLO_F32, task->t->lanes, vector_at(task, array, row, vector));
}

static inline void store_vector(const AttentionTask *task, Value array, int64_t row, int vector,
                                Value x) {
  ir_store(task->ir, HLO_F32, x, vector_at(task, array, row, vector));
}

static inline Loop begin_range(const Ir *ir, Value begin, Value end) {
  return ir_begin_loop(ir, begin, end, ir_index(ir, 1));
}

static inline Affine lanes_from(const Ir *ir, Affine first, int lanes) {
  return affine_add(ir, first, 1, affine_lanes(lanes));
}

static inline Value as_words(const Ir *ir, Value x, int count) {
  return LLVMBuildBitCast(ir->builder, x, ir_vector_type(ir_register_type(ir, HLO_F32), count), "");
}

static inline bool has_spare_keys(const AttentionTask *task) {
  return task->real_keys != NULL || task->a->sizes.keys % task->t->rows != 0;
}

static inline Value real_keys(const AttentionTask *task) {
  return task->real_keys != NULL ? task->real_keys : ir_index(task->ir, task->a->sizes.keys);
}

static inline int64_t state_rows(const AttentionTask *task) {
  return task->depth_words + task->a->sizes.width + 2;
}

static inline Value greater_unless_nan(const Ir *ir, Value x, Value so_far) {
  return ir_select(ir, ir_compare_float(ir, LLVMRealOGT, x, so_far), x, so_far);
}

Value stack_floats(const Ir *ir, int64_t count);
void keep_if_all(const Ir *ir, Value variable, Value predicates);
void keep_if_tame(const AttentionTask *task, Value variable, Value features);
// A head's last tile has code of its own if it is ragged.
void for_each_query_tile(const AttentionTask *task, QueryStage *stage);
// Ends the loop over the pieces of one size, and begins that of the next size if there is one.
bool next_piece(const Ir *ir, Pieces *pieces);
Affine query_at(const AttentionTask *task, const QueryTile *q, const Pieces *pieces, int i);
// The key that is `offset` into the step.
Affine key_at(const AttentionTask *task, Value offset);
// Up to `most` of the features of a key or a value.
Value load_key_features(const AttentionTask *task, const Hlo *array, Affine key, int64_t first,
                        int most);
Index *score_index(const AttentionTask *task, const QueryTile *q, int vector, Affine key);
// Steps start at whole vectors of keys, so only the last can end in a narrower one.
void for_each_key_vector(const AttentionTask *task, const QueryTile *q, KeyVector *body,
                         Value variable);
Affine key_vector_at(const AttentionTask *task, Value offset, int lanes);

// In attention_queries.c.
void load_queries(const AttentionTask *task, const QueryTile *q);
void store_averages(const AttentionTask *task, const QueryTile *q);

// In attention_skipping.c.
Value needed_key_tiles(const AttentionTask *task, const QueryTile *q);  // The first of the step.
void begin_checks_of_head(const AttentionTask *task);

// In attention_bias.c.
void turn_scores_into_logits(const AttentionTask *task, const QueryTile *q, Value offset, int keys,
                             Value greatest);
bool pays_to_turn_scores(const AttentionTask *task);

#endif
