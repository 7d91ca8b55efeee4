#include "compiler/import/tensorflow/ops/inputs.h"

#include <inttypes.h>
#include <math.h>

#include "compiler/hlo/formula.h"

// Far above any real size, and low enough that a few sizes can be added without overflow.
static const int64_t MAX_SIZE = INT64_C(1) << 48;

Hlo *tf_input_of_kind(TfOp *op, int index, HloKind kinds) {
  Hlo *x = tf_input(op, index);
  if (hlo_type_is(hlo_type(x), kinds)) return x;
  return hlo_fail(op->builder, "input %d cannot have type %s", index, hlo_type_name(hlo_type(x)));
}

Hlo *tf_input_of_rank(TfOp *op, int index, int rank) {
  Hlo *x = tf_input(op, index);
  if (hlo_rank(x) == rank) return x;
  return hlo_fail(op->builder, "input %d must have rank %d, not %d", index, rank, hlo_rank(x));
}

Hlo *tf_input_of_min_rank(TfOp *op, int index, int rank) {
  Hlo *x = tf_input(op, index);
  if (hlo_rank(x) >= rank) return x;
  return hlo_fail(op->builder, "input %d must have rank %d or more, not %d", index, rank,
                  hlo_rank(x));
}

Hlo *tf_one_element_input(TfOp *op, int index) {
  Hlo *x = tf_input(op, index);
  tf_check(op, hlo_element_count(x) == 1, "input %d must be a scalar", index);
  return hlo_reshape(op->builder, x, NO_DIMS);
}

Hlo *tf_index_input(TfOp *op, int index) {
  Hlo *x = tf_input_of_kind(op, index, HLO_KIND_INTEGER);
  return hlo_type(x) == HLO_S32 ? x : hlo_convert(op->builder, x, HLO_S64);
}

static bool expect_size(TfOp *op, int index, int64_t size) {
  return tf_check(op, size >= 0 && size <= MAX_SIZE, "input %d holds %" PRId64 ", which is %s",
                  index, size, size < 0 ? "negative" : "too large");
}

int64_t tf_size_input(TfOp *op, int index) {
  int64_t size = tf_int_input(op, index);
  return expect_size(op, index, size) ? size : 0;
}

Dims tf_shape_input(TfOp *op, int index) {
  Dims shape = tf_dims_input(op, index);
  double elements = 1;
  for (int i = 0; i < shape.count; i++) {
    if (expect_size(op, index, shape.at[i]) && shape.at[i] > 0) elements *= (double)shape.at[i];
  }
  bool fits = elements <= (double)MAX_SIZE;
  return tf_check(op, fits, "the shape in input %d is too large", index) ? shape : NO_DIMS;
}

int tf_axis_input(TfOp *op, int index, int rank) {
  return tf_axis(op, tf_int_input(op, index), rank);
}

Dims tf_axes_input(TfOp *op, int index, int rank) {
  Dims given = tf_dims_input(op, index);
  Dims axes = NO_DIMS;
  for (int i = 0; i < given.count; i++) {
    int axis = tf_axis(op, given.at[i], rank);
    if (!tf_check(op, dims_find(axes, axis) < 0, "axis %d is given twice", axis)) return NO_DIMS;
    dims_push(&axes, axis);
  }
  return dims_complement(rank, dims_complement(rank, axes));
}

void tf_margins_input(TfOp *op, int index, int count, Dims *before, Dims *after) {
  *before = *after = dims_filled(count, 0);
  const HloLiteral *margins = tf_constant_input(op, index);
  const char *what = arena_printf(op->builder->arena, "input %d", index);
  if (!tf_check_dims(op, what, tf_input(op, index), DIMS(count, 2))) return;
  for (int i = 0; i < 2 * before->count; i++) {
    int64_t margin = hlo_literal_get_int(margins, i);
    if (expect_size(op, index, margin)) (i % 2 ? after : before)->at[i / 2] = margin;
  }
}

const HloLiteral *tf_shape_deciding_input(TfOp *op, int index, const char *advice) {
  const HloLiteral *literal = tf_try_constant_input(op, index);
  bool known = tf_check(op, literal != NULL,
                        "the shape of its result depends on the values of input %d, which are "
                        "not known when compiling; %s",
                        index, advice);
  return known ? literal : NULL;
}

Hlo *tf_widened_input(TfOp *op, int index) { return hlo_widen(op->builder, tf_input(op, index)); }

void tf_set_rounded_output(TfOp *op, Hlo *value) {
  tf_set_output(op, 0, hlo_convert(op->builder, value, hlo_type(tf_input(op, 0))));
}

void tf_update_variable(TfOp *op, Hlo *value) {
  tf_assign_variable(op, 0, value);
  tf_set_output(op, 0, value);
}

int tf_output_count_attr(TfOp *op, const char *name) {
  enum { MAX_OUTPUTS = 1 << 20 };
  tf_require_attr(op, name);
  int64_t count = tf_attr_int(op, name, 0);
  bool valid = count >= 0 && count <= MAX_OUTPUTS;
  return tf_check(op, valid, "%s cannot be %" PRId64, name, count) ? (int)count : 0;
}

// TensorFlow divides in the element type, whose rounding can decide the length.
double tf_range_length(HloType type, double span, double step) {
  return ceil(hlo_type_widened(type) == HLO_F32 ? (float)span / (float)step : span / step);
}

bool tf_is_computed(TfOp *op, int index) {
  return sized_may_be_computed(op->builder) && !tf_try_constant_input(op, index);
}

SizedLength tf_length_input(TfOp *op, int index) {
  if (tf_is_computed(op, index)) return sized_length(op->builder, tf_input(op, index));
  return (SizedLength){.capacity = tf_int_input(op, index)};
}
