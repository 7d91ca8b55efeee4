#include "compiler/import/nn/softmax.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/sizes.h"

// Undoes a reduction of x along the axis.
static Hlo *spread(HloBuilder *b, Hlo *values, const Hlo *x, int axis) {
  return hlo_broadcast(b, values, hlo_dims(x), dims_complement(hlo_rank(x), DIMS(axis)));
}

static Hlo *less_greatest(HloBuilder *b, Hlo *logits, int axis) {
  if (hlo_rank(logits) == 0) hlo_fail(b, "the logits must have at least one dimension");
  Hlo *x = hlo_widen(b, logits);
  return hlo_sub(b, x, spread(b, hlo_reduce_with(b, HLO_MAXIMUM, x, DIMS(axis)), x, axis));
}

// With one mask in front, it is the plain formula, which the passes know.
static NnSoftmax softmax_of_real(HloBuilder *b, Hlo *logits, int axis) {
  Hlo *size = sized_dimension(logits, axis);
  logits = sized_fill_past(b, logits, axis, hlo_lowest(b, hlo_type(logits)));
  const NnSoftmax s = nn_softmax(b, sized_forget(b, logits, axis), axis);
  return (NnSoftmax){sized_attach_to_weights(b, s.probabilities, axis, size),
                     sized_attach(b, s.logarithms, axis, size)};
}

NnSoftmax nn_softmax(HloBuilder *b, Hlo *logits, int axis) {
  if (sized_dimension(logits, axis) && !hlo_failed(b)) return softmax_of_real(b, logits, axis);
  Hlo *x = less_greatest(b, logits, axis), *exponentials = hlo_exp(b, x);
  Hlo *sums = hlo_reduce_with(b, HLO_ADD, exponentials, DIMS(axis));
  Hlo *scales = hlo_reciprocal(b, sums);
  Hlo *probabilities = hlo_mul(b, exponentials, spread(b, scales, x, axis));
  return (NnSoftmax){probabilities, hlo_sub(b, x, spread(b, hlo_log(b, sums), x, axis))};
}

// The greatest logit's term is exactly 1, and is left for log1p to add.
Hlo *nn_precise_log_softmax(HloBuilder *b, Hlo *logits, int axis) {
  Hlo *x = less_greatest(b, logits, axis), *is_greatest = hlo_compare_to(b, HLO_EQ, x, 0);
  Hlo *ties = hlo_reduce_with(b, HLO_ADD, hlo_convert(b, is_greatest, hlo_type(x)), DIMS(axis));
  Hlo *rest = hlo_reduce_with(b, HLO_ADD, hlo_except(b, hlo_exp(b, x), is_greatest, 0), DIMS(axis));
  Hlo *logarithms = hlo_unary(b, HLO_LOG1P, hlo_add(b, rest, hlo_offset(b, ties, -1)));
  return hlo_sub(b, x, spread(b, logarithms, x, axis));
}

NnLoss nn_cross_entropy(HloBuilder *b, Hlo *logits, Hlo *labels) {
  Dims common = hlo_dims(hlo_add(b, logits, labels));
  if (common.count != 2) hlo_fail(b, "the logits and labels must broadcast to a matrix");
  NnSoftmax s = nn_softmax(b, hlo_broadcast_to(b, logits, common), 1);
  labels = hlo_widen(b, labels);
  Hlo *loss = hlo_reduce_with(b, HLO_ADD, hlo_mul(b, labels, hlo_neg(b, s.logarithms)), DIMS(1));
  return (NnLoss){loss, hlo_sub(b, s.probabilities, labels)};
}

NnLoss nn_sparse_cross_entropy(HloBuilder *b, Hlo *logits, Hlo *labels) {
  if (hlo_rank(logits) != 2 || !dims_equal(hlo_dims(labels), DIMS(hlo_dim(logits, 0)))) {
    hlo_fail(b, "the logits must be a matrix, with one label for each row");
  }
  NnSoftmax s = nn_softmax(b, logits, 1);
  Hlo *is_label = hlo_compare(b, HLO_EQ, spread(b, labels, logits, 1),
                              hlo_iota(b, hlo_type(labels), hlo_dims(logits), 1));
  Hlo *classes = hlo_scalar_int(b, hlo_type(labels), hlo_dim(logits, 1));
  Hlo *in_range = hlo_and(b, hlo_compare(b, HLO_GE, labels, hlo_like(b, labels, 0)),
                          hlo_compare(b, HLO_LT, labels, classes));
  Hlo *zero = hlo_scalar(b, hlo_type(s.logarithms), 0), *nan = hlo_like(b, zero, NAN);
  Hlo *terms = hlo_select(b, is_label, hlo_neg(b, s.logarithms), zero);
  Hlo *loss = hlo_reduce_with(b, HLO_ADD, terms, DIMS(1));
  Hlo *gradient = hlo_sub(b, s.probabilities, hlo_convert(b, is_label, hlo_type(zero)));
  loss = hlo_select(b, in_range, loss, nan);
  return (NnLoss){loss, hlo_select(b, spread(b, in_range, logits, 1), gradient, nan)};
}
