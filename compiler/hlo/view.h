// How instructions relate to their operands' memory: what fusion and planning must agree on.
#ifndef KILN_COMPILER_HLO_VIEW_H_
#define KILN_COMPILER_HLO_VIEW_H_

#include "compiler/hlo/module.h"

// Whether the result is one run of its operand's bytes. If so, stores where the run starts.
bool hlo_is_view(const Hlo *instruction, int64_t *byte_offset);

// An array as its base's elements, found by a pitch for each dimension.
typedef struct HloStridedView {
  const Hlo *base;
  Dims pitches;
} HloStridedView;

// Looks through a transpose and a reshape of it, if pitches can express them. Otherwise the
// base is x itself.
HloStridedView hlo_strided_view(const Hlo *x);

// Whether the result is its operands' bytes, one after another.
bool hlo_is_contiguous_concatenation(const Hlo *instruction);

// The last dimension whose size is not 1, or -1.
int hlo_innermost_dimension(const Hlo *x);

// Whether it is a large transpose whose neighbouring elements come from far apart. A CPU turns
// such a one in tiles, if only work that keeps positions follows it in its kernel.
bool hlo_is_scattering_transpose(const Hlo *x);

// Whether each element depends only on the operands' elements at the same row-major position.
static inline bool hlo_keeps_positions(const Hlo *x) {
  return hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) || x->opcode == HLO_RESHAPE;
}

// Whether the result is the first operand with some elements changed.
static inline bool hlo_updates_in_place(const Hlo *x) {
  return x->opcode == HLO_DYNAMIC_UPDATE_SLICE || x->opcode == HLO_SCATTER;
}

static inline bool hlo_is_contraction(const Hlo *x) {
  return x->opcode == HLO_DOT || x->opcode == HLO_CONVOLUTION;
}

static inline bool hlo_is_control_flow(const Hlo *x) {
  return x->opcode == HLO_WHILE || x->opcode == HLO_CONDITIONAL;
}

static inline bool hlo_is_reduction(const Hlo *x) {
  return x->opcode == HLO_REDUCE || x->opcode == HLO_REDUCE_PREFIX ||
         x->opcode == HLO_REDUCE_WINDOW;
}

#endif
