// Turns a choice between an array and an update of it into an update that may change nothing. The
// choice would write the whole array, which makes a loop quadratic. TensorFlow 1's conditionals and
// JAX's `where` both give it.
#include "compiler/hlo/view.h"
#include "compiler/passes/simplify.h"

enum { MOST_CHAINED_UPDATES = 16 };

// A scatter skips an update whose index is -1.
static bool can_be_skipped(const HloRewriter *rewriter, const Hlo *x) {
  if (!hlo_updates_in_place(x) || hlo_use_count(rewriter, x) != 1) return false;
  return x->opcode != HLO_SCATTER || (hlo_type_is(hlo_type(x->operands[1]), HLO_KIND_SIGNED) &&
                                      x->attributes.indexing->index_map.count > 0);
}

// The array that a chain of updates starts from, which is x itself if there is none.
static Hlo *original_of(const HloRewriter *rewriter, Hlo *x) {
  for (int i = 0; i < MOST_CHAINED_UPDATES && can_be_skipped(rewriter, x); i++) x = x->operands[0];
  return x;
}

// Applies to `array` the updates that lead from `original` to x, if the scalar `applies` holds.
static Hlo *update_if(HloBuilder *b, Hlo *applies, const Hlo *original, const Hlo *x, Hlo *array) {
  if (x == original) return array;
  Hlo **operands = copy_operands(b, x);
  operands[0] = update_if(b, applies, original, x->operands[0], array);
  Hlo *idle = x->opcode == HLO_SCATTER
                  ? hlo_like(b, operands[1], -1)
                  : hlo_dynamic_slice(b, operands[0], operands + 2, hlo_dims(operands[1]));
  operands[1] = hlo_select(b, applies, operands[1], idle);
  return hlo_clone(b, x, operands);
}

Hlo *simplify_updates(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_SELECT || x->operands[0]->opcode != HLO_BROADCAST ||
      hlo_element_count(x->operands[0]->operands[0]) != 1) {
    return NULL;
  }
  HloBuilder *b = rewriter->builder;
  Hlo *original = original_of(rewriter, x->operands[1]);
  if (original != original_of(rewriter, x->operands[2])) return NULL;
  Hlo *holds = hlo_reshape(b, x->operands[0]->operands[0], NO_DIMS);
  Hlo *updated = update_if(b, holds, original, x->operands[1], original);
  return update_if(b, hlo_not(b, holds), original, x->operands[2], updated);
}
