// Finds attention in a graph with canonical dots, however its softmax is spelled.
#ifndef KILN_COMPILER_PASSES_ATTENTION_PATTERN_H_
#define KILN_COMPILER_PASSES_ATTENTION_PATTERN_H_

#include "compiler/passes/element_order.h"

// Orders are those of the elements of `scores`.
typedef struct AttentionPattern {
  HloVector members;  // From `scores` to `result`, in order. Nothing else reads any but the last.
  Hlo *scores;        // The dot of queries and keys.
  int key_side;       // Its operand that holds the keys.
  Hlo *logits;        // What the softmax takes.
  ElementOrder logit_order;
  Hlo *mix;     // The dot of the softmax and the values.
  Hlo *values;  // Its operand, before any padding.
  int value_side;
  ElementOrder mixed_rows;  // Of the queries in `mix`.
  Hlo *result;              // That dot, after any division by the totals, in the same order.
  bool zeroes_blind_rows;   // A row whose greatest logit is not finite has weights of 0, not NaN.
  int64_t heads, queries, keys, depth, width;
} AttentionPattern;

// Of one operand of a canonical dot.
int64_t contracted_dimension(const Hlo *dot, int side);

// `users` is what hlo_computation_users gives.
bool match_attention(Hlo *dot, const HloVector *users, Arena *arena, AttentionPattern *pattern);

#endif
