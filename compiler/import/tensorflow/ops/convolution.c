// Convolutions and their gradients.
#include <string.h>

#include "compiler/import/nn/convolution.h"
#include "compiler/import/tensorflow/ops/fused.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/ops/window.h"

// A variant is the tensors' rank, with these flags.
enum {
  RANK_MASK = 7,
  DEPTHWISE = 8,
  SHAPE_FROM_TENSOR = 16,  // A gradient op that takes the tensor itself in place of its sizes.
};

static NnConvolution read_convolution(TfOp *op, Dims input, Dims filter) {
  int rank = input.count;
  tf_check(op, filter.count == rank, "the filter must have rank %d", rank);
  tf_require_attr(op, "strides");
  if (hlo_failed(op->builder)) return (NnConvolution){0};
  Dims strides = tf_window_attr(op, "strides", rank);
  Dims dilations = tf_window_attr(op, "dilations", rank);
  return (NnConvolution){
      .window = tf_window(op, input, nn_filter_window_sizes(filter), strides, dilations),
      .is_depthwise = op->variant & DEPTHWISE};
}

static Hlo *convolve(TfOp *op, Hlo *x, Hlo *filter) {
  NnConvolution convolution = read_convolution(op, hlo_dims(x), hlo_dims(filter));
  return nn_convolve(op->builder, x, filter, &convolution);
}

static void lower_convolution(TfOp *op) {
  Hlo *x = tf_image_input(op, 0, op->variant & RANK_MASK);
  tf_set_image_output(op, 0, convolve(op, x, tf_input(op, 1)));
}

static void lower_fused_convolution(TfOp *op) {
  tf_check(op, !strcmp(tf_attr_string(op, "filter_format", "HWIO"), "HWIO"),
           "filter_format must be HWIO");
  Hlo *x = tf_image_input(op, 0, op->variant & RANK_MASK);
  tf_set_image_output(op, 0, tf_apply_fused_ops(op, convolve(op, x, tf_input(op, 1))));
}

// Conv has any number of spatial dimensions, and of batch dimensions.
static void lower_general_convolution(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0), *filter = tf_input(op, 1);
  int rank = hlo_rank(filter), batch_rank = hlo_rank(x) - rank + 1;
  if (rank < 3 || batch_rank < 0 || batch_rank != tf_attr_int(op, "batch_dims", 1)) {
    hlo_fail(b, "the ranks of the input and the filter do not fit batch_dims");
    return;
  }
  Dims batch = dims_slice(hlo_dims(x), 0, batch_rank);
  Dims image = dims_slice(hlo_dims(x), batch_rank, hlo_rank(x));
  Dims order = tf_channels_last(op, dims_range(0, rank), rank, "the input");
  x = hlo_transpose(b, hlo_reshape(b, x, dims_insert(image, 0, dims_product(batch))), order);
  Hlo *y = convolve(op, x, filter);
  if (hlo_failed(b)) return;
  y = hlo_transpose(b, y, dims_inverse(order));
  tf_set_output(op, 0, hlo_reshape(b, y, dims_concat(batch, dims_erase(hlo_dims(y), 0))));
}

static Dims sizes_input(TfOp *op, int index) {
  return op->variant & SHAPE_FROM_TENSOR ? hlo_dims(tf_input(op, index))
                                         : tf_shape_input(op, index);
}

static void lower_input_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  int rank = op->variant & RANK_MASK;
  Hlo *filter = tf_input(op, 1), *dy = tf_image_input(op, 2, rank);
  Dims sizes = sizes_input(op, 0);
  // Conv2DBackpropInput may be given the height and width alone.
  Dims input = rank == 4 && sizes.count == 2
                   ? DIMS(hlo_dim(dy, 0), sizes.at[0], sizes.at[1], hlo_dim(filter, 2))
                   : tf_channels_last(op, sizes, rank, "the input's shape");
  NnConvolution convolution = read_convolution(op, input, hlo_dims(filter));
  tf_set_image_output(op, 0, nn_convolve_transposed(b, dy, filter, input, &convolution));
}

static void lower_filter_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  int rank = op->variant & RANK_MASK;
  Hlo *x = tf_image_input(op, 0, rank), *dy = tf_image_input(op, 2, rank);
  Dims filter = sizes_input(op, 1);
  NnConvolution convolution = read_convolution(op, hlo_dims(x), filter);
  tf_set_output(op, 0, nn_filter_gradient(b, x, dy, filter, &convolution));
}

static const TfLowering LOWERINGS[] = {
    {"Conv", lower_general_convolution, 0, NULL},
    {"Conv2D", lower_convolution, 4, NULL},
    {"Conv2DBackpropFilter", lower_filter_gradient, 4, NULL},
    {"Conv2DBackpropFilterV2", lower_filter_gradient, 4 | SHAPE_FROM_TENSOR, NULL},
    {"Conv2DBackpropInput", lower_input_gradient, 4, NULL},
    {"Conv2DBackpropInputV2", lower_input_gradient, 4 | SHAPE_FROM_TENSOR, NULL},
    {"Conv3D", lower_convolution, 5, NULL},
    {"Conv3DBackpropFilterV2", lower_filter_gradient, 5, NULL},
    {"Conv3DBackpropInputV2", lower_input_gradient, 5, NULL},
    {"DepthwiseConv2dNative", lower_convolution, 4 | DEPTHWISE, NULL},
    {"DepthwiseConv2dNativeBackpropFilter", lower_filter_gradient, 4 | DEPTHWISE, NULL},
    {"DepthwiseConv2dNativeBackpropInput", lower_input_gradient, 4 | DEPTHWISE, NULL},
    {"_FusedConv2D", lower_fused_convolution, 4, NULL},
    {"_FusedDepthwiseConv2dNative", lower_fused_convolution, 4 | DEPTHWISE, NULL},
};

const TfFamily tf_convolution_family = {"Convolution", LOWERINGS, COUNT_OF(LOWERINGS)};
