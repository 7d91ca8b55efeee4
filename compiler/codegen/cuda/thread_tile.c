#include "compiler/codegen/cuda/thread_tile.h"

#include "compiler/codegen/cuda/staging.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/support/integer.h"

// Shared memory serves two quarters of a warp at once if threads read alike in pairs. So the bits
// of a thread's number go to its quad and its row in turn. Tensor cores have an order of their own.
static void place_thread(ThreadTile *tile, Value number) {
  enum { TURNS = 6 };
  static const int DIGITS[2][TURNS] = {{2, 2, 4, 2, 32, 64}, {4, 8, 1, 1, 32, 64}};
  const Ir *ir = tile->ir;
  const GpuTiling *t = tile->tiling;
  Value *places[] = {&tile->quad, &tile->row};
  const int counts[] = {t->column_threads, t->row_threads};
  int taken[] = {1, 1};
  tile->row = tile->quad = ir_index(ir, 0);
  for (int turn = 0; turn < TURNS; ++turn) {
    const int k = turn % 2;
    const int base = (int)min_int(DIGITS[uses_tensor_cores(t)][turn], counts[k] / taken[k]);
    const Affine digit = affine_take_digit(ir, &number, base);
    *places[k] = ir_times_plus(ir, affine_value(ir, &digit), taken[k], *places[k]);
    taken[k] *= base;
  }
  tile->slice = number;
}

ThreadTile thread_tile_create(const Thread *thread, const GpuTiling *tiling) {
  const Ir *ir = thread->emitter.ir;
  ThreadTile tile = {.ir = ir, .tiling = tiling};
  place_thread(&tile, thread->in_block);
  Value zeros = LLVMConstNull(ir_vector_type(ir_register_type(ir, HLO_F32), QUAD));
  for (int i = 0; i < tiling->thread_rows; ++i) {
    for (int j = 0; j < tiling->thread_quads; ++j) tile.sums[i][j] = ir_variable(ir, zeros);
  }
  return tile;
}

static Value advance(const ThreadTile *tile, Value stage, FactorSide side, Value line, Value term) {
  const Ir *ir = tile->ir;
  const StageLayout layout = stage_layout(tile->tiling, side);
  Value offset =
      ir_times_plus(ir, line, layout.line_pitch, ir_with_int(ir, LLVMMul, term, layout.term_pitch));
  return ir_offset(ir, stage, tile->tiling->staged_type, offset);
}

// 16 bytes, that many lines and terms on from `own`.
static Value read_stage(const ThreadTile *tile, Value own, FactorSide side, int line, int term) {
  const HloType type = tile->tiling->staged_type;
  const StageLayout layout = stage_layout(tile->tiling, side);
  return load_shared(tile->ir, type, 16 / hlo_type_bytes(type), own,
                     ir_index(tile->ir, line * layout.line_pitch + term * layout.term_pitch));
}

static void multiply_four_terms(const ThreadTile *tile, Value left, Value right, int first) {
  const Ir *ir = tile->ir;
  const GpuTiling *t = tile->tiling;
  Value rows[MOST_THREAD_ROWS];
  for (int i = 0; i < t->thread_rows; ++i)
    rows[i] = read_stage(tile, left, LEFT, i * t->row_threads, first);
  for (int k = 0; k < QUAD; ++k) {
    for (int j = 0; j < t->thread_quads; ++j) {
      Value quad = read_stage(tile, right, RIGHT, QUAD * j * t->column_threads, first + k);
      for (int i = 0; i < t->thread_rows; ++i) {
        Value factor = ir_splat(ir, ir_lane(ir, rows[i], k), QUAD), sum = tile->sums[i][j];
        ir_set(ir, sum, emit_multiply_add(ir, HLO_F32, factor, quad, ir_get(ir, sum)));
      }
    }
  }
}

enum { TENSOR_TERMS = 32, WORDS = 4, THREAD_TERMS = 8 };

static Value read_words(const ThreadTile *tile, Value own, FactorSide side, int line, int term) {
  const Ir *ir = tile->ir;
  return LLVMBuildBitCast(ir->builder, read_stage(tile, own, side, line, term),
                          ir_vector_type(ir_int_type(ir, 32), WORDS), "");
}

