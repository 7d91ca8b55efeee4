#include "compiler/codegen/cpu/scaled_tile.h"

#include "compiler/codegen/convert.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/support/integer.h"

typedef struct Scaler {
  const Ir *ir;
  const Contraction *c;
  const Tile *tile;
  const TileScales *given;
  int rows, vectors;
  Value block;
  TileSums totals;
  bool keeps_totals_in_memory;
} Scaler;

// Null if there are none.
static Value load_block_vector(const Scaler *s, const WeightLayout *layout, Value first,
                               int vector) {
  if (first == NULL) return NULL;
  const Ir *ir = s->ir;
  Value term = ir_with_int(ir, LLVMUDiv, s->block, s->c->scaling.blocks / layout->terms);
  Value at =
      ir_offset(ir, first, layout->type, ir_with_int(ir, LLVMMul, term, weight_term_pitch(layout)));
  return emit_convert(ir, load_panel_vector(ir, s->tile, layout, at, vector), layout->type,
                      HLO_F32);
}

static Value load_for_row(const Scaler *s, Value first, int row) {
  const Ir *ir = s->ir;
  Value offset = ir_with_int(ir, LLVMAdd, s->block, row * s->c->scaling.blocks);
  Value value = ir_load(ir, HLO_F32, 1, ir_offset(ir, first, HLO_F32, offset));
  LLVMSetVolatile(value, s->rows > 1);  // No register keeps it for the next vector.
  return ir_splat(ir, value, s->c->tiling.lanes);
}

static Value load_total(const Scaler *s, int row, int vector) {
  Value total = ir_get(s->ir, s->totals.at[row][vector]);
  LLVMSetVolatile(total, s->keeps_totals_in_memory);
  return total;
}

static void add_to_total(const Scaler *s, int row, int vector, Value sum, Value scale) {
  ir_set(s->ir, s->totals.at[row][vector],
         emit_multiply_add(s->ir, HLO_F32, sum, scale, load_total(s, row, vector)));
}

static void add_float_block(const Scaler *s, Tile block) {
  const Scaling *scaling = &s->c->scaling;
  Value zeros[MAX_TILE_VECTORS];
  for (int v = 0; v < s->vectors; ++v)
    zeros[v] = load_block_vector(s, &scaling->zeros, s->given->zeros, v);
  if (s->given->zeros != NULL) block.zeros = zeros;
  const TileSums sums = emit_tile(s->ir, &block);
  for (int v = 0; v < s->vectors; ++v) {
    Value scale = load_block_vector(s, &scaling->scales, s->given->scales, v);
    for (int row = 0; row < s->rows; ++row) add_to_total(s, row, v, sums.at[row][v], scale);
  }
}

// While zero points are whole, this is exact: no sum reaches 2^24.
static Value without_zero_points(const Scaler *s, Value sum, Value excess, int row) {
  if (excess == NULL) return sum;
  return emit_multiply_add(s->ir, HLO_F32, LLVMBuildFNeg(s->ir->builder, excess, ""),
                           load_for_row(s, s->given->input_sums, row), sum);
}

// Of each stored level over its value. Null for none.
static Value load_excess(const Scaler *s, int vector, Value like) {
  Value zeros = load_block_vector(s, &s->c->scaling.zeros, s->given->zeros, vector);
  if (s->c->weights.level_offset == 0) return zeros;
  Value offset = ir_float_like(s->ir, like, s->c->weights.level_offset);
  return zeros != NULL ? ir_binary(s->ir, LLVMFAdd, zeros, offset) : offset;
}

static void add_byte_block(const Scaler *s, const Tile *block) {
  const Ir *ir = s->ir;
  const TileSums sums = emit_byte_block(ir, block);
  for (int v = 0; v < s->vectors; ++v) {
    Value scales = load_block_vector(s, &s->c->scaling.scales, s->given->scales, v), excess = NULL;
    for (int row = 0; row < s->rows; ++row) {
      Value sum = emit_convert(ir, sums.at[row][v], HLO_S32, HLO_F32);
      if (row == 0) excess = load_excess(s, v, sum);
      Value scale = load_for_row(s, s->given->input_scales, row);
      if (scales != NULL) scale = ir_binary(ir, LLVMFMul, scale, scales);
      add_to_total(s, row, v, without_zero_points(s, sum, excess, row), scale);
    }
  }
}

static Tile block_of(const Scaler *s, Tile tile) {
  const Ir *ir = s->ir;
  const Contraction *c = s->c;
  if (c->scaling.blocks == 1 && !has_quantised_input(c)) return tile;
  tile.block_terms = c->depth / c->scaling.blocks;
  Value first_term = ir_with_int(ir, LLVMMul, s->block, tile.block_terms);
  tile.input = ir_offset(ir, tile.input, c->input_type,
                         ir_with_int(ir, LLVMMul, first_term, c->depth_pitch));
  tile.weights = ir_offset(ir, tile.weights, c->weights.type,
                           ir_with_int(ir, LLVMMul, first_term, weight_term_pitch(&c->weights)));
  return tile;
}

TileSums emit_scaled_tile(const Ir *ir, const Tile *tile, const TileScales *scales) {
  const Contraction *c = tile->contraction;
  Scaler s = {.ir = ir,
              .c = c,
              .tile = tile,
              .given = scales,
              .rows = tile->segment->rows,
              .vectors = (int)ceil_div(tile->columns, c->tiling.lanes)};
  const int count = s.rows * s.vectors;
  // Or LLVM might spill a block's sums, which every term changes, in their place.
  s.keeps_totals_in_memory = c->scaling.blocks > 1 && 3 * count > ir->device->cpu.vector_registers;
  Value zero = LLVMConstNull(ir_vector_type(ir_register_type(ir, HLO_F32), c->tiling.lanes));
  for (int i = 0; i < count; ++i) s.totals.at[i / s.vectors][i % s.vectors] = ir_variable(ir, zero);
  const Loop blocks = ir_begin_count(ir, c->scaling.blocks);
  s.block = blocks.counter;
  const Tile block = block_of(&s, *tile);
  if (has_quantised_input(c)) {
    add_byte_block(&s, &block);
  } else {
    add_float_block(&s, block);
  }
  ir_end_loop(ir, blocks);
  TileSums totals = {0};
  for (int i = 0; i < count; ++i)
    totals.at[i / s.vectors][i % s.vectors] = load_total(&s, i / s.vectors, i % s.vectors);
  return totals;
}
