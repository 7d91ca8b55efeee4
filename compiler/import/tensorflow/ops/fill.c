// Ops that make an array from a description: fills, ranges and one-hot codes.
#include "compiler/hlo/formula.h"
#include "compiler/import/index_term.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static void lower_fill(TfOp *op) {
  Dims shape = tf_shape_input(op, 0);
  tf_set_output(op, 0, hlo_broadcast_to(op->builder, tf_one_element_input(op, 1), shape));
}

static void lower_empty(TfOp *op) {
  tf_require_attr(op, "dtype");
  HloType type = tf_attr_type(op, "dtype", HLO_F32);
  tf_set_output(op, 0, hlo_full(op->builder, type, tf_shape_input(op, 0), 0));
}

// The variant is the value.
static void lower_fill_like(TfOp *op) {
  tf_set_output(op, 0, hlo_like(op->builder, tf_input(op, 0), op->variant));
}

// The distance from start to limit, which may be known although neither of them is.
static double range_span(TfOp *op, HloType type) {
  int64_t distance;
  if (hlo_type_is(type, HLO_KIND_INTEGER) && !hlo_failed(op->builder) &&
      index_term_distance(index_term(tf_constants(op), tf_input(op, 0), 0),
                          index_term(tf_constants(op), tf_input(op, 1), 0), &distance)) {
    return (double)distance;
  }
  return tf_float_input(op, 1) - tf_float_input(op, 0);
}

static void lower_range(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *start = tf_one_element_input(op, 0);
  Hlo *delta = tf_one_element_input(op, 2);
  tf_one_element_input(op, 1);
  HloType type = hlo_type(start);
  double span = range_span(op, type);
  double step = tf_float_input(op, 2);
  tf_check(op, step != 0, "delta must not be 0");
  tf_check(op, span * step >= 0, "a delta of %g does not lead from start to limit", step);
  double length = tf_range_length(type, span, step);
  if (!tf_check(op, length < 0x1p48, "the range is too long")) return;
  HloType wide = hlo_type_widened(type);
  Hlo *steps = hlo_mul(b, hlo_iota(b, wide, DIMS((int64_t)length), 0), hlo_convert(b, delta, wide));
  tf_set_rounded_output(op, hlo_add(b, hlo_convert(b, start, wide), steps));
}

static void lower_lin_space(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *start = tf_one_element_input(op, 0);
  Hlo *stop = tf_one_element_input(op, 1);
  int64_t count = tf_size_input(op, 2);
  if (!tf_check(op, count > 0, "num must be positive")) return;
  Hlo *points = hlo_reshape(b, start, DIMS(1));
  if (count > 1) {
    Hlo *step = hlo_div(b, hlo_sub(b, stop, start), hlo_scalar_like(b, start, (double)(count - 1)));
    Hlo *offsets = hlo_mul(b, hlo_iota(b, hlo_type(start), DIMS(count - 1), 0), step);
    points = hlo_pad_in_dim(b, hlo_add(b, start, offsets), stop, 0, 0, 1);
  }
  tf_set_output(op, 0, points);
}

static void lower_one_hot(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *indices = tf_index_input(op, 0);
  int rank = hlo_rank(indices) + 1;
  int axis = tf_axis(op, tf_attr_int(op, "axis", -1), rank);
  const SizedLength depth = tf_is_computed(op, 1) ? tf_length_input(op, 1)
                                                  : (SizedLength){.capacity = tf_size_input(op, 1)};
  Hlo *is_hot = sized_cut(b, nn_is_hot(b, indices, axis, depth.capacity), axis, depth);
  Hlo *on = tf_one_element_input(op, 2);
  tf_set_output(op, 0, hlo_select(b, is_hot, on, tf_one_element_input(op, 3)));
}

static const TfLowering LOWERINGS[] = {
    {"Empty", lower_empty, 0, NULL},         {"Fill", lower_fill, 0, NULL},
    {"LinSpace", lower_lin_space, 0, NULL},  {"OneHot", lower_one_hot, 0, NULL},
    {"OnesLike", lower_fill_like, 1, NULL},  {"Range", lower_range, 0, NULL},
    {"ZerosLike", lower_fill_like, 0, NULL},
};

const TfFamily tf_fill_family = {"Fills and ranges", LOWERINGS, COUNT_OF(LOWERINGS)};
