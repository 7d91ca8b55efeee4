// The kernel that select/gpu_tiling.h describes. Slices and parts are summed in their order, so the
// result never varies.
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/cuda/staging.h"
#include "compiler/codegen/cuda/thread_tile.h"
#include "compiler/codegen/long_sum.h"
#include "compiler/support/integer.h"

typedef struct Block {
  const Ir *ir;
  const GpuTiling *tiling;
  Thread thread;
  Affine group, part;
  Value first_row, first_column;
  Value shared;
} Block;

// A quad of finished sums, and its place in the tile.
typedef struct Piece {
  Value row, quad, sums;
} Piece;

typedef VECTOR(Piece) PieceVector;

static int64_t result_size(const GpuTiling *t) { return t->groups * t->rows * t->columns; }

// Neighbouring blocks share their rows, which then stay in the cache.
static Block begin_block(GpuCode *code) {
  const Ir *ir = code->ir;
  const GpuTiling *t = code->kernel->as.gpu_tiling;
  Block b = {
      .ir = ir, .tiling = t, .thread = begin_blocks_early(code, tile_blocks(t), tile_threads(t))};
  Value number = b.thread.block;
  const Affine column = affine_take_digit(ir, &number, ceil_div(t->columns, tile_columns(t)));
  const Affine row = affine_take_digit(ir, &number, ceil_div(t->rows, tile_rows(t)));
  b.first_column = ir_with_int(ir, LLVMMul, affine_value(ir, &column), tile_columns(t));
  b.first_row = ir_with_int(ir, LLVMMul, affine_value(ir, &row), tile_rows(t));
  b.part = affine_take_digit(ir, &number, t->parts);
  b.group = affine_variable(number, t->groups);
  b.shared = declare_shared_elements(ir, HLO_U8, tile_shared_bytes(t));
  return b;
}

static bool has_constant_weights(const GpuCode *code) {
  const Hlo *weights = code->kernel->as.gpu_tiling->instruction->operands[RIGHT];
  return weights->opcode == HLO_PARAMETER &&
         is_constant_input(code, (int)weights->attributes.number);
}

static void sum_stages(const GpuCode *code, Block *b, const ThreadTile *tile) {
  const Ir *ir = b->ir;
  const GpuTiling *t = b->tiling;
  const Stager left = stager_create(&b->thread, t, LEFT, b->group, b->first_row);
  const Stager right = stager_create(&b->thread, t, RIGHT, b->group, b->first_column);
  const int64_t stages = stages_of_a_part(t), left_size = stage_layout(t, LEFT).size;
  Value first_term = ir_with_int(ir, LLVMMul, affine_value(ir, &b->part), stages * stage_terms(t));
  const bool starts_early = has_constant_weights(code);
  if (starts_early) load_stage(&right, first_term);
  wait_for_earlier_kernels(code, &b->thread);
  if (!starts_early) load_stage(&right, first_term);
  load_stage(&left, first_term);
  const Loop loop = ir_begin_count(ir, stages);
  Value buffer = ir_with_int(ir, LLVMURem, loop.counter, stage_buffers(t));
  Value left_stage =
      ir_offset(ir, b->shared, t->staged_type,
                ir_with_int(ir, LLVMMul, buffer, left_size + stage_layout(t, RIGHT).size));
  Value right_stage = ir_offset(ir, left_stage, t->staged_type, ir_index(ir, left_size));
  store_stage(&right, right_stage);
  store_stage(&left, left_stage);
  emit_barrier(ir);
  Value next = ir_with_int(ir, LLVMAdd, loop.counter, 1);
  LLVMBasicBlockRef after = ir_begin_if(ir, is_below(ir, next, stages));
  Value next_term = ir_times_plus(ir, next, stage_terms(t), first_term);
  load_stage(&right, next_term);
  load_stage(&left, next_term);
  ir_end_if(ir, after);
  multiply_stage(tile, left_stage, right_stage);
  if (stages > 1 && stage_buffers(t) == 1) emit_barrier(ir);
  ir_end_loop(ir, loop);
  keep_rolled(ir, loop);
}

