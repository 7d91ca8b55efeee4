#include "compiler/codegen/cpu/tile.h"

#include "compiler/codegen/convert.h"
#include "compiler/codegen/cpu/word_products.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/long_sum.h"
#include "compiler/codegen/packed_weights.h"
#include "compiler/support/integer.h"

enum {
  MULTIPLIES_PER_ITERATION = 48,
  MOST_UNROLLED_MULTIPLIES = 160,
  CACHE_LINE_BYTES = 64,
  // A longer f32 sum is taken in runs, which costs about 1%.
  MOST_CHAINED_TERMS = 4096,
  TERMS_IN_A_RUN = 512,
};

typedef struct TileEmitter {
  const Ir *ir;
  const Tile *tile;
  const Contraction *c;
  int vectors;
  int sets;
  int pass;
  TileSums accumulators[MAX_ACCUMULATOR_SETS];
  LongSum runs;
} TileEmitter;

// A point in the sum, and the rows that have an input there.
typedef struct Cursor {
  Value input, weights;
  int first_row, end_row;
  int words;  // The terms that are taken together, by a multiply across words.
  int part;   // Of a word that is taken apart.
} Cursor;

// The part of the offset that the columns of a panel have in common is added to the column itself.
Value tile_weights_at(const Ir *ir, const WeightLayout *layout, Value weights, Affine column) {
  if (layout->form != WEIGHTS_AS_GIVEN) {
    const Affine panel = affine_divide(ir, column, layout->panel_width);
    column = affine_add(ir, column, weight_panel_pitch(layout) - layout->panel_width, panel);
  }
  return ir_offset(ir, weights, layout->type, affine_value(ir, &column));
}

int64_t tile_column(const Tile *tile, int64_t column) {
  const int64_t width = tile->contraction->weights.panel_width;
  return tile->spread > 0 ? column / width * tile->spread + column % width : column;
}

static int64_t vector_offset(const Tile *tile, const WeightLayout *layout, int64_t vector) {
  return weight_column_offset(layout, tile_column(tile, vector * tile->contraction->tiling.lanes));
}

Value load_panel_vector(const Ir *ir, const Tile *tile, const WeightLayout *layout, Value term,
                        int vector) {
  Value offset = ir_index(ir, vector_offset(tile, layout, vector));
  return ir_load(ir, layout->type, tile->contraction->tiling.lanes,
                 ir_offset(ir, term, layout->type, offset));
}

// Moves on `count` times, each time by that pitch in the input and that many terms in the weights.
static Cursor advance(const TileEmitter *t, Cursor cursor, Value count, int64_t input_pitch,
                      int64_t terms) {
  const WeightLayout *weights = &t->c->weights;
  cursor.input = ir_offset(t->ir, cursor.input, t->c->input_type,
                           ir_with_int(t->ir, LLVMMul, count, input_pitch));
  cursor.weights =
      ir_offset(t->ir, cursor.weights, weights->type,
                ir_with_int(t->ir, LLVMMul, count, terms * weight_term_pitch(weights)));
  return cursor;
}

// In the type of the sums, or as words.
static Value load_at(const TileEmitter *t, HloType type, Value base, int64_t offset, int lanes) {
  Value x = ir_load(t->ir, type, lanes, ir_offset(t->ir, base, type, ir_index(t->ir, offset)));
  return t->c->multiply != NULL ? x : emit_convert(t->ir, x, type, t->c->sum_type);
}

static Value zero_vector(const TileEmitter *t) {
  return LLVMConstNull(ir_vector_type(ir_register_type(t->ir, t->c->sum_type), t->c->tiling.lanes));
}

// From an array that ends where its columns do.
static Value load_columns(const TileEmitter *t, HloType type, Value base, int64_t offset,
                          int vector) {
  const int first = vector * t->c->tiling.lanes;
  const int lanes = (int)min_int(t->c->tiling.lanes, t->tile->columns - first);
  return ir_overlay(t->ir, zero_vector(t), load_at(t, type, base, offset + first, lanes));
}

static Value load_weights(const TileEmitter *t, Value base, int vector, int words) {
  const WeightLayout *weights = &t->c->weights;
  if (weights->form == WEIGHTS_AS_GIVEN) return load_columns(t, weights->type, base, 0, vector);
  return load_at(t, weights->type, base, vector_offset(t->tile, weights, vector),
                 t->c->tiling.lanes * words);
}

