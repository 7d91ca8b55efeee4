#include "compiler/select/gpu_tiling.h"

#include <math.h>

#include "compiler/hlo/view.h"
#include "compiler/select/gpu.h"
#include "compiler/select/gpu_tile_cost.h"
#include "compiler/support/integer.h"

enum {
  MOST_SHARED_BYTES = 48 << 10,
  LOAD_BYTES = 16,
  MOST_STAGED_REGISTERS = 64,
  MOST_CHAINED_TERMS = 4096,  // As on a CPU: a longer f32 sum drifts.
  MOST_USEFUL_PARTS = 32,
};

int64_t tile_blocks(const GpuTiling *t) {
  return t->groups * ceil_div(t->rows, tile_rows(t)) * ceil_div(t->columns, tile_columns(t)) *
         t->parts;
}

int64_t stages_of_a_part(const GpuTiling *t) {
  return ceil_div(t->terms, stage_terms(t) * t->parts);
}

// The padding puts the lines that a warp reads together into different banks.
StageLayout stage_layout(const GpuTiling *t, FactorSide side) {
  const int lines = side == LEFT ? tile_rows(t) : tile_columns(t), terms = stage_terms(t);
  if (side == LEFT || uses_tensor_cores(t)) {
    const int pitch = uses_tensor_cores(t) ? terms | WARP_THREADS : terms | QUAD;
    return (StageLayout){lines, pitch, 1, lines * pitch};
  }
  const int pitch = t->runs_along_terms[RIGHT] ? lines + QUAD : lines;
  return (StageLayout){lines, 1, pitch, terms * pitch};
}

int stage_loads(const GpuTiling *t, FactorSide side) {
  return stage_layout(t, side).lines * stage_terms(t) / t->load_lanes[side];
}

static int64_t stage_bytes(const GpuTiling *t) {
  return (int64_t)(stage_layout(t, LEFT).size + stage_layout(t, RIGHT).size) *
         hlo_type_bytes(t->staged_type);
}

int stage_buffers(const GpuTiling *t) {
  return stages_of_a_part(t) > 1 && 2 * stage_bytes(t) <= MOST_SHARED_BYTES ? 2 : 1;
}

int64_t tile_shared_bytes(const GpuTiling *t) {
  const int64_t sums = t->slices > 1 ? (int64_t)t->slices * tile_rows(t) * tile_columns(t) : 0;
  return max_int(stage_buffers(t) * stage_bytes(t), sums * (int64_t)sizeof(float));
}

// `run` is how many of the operand's elements are adjacent.
static void set_loads(GpuTiling *t, FactorSide side, bool is_along_terms, int64_t run) {
  int lanes = LOAD_BYTES / hlo_type_bytes(hlo_type(t->instruction->operands[side]));
  while (run % lanes != 0) lanes /= 2;
  t->runs_along_terms[side] = is_along_terms;
  t->load_lanes[side] = uses_tensor_cores(t) ? lanes : (int)min_int(lanes, QUAD);
}

static void describe_dot(GpuTiling *t, const Hlo *dot) {
  const HloDotDims *dims = dot->attributes.dot;
  t->groups = hlo_rank(dot) > 2 ? hlo_dim(dot, 0) : 1;
  t->rows = hlo_dim(dot, -2);
  t->columns = hlo_dim(dot, -1);
  t->terms = hlo_dim(dot->operands[LEFT], dims->lhs_contracting.at[0]);
  for (FactorSide side = LEFT; side <= RIGHT; ++side) {
    const int64_t contracted = (side == LEFT ? dims->lhs_contracting : dims->rhs_contracting).at[0];
    const bool is_along_terms = hlo_strided_view(dot->operands[side]).pitches.at[contracted] == 1;
    const int64_t lines = side == LEFT ? t->rows : t->columns;
    set_loads(t, side, is_along_terms, is_along_terms ? t->terms : lines);
  }
}

