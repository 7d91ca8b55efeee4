// Ops that join arrays, split them or repeat them.
#include "compiler/import/tensorflow/ops/inputs.h"

enum { AXIS_FIRST, AXIS_LAST };

static void lower_concat(TfOp *op) {
  int count = op->input_count - 1;
  if (!tf_check(op, count > 0, "there is nothing to concatenate")) return;
  bool axis_first = op->variant == AXIS_FIRST;
  Hlo **parts = tf_inputs(op, axis_first, axis_first + count);
  int axis = tf_axis_input(op, axis_first ? 0 : count, hlo_rank(parts[0]));
  tf_set_output(op, 0, hlo_concatenate(op->builder, parts, count, axis));
}

static void lower_parallel_concat(TfOp *op) {
  Hlo **parts = tf_inputs(op, 0, op->input_count);
  tf_set_output(op, 0, hlo_concatenate(op->builder, parts, op->input_count, 0));
}

static void lower_pack(TfOp *op) {
  HloBuilder *b = op->builder;
  Dims dims = hlo_dims(tf_input(op, 0));
  int axis = tf_axis(op, tf_attr_int(op, "axis", 0), dims.count + 1);
  Hlo **parts = ARENA_ARRAY(b->arena, Hlo *, op->input_count);
  for (int i = 0; i < op->input_count; i++) {
    tf_check_dims(op, "every input", tf_input(op, i), dims);
    parts[i] = hlo_reshape(b, tf_input(op, i), dims_insert(dims, axis, 1));
  }
  tf_set_output(op, 0, hlo_concatenate(b, parts, op->input_count, axis));
}

static void lower_unpack(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  int axis = tf_axis(op, tf_attr_int(op, "axis", 0), hlo_rank(x));
  int count = tf_output_count_attr(op, "num");
  if (!tf_check(op, count == hlo_dim(x, axis), "num is %d, which dimension %d is not", count,
                axis)) {
    return;
  }
  for (int i = 0; i < count; i++) {
    Hlo *part = hlo_slice_in_dim(b, x, axis, i, i + 1);
    tf_set_output(op, i, hlo_reshape(b, part, dims_erase(hlo_dims(x), axis)));
  }
}

static void lower_split(TfOp *op) {
  Hlo *x = tf_input(op, 1);
  int axis = tf_axis_input(op, 0, hlo_rank(x));
  int count = tf_output_count_attr(op, "num_split");
  tf_check(op, !sized_dimension(x, axis), "it cannot split a dimension whose size varies");
  if (!tf_check(op, count > 0 && hlo_dim(x, axis) % count == 0,
                "dimension %d does not split into %d equal parts", axis, count)) {
    return;
  }
  int64_t size = hlo_dim(x, axis) / count;
  for (int i = 0; i < count; i++) {
    tf_set_output(op, i, hlo_slice_in_dim(op->builder, x, axis, i * size, (i + 1) * size));
  }
}

static void lower_split_v(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  const HloLiteral *sizes = tf_constant_input(op, 1);
  int axis = tf_axis_input(op, 2, hlo_rank(x));
  int count = tf_output_count_attr(op, "num_split");
  tf_check(op, !sized_dimension(x, axis), "it cannot split a dimension whose size varies");
  if (!tf_check_dims(op, "size_splits", tf_input(op, 1), DIMS(count))) return;
  int64_t rest = hlo_dim(x, axis);
  int inferred = -1;
  bool fits = true;
  for (int i = 0; i < count && fits; i++) {
    int64_t size = hlo_literal_get_int(sizes, i);
    if (size == -1 && inferred < 0) {
      inferred = i;
    } else {
      fits = size >= 0 && size <= rest;
      if (fits) rest -= size;
    }
  }
  fits = fits && (inferred >= 0 || rest == 0);
  if (!tf_check(op, fits, "size_splits does not add up to dimension %d", axis)) return;
  int64_t start = 0;
  for (int i = 0; i < count; i++) {
    int64_t limit = start + (i == inferred ? rest : hlo_literal_get_int(sizes, i));
    tf_set_output(op, i, hlo_slice_in_dim(op->builder, x, axis, start, limit));
    start = limit;
  }
}

// One dimension at a time, so that the rank grows by one and does not double.
static void lower_tile(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Dims multiples = tf_shape_input(op, 1);
  tf_check(op, multiples.count == hlo_rank(x), "multiples must have one entry a dimension");
  for (int d = multiples.count - 1; d >= 0; d--) {
    if (multiples.at[d] == 1) continue;
    Dims dims = hlo_dims(x);
    x = hlo_broadcast(b, x, dims_insert(dims, d, multiples.at[d]),
                      dims_complement(dims.count + 1, DIMS(d)));
    if (hlo_failed(b)) return;
    dims.at[d] *= multiples.at[d];
    x = hlo_reshape(b, x, dims);
  }
  tf_set_output(op, 0, x);
}

static const TfLowering LOWERINGS[] = {
    {"Concat", lower_concat, AXIS_FIRST, NULL},
    {"ConcatV2", lower_concat, AXIS_LAST, NULL},
    {"Pack", lower_pack, 0, NULL},
    {"ParallelConcat", lower_parallel_concat, 0, NULL},
    {"Split", lower_split, 0, NULL},
    {"SplitV", lower_split_v, 0, NULL},
    {"Tile", lower_tile, 0, NULL},
    {"Unpack", lower_unpack, 0, NULL},
};

const TfFamily tf_join_family = {"Joining and splitting", LOWERINGS, COUNT_OF(LOWERINGS)};