// They are loaded again for each part, where no register is left to keep them.
static Value load_word_parts(const TileEmitter *t, Cursor cursor, int vector) {
  const Ir *ir = t->ir;
  const WeightLayout *layout = &t->c->weights;
  Value words = load_panel_vector(ir, t->tile, layout, cursor.weights, vector);
  LLVMSetVolatile(words, !layout->has_nibbles || t->tile->spread > 0);
  Value parts = emit_word_parts(ir, layout, words, ir_int_like(ir, words, cursor.part));
  if (layout->has_nibbles) return emit_convert(ir, parts, HLO_S32, HLO_F32);
  return ir_cast(ir, LLVMBitCast, ir_with_int(ir, LLVMShl, parts, 16),
                 ir_register_type(ir, HLO_F32));
}

// A word of inputs may start anywhere.
static Value load_words(const TileEmitter *t, Value base, int64_t offset, int count) {
  Value word = ir_load(t->ir, HLO_S32, count,
                       ir_offset(t->ir, base, t->c->input_type, ir_index(t->ir, offset)));
  LLVMSetAlignment(word, 1);
  return word;
}

static Factor as_factor(const TileEmitter *t, Value x, FactorSide side) {
  return t->c->multiply != NULL ? prepare_words(t->ir, t->c, x, side) : (Factor){{x}};
}

static Factor load_input(const TileEmitter *t, Value base, int64_t offset, int vector, int words) {
  const Contraction *c = t->c;
  if (c->is_depthwise) return (Factor){{load_columns(t, c->input_type, base, offset, vector)}};
  Value input = c->multiply != NULL ? load_words(t, base, offset, words)
                                    : load_at(t, c->input_type, base, offset, 1);
  return as_factor(t, ir_splat(t->ir, input, c->tiling.lanes), INPUTS);
}

static Value multiply_add(const TileEmitter *t, Factor input, Factor weights, Value sum) {
  return t->c->multiply != NULL
             ? add_word_products(t->ir, t->c, t->pass, input, weights, sum)
             : emit_multiply_add(t->ir, t->c->sum_type, input.parts[0], weights.parts[0], sum);
}

static Factor weights_factor(const TileEmitter *t, Cursor cursor, int vector) {
  Value weights = unpacks_words(t->c) ? load_word_parts(t, cursor, vector)
                                      : load_weights(t, cursor.weights, vector, cursor.words);
  if (t->tile->zeros != NULL) weights = ir_binary(t->ir, LLVMFSub, weights, t->tile->zeros[vector]);
  return as_factor(t, weights, WEIGHTS);
}

static void emit_products(const TileEmitter *t, Cursor cursor, int set) {
  const Ir *ir = t->ir;
  const Contraction *c = t->c;
  Factor weights[MAX_TILE_VECTORS];
  const bool loads_late = t->tile->spread > 0;  // One row needs no register for them.
  for (int v = 0; v < t->vectors && !loads_late; ++v) weights[v] = weights_factor(t, cursor, v);
  for (int row = cursor.first_row; row < cursor.end_row; ++row) {
    const int64_t offset = row * c->row.stride * c->row.input_pitch;
    Value base = t->tile->row_pitch == NULL ? cursor.input
                                            : advance(t, cursor, t->tile->row_pitch, row, 0).input;
    Factor input = {0};
    for (int v = 0; v < t->vectors; ++v) {
      if (v == 0 || c->is_depthwise) input = load_input(t, base, offset, v, cursor.words);
      if (loads_late) weights[v] = weights_factor(t, cursor, v);
      Value sum = t->accumulators[set].at[row][v];
      ir_set(ir, sum, multiply_add(t, input, weights[v], ir_get(ir, sum)));
    }
  }
}

static int products_in_a_term(const Contraction *c) {
  return unpacks_words(c) ? weights_in_an_element(&c->weights) : 1;
}

static void emit_term(const TileEmitter *t, Cursor cursor, int64_t number) {
  const int parts = products_in_a_term(t->c);
  for (; cursor.part < parts; ++cursor.part) {
    emit_products(t, cursor, (int)((number * parts + cursor.part) % t->sets));
    if (parts > 1) cursor = advance(t, cursor, ir_index(t->ir, 1), t->c->depth_pitch / parts, 0);
  }
}