// Its filter has the output features first or last.
static void describe_convolution(GpuTiling *t, const Hlo *x) {
  const HloConvolution *convolution = x->attributes.convolution;
  t->groups = convolution->feature_groups;
  t->rows = hlo_element_count(x) / hlo_dim(x, -1);
  t->columns = hlo_dim(x, -1) / t->groups;
  t->terms = hlo_element_count(x->operands[RIGHT]) / hlo_dim(x, -1);
  set_loads(t, LEFT, true, hlo_dim(x->operands[LEFT], -1) / t->groups);
  const bool has_outputs_first = convolution->kernel_layout.at[hlo_rank(x) - 1] == 0;
  set_loads(t, RIGHT, has_outputs_first, has_outputs_first ? t->terms : t->columns);
}

static bool is_possible(const GpuTiling *t) {
  int registers = 0;
  for (FactorSide side = LEFT; side <= RIGHT; ++side) {
    const int run = t->runs_along_terms[side] ? stage_terms(t) : stage_layout(t, side).lines;
    if (run < t->load_lanes[side]) return false;
    registers += staged_registers(t, side);
  }
  return registers <= MOST_STAGED_REGISTERS && tile_shared_bytes(t) <= MOST_SHARED_BYTES;
}

typedef struct Search {
  const Device *device;
  GpuTiling best;
  double least_cycles;
} Search;

static void try_parts(Search *search, GpuTiling t) {
  const int64_t stages = ceil_div(t.terms, stage_terms(&t));
  const int64_t least = ceil_div(stages * t.slice_terms, MOST_CHAINED_TERMS);
  for (t.parts = least; t.parts <= min_int(stages, max_int(least, MOST_USEFUL_PARTS));
       t.parts += ceil_div(t.parts, 4)) {
    if (!is_possible(&t)) continue;
    const double cycles = gpu_tile_cycles(&t, search->device);
    if (cycles >= search->least_cycles) continue;
    search->best = t;
    search->least_cycles = cycles;
  }
}

// A warp's threads are 8 rows by 4 quads for tensor cores, which take 32 terms at a time.
static void try_blocks(Search *search, GpuTiling t) {
  enum { LEAST_THREADS = 2 * WARP_THREADS, MOST_THREADS = 512, MOST_SUMS = 1 << 14 };
  const bool is_tensor = uses_tensor_cores(&t);
  const int least_terms = is_tensor ? 32 : QUAD;
  for (t.row_threads = is_tensor ? 8 : 1; t.row_threads <= 64; t.row_threads *= 2) {
    for (t.column_threads = is_tensor ? 4 : 1; t.column_threads <= 32; t.column_threads *= 2) {
      for (t.slices = 1; t.slices <= 64 && tile_threads(&t) <= MOST_THREADS; t.slices *= 2) {
        if (tile_threads(&t) < LEAST_THREADS ||
            t.slices * tile_rows(&t) * tile_columns(&t) > MOST_SUMS) {
          continue;
        }
        for (t.slice_terms = least_terms; t.slice_terms <= 4 * least_terms; t.slice_terms *= 2)
          try_parts(search, t);
      }
    }
  }
}

static HloType staged_type(const Hlo *x, const Device *device) {
  const HloType type = hlo_type(x->operands[LEFT]);
  const bool is_multiplied =
      type == HLO_F16 || (type == HLO_BF16 && device_multiplies_bf16(device));
  return is_multiplied && type == hlo_type(x->operands[RIGHT]) ? type : HLO_F32;
}

const GpuTiling *select_gpu_tiling(const Hlo *contraction, const Device *device, Arena *arena) {
  static const int THREAD_TILES[][2] = {{8, 4}, {4, 4}, {8, 2}, {8, 1},
                                        {4, 2}, {4, 1}, {2, 1}, {1, 1}};
  GpuTiling t = {.instruction = contraction, .staged_type = staged_type(contraction, device)};
  if (contraction->opcode == HLO_DOT) {
    describe_dot(&t, contraction);
  } else {
    describe_convolution(&t, contraction);
  }
  Search search = {.device = device, .least_cycles = INFINITY};
  for (int i = 0; i < COUNT_OF(THREAD_TILES); ++i) {
    t.thread_rows = THREAD_TILES[i][0];
    t.thread_quads = THREAD_TILES[i][1];
    if (uses_tensor_cores(&t) ? t.thread_rows > 1 : t.thread_quads <= 2) try_blocks(&search, t);
  }
  return arena_copy(arena, &search.best, sizeof search.best);
}
