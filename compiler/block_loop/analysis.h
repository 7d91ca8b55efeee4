// The steps by which block_loop.c lays out a loop for one number of rows.
#ifndef KILN_COMPILER_BLOCK_LOOP_ANALYSIS_H_
#define KILN_COMPILER_BLOCK_LOOP_ANALYSIS_H_

#include "compiler/block_loop/block_loop.h"

enum { WARP = 32, MOST_THREADS = 256, MOST_SHARED_BYTES = 48 << 10 };

typedef struct Analysis {
  Arena *arena;
  const HloComputation *body;
  BlockLoop *result;
  // By element of the tuple:
  const bool *is_sequence;
  int64_t *state_pitches;
  // By position in the body:
  const Variation *variations;
  int64_t *pitches;
  // How often a trip computes each element, counting idle threads too, but no fetches or weights.
  double *reads;
} Analysis;

// The element of the tuple that an instruction of the body reads, or -1.
static inline int state_read_by(const Hlo *x) {
  return x->opcode == HLO_GET_TUPLE_ELEMENT ? (int)x->attributes.number : -1;
}

static inline int64_t elements_in_block(const Analysis *a, const Hlo *x) {
  return hlo_element_count(x) / (a->pitches[x->position] == WHOLE ? 1 : a->result->rows);
}

// Of each element of a dot or a reduction.
static inline int64_t terms_of(const Hlo *x) {
  if (x->opcode == HLO_DOT)
    return hlo_dim(x->operands[0], x->attributes.dot->lhs_contracting.at[0]);
  return x->opcode == HLO_REDUCE ? hlo_element_count(x->operands[0]) / hlo_element_count(x)
                                 : dims_product(x->attributes.window->sizes);
}

// Fills in the pitches.
void trace_rows(Analysis *a);
// The pitch in `to` of rows that have that pitch in `from`. `to_dimensions` gives, for each
// dimension of `from`, the one of `to` that has the same positions, or -1.
int64_t carry_pitch(const Analysis *a, const Hlo *from, int64_t pitch, const Hlo *to,
                    Dims to_dimensions);

// Fills in the reads, and the stages with their homes and phases.
void choose_stages(Analysis *a);

// Gives the block its size, the products their tiles and the stages their room. Returns whether
// they fit.
bool divide_block(const Analysis *a);

#endif
