// Attention as one kernel. Its body is the only kind with two dots:
//
//   scores  = dot(queries [heads, queries, depth], keys [heads, keys, depth])
//   logits  = any elementwise function of the scores, in the same dimensions
//   terms   = exp(logits - the greatest of their row)
//   average = dot(terms, values [heads, keys, width]) * (1 / the total of the row's terms)
//   root    = reshapes, transposes and elementwise work on the average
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

typedef struct Attention {
  AttentionSizes sizes;
  const Hlo *queries, *keys, *values, *scores, *logits, *average;
  bool zeroes_blind_rows;  // A row whose greatest logit is not finite has terms of 0, not NaN.
  // The logits may have a mask, and never fall as a score rises. So the logit of a huge score can
  // show that a step would add nothing.
  bool skips_steps;
  GpuAttentionTile gpu;
} Attention;

// Null if the body is not attention.
const Attention *select_attention(const HloComputation *body, const Device *device, Arena *arena);

GpuAttentionTile choose_gpu_attention_tile(const AttentionSizes *sizes);

#endif
