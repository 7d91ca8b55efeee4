// A dot or convolution on a GPU, as a product of matrices for each group:
//
//   result[group][row][column] = sum over terms of left[group][row][term] *
//   right[group][term][column]
//
// A convolution's rows are its output pixels, and a term is one tap of one input channel.
//
// A block of threads computes a tile of the result. It brings the operands through shared memory a
// stage of terms at a time, and each thread keeps a few rows by a few quads of columns in
// registers. A small result has too few tiles to fill the GPU, so its terms are shared out as well:
// within a block to slices, which meet in shared memory, and between blocks to parts, which a
// second launch sums.
#ifndef KILN_COMPILER_SELECT_GPU_TILING_H_
#define KILN_COMPILER_SELECT_GPU_TILING_H_

#include "compiler/device/device.h"
#include "compiler/hlo/module.h"

enum { QUAD = 4, MOST_THREAD_ROWS = 8, MOST_THREAD_QUADS = 4 };
typedef enum FactorSide { LEFT, RIGHT } FactorSide;

// All but the product's sizes and `parts` are powers of two.
typedef struct GpuTiling {
  const Hlo *instruction;
  int64_t groups, rows, columns, terms;
  // How each operand lies in memory: which way its elements are adjacent, and how many a load
  // takes.
  bool runs_along_terms[2];
  int load_lanes[2];
  HloType staged_type;  // f32, or the f16 or bf16 that tensor cores multiply.
  int thread_rows, thread_quads;
  int row_threads, column_threads, slices;
  int slice_terms;  // Of each stage.
  int64_t parts;
} GpuTiling;

// An operand's stage in shared memory, in elements. Its lines are the tile's rows or columns.
typedef struct StageLayout {
  int lines;
  int line_pitch, term_pitch;
  int size;
} StageLayout;

// Of a contraction whose sums are f32.
const GpuTiling *select_gpu_tiling(const Hlo *contraction, const Device *device, Arena *arena);

static inline bool uses_tensor_cores(const GpuTiling *t) { return t->staged_type != HLO_F32; }
static inline int tile_rows(const GpuTiling *t) { return t->thread_rows * t->row_threads; }
static inline int tile_quads(const GpuTiling *t) { return t->thread_quads * t->column_threads; }
static inline int tile_columns(const GpuTiling *t) { return QUAD * tile_quads(t); }
static inline int stage_terms(const GpuTiling *t) { return t->slice_terms * t->slices; }
static inline int tile_threads(const GpuTiling *t) {
  return t->row_threads * t->column_threads * t->slices;
}

int64_t tile_blocks(const GpuTiling *t);
int64_t stages_of_a_part(const GpuTiling *t);
StageLayout stage_layout(const GpuTiling *t, FactorSide side);
// How many loads bring one stage of an operand, in all threads.
int stage_loads(const GpuTiling *t, FactorSide side);
// With two, a stage is written while the last is still being read, which saves a barrier.
int stage_buffers(const GpuTiling *t);
// The slices' sums take over the stages' memory.
int64_t tile_shared_bytes(const GpuTiling *t);

#endif
