// One block of a dot of signed bytes by levels, for scaled_tile.h. The weights take the side of the
// multiply that a quantised layer's inputs have, since they can be given either sign beforehand.
//
// The block is gone through once for each half of the weights' bytes that is multiplied apart:
//
// - Nibbles always are. The low ones of a word meet one word of inputs, and the high ones the next.
// - So are whole bytes where the multiply has a twin that saturates at 16 bits, which no sum of a
//   block's products with nibbles reaches. The high halves then count 16 times.
#include "compiler/codegen/cpu/scaled_tile.h"
#include "compiler/codegen/cpu/word_products.h"
#include "compiler/support/integer.h"

enum { NIBBLE_BITS = 4, LOW_NIBBLES = 0x0f0f0f0f };

typedef struct ByteBlock {
  const Ir *ir;
  const Tile *tile;
  Contraction swapped;  // As word_products.h sees it.
  int rows, vectors;
  bool has_twin;
  int halves, half, pass;
  TileSums sums;         // Variables.
  TileSums narrow_sums;  // Of the twin.
} ByteBlock;

// Each half loads them again, since no register is left to keep them.
static Value loaded_anew(const ByteBlock *b, Value load) {
  LLVMSetVolatile(load, b->rows > 1 && b->halves * word_passes(&b->swapped) > 1);
  return load;
}

static Value load_levels(const ByteBlock *b, Value term, int vector) {
  const Ir *ir = b->ir;
  const WeightLayout *layout = &b->swapped.weights;
  Value at = ir_offset(ir, b->tile->weights, layout->type,
                       ir_with_int(ir, LLVMMul, term, weight_term_pitch(layout)));
  Value words = loaded_anew(b, load_panel_vector(ir, layout, at, vector, b->swapped.tiling.lanes));
  if (b->halves == 1) return words;
  return ir_with_int(ir, LLVMAnd, ir_with_int(ir, LLVMLShr, words, (int64_t)b->half * NIBBLE_BITS),
                     LOW_NIBBLES);
}

static Value load_bytes(const ByteBlock *b, Value term, int row) {
  const Ir *ir = b->ir;
  const Contraction *c = &b->swapped;
  const int64_t first =
      row * c->row.input_pitch + (c->weights.has_nibbles ? b->half * BYTES_IN_A_WORD : 0);
  Value at = ir_offset(ir, b->tile->input, HLO_S8,
                       ir_times_plus(ir, term, c->depth_pitch, ir_index(ir, first)));
  Value word = loaded_anew(b, ir_load(ir, HLO_S32, 1, at));
  LLVMSetAlignment(word, 1);
  return ir_splat(ir, word, c->tiling.lanes);
}

static void emit_term(ByteBlock *b, Value term) {
  const Ir *ir = b->ir;
  const Contraction *c = &b->swapped;
  Factor levels[MAX_TILE_VECTORS];
  for (int v = 0; v < b->vectors; ++v) {
    Value words = load_levels(b, term, v);
    levels[v] = b->has_twin ? (Factor){{words}} : prepare_words(ir, c, words, INPUTS);
  }
  for (int row = 0; row < b->rows; ++row) {
    Value words = load_bytes(b, term, row);
    const Factor bytes = b->has_twin ? (Factor){{words}} : prepare_words(ir, c, words, WEIGHTS);
    for (int v = 0; v < b->vectors; ++v) {
      Value sum = b->sums.at[row][v], *narrow = &b->narrow_sums.at[row][v];
      if (b->has_twin) {
        *narrow = add_nibble_products(ir, c->multiply, levels[v].parts[0], words, *narrow);
      } else {
        ir_set(ir, sum, add_word_products(ir, c, b->pass, levels[v], bytes, ir_get(ir, sum)));
      }
    }
  }
}

// A loop keeps LLVM from reordering sums that are plain additions.
static void emit_terms(ByteBlock *b) {
  const Ir *ir = b->ir;
  const int64_t count = b->tile->block_terms;
  if (b->has_twin || b->swapped.multiply->operation == ADDS_FOUR_PRODUCTS) {
    for (int64_t term = 0; term < count; ++term) emit_term(b, ir_index(ir, term));
    return;
  }
  for (b->pass = 0; b->pass < word_passes(&b->swapped); ++b->pass) {
    const Loop loop = ir_begin_count(ir, count);
    emit_term(b, loop.counter);
    ir_end_loop(ir, loop);
  }
}

static void take_narrow_sums(ByteBlock *b, int factor) {
  const Ir *ir = b->ir;
  for (int row = 0; row < b->rows; ++row) {
    for (int v = 0; v < b->vectors; ++v) {
      Value wide = widen_nibble_sums(ir, b->swapped.multiply, b->narrow_sums.at[row][v], factor,
                                     b->swapped.tiling.lanes);
      ir_set(ir, b->sums.at[row][v], ir_binary(ir, LLVMAdd, ir_get(ir, b->sums.at[row][v]), wide));
    }
  }
  b->narrow_sums = (TileSums){0};
}

TileSums emit_byte_block(const Ir *ir, const Tile *block) {
  const Contraction *c = block->contraction;
  const bool has_nibbles = c->weights.has_nibbles;
  ByteBlock b = {.ir = ir,
                 .tile = block,
                 .swapped = *c,
                 .rows = block->segment->rows,
                 .vectors = (int)ceil_div(block->columns, c->tiling.lanes),
                 .has_twin = c->multiply->twin_intrinsic != NULL};
  b.swapped.input_type = has_signed_words(&c->weights) ? HLO_S8 : HLO_U8;
  b.swapped.sum_type = HLO_S32;
  b.halves = has_nibbles || b.has_twin ? 2 : 1;
  Value zero = LLVMConstNull(ir_vector_type(ir_register_type(ir, HLO_S32), c->tiling.lanes));
  const int count = b.rows * b.vectors;
  for (int i = 0; i < count; ++i) b.sums.at[i / b.vectors][i % b.vectors] = ir_variable(ir, zero);
  emit_tile_prefetch(ir, block, block->block_terms);
  for (; b.half < b.halves; ++b.half) {
    emit_terms(&b);
    if (b.has_twin && (!has_nibbles || b.half == 1))
      take_narrow_sums(&b, has_nibbles ? 1 : 1 << b.half * NIBBLE_BITS);
  }
  TileSums sums = {0};
  for (int i = 0; i < count; ++i)
    sums.at[i / b.vectors][i % b.vectors] = ir_get(ir, b.sums.at[i / b.vectors][i % b.vectors]);
  return sums;
}
