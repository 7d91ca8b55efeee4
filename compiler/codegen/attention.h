// What the kernels for attention on a CPU and a GPU share: the parts of the body around the two
// products, and the rules for NaN, infinity and skipped steps.
//
// A row's greatest logit starts at -FLT_MAX, so that logits of -inf have terms of 0 in any step. If
// all are -inf the total is 0, and if one is NaN or +inf the total is NaN. Either way the average
// is NaN, as it is in the graph. So the running greatest may ignore a NaN.
#ifndef KILN_COMPILER_CODEGEN_ATTENTION_H_
#define KILN_COMPILER_CODEGEN_ATTENTION_H_

#include "compiler/codegen/elemental.h"
#include "compiler/select/attention.h"

// An index into any of the body's batches of matrices.
Index *attention_index(const Emitter *e, Affine head, Affine row, Affine column);

// Of scores that are at `index`, which must be new.
Value emit_logits(Emitter *e, const Attention *a, Index *index, Value scores);

// A step changes no bit of a row if its logits are negligible and the queries, keys and values are
// tame. A NaN or an infinity under a mask is not tame, and so spreads as it does in the graph.
// Both give a pred for each lane.
Value emit_is_tame(const Ir *ir, Value features);
Value emit_is_negligible(Emitter *e, const Attention *a, Index *index, Value greatest);
Value emit_all_lanes(const Ir *ir, Value predicates);

// The keys past an HLO_SHOWN_LIMIT. They still count for a query that is shown nothing better, as
// when a finite fill hides all its keys. The kernel then starts again, and takes them all.
typedef struct HiddenKeys {
  Value begin, end;
  Value are_negligible;  // A variable.
} HiddenKeys;

// Clears that variable unless they would add nothing to the query's row if they were zeros.
void check_hidden_keys(Emitter *e, const Attention *a, const HiddenKeys *hidden, Affine head,
                       Affine query, Value greatest);

// Whether a row with that total must have its sums replaced by those of emit_blind_sums.
Value emit_needs_blind_sums(const Ir *ir, Value total);
// The sums of terms of 0, which are NaN where a value is not finite.
Value emit_blind_sums(Emitter *e, const Attention *a, Affine head, Affine feature,
                      Value keys);  // Null for all the keys.
// What the sums of a row are multiplied by.
Value emit_inverse_total(const Ir *ir, const Attention *a, Value total);
// Computes the root from the average at `index`, and stores it.
void store_average(Emitter *e, const Attention *a, Index *index, Value average,
                   const Value *outputs);

#endif