// The tiles of a block read its weights once each, so at this pace they fetch the next block whole.
void emit_tile_prefetch(const Ir *ir, const Tile *tile, int64_t terms) {
  if (tile->prefetch_cursor == NULL) return;
  const Contraction *c = tile->contraction;
  const Tiling *tiling = &c->tiling;
  const int64_t bytes =
      ceil_div(terms * round_up(tile->columns, tiling->lanes) * weight_element_bytes(&c->weights),
               tile->prefetch_pace != NULL ? tile->fewest_tiles : tiling->block_tiles);
  Value cursor = ir_get(ir, tile->prefetch_cursor);
  LLVMTypeRef i32 = ir_int_type(ir, 32);
  Value for_reading = LLVMConstInt(i32, 0, false);
  Value into_l2 = LLVMConstInt(i32, 2, false);
  Value as_data = LLVMConstInt(i32, 1, false);
  for (int64_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES) {
    Value address = ir_offset(ir, cursor, HLO_U8, ir_index(ir, offset));
    ir_intrinsic(ir, "llvm.prefetch", IR_LIST(address, for_reading, into_l2, as_data));
  }
  Value step = tile->prefetch_pace == NULL
                   ? ir_index(ir, bytes)
                   : ir_at_most(ir, ir_with_int(ir, LLVMMul, tile->prefetch_pace, terms),
                                round_up(bytes, CACHE_LINE_BYTES));
  ir_set(ir, tile->prefetch_cursor, ir_offset(ir, cursor, HLO_U8, step));
}

// Only terms that are neighbours in the input can share a vector.
static int64_t most_words_at_once(const TileEmitter *t, int64_t input_pitch) {
  return multiplies_across_words(t->c) && input_pitch == BYTES_IN_A_WORD ? MOST_WORDS_ACROSS : 1;
}

static void emit_unrolled_terms(const TileEmitter *t, Cursor cursor, int64_t count,
                                int64_t input_pitch) {
  if (count == 0) return;
  if (t->pass == 0) emit_tile_prefetch(t->ir, t->tile, count);
  cursor.words = (int)most_words_at_once(t, input_pitch);
  for (int64_t i = 0; i < count; i += cursor.words) {
    while (i + cursor.words > count) cursor.words /= 2;
    emit_term(t, advance(t, cursor, ir_index(t->ir, i), input_pitch, 1), i);
  }
  long_sum_count(t->ir, &t->runs,
                 count * weights_in_an_element(&t->c->weights) / word_passes(t->c));
}

// Consecutive terms whose inputs are equally far apart.
static void emit_terms(const TileEmitter *t, Cursor cursor, int64_t count, int64_t input_pitch) {
  const int parts = products_in_a_term(t->c);
  const int64_t multiplies = (int64_t)(cursor.end_row - cursor.first_row) * t->vectors * parts;
  // Given two additions to one sum, LLVM would add their products first, and run out of registers.
  const bool adds_apart = t->c->multiply != NULL && t->c->multiply->operation == SUMS_HALVES;
  const bool saves_code = sums_in_core_registers(t->c, t->ir->device);
  const int64_t unroll =
      saves_code
          ? 2 * most_words_at_once(t, input_pitch)
          : round_up(adds_apart
                         ? 1
                         : clamp_int(MULTIPLIES_PER_ITERATION / multiplies, parts > 1 ? 1 : 2, 4),
                     t->sets);
  if (count >= 2 * unroll &&
      (saves_code || adds_apart || count > 9 || count * multiplies > MOST_UNROLLED_MULTIPLIES)) {
    const Loop loop = ir_begin_count(t->ir, count / unroll);
    emit_unrolled_terms(t, advance(t, cursor, loop.counter, unroll * input_pitch, unroll), unroll,
                        input_pitch);
    ir_end_loop(t->ir, loop);
    cursor = advance(t, cursor, ir_index(t->ir, count - count % unroll), input_pitch, 1);
    count %= unroll;
  }
  emit_unrolled_terms(t, cursor, count, input_pitch);
}

