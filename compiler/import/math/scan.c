#include "compiler/import/math/scan.h"

#include <math.h>

#include "compiler/hlo/formula.h"

static Hlo *log_add_exp(HloBuilder *b, Hlo *x, Hlo *y) {
  Hlo *high = hlo_max(b, x, y);
  // Equal infinities have no difference.
  Hlo *gap = hlo_except(b, hlo_sub(b, hlo_min(b, x, y), high), hlo_compare(b, HLO_EQ, x, y), 0);
  return hlo_add(b, high, hlo_unary(b, HLO_LOG1P, hlo_exp(b, gap)));
}

MathScan math_plain_scan(HloBuilder *b, MathAccumulation accumulation, HloType type) {
  static const struct {
    Hlo *(*combine)(HloBuilder *, Hlo *, Hlo *);
    double identity;
  } ACCUMULATIONS[] = {
      [MATH_SUM] = {hlo_add, 0},
      [MATH_PRODUCT] = {hlo_mul, 1},
      [MATH_LOG_SUM_EXP] = {log_add_exp, -INFINITY},
  };
  HloBuilder reducer = hlo_nested_builder(b, "accumulate");
  Hlo *total = hlo_parameter(&reducer, hlo_array_shape(type, NO_DIMS));
  Hlo *next = hlo_parameter(&reducer, total->shape);
  hlo_finish(&reducer, ACCUMULATIONS[accumulation].combine(&reducer, total, next));
  return (MathScan){.reducer = reducer.computation,
                    .identity = hlo_scalar(b, type, ACCUMULATIONS[accumulation].identity)};
}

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
