#include "compiler/codegen/cpu/tile.h"

#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/long_sum.h"
#include "compiler/support/integer.h"

enum {
  MULTIPLIES_PER_ITERATION = 48,
  MOST_UNROLLED_MULTIPLIES = 160,
  CACHE_LINE_BYTES = 64,
  // A longer f32 sum is taken in runs, which costs about 1%.
  MOST_CHAINED_STEPS = 4096,
  STEPS_IN_A_RUN = 512,
};

typedef struct TileEmitter {
  const Ir *ir;
  const Tile *tile;
  const Contraction *c;
  int vectors;
  int sets;
  TileSums accumulators[MAX_ACCUMULATOR_SETS];
  LongSum runs;
} TileEmitter;

// A point in the sum, and the rows that have an input there.
typedef struct Cursor {
  Value input, weights;
  int first_row, end_row;
} Cursor;

static bool is_packed(const Contraction *c) { return c->weights.format != WEIGHTS_IN_PLACE; }

Value tile_weights_at(const Ir *ir, const Contraction *c, Value weights, Affine column) {
  if (is_packed(c)) {
    const Affine panel = affine_divide(ir, column, c->weights.panel_width);
    column = affine_add(ir, column, c->weights.panel_width * (c->weights.steps - 1), panel);
  }
  return ir_offset(ir, weights, c->type, affine_value(ir, &column));
}

static Cursor advance(const TileEmitter *t, Cursor cursor, Value count, int64_t input_step,
                      int64_t steps) {
  const Weights *weights = &t->c->weights;
  steps *= is_packed(t->c) ? weights->panel_width : weights->step_step;
  cursor.input =
      ir_offset(t->ir, cursor.input, t->c->type, ir_with_int(t->ir, LLVMMul, count, input_step));
  cursor.weights =
      ir_offset(t->ir, cursor.weights, t->c->type, ir_with_int(t->ir, LLVMMul, count, steps));
  return cursor;
}

static Value load_at(const TileEmitter *t, Value base, int64_t offset, int lanes) {
  return ir_load(t->ir, t->c->type, lanes,
                 ir_offset(t->ir, base, t->c->type, ir_index(t->ir, offset)));
}

static Value zero_vector(const TileEmitter *t) {
  return LLVMConstNull(ir_vector_type(ir_register_type(t->ir, t->c->type), t->c->tiling.lanes));
}

// From an array that ends where its columns do.
static Value load_columns(const TileEmitter *t, Value base, int64_t offset, int vector) {
  const int first = vector * t->c->tiling.lanes;
  const int lanes = (int)min_int(t->c->tiling.lanes, t->tile->columns - first);
  return ir_overlay(t->ir, zero_vector(t), load_at(t, base, offset + first, lanes));
}

static Value load_weights(const TileEmitter *t, Value base, int vector) {
  if (!is_packed(t->c)) return load_columns(t, base, 0, vector);
  const Weights *weights = &t->c->weights;
  const int64_t column = (int64_t)vector * t->c->tiling.lanes;
  const int64_t in_panel = column % weights->panel_width;
  return load_at(t, base, (column - in_panel) * weights->steps + in_panel, t->c->tiling.lanes);
}

static void emit_step(const TileEmitter *t, Cursor cursor, int set) {
  const Ir *ir = t->ir;
  const Contraction *c = t->c;
  Value weights[MAX_TILE_VECTORS];
  for (int v = 0; v < t->vectors; ++v) weights[v] = load_weights(t, cursor.weights, v);
  for (int row = cursor.first_row; row < cursor.end_row; ++row) {
    const int64_t offset = row * c->row.stride * c->row.input_step;
    Value input =
        c->is_depthwise ? NULL : ir_splat(ir, load_at(t, cursor.input, offset, 1), c->tiling.lanes);
    for (int v = 0; v < t->vectors; ++v) {
      if (c->is_depthwise) input = load_columns(t, cursor.input, offset, v);
      Value sum = t->accumulators[set].at[row][v];
      ir_set(ir, sum, emit_multiply_add(ir, c->type, input, weights[v], ir_get(ir, sum)));
    }
  }
}

// The tiles of a block read its weights once each, so at this pace they fetch the next block whole.
static void emit_prefetch(const TileEmitter *t, int64_t steps) {
  const Ir *ir = t->ir;
  if (t->tile->prefetch_cursor == NULL) return;
  const Tiling *tiling = &t->c->tiling;
  const int64_t bytes = ceil_div(steps * t->vectors * tiling->lanes * t->c->weights.element_bytes,
                                 tiling->block_tiles);
  Value cursor = ir_get(ir, t->tile->prefetch_cursor);
  LLVMTypeRef i32 = ir_int_type(ir, 32);
  Value for_reading = LLVMConstInt(i32, 0, false);
  Value into_l2 = LLVMConstInt(i32, 2, false);
  Value as_data = LLVMConstInt(i32, 1, false);
  for (int64_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES) {
    Value address = ir_offset(ir, cursor, HLO_U8, ir_index(ir, offset));
    ir_intrinsic(ir, "llvm.prefetch", IR_LIST(address, for_reading, into_l2, as_data));
  }
  ir_set(ir, t->tile->prefetch_cursor, ir_offset(ir, cursor, HLO_U8, ir_index(ir, bytes)));
}

static void emit_unrolled_steps(const TileEmitter *t, Cursor cursor, int64_t count,
                                int64_t input_step) {
  if (count == 0) return;
  emit_prefetch(t, count);
  for (int64_t i = 0; i < count; ++i) {
    emit_step(t, advance(t, cursor, ir_index(t->ir, i), input_step, 1), (int)(i % t->sets));
  }
  long_sum_count(t->ir, &t->runs, count);
}

