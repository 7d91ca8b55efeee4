// The sums that one thread of a tiled contraction keeps, and their products with a stage.
#ifndef KILN_COMPILER_CODEGEN_CUDA_THREAD_TILE_H_
#define KILN_COMPILER_CODEGEN_CUDA_THREAD_TILE_H_

#include "compiler/codegen/cuda/threads.h"

// It has every row_threads-th row of the tile from `row` on, and likewise its quads.
typedef struct ThreadTile {
  const Ir *ir;
  const GpuTiling *tiling;
  Value row, quad, slice;
  Value sums[MOST_THREAD_ROWS][MOST_THREAD_QUADS];  // Variables.
} ThreadTile;

ThreadTile thread_tile_create(const Thread *thread, const GpuTiling *tiling);
// Adds the products of its slice's terms. The stages are in shared memory.
void multiply_stage(const ThreadTile *tile, Value left, Value right);

#endif
