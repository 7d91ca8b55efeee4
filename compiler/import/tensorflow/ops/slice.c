// Slice and StridedSlice: reading a region, writing one, and the gradient.
#include "compiler/import/region.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static void lower_slice(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Dims sizes = tf_dims_input(op, 2);
  tf_check_dims(op, "begin", tf_index_input(op, 1), DIMS(hlo_rank(x)));
  if (!tf_check_dims(op, "size", tf_input(op, 2), DIMS(hlo_rank(x)))) return;
  Region region = region_of_slice(b, tf_constants(op), hlo_dims(x), tf_input(op, 1), sizes);
  if (region.unknown_bounds) tf_constant_input(op, 1);
  tf_set_output(op, 0, region_read(b, x, &region));
}

enum { BEGIN = 1, END = 2, STRIDES = 3 };

StridedSlice tf_strided_slice(TfOp *op) {
  StridedSlice slice = {.strides = tf_dims_input(op, STRIDES)};
  slice.begin = tf_input_of_kind(op, BEGIN, HLO_KIND_INTEGER);
  slice.end = tf_input_of_kind(op, END, HLO_KIND_INTEGER);
  slice.begin_mask = tf_attr_int(op, "begin_mask", 0);
  slice.end_mask = tf_attr_int(op, "end_mask", 0);
  slice.ellipsis_mask = tf_attr_int(op, "ellipsis_mask", 0);
  slice.new_axis_mask = tf_attr_int(op, "new_axis_mask", 0);
  slice.shrink_axis_mask = tf_attr_int(op, "shrink_axis_mask", 0);
  return slice;
}

static Region strided_region(TfOp *op, Dims shape) {
  const StridedSlice slice = tf_strided_slice(op);
  Region region = region_of_strided_slice(op->builder, tf_constants(op), shape, &slice);
  if (region.unknown_bounds) {
    tf_shape_deciding_input(op, region.unknown_bounds == slice.begin ? BEGIN : END,
                            "use tf.slice, which is given its size");
  }
  return region;
}

static void lower_strided_slice(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  Region region = strided_region(op, hlo_dims(x));
  tf_set_output(op, 0, region_read(op->builder, x, &region));
}

static void lower_strided_slice_grad(TfOp *op) {
  Dims shape = tf_shape_input(op, 0);
  Hlo *dy = tf_input(op, 4);
  Region region = strided_region(op, shape);
  if (!tf_check_dims(op, "dy", dy, region.result)) return;
  tf_set_output(op, 0, region_among_zeros(op->builder, shape, &region, dy));
}

static Hlo *strided_update(TfOp *op, Hlo *x) {
  Region region = strided_region(op, hlo_dims(x));
  return region_write(op->builder, x, &region, tf_input(op, 4));
}

static void lower_tensor_update(TfOp *op) {
  tf_set_output(op, 0, strided_update(op, tf_input(op, 0)));
}

static void lower_variable_update(TfOp *op) {
  tf_update_variable(op, strided_update(op, tf_read_variable(op, 0)));
}

static const TfLowering LOWERINGS[] = {
    {"ResourceStridedSliceAssign", lower_variable_update, 0, NULL},
    {"Slice", lower_slice, 0, NULL},
    {"StridedSlice", lower_strided_slice, 0, NULL},
    {"StridedSliceAssign", lower_variable_update, 0, NULL},
    {"StridedSliceGrad", lower_strided_slice_grad, 0, NULL},
    {"TensorStridedSliceUpdate", lower_tensor_update, 0, NULL},
};

const TfFamily tf_slice_family = {"Slicing", LOWERINGS, COUNT_OF(LOWERINGS)};
