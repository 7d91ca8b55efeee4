#include "compiler/import/nn/categorical.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/math/scan.h"
#include "compiler/import/nn/ranking.h"

Hlo *nn_draw_classes(HloBuilder *b, Philox generator, Hlo *logits, int64_t samples) {
  int64_t rows = hlo_dim(logits, 0), classes = hlo_dim(logits, 1);
  logits = hlo_convert(b, logits, HLO_F64);
  logits = hlo_except(b, logits, hlo_not(b, hlo_unary(b, HLO_IS_FINITE, logits)), -INFINITY);
  Hlo *highest = hlo_reduce_to_column(b, HLO_MAXIMUM, logits);
  Hlo *cumulative = math_cumulative_sum(b, hlo_exp(b, hlo_sub(b, logits, highest)), 1);
  Hlo *uniform =
      hlo_reshape(b, philox_uniform(b, generator, HLO_F64, rows * samples), DIMS(rows, samples));
  Hlo *targets = hlo_mul(b, uniform, hlo_slice_in_dim(b, cumulative, 1, classes - 1, classes));
  return nn_search_sorted(b, cumulative, targets, HLO_LE);
}