static PieceVector own_pieces(const ThreadTile *tile) {
  const Ir *ir = tile->ir;
  const GpuTiling *t = tile->tiling;
  PieceVector pieces = {0};
  for (int64_t i = 0; i < t->thread_rows; ++i) {
    for (int64_t j = 0; j < t->thread_quads; ++j) {
      const Piece piece = {ir_with_int(ir, LLVMAdd, tile->row, i * t->row_threads),
                           ir_with_int(ir, LLVMAdd, tile->quad, j * t->column_threads),
                           ir_get(ir, tile->sums[i][j])};
      VECTOR_PUSH(ir->arena, &pieces, piece);
    }
  }
  return pieces;
}

// The tile's quads are dealt out anew, to all the block's threads.
static PieceVector sum_slices(const Block *b, PieceVector own, Value slice) {
  const Ir *ir = b->ir;
  const GpuTiling *t = b->tiling;
  const int quads = tile_rows(t) * tile_quads(t);
  emit_barrier(ir);
  for (int i = 0; i < own.count; ++i) {
    Value quad = ir_times_plus(ir, own.at[i].row, tile_quads(t), own.at[i].quad);
    store_shared(ir, HLO_F32, own.at[i].sums, b->shared,
                 ir_with_int(ir, LLVMMul, ir_times_plus(ir, slice, quads, quad), QUAD));
  }
  emit_barrier(ir);
  return_unless(ir, is_below(ir, b->thread.in_block, quads));
  PieceVector pieces = {0};
  for (int first = 0; first < quads; first += tile_threads(t)) {
    Value quad = ir_with_int(ir, LLVMAdd, b->thread.in_block, first), total = NULL;
    Value address = ir_offset(ir, b->shared, HLO_F32, ir_with_int(ir, LLVMMul, quad, QUAD));
    for (int64_t k = 0; k < t->slices; ++k) {
      Value sums = load_shared(ir, HLO_F32, QUAD, address, ir_index(ir, k * quads * QUAD));
      total = k == 0 ? sums : ir_binary(ir, LLVMFAdd, total, sums);
    }
    const Piece piece = {ir_with_int(ir, LLVMUDiv, quad, tile_quads(t)),
                         ir_with_int(ir, LLVMURem, quad, tile_quads(t)), total};
    VECTOR_PUSH(ir->arena, &pieces, piece);
  }
  return pieces;
}

static Affine result_offset(const Block *b, Value row, Value column, int lanes) {
  const GpuTiling *t = b->tiling;
  const bool is_dot = t->instruction->opcode == HLO_DOT;
  const Affine in_group =
      affine_add(b->ir, lanes_from(b->ir, column, lanes, t->columns),
                 is_dot ? t->columns : t->groups * t->columns, affine_variable(row, t->rows));
  return affine_add(b->ir, in_group, is_dot ? t->rows * t->columns : t->columns, b->group);
}

static int result_lanes(const GpuTiling *t) { return t->columns % QUAD == 0 ? QUAD : 1; }

// Where the tiles do not divide the result, a line past its end falls back on the thread's first.
static Value existing_line(const Ir *ir, Value line, Value first, int64_t lines, int tile_lines,
                           Value *exists) {
  if (lines % tile_lines == 0) return line;
  Value is_inside = is_below(ir, line, lines);
  *exists = ir_binary(ir, LLVMAnd, *exists, is_inside);
  return ir_select(ir, is_inside, line, first);
}

typedef struct Store {
  Value value, is_wanted;
  Affine offset;
} Store;

