// Coordinates from positions in a flattened array.
#include "compiler/import/math/scan.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static void check_known_sizes(TfOp *op, const Hlo *sizes) {
  const HloLiteral *known = tf_try_constant_input(op, 1);
  int64_t room = hlo_type(sizes) == HLO_S32 ? INT32_MAX : INT64_MAX;
  for (int64_t d = 0; known && d < hlo_element_count(sizes); d++) {
    int64_t size = hlo_literal_get_int(known, d);
    tf_check(op, size > 0, "the dimensions must be positive");
    if (!tf_check(op, size <= room, "the product of the dimensions overflows their type")) return;
    room /= size;
  }
}

static void lower_unravel(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *indices = tf_index_input(op, 0), *sizes = tf_input_of_rank(op, 1, 1);
  tf_check(op, hlo_rank(indices) <= 1, "the indices must be a scalar or a vector");
  if (!tf_check(op, hlo_type(sizes) == hlo_type(indices), "both inputs must be int32 or int64"))
    return;
  check_known_sizes(op, sizes);
  MathScan later_sizes = math_plain_scan(b, MATH_PRODUCT, hlo_type(sizes));
  later_sizes.is_reversed = later_sizes.is_exclusive = true;
  Dims dims = dims_concat(hlo_dims(sizes), hlo_dims(indices));
  Hlo *pitches = hlo_broadcast(b, math_scan(b, &later_sizes, sizes, 0), dims, DIMS(0));
  Hlo *steps = hlo_div(b, indices, pitches);
  tf_set_output(op, 0, hlo_binary(b, HLO_REMAINDER, steps, hlo_broadcast(b, sizes, dims, DIMS(0))));
}

static const TfLowering LOWERINGS[] = {{"UnravelIndex", lower_unravel, 0, NULL}};

const TfFamily tf_coordinates_family = {"Coordinates", LOWERINGS, COUNT_OF(LOWERINGS)};