// Taps that follow each other in memory, as those of an undilated NHWC row do, are one run of
// terms.
static void emit_taps(const TileEmitter *t, Cursor cursor, int64_t first_tap, int64_t count) {
  const Contraction *c = t->c;
  const int64_t tap_pitch = c->row.dilation * c->row.input_pitch;
  cursor = advance(t, cursor, ir_index(t->ir, first_tap), tap_pitch, c->depth);
  if (t->tile->block_terms > 0) {
    emit_terms(t, cursor, t->tile->block_terms, c->depth_pitch);
  } else if (c->depth == 1) {
    emit_terms(t, cursor, count, tap_pitch);
  } else if (tap_pitch == c->depth * c->depth_pitch) {
    emit_terms(t, cursor, count * c->depth, c->depth_pitch);
  } else {
    const Loop loop = ir_begin_count(t->ir, count);
    emit_terms(t, advance(t, cursor, loop.counter, tap_pitch, c->depth), c->depth, c->depth_pitch);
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

static Cursor wrap_around_ring(const TileEmitter *t, Cursor cursor, const Axis *axis, Value tap) {
  const Ir *ir = t->ir;
  const int64_t span = (axis->taps - 1) * axis->dilation + 1;
  Value wraps = ir_compare_int(ir, LLVMIntSGE, ir_with_int(ir, LLVMMul, tap, axis->dilation),
                               t->tile->lines_before_wrap);
  return advance(t, cursor, ir_cast(ir, LLVMZExt, wraps, ir->index_type), -span * axis->input_pitch,
                 0);
}

// A loop for each line axis, over the taps that are inside the input.
static void emit_line_taps(const TileEmitter *t) {
  const Contraction *c = t->c;
  Cursor cursor = {.input = t->tile->input, .weights = t->tile->weights};
  Loop loops[MAX_LINE_AXES];
  int64_t terms = c->weights.terms;
  for (int i = 0; i < c->line_axis_count; ++i) {
    const Axis *axis = &c->line_axes[i];
    terms /= axis->taps;
    loops[i] = ir_begin_loop(t->ir, t->tile->line_taps[i].begin, t->tile->line_taps[i].end,
                             ir_index(t->ir, 1));
    cursor = advance(t, cursor, loops[i].counter, axis->dilation * axis->input_pitch, terms);
    if (t->tile->lines_before_wrap != NULL && i == c->line_axis_count - 1)
      cursor = wrap_around_ring(t, cursor, axis, loops[i].counter);
  }
  emit_row_taps(t, cursor);
  for (int i = c->line_axis_count - 1; i >= 0; --i) ir_end_loop(t->ir, loops[i]);
}

TileSums emit_tile(const Ir *ir, const Tile *tile) {
  const Contraction *c = tile->contraction;
  const int rows = tile->segment->rows;
  TileEmitter t = {
      .ir = ir, .tile = tile, .c = c, .vectors = (int)ceil_div(tile->columns, c->tiling.lanes)};
  t.sets = accumulator_sets(c, ir->device, (int64_t)rows * t.vectors);
  Value *variables = ARENA_ARRAY(ir->arena, Value, t.sets * rows * t.vectors);
  int count = 0;
  for (int set = 0; set < t.sets; ++set) {
    for (int i = 0; i < rows * t.vectors; ++i) {
      variables[count++] = t.accumulators[set].at[i / t.vectors][i % t.vectors] =
          ir_variable(ir, zero_vector(&t));
    }
  }
  const int64_t terms = tile->block_terms > 0 ? tile->block_terms : c->weights.terms;
  const int64_t products = terms * weights_in_an_element(&c->weights);
  if (c->sum_type == HLO_F32 && products > MOST_CHAINED_TERMS) {
    t.runs = long_sum_begin(ir, variables, count, products, TERMS_IN_A_RUN);
  }
  for (; t.pass < word_passes(c); ++t.pass) emit_line_taps(&t);
  long_sum_end(ir, &t.runs);
  TileSums sums = {0};
  for (int set = 0; set < t.sets; ++set) {
    for (int i = 0; i < rows * t.vectors; ++i) {
      Value *sum = &sums.at[i / t.vectors][i % t.vectors];
      Value part = ir_get(ir, t.accumulators[set].at[i / t.vectors][i % t.vectors]);
      *sum = set == 0 ? part : emit_arithmetic(ir, HLO_ADD, c->sum_type, *sum, part);
    }
  }
  return sums;
}
