// Attention as one kernel. Its body is the only kind with two dots:
//
//   scores  = dot(queries [heads, queries, depth], keys [heads, keys, depth])
//   logits  = any elementwise function of the scores, in the same dimensions
//   terms   = exp(logits - the greatest of their row)
//   average = dot(terms, values [heads, keys, width]) * (1 / the total of the row's terms)
//   root    = reshapes, transposes and elementwise work on the average
//
// The dots sum in f32. On a CPU all four of their operands may be bf16.
//
// The kernel takes a block of queries through the keys in steps. Each row has a running greatest
// logit, and when that rises, its total and its sums so far are scaled down.
#ifndef KILN_COMPILER_SELECT_ATTENTION_H_
#define KILN_COMPILER_SELECT_ATTENTION_H_

#include "compiler/device/attention_costs.h"
#include "compiler/hlo/module.h"

enum { VECTOR_FLOATS = 4 };  // In a GPU's widest load.

// A GPU's block is a grid of threads. Each has `rows` queries, and `keys` keys of a step. Then, of
// the threads that share those queries, `value_threads` share out a value's features, and each such
// group takes some of the step's keys.
typedef struct GpuAttentionTile {
  int row_threads, key_threads, value_threads;
  int rows, keys, value_vectors;
  // In shared memory, in floats: for a query or a key, a value, and a query's terms.
  int depth_pitch, value_pitch, term_pitch;
} GpuAttentionTile;

// A CPU's tile is `rows` keys, or features of a value, by `vectors` vectors of queries. A step has
// `step_tiles` tiles of keys, and a task has `task_tiles` tiles of queries.
typedef struct CpuAttentionTile {
  const WordMultiply *multiply;  // Null for f32.
  int word_features;             // How many factors are in 32 bits.
  int lanes, vectors, rows;
  int step_tiles, task_tiles;
} CpuAttentionTile;

// A short step keeps the keys and the values arriving from memory together.
enum { MOST_FEW_QUERY_ROWS = 6, MOST_FEW_QUERY_COLUMNS = 8, FEW_QUERY_STEP = 32 };

// With few queries, a CPU's tile is `rows` queries by `columns` keys, or vectors of a value. A task
// has `task_tiles` tiles, and one of `parts` parts of the keys. With several parts, a final task
// joins what the others have left in the scratch.
typedef struct FewQueryTile {
  int lanes, rows, columns;
  int task_tiles, parts;
} FewQueryTile;

typedef struct Attention {
  AttentionSizes sizes;
  const Hlo *queries, *keys, *values, *scores, *logits, *average;
  bool zeroes_blind_rows;  // A row whose greatest logit is not finite has terms of 0, not NaN.
  // The logits may have a mask, and never fall as a score rises. So the logit of a huge score can
  // show that a step would add nothing.
  bool skips_steps;
  CpuAttentionTile cpu;  // Only one of the three is filled in.
  FewQueryTile few;
  GpuAttentionTile gpu;
} Attention;

// Null if the body is not attention.
const Attention *select_attention(const HloComputation *body, const Device *device, Arena *arena);

CpuAttentionTile choose_cpu_attention_tile(const AttentionSizes *sizes, HloType factor_type,
                                           const Device *device);
FewQueryTile choose_few_query_tile(const AttentionSizes *sizes, const Device *device);
// It is the same for every level of a CPU.
int64_t attention_scratch_bytes(const Attention *a);
GpuAttentionTile choose_gpu_attention_tile(const AttentionSizes *sizes, const Gpu *gpu);

#endif