// One mma for each one or two words of the factors. `sums` are two columns of either row.
static void emit_mma(const ThreadTile *tile, const Value *rows, Value column, Value *sums) {
  const Ir *ir = tile->ir;
  const bool is_f16 = tile->tiling->staged_type == HLO_F16;
  const int words = device_multiplies_bf16(ir->device) ? 2 : 1;
  const char *name = arena_printf(ir->arena, "llvm.nvvm.mma.m16n8k%d.row.col.%s", 8 * words,
                                  is_f16 ? "f32.f32" : "bf16");
  LLVMTypeRef pair =
      is_f16 ? ir_vector_type(LLVMHalfTypeInContext(ir->context), 2) : ir_int_type(ir, 32);
  for (int first = 0; first < WORDS; first += words) {
    Value arguments[10];
    int count = 0;
    for (int k = 0; k < 3 * words; ++k) {
      Value word = k < 2 * words ? ir_lane(ir, rows[k % 2], first + k / 2)
                                 : ir_lane(ir, column, first + k - 2 * words);
      arguments[count++] = LLVMBuildBitCast(ir->builder, word, pair, "");
    }
    for (int k = 0; k < 4; ++k) arguments[count++] = sums[k];
    Value result = ir_overloaded_intrinsic(ir, name, NULL, 0, arguments, count);
    for (unsigned k = 0; k < 4; ++k) sums[k] = LLVMBuildExtractValue(ir->builder, result, k, "");
  }
}

// Each half of a quad is in a product of its own.
static void multiply_on_tensor_cores(const ThreadTile *tile, Value left, Value right, int first) {
  const Ir *ir = tile->ir;
  const GpuTiling *t = tile->tiling;
  Value rows[MOST_THREAD_ROWS];
  for (int i = 0; i < t->thread_rows; ++i)
    rows[i] = read_words(tile, left, LEFT, i * t->row_threads, first);
  for (int half = 0; half < 2 * t->thread_quads; ++half) {
    const int j = half / 2, lane = half % 2 * 2;
    Value column = read_words(tile, right, RIGHT, QUAD * j * t->column_threads + lane, first);
    for (int i = 0; i < t->thread_rows; i += 2) {
      Value sums[4];
      for (int k = 0; k < 4; ++k)
        sums[k] = ir_lane(ir, ir_get(ir, tile->sums[i + k / 2][j]), lane + k % 2);
      emit_mma(tile, &rows[i], column, sums);
      for (int k = 0; k < 4; ++k) {
        Value quad = tile->sums[i + k / 2][j];
        ir_set(ir, quad, ir_set_lane(ir, ir_get(ir, quad), lane + k % 2, sums[k]));
      }
    }
  }
}

// In an mma, thread 4 * g + t of a warp gives some terms of row g and of column g, and gets columns
// 2 * t and 2 * t + 1 of that row. Which terms, and which columns of the tile these are, is ours to
// choose: each thread gives 8 adjacent terms, and gets half of its own quad.
static void multiply_warps_tile(const ThreadTile *tile, Value left, Value right, Value first_term) {
  const Ir *ir = tile->ir;
  Value t = ir_with_int(ir, LLVMURem, tile->quad, 4), g = ir_with_int(ir, LLVMURem, tile->row, 8);
  Value quad = ir_binary(ir, LLVMAdd, ir_binary(ir, LLVMSub, tile->quad, t),
                         ir_with_int(ir, LLVMUDiv, g, 2));
  Value column = ir_times_plus(ir, quad, QUAD, ir_with_int(ir, LLVMURem, g, 2));
  first_term = ir_times_plus(ir, t, THREAD_TERMS, first_term);
  left = advance(tile, left, LEFT, tile->row, first_term);
  right = advance(tile, right, RIGHT, column, first_term);
  for (int k = 0; k < tile->tiling->slice_terms; k += TENSOR_TERMS)
    multiply_on_tensor_cores(tile, left, right, k);
}

void multiply_stage(const ThreadTile *tile, Value left, Value right) {
  const Ir *ir = tile->ir;
  Value first_term = ir_with_int(ir, LLVMMul, tile->slice, tile->tiling->slice_terms);
  if (uses_tensor_cores(tile->tiling)) {
    multiply_warps_tile(tile, left, right, first_term);
    return;
  }
  left = advance(tile, left, LEFT, tile->row, first_term);
  right = advance(tile, right, RIGHT, ir_with_int(ir, LLVMMul, tile->quad, QUAD), first_term);
  for (int k = 0; k < tile->tiling->slice_terms; k += QUAD)
    multiply_four_terms(tile, left, right, k);
}
