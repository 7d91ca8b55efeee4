// Tries each shape of block for attention, and keeps the one that a model of a large GPU runs
// soonest. Large tiles read shared memory less often, and small ones fill more multiprocessors.
#include <math.h>

#include "compiler/select/attention.h"
#include "compiler/select/gpu.h"
#include "compiler/support/integer.h"

enum {
  SCHEDULERS = 4,
  REGISTERS = 65536,
  SHARED_BYTES = 224 * 1024,
  MOST_BLOCK_SHARED_BYTES = 48 * 1024,
  MOST_THREAD_REGISTERS = 240,
  MOST_WARPS = 8,
  BANK_FLOATS = 32,
  // Instructions:
  PER_SCORE = 6,
  PER_ROW = 20,
  PER_COPIED_VECTOR = 6,
  // Cycles:
  SHARED_READ = 2,  // Of a vector by a warp, in which pairs of threads read the same.
  SHARED_WRITE = 4,
  WAITS_IN_A_STEP = 500,
};

// With an odd number of vectors between them, eight rows in a row start in different banks.
static int odd_pitch(int64_t vectors) { return (int)(vectors | 1) * VECTOR_FLOATS; }

static GpuAttentionTile make_tile(const AttentionSizes *s, int warps, int key_threads, int rows,
                                  int keys) {
  const int64_t value_vectors = ceil_div(s->width, VECTOR_FLOATS);
  GpuAttentionTile t = {.row_threads = warps * WARP_THREADS / key_threads,
                        .key_threads = key_threads,
                        .value_threads = key_threads,
                        .rows = rows,
                        .keys = keys};
  while (t.value_threads / 2 >= value_vectors) t.value_threads /= 2;
  t.value_vectors = (int)ceil_div(value_vectors, t.value_threads);
  t.depth_pitch = odd_pitch(ceil_div(s->depth, VECTOR_FLOATS));
  t.value_pitch = odd_pitch((int64_t)t.value_vectors * t.value_threads);
  t.term_pitch = keys * key_threads + BANK_FLOATS / 2;
  return t;
}

// Infinite if the block does not fit.
static double estimate_cycles(const Gpu *gpu, const AttentionSizes *s, const GpuAttentionTile *t) {
  const int64_t threads = (int64_t)t->row_threads * t->key_threads, warps = threads / WARP_THREADS;
  const int64_t queries = (int64_t)t->row_threads * t->rows,
                keys = (int64_t)t->key_threads * t->keys;
  const int64_t depth_vectors = ceil_div(s->depth, VECTOR_FLOATS);
  const int64_t shared_bytes =
      (int64_t)sizeof(float) * (queries * (t->depth_pitch + t->term_pitch) + 2 * warps +
                                keys * max_int(t->depth_pitch, t->value_pitch));
  const int64_t copied =
      ceil_div(keys * (depth_vectors + (int64_t)t->value_vectors * t->value_threads), threads);
  const int64_t scores = (int64_t)t->rows * t->keys;
  const int64_t sums = (int64_t)t->rows * t->value_vectors * VECTOR_FLOATS;
  const int64_t registers =
      32 + sums + scores + 2 * (copied + t->rows) + (int64_t)VECTOR_FLOATS * (t->rows + t->keys);
  if (shared_bytes > MOST_BLOCK_SHARED_BYTES || registers > MOST_THREAD_REGISTERS) return INFINITY;

  const int64_t own_keys = (int64_t)t->keys * t->value_threads;
  const int64_t reads = depth_vectors * (t->rows + t->keys) + own_keys * t->value_vectors +
                        own_keys / VECTOR_FLOATS * t->rows;
  const int64_t instructions = scores * (depth_vectors * VECTOR_FLOATS + PER_SCORE) +
                               sums * (own_keys + 1) + reads + (int64_t)t->rows * PER_ROW +
                               copied * PER_COPIED_VECTOR;
  const int64_t shared_cycles =
      reads * SHARED_READ + (2 * copied + scores / VECTOR_FLOATS) * SHARED_WRITE;
  const int64_t blocks = ceil_div(s->heads * ceil_div(s->queries, queries), gpu->multiprocessors);
  const int64_t resident = min_int(REGISTERS / (registers * threads), SHARED_BYTES / shared_bytes);
  // Arithmetic and shared memory overlap, but not perfectly.
  const double busy = hypot((double)(ceil_div(blocks * warps, SCHEDULERS) * instructions),
                            (double)(blocks * warps * shared_cycles));
  const double alone = (double)(ceil_div(blocks, resident) * (instructions + WAITS_IN_A_STEP));
  return (double)ceil_div(s->keys, keys) * hypot(busy, alone);
}

GpuAttentionTile choose_gpu_attention_tile(const AttentionSizes *sizes, const Gpu *gpu) {
  GpuAttentionTile best = {0};
  double least = INFINITY;
  for (int warps = 1; warps <= MOST_WARPS; warps *= 2) {
    for (int key_threads = 8; key_threads <= 16; key_threads *= 2) {
      for (int rows = 1; rows <= 8; ++rows) {
        for (int keys = VECTOR_FLOATS; keys <= 2 * VECTOR_FLOATS; keys += VECTOR_FLOATS) {
          const GpuAttentionTile tile = make_tile(sizes, warps, key_threads, rows, keys);
          const double cycles = estimate_cycles(gpu, sizes, &tile);
          if (cycles >= least) continue;
          least = cycles;
          best = tile;
        }
      }
    }
  }
  return best;
}
