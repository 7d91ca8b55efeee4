// What the two files of the kernel for attention with few queries share. few_queries_kernel.c
// explains it.
#ifndef KILN_COMPILER_CODEGEN_CPU_FEW_QUERIES_H_
#define KILN_COMPILER_CODEGEN_CPU_FEW_QUERIES_H_

#include "compiler/codegen/cpu/attention_task.h"

// A block of one head's queries. Rows past the head's last query repeat it.
typedef struct QueryBlock {
  const Ir *ir;
  Emitter *e;
  const Attention *a;
  const FewQueryTile *t;
  int64_t rows;
  int64_t depth_pitch;  // Whole vectors, whose spare lanes are 0.
  int64_t state_pitch;
  Affine head;
  Value first_query;
  Value queries, states;  // On the stack, with a row for each query.
  Value terms, products;  // The same, for one tile.
} QueryBlock;

// A row of state has a query's sums, and then these.
enum { GREATEST_FIELD, TOTAL_FIELD, FIELD_COUNT };

static inline Value float_at(const Ir *ir, Value array, int64_t position) {
  return ir_offset(ir, array, HLO_F32, ir_index(ir, position));
}

static inline Value field_of(const QueryBlock *block, Value state, int field) {
  return float_at(block->ir, state, block->a->sizes.width + field);
}

static inline Value floats_of(const Ir *ir, double value, int lanes) {
  return ir_splat(ir, LLVMConstReal(ir_register_type(ir, HLO_F32), value), lanes);
}

static inline Affine query_of_row(const QueryBlock *block, Value row) {
  const int64_t queries = block->a->sizes.queries;
  Value query = ir_binary(block->ir, LLVMAdd, block->first_query, row);
  return affine_variable(ir_at_most(block->ir, query, queries - 1), queries);
}

// Adds those keys to each row's state. `begin` is a multiple of the lanes. No key from `end` on is
// read, but those before `fetch_end` may be fetched into the cache.
void take_key_range(const QueryBlock *block, Value begin, Value end, Value fetch_end);

void fetch_first_keys(const QueryBlock *block, Value begin, Value end);

#endif
