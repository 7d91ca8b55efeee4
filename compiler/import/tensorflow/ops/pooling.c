// Pooling with its gradients, and the other ops that slide a window without weights to sum.
// A variant is the tensors' rank.
#include "compiler/import/nn/pooling.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/ops/window.h"

// The V2 ops take the window's sizes and strides as two more inputs, after their `tensor_count`.
static HloWindow pooling_window(TfOp *op, Dims input, int tensor_count) {
  int rank = op->variant;
  Dims sizes, strides;
  if (op->input_count > tensor_count) {
    sizes = tf_channels_last(op, tf_dims_input(op, tensor_count), rank, "ksize");
    strides = tf_channels_last(op, tf_dims_input(op, tensor_count + 1), rank, "strides");
  } else {
    tf_require_attr(op, "ksize");
    tf_require_attr(op, "strides");
    sizes = tf_window_attr(op, "ksize", rank);
    strides = tf_window_attr(op, "strides", rank);
  }
  return tf_window(op, input, sizes, strides, dims_filled(rank, 1));
}

static void lower_max_pool(TfOp *op) {
  Hlo *x = tf_image_input(op, 0, op->variant);
  HloWindow window = pooling_window(op, hlo_dims(x), 1);
  tf_set_image_output(op, 0, nn_max_pool(op->builder, x, &window));
}

static void lower_max_pool_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_image_input(op, 0, op->variant), *dy = tf_image_input(op, 2, op->variant);
  HloWindow window = pooling_window(op, hlo_dims(x), 3);
  tf_set_image_output(op, 0, nn_max_pool_gradient(b, x, dy, &window));
}

static bool counts_across_batch(TfOp *op) {
  return tf_attr_bool(op, "include_batch_in_index", false);
}

static void lower_max_pool_with_argmax(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_image_input(op, 0, op->variant);
  HloWindow window = pooling_window(op, hlo_dims(x), 1);
  Hlo *maxima = nn_locate_maxima(b, x, &window, counts_across_batch(op));
  HloType index_type = tf_attr_type(op, "Targmax", HLO_S64);
  tf_set_output(op, 0, hlo_get_tuple_element(b, maxima, 0));
  tf_set_output(op, 1, hlo_convert(b, hlo_get_tuple_element(b, maxima, 1), index_type));
}

static void lower_max_pool_second_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_image_input(op, 0, op->variant), *ddx = tf_image_input(op, 2, op->variant);
  nn_check_gradient(b, ddx, hlo_dims(x));
  HloWindow window = pooling_window(op, hlo_dims(x), 3);
  Hlo *positions = hlo_get_tuple_element(b, nn_locate_maxima(b, x, &window, true), 1);
  tf_set_image_output(op, 0,
                      hlo_take(b, hlo_reshape(b, ddx, DIMS(hlo_element_count(ddx))), positions, 0));
}

static void lower_max_pool_gradient_with_argmax(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_image_input(op, 0, op->variant), *dy = tf_input(op, 1), *at = tf_input(op, 2);
  tf_set_output(op, 0, nn_unpool(b, x, dy, at, counts_across_batch(op)));
}

static void lower_average_pool(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_image_input(op, 0, op->variant);
  HloWindow window = pooling_window(op, hlo_dims(x), 1);
  tf_set_image_output(op, 0, nn_average_pool(b, x, &window));
}

static void lower_average_pool_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  Dims input = tf_channels_last(op, tf_shape_input(op, 0), op->variant, "the input's shape");
  Hlo *dy = tf_image_input(op, 1, op->variant);
  HloWindow window = pooling_window(op, input, 2);
  tf_set_image_output(op, 0, nn_average_pool_gradient(b, input, dy, &window));
}

static HloWindow patch_window(TfOp *op, const Hlo *x, Dims sizes) {
  tf_require_attr(op, "strides");
  Dims strides = tf_window_attr(op, "strides", op->variant);
  return tf_window(op, hlo_dims(x), sizes, strides, tf_window_attr(op, "rates", op->variant));
}

static void lower_extract_patches(TfOp *op) {
  HloBuilder *b = op->builder;
  int rank = op->variant;
  Hlo *x = tf_image_input(op, 0, rank);
  tf_require_attr(op, "ksizes");
  HloWindow window = patch_window(op, x, tf_window_attr(op, "ksizes", rank));
  tf_set_output(op, 0, nn_extract_patches(b, x, &window));
}

static void lower_dilation(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_image_input(op, 0, op->variant), *filter = tf_input(op, 1);
  if (hlo_rank(filter) != 3 || hlo_dim(filter, 2) != hlo_dim(x, 3)) {
    hlo_fail(b, "the filter must be [height, width, channels], with the input's channels");
  }
  HloWindow window = patch_window(op, x, DIMS(1, hlo_dim(filter, 0), hlo_dim(filter, 1), 1));
  tf_set_output(op, 0, nn_dilate(b, x, filter, &window));
}

static const TfLowering LOWERINGS[] = {
    {"AvgPool", lower_average_pool, 4, NULL},
    {"AvgPool3D", lower_average_pool, 5, NULL},
    {"AvgPool3DGrad", lower_average_pool_gradient, 5, NULL},
    {"AvgPoolGrad", lower_average_pool_gradient, 4, NULL},
    {"Dilation2D", lower_dilation, 4, NULL},
    {"ExtractImagePatches", lower_extract_patches, 4, NULL},
    {"ExtractVolumePatches", lower_extract_patches, 5, NULL},
    {"MaxPool", lower_max_pool, 4, NULL},
    {"MaxPool3D", lower_max_pool, 5, NULL},
    {"MaxPool3DGrad", lower_max_pool_gradient, 5, NULL},
    {"MaxPool3DGradGrad", lower_max_pool_second_gradient, 5, NULL},
    {"MaxPoolGrad", lower_max_pool_gradient, 4, NULL},
    {"MaxPoolGradGrad", lower_max_pool_second_gradient, 4, NULL},
    {"MaxPoolGradGradV2", lower_max_pool_second_gradient, 4, NULL},
    {"MaxPoolGradV2", lower_max_pool_gradient, 4, NULL},
    {"MaxPoolGradWithArgmax", lower_max_pool_gradient_with_argmax, 4, NULL},
    {"MaxPoolV2", lower_max_pool, 4, NULL},
    {"MaxPoolWithArgmax", lower_max_pool_with_argmax, 4, "output argmax"},
};

const TfFamily tf_pooling_family = {"Pooling and patches", LOWERINGS, COUNT_OF(LOWERINGS)};
