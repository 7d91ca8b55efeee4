// Ops that reverse or rotate elements along dimensions.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static void lower_reverse(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  const HloLiteral *flags = tf_constant_input(op, 1);
  if (!tf_check_dims(op, "dims", tf_input(op, 1), DIMS(hlo_rank(x)))) return;
  Dims axes = NO_DIMS;
  for (int d = 0; d < hlo_rank(x); d++) {
    if (hlo_literal_get_int(flags, d)) dims_push(&axes, d);
  }
  tf_set_output(op, 0, hlo_reverse(op->builder, x, axes));
}

static void lower_reverse_v2(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  Dims axes = hlo_rank(x) ? tf_axes_input(op, 1, hlo_rank(x)) : NO_DIMS;
  tf_set_output(op, 0, hlo_reverse(op->builder, x, axes));
}

static void lower_reverse_sequence(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Hlo *lengths = tf_index_input(op, 1);
  tf_require_attr(op, "seq_dim");
  int time_axis = tf_axis(op, tf_attr_int(op, "seq_dim", 0), hlo_rank(x));
  int batch_axis = tf_axis(op, tf_attr_int(op, "batch_dim", 0), hlo_rank(x));
  tf_check(op, time_axis != batch_axis, "seq_dim and batch_dim must differ");
  if (!tf_check_dims(op, "seq_lengths", lengths, DIMS(hlo_dim(x, batch_axis)))) return;
  tf_set_output(op, 0, nn_reverse_sequences(b, x, lengths, batch_axis, time_axis));
}

static Hlo *roll_by_constant(HloBuilder *b, Hlo *x, int axis, int64_t shift) {
  int64_t size = hlo_dim(x, axis);
  int64_t split = (size - shift % size) % size;
  Hlo *head = hlo_slice_in_dim(b, x, axis, 0, split);
  Hlo *tail = hlo_slice_in_dim(b, x, axis, split, size);
  return hlo_concatenate(b, HLO_LIST(tail, head), axis);
}

static Hlo *roll_by_value(HloBuilder *b, Hlo *x, int axis, Hlo *shift) {
  int64_t size = hlo_dim(x, axis);
  Hlo *back = hlo_neg(b, hlo_binary_int(b, HLO_REMAINDER, hlo_reshape(b, shift, NO_DIMS), size));
  Hlo *split = hlo_select(b, hlo_compare_to(b, HLO_LT, back, 0),
                          hlo_binary_int(b, HLO_ADD, back, size), back);
  return hlo_dynamic_slice_in_dim(b, hlo_concatenate(b, HLO_LIST(x, x), axis), axis, split, size);
}

static void lower_roll(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Hlo *shifts = tf_index_input(op, 1);
  const HloLiteral *known = tf_try_constant_input(op, 1);
  Dims axes = tf_dims_input(op, 2);
  if (!tf_check_dims(op, "shift", shifts, hlo_dims(tf_input(op, 2)))) return;
  shifts = hlo_reshape(b, shifts, DIMS(axes.count));
  for (int i = 0; i < axes.count && hlo_element_count(x) > 0; i++) {
    int axis = tf_axis(op, axes.at[i], hlo_rank(x));
    x = known ? roll_by_constant(b, x, axis, hlo_literal_get_int(known, i))
              : roll_by_value(b, x, axis, hlo_slice_in_dim(b, shifts, 0, i, i + 1));
  }
  tf_set_output(op, 0, x);
}

static const TfLowering LOWERINGS[] = {
    {"Reverse", lower_reverse, 0, NULL},
    {"ReverseSequence", lower_reverse_sequence, 0, NULL},
    {"ReverseV2", lower_reverse_v2, 0, NULL},
    {"Roll", lower_roll, 0, NULL},
};

const TfFamily tf_reorder_family = {"Reversing and rolling", LOWERINGS, COUNT_OF(LOWERINGS)};
