#include "compiler/import/math/scan.h"

#include "compiler/hlo/formula.h"

Hlo *math_scan(HloBuilder *b, const MathScan *how, Hlo *input, int axis) {
  const Dims reversed = how->is_reversed ? DIMS(axis) : NO_DIMS;
  Hlo *x = hlo_reverse(b, input, reversed);
  x = hlo_reduce_prefix(b, &x, &how->identity, 1, axis, how->reducer);
  if (how->is_exclusive && hlo_dim(x, axis) > 0)
    x = hlo_pad_in_dim(b, x, how->identity, axis, 1, -1);
  return hlo_reverse(b, x, reversed);
}

Hlo *math_cumulative_sum(HloBuilder *b, Hlo *x, int axis) {
  const MathScan how = {.reducer = hlo_reducer(b, HLO_ADD, hlo_type(x)),
                        .identity = hlo_scalar_like(b, x, 0)};
  return math_scan(b, &how, x, axis);
}
