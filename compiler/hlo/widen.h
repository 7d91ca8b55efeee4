// widen gives an array of narrow numbers in f32, and is never folded. So weights stay as the model
// stores them, and whatever reads them widens them in registers.
//
//   widen(levels)                       levels
//   widen(levels, scales)               levels * scales
//   widen(levels, scales, zeros)        (levels - zeros) * scales
//   widen(levels, scales, zeros, sums)  The same, for a dot's input. `sums` must hold the sum of
//                                       each block, and no pair of levels may sum past 128 in size.
//
// The other operands have the levels' rank, and each of their sizes divides the levels'. An element
// of theirs serves one block of neighbouring levels.
#ifndef KILN_COMPILER_HLO_WIDEN_H_
#define KILN_COMPILER_HLO_WIDEN_H_

#include "compiler/hlo/module.h"

enum { HLO_LEVELS, HLO_SCALES, HLO_ZEROS, HLO_SUMS, HLO_MOST_WIDEN_OPERANDS };

// Smaller constants are widened at compile time.
enum { HLO_LEAST_NARROW_WEIGHTS = 4096 };

// Null if it has no such operand.
static inline Hlo *hlo_widen_operand(const Hlo *x, int which) {
  return x->opcode == HLO_WIDEN && which < x->operand_count ? x->operands[which] : NULL;
}

// What holds the elements of x: the levels of a widen, and otherwise x itself.
static inline Hlo *hlo_stored_array(const Hlo *x) {
  return x->opcode == HLO_WIDEN ? x->operands[HLO_LEVELS] : (Hlo *)x;
}

static inline bool hlo_is_narrow_weights(const Hlo *x) {
  if (x->opcode != HLO_WIDEN) return false;
  for (int k = 0; k < x->operand_count; ++k) {
    if (x->operands[k]->opcode != HLO_CONSTANT) return false;
  }
  return true;
}

static inline bool hlo_is_weights(const Hlo *x) {
  return x->opcode == HLO_CONSTANT || hlo_is_narrow_weights(x);
}

// The left side of a dot that sums integers within each block.
static inline bool hlo_is_quantised_input(const Hlo *x) {
  return hlo_widen_operand(x, HLO_SUMS) != NULL;
}

// Whether it gathers whole rows of a matrix, as an embedding does.
static inline bool hlo_looks_up_rows(const Hlo *x) {
  return x->opcode == HLO_GATHER && hlo_rank(x->operands[0]) == 2 &&
         dims_equal(x->attributes.indexing->slice_sizes, DIMS(1, hlo_dim(x->operands[0], 1)));
}

#endif
