#include "compiler/calibrate/comparison.h"

#include <math.h>

static int64_t argmax(const HloLiteral *values, int64_t start, int64_t count) {
  int64_t best = start;
  for (int64_t i = start; i < start + count; i++) {
    if (hlo_literal_get_double(values, i) > hlo_literal_get_double(values, best)) best = i;
  }
  return best;
}

void comparison_add(Comparison *c, const HloLiteral *reference, const HloLiteral *values) {
  const Dims dims = reference->shape.dims;
  const int64_t size = dims_product(dims), row = dims.count > 0 ? dims.at[dims.count - 1] : 1;
  const bool is_integer = hlo_type_is(reference->shape.type, HLO_KIND_BITS);
  for (int64_t i = 0; i < size; i++) {
    const double was = hlo_literal_get_double(reference, i), is = hlo_literal_get_double(values, i);
    const bool is_same = was == is || (isnan(was) && isnan(is));
    const double difference = is_same ? 0 : isnan(is - was) ? INFINITY : fabs(is - was);
    c->energy.change += difference * difference;
    if (isfinite(was)) c->energy.original += was * was;
    c->greatest_difference = fmax(c->greatest_difference, difference);
    if (!is_integer && (row == 1 || i % row != 0)) continue;
    c->compared++;
    c->agreed += is_integer ? is_same : argmax(reference, i, row) == argmax(values, i, row);
  }
}

ResultFinding comparison_finding(const Comparison *c, const HloResult *result) {
  return (ResultFinding){.name = *result->name ? result->name : result->node,
                         .error = energy_error(c->energy),
                         .greatest_difference = c->greatest_difference,
                         .agreement = c->compared ? c->agreed / c->compared : NAN,
                         .is_integer = hlo_type_is(result->shape.type, HLO_KIND_BITS)};
}
