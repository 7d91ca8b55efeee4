// One block of a dot of signed bytes by levels, for scaled_tile.h. The weights take the side of the
// multiply that a quantised layer's inputs have, since they can be given either sign beforehand.
//
// Nibbles are gone through twice. The low ones of a word meet one word of inputs, and the high ones
// the next. Where the multiply has a twin that sums in 16 bits, a whole block of nibbles fits
// those, and so does one pair of whole bytes, since hlo/widen.h bounds the inputs' pairs.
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
  TileSums sums;       // Variables.
  TileSums pair_sums;  // Of the twin, over nibbles.
} ByteBlock;

static Value load_levels(const ByteBlock *b, Value term, int vector) {
  const Ir *ir = b->ir;
  const WeightLayout *layout = &b->swapped.weights;
  Value at = ir_offset(ir, b->tile->weights, layout->type,
                       ir_with_int(ir, LLVMMul, term, weight_term_pitch(layout)));
  Value words = load_panel_vector(ir, b->tile, layout, at, vector);
  // No register is left to keep them for the other half, or to load them early.
  LLVMSetVolatile(words, b->halves > 1 || b->has_twin);
  if (b->halves == 1) return words;
  return ir_with_int(ir, LLVMAnd, ir_with_int(ir, LLVMLShr, words, (int64_t)b->half * NIBBLE_BITS),
                     LOW_NIBBLES);
}

static Value load_bytes(const ByteBlock *b, Value term, int row) {
  const Ir *ir = b->ir;
  const Contraction *c = &b->swapped;
  const int64_t first = row * c->row.input_pitch + (int64_t)b->half * BYTES_IN_A_WORD;
  Value at = ir_offset(ir, b->tile->input, HLO_S8,
                       ir_times_plus(ir, term, c->depth_pitch, ir_index(ir, first)));
  Value word = ir_load(ir, HLO_S32, 1, at);
  LLVMSetAlignment(word, 1);
  return ir_splat(ir, word, c->tiling.lanes);
}

static void widen_into_sum(const ByteBlock *b, int row, int vector, Value pair_sums) {
  Value sum = b->sums.at[row][vector];
  ir_set(b->ir, sum, widen_pair_sums(b->ir, b->swapped.multiply, pair_sums, ir_get(b->ir, sum)));
}

static void emit_term(ByteBlock *b, Value term) {
  const Ir *ir = b->ir;
  const Contraction *c = &b->swapped;
  Factor levels[MAX_TILE_VECTORS];
  for (int row = 0; row < b->rows; ++row) {
    Value words = load_bytes(b, term, row);
    const Factor bytes = b->has_twin ? (Factor){{words}} : prepare_words(ir, c, words, WEIGHTS);
    for (int v = 0; v < b->vectors; ++v) {
      if (row == 0) {
        Value loaded = load_levels(b, term, v);
        levels[v] = b->has_twin ? (Factor){{loaded}} : prepare_words(ir, c, loaded, INPUTS);
      }
      Value sum = b->sums.at[row][v], *pairs = &b->pair_sums.at[row][v];
      if (b->has_twin && b->halves > 1) {
        *pairs = add_pair_sums(ir, c->multiply, levels[v].parts[0], words, *pairs);
      } else if (b->has_twin) {
        widen_into_sum(b, row, v, add_pair_sums(ir, c->multiply, levels[v].parts[0], words, NULL));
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

TileSums emit_byte_block(const Ir *ir, const Tile *block) {
  const Contraction *c = block->contraction;
  ByteBlock b = {.ir = ir,
                 .tile = block,
                 .swapped = *c,
                 .rows = block->segment->rows,
                 .vectors = (int)ceil_div(block->columns, c->tiling.lanes),
                 .has_twin = c->multiply->twin_intrinsic != NULL};
  b.swapped.input_type = has_signed_words(&c->weights) ? HLO_S8 : HLO_U8;
  b.swapped.sum_type = HLO_S32;
  b.halves = c->weights.has_nibbles ? 2 : 1;
  Value zero = LLVMConstNull(ir_vector_type(ir_register_type(ir, HLO_S32), c->tiling.lanes));
  const int count = b.rows * b.vectors;
  for (int i = 0; i < count; ++i) b.sums.at[i / b.vectors][i % b.vectors] = ir_variable(ir, zero);
  emit_tile_prefetch(ir, block, block->block_terms);
  for (; b.half < b.halves; ++b.half) emit_terms(&b);
  TileSums sums = {0};
  for (int i = 0; i < count; ++i) {
    const int row = i / b.vectors, v = i % b.vectors;
    if (b.pair_sums.at[row][v] != NULL) widen_into_sum(&b, row, v, b.pair_sums.at[row][v]);
    sums.at[row][v] = ir_get(ir, b.sums.at[row][v]);
  }
  return sums;
}
