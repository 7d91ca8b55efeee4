// Running sums and products.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/math/scan.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static Hlo *log_add_exp(HloBuilder *b, Hlo *x, Hlo *y) {
  Hlo *high = hlo_max(b, x, y);
  // Equal infinities have no difference.
  Hlo *gap = hlo_except(b, hlo_sub(b, hlo_min(b, x, y), high), hlo_compare(b, HLO_EQ, x, y), 0);
  return hlo_add(b, high, hlo_unary(b, HLO_LOG1P, hlo_exp(b, gap)));
}

static void accumulate(TfOp *op, Hlo *(*combine)(HloBuilder *, Hlo *, Hlo *), double identity) {
  Hlo *x = tf_widened_input(op, 0);
  HloBuilder reducer = hlo_nested_builder(op->builder, "accumulate");
  Hlo *total = hlo_parameter(&reducer, hlo_array_shape(hlo_type(x), NO_DIMS));
  Hlo *next = hlo_parameter(&reducer, total->shape);
  MathScan how = {.reducer = hlo_finish(&reducer, combine(&reducer, total, next))};
  how.identity = hlo_scalar_like(op->builder, x, identity);
  how.is_reversed = tf_attr_bool(op, "reverse", false);
  how.is_exclusive = tf_attr_bool(op, "exclusive", false);
  tf_set_rounded_output(op, math_scan(op->builder, &how, x, tf_axis_input(op, 1, hlo_rank(x))));
}

static void lower_product(TfOp *op) { accumulate(op, hlo_mul, 1); }
static void lower_sum(TfOp *op) { accumulate(op, hlo_add, 0); }
static void lower_log_sum_exp(TfOp *op) { accumulate(op, log_add_exp, -INFINITY); }

static const TfLowering LOWERINGS[] = {
    {"Cumprod", lower_product, 0, NULL},
    {"Cumsum", lower_sum, 0, NULL},
    {"CumulativeLogsumexp", lower_log_sum_exp, 0, NULL},
};

const TfFamily tf_cumulative_family = {"Cumulative ops", LOWERINGS, COUNT_OF(LOWERINGS)};