// All is computed before any is stored, and without branches, so that the epilogue's loads overlap.
// It reads only the thread's own elements, since the result may replace an operand.
static void store_pieces(Block *b, PieceVector pieces) {
  const Ir *ir = b->ir;
  const GpuTiling *t = b->tiling;
  Emitter *e = &b->thread.emitter;
  const int lanes = result_lanes(t), count = pieces.count * QUAD / lanes;
  Value first_row = ir_binary(ir, LLVMAdd, b->first_row, pieces.at[0].row);
  Value first_column = ir_times_plus(ir, pieces.at[0].quad, QUAD, b->first_column);
  return_unless(ir, ir_binary(ir, LLVMAnd, is_below(ir, first_row, t->rows),
                              is_below(ir, first_column, t->columns)));
  Store *stores = ARENA_ARRAY(ir->arena, Store, count);
  for (int i = 0; i < count; ++i) {
    const Piece piece = pieces.at[i * lanes / QUAD];
    const int lane = i * lanes % QUAD;
    Value exists = LLVMConstAllOnes(ir_int_type(ir, 1));
    Value row = ir_binary(ir, LLVMAdd, b->first_row, piece.row);
    Value column =
        ir_with_int(ir, LLVMAdd, ir_times_plus(ir, piece.quad, QUAD, b->first_column), lane);
    row = existing_line(ir, row, first_row, t->rows, tile_rows(t), &exists);
    column = existing_line(ir, column, first_column, t->columns, tile_columns(t), &exists);
    const Affine offset = result_offset(b, row, column, lanes);
    Value sums = ir_pick_lanes(ir, piece.sums, lane, 1, lanes);
    stores[i] = t->parts > 1
                    ? (Store){sums, exists, affine_add(ir, offset, result_size(t), b->part)}
                    : (Store){emit_after_sums(e, t->instruction, offset, sums), exists, offset};
  }
  for (int i = 0; i < count; ++i) {
    LLVMBasicBlockRef after = ir_begin_if(ir, stores[i].is_wanted);
    store_elements(e, t->parts > 1 ? HLO_F32 : hlo_type(e->body->root),
                   b->thread.outputs[t->parts > 1], &stores[i].offset, stores[i].value);
    ir_end_if(ir, after);
  }
}

static void emit_sum_of_parts(GpuCode *code) {
  const Ir *ir = code->ir;
  const GpuTiling *t = code->kernel->as.gpu_tiling;
  const int lanes = result_lanes(t);
  Thread thread = begin_kernel(code, result_size(t) / lanes);
  Emitter *e = &thread.emitter;
  return_unless(ir, is_below(ir, thread.number, result_size(t) / lanes));
  const Affine offset =
      lanes_from(ir, ir_with_int(ir, LLVMMul, thread.number, lanes), lanes, result_size(t));
  Value total =
      ir_variable(ir, LLVMConstNull(ir_vector_type(ir_register_type(ir, HLO_F32), lanes)));
  const LongSum runs = long_sum_of_terms(ir, HLO_F32, &total, t->parts);
  const Loop loop = ir_begin_count(ir, t->parts);
  const Affine part =
      affine_add(ir, offset, result_size(t), affine_variable(loop.counter, t->parts));
  Value sums = load_elements(e, HLO_F32, thread.outputs[1], &part);
  ir_set(ir, total, ir_binary(ir, LLVMFAdd, ir_get(ir, total), sums));
  long_sum_count(ir, &runs, 1);
  ir_end_loop(ir, loop);
  long_sum_end(ir, &runs);
  store_elements(e, hlo_type(e->body->root), thread.outputs[0], &offset,
                 emit_after_sums(e, t->instruction, offset, ir_get(ir, total)));
  end_kernel(code, &thread);
}

void emit_tiled_contraction(GpuCode *code) {
  Block b = begin_block(code);
  const ThreadTile tile = thread_tile_create(&b.thread, b.tiling);
  sum_stages(code, &b, &tile);
  const PieceVector own = own_pieces(&tile);
  store_pieces(&b, b.tiling->slices > 1 ? sum_slices(&b, own, tile.slice) : own);
  end_kernel(code, &b.thread);
  if (b.tiling->parts > 1) emit_sum_of_parts(code);
}
