// Running sums and products.
#include "compiler/import/math/scan.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static void lower_cumulative(TfOp *op) {
  Hlo *x = tf_widened_input(op, 0);
  MathScan how = math_plain_scan(op->builder, (MathAccumulation)op->variant, hlo_type(x));
  how.is_reversed = tf_attr_bool(op, "reverse", false);
  how.is_exclusive = tf_attr_bool(op, "exclusive", false);
  tf_set_rounded_output(op, math_scan(op->builder, &how, x, tf_axis_input(op, 1, hlo_rank(x))));
}

static const TfLowering LOWERINGS[] = {
    {"Cumprod", lower_cumulative, MATH_PRODUCT, NULL},
    {"Cumsum", lower_cumulative, MATH_SUM, NULL},
    {"CumulativeLogsumexp", lower_cumulative, MATH_LOG_SUM_EXP, NULL},
};

const TfFamily tf_cumulative_family = {"Cumulative ops", LOWERINGS, COUNT_OF(LOWERINGS)};
