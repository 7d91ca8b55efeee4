// Finds which arrays a block needs only one row of, backwards from the state that it must give.
// Whatever cannot be traced is whole, which is never wrong.
#include "compiler/block_loop/analysis.h"
#include "compiler/hlo/view.h"

enum { UNNEEDED = -1 };

int64_t carry_pitch(const Analysis *a, const Hlo *from, int64_t pitch, const Hlo *to,
                    Dims to_dimensions) {
  const Dims strides = dims_strides(hlo_dims(from));
  for (int d = 0; pitch != WHOLE && d < strides.count; ++d) {
    if (pitch % strides.at[d] != 0) continue;
    const int64_t inner = pitch / strides.at[d], other = to_dimensions.at[d];
    if (hlo_dim(from, d) % (inner * a->result->rows) == 0 && other >= 0 &&
        hlo_dim(to, other) == hlo_dim(from, d)) {
      return inner * dims_strides(hlo_dims(to)).at[other];
    }
  }
  return WHOLE;
}

// For each dimension of x, the one that its operand is read along at the same position, or -1. A
// dimension that is sliced or padded has another size, which carry_pitch notices.
static Dims operand_dimensions(const Hlo *x, int k) {
  const int rank = hlo_rank(x);
  Dims same = dims_range(0, rank), none = dims_filled(rank, -1);
  if (hlo_rank(x->operands[k]) == 0) return none;
  switch (x->opcode) {
    case HLO_BROADCAST:
      for (int d = 0; d < rank; ++d) same.at[d] = dims_find(x->dimensions, d);
      return same;
    case HLO_TRANSPOSE:
      return x->dimensions;
    case HLO_REDUCE:
      return dims_complement(hlo_rank(x->operands[k]), x->dimensions);
    case HLO_REVERSE:
      for (int i = 0; i < x->dimensions.count; ++i) same.at[x->dimensions.at[i]] = -1;
      return same;
    case HLO_DOT: {
      const HloDotDims *dims = x->attributes.dot;
      const int64_t contracted = (k == 0 ? dims->lhs_contracting : dims->rhs_contracting).at[0];
      same.at[rank - 2 + k] = contracted == rank - 1 ? rank - 2 : rank - 1;
      same.at[rank - 1 - k] = -1;
      return same;
    }
    case HLO_GATHER: {
      const HloIndexing *indexing = x->attributes.indexing;
      const Dims batch = dims_complement(rank, indexing->window_dims);
      for (int i = 0; k == 1 && i < batch.count; ++i)
        none.at[batch.at[i]] = i + (i >= indexing->index_vector_dim);
      return none;
    }
    case HLO_REDUCE_WINDOW:
      return none;
    default:
      return same;
  }
}

static void need(const Analysis *a, const Hlo *x, int64_t pitch) {
  int64_t *known = &a->pitches[x->position];
  *known = *known == UNNEEDED || *known == pitch ? pitch : WHOLE;
}

static void trace_backwards(const Analysis *a) {
  const Hlo *root = a->body->root;
  for (int i = 0; i < a->body->instructions.count; ++i) a->pitches[i] = UNNEEDED;
  for (int i = 0; i < root->operand_count; ++i) need(a, root->operands[i], a->state_pitches[i]);
  for (int i = a->body->instructions.count - 1; i >= 0; --i) {
    const Hlo *x = a->body->instructions.at[i];
    if (a->pitches[i] == UNNEEDED || state_read_by(x) >= 0) continue;
    for (int k = 0; k < x->operand_count; ++k) {
      const Hlo *operand = x->operands[k];
      const bool keeps_offsets = hlo_keeps_positions(x) || x->opcode == HLO_BITCAST_CONVERT;
      need(a, operand,
           keeps_offsets ? a->pitches[i]
                         : carry_pitch(a, x, a->pitches[i], operand, operand_dimensions(x, k)));
    }
  }
}

// The first dimension that has as many positions as there are rows, or else equal runs.
static int64_t guess_pitch(const Analysis *a, int state) {
  const Hlo *next = a->body->root->operands[state];
  const Hlo *written = a->is_sequence[state] ? next->operands[1] : next;
  const int64_t rows = a->result->rows, count = hlo_element_count(written);
  if (rows == 1 || count % rows != 0 || a->result->variations[state] != VARIES_FREELY) return WHOLE;
  const int d = dims_find(hlo_dims(written), rows);
  const int64_t pitch = d >= 0 ? dims_strides(hlo_dims(written)).at[d] : count / rows;
  return written == next ? pitch
                         : carry_pitch(a, written, pitch, next, dims_range(0, hlo_rank(next)));
}

// A state must be whole if it is read in any other way than it is cut.
static bool give_up_guesses(const Analysis *a) {
  bool changed = false;
  for (int i = 0; i < a->body->instructions.count; ++i) {
    const int state = state_read_by(a->body->instructions.at[i]);
    if (state < 0 || a->state_pitches[state] == WHOLE || a->pitches[i] == UNNEEDED) continue;
    if (a->pitches[i] == a->state_pitches[state]) continue;
    a->state_pitches[state] = WHOLE;
    changed = true;
  }
  return changed;
}

void trace_rows(Analysis *a) {
  const int count = a->body->root->operand_count;
  a->state_pitches = ARENA_ARRAY(a->arena, int64_t, count);
  a->pitches = ARENA_ARRAY(a->arena, int64_t, a->body->instructions.count);
  for (int i = 0; i < count; ++i) a->state_pitches[i] = guess_pitch(a, i);
  do {
    trace_backwards(a);
  } while (give_up_guesses(a));
}