// Consecutive steps whose inputs are equally far apart.
static void emit_steps(const TileEmitter *t, Cursor cursor, int64_t count, int64_t input_step) {
  const int64_t multiplies = (int64_t)(cursor.end_row - cursor.first_row) * t->vectors;
  const int64_t unroll = round_up(clamp_int(MULTIPLIES_PER_ITERATION / multiplies, 2, 4), t->sets);
  if (count >= 2 * unroll && (count > 9 || count * multiplies > MOST_UNROLLED_MULTIPLIES)) {
    const Loop loop = ir_begin_count(t->ir, count / unroll);
    emit_unrolled_steps(t, advance(t, cursor, loop.counter, unroll * input_step, unroll), unroll,
                        input_step);
    ir_end_loop(t->ir, loop);
    cursor = advance(t, cursor, ir_index(t->ir, count - count % unroll), input_step, 1);
    count %= unroll;
  }
  emit_unrolled_steps(t, cursor, count, input_step);
}

static void emit_taps(const TileEmitter *t, Cursor cursor, int64_t first_tap, int64_t count) {
  const Contraction *c = t->c;
  const int64_t tap_step = c->row.dilation * c->row.input_step;
  cursor = advance(t, cursor, ir_index(t->ir, first_tap), tap_step, c->depth);
  if (c->depth == 1) {
    emit_steps(t, cursor, count, tap_step);
  } else if (tap_step == c->depth * c->depth_step) {
    emit_steps(t, cursor, count * c->depth, c->depth_step);
  } else {
    const Loop loop = ir_begin_count(t->ir, count);
    emit_steps(t, advance(t, cursor, loop.counter, tap_step, c->depth), c->depth, c->depth_step);
    ir_end_loop(t->ir, loop);
  }
}

static Cursor with_rows_at_tap(const TileEmitter *t, Cursor cursor, int64_t tap) {
  const Axis *axis = &t->c->row;
  const Segment *segment = t->tile->segment;
  const int64_t first_input =
      segment->first_row * axis->stride + tap * axis->dilation - axis->padding;
  cursor.first_row = (int)clamp_int(ceil_div(-first_input, axis->stride), 0, segment->rows);
  cursor.end_row =
      (int)clamp_int(ceil_div(axis->inputs - first_input, axis->stride), 0, segment->rows);
  return cursor;
}

// Products with the padding are left out: each run of taps has code for just the rows it reaches.
static void emit_row_taps(const TileEmitter *t, Cursor cursor) {
  for (int64_t tap = 0, end = 0; tap < t->c->row.taps; tap = end) {
    cursor = with_rows_at_tap(t, cursor, tap);
    for (end = tap + 1; end < t->c->row.taps; ++end) {
      const Cursor next = with_rows_at_tap(t, cursor, end);
      if (next.first_row != cursor.first_row || next.end_row != cursor.end_row) break;
    }
    if (cursor.first_row < cursor.end_row) emit_taps(t, cursor, tap, end - tap);
  }
}

static void emit_line_taps(const TileEmitter *t) {
  const Contraction *c = t->c;
  Cursor cursor = {.input = t->tile->input, .weights = t->tile->weights};
  Loop loops[MAX_LINE_AXES];
  int64_t steps = c->weights.steps;
  for (int i = 0; i < c->line_axis_count; ++i) {
    const Axis *axis = &c->line_axes[i];
    steps /= axis->taps;
    loops[i] = ir_begin_loop(t->ir, t->tile->line_taps[i].begin, t->tile->line_taps[i].end,
                             ir_index(t->ir, 1));
    cursor = advance(t, cursor, loops[i].counter, axis->dilation * axis->input_step, steps);
  }
  emit_row_taps(t, cursor);
  for (int i = c->line_axis_count - 1; i >= 0; --i) ir_end_loop(t->ir, loops[i]);
}

TileSums emit_tile(const Ir *ir, const Tile *tile) {
  const Contraction *c = tile->contraction;
  const int rows = tile->segment->rows;
  TileEmitter t = {
      .ir = ir, .tile = tile, .c = c, .vectors = (int)ceil_div(tile->columns, c->tiling.lanes)};
  t.sets = accumulator_sets(c, ir->cpu, (int64_t)rows * t.vectors);
  Value *variables = ARENA_ARRAY(ir->arena, Value, t.sets * rows * t.vectors);
  int count = 0;
  for (int set = 0; set < t.sets; ++set) {
    for (int i = 0; i < rows * t.vectors; ++i) {
      variables[count++] = t.accumulators[set].at[i / t.vectors][i % t.vectors] =
          ir_variable(ir, zero_vector(&t));
    }
  }
  if (c->type == HLO_F32 && c->weights.steps > MOST_CHAINED_STEPS) {
    t.runs = long_sum_begin(ir, variables, count, c->weights.steps, STEPS_IN_A_RUN);
  }
  emit_line_taps(&t);
  long_sum_end(ir, &t.runs);
  TileSums sums = {0};
  for (int set = 0; set < t.sets; ++set) {
    for (int i = 0; i < rows * t.vectors; ++i) {
      Value *sum = &sums.at[i / t.vectors][i % t.vectors];
      Value part = ir_get(ir, t.accumulators[set].at[i / t.vectors][i % t.vectors]);
      *sum = set == 0 ? part : emit_arithmetic(ir, HLO_ADD, c->type, *sum, part);
    }
  }
  return sums;
}
