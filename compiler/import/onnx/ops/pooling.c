// Pools, over a window or over a whole image.
#include "compiler/import/nn/pooling.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/normalisation.h"
#include "compiler/import/nn/window.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/sliding.h"

// Unlike a convolution's, a pool's SAME padding is negative where the strides skip some pixels.
static HloWindow pool_window(OnnxOp *op, const Hlo *x) {
  HloWindow window = onnx_window(op, x, NULL);
  OnnxAutoPad auto_pad = onnx_auto_pad(op);
  for (int d = 2; auto_pad >= ONNX_SAME_UPPER && d < hlo_rank(x); d++) {
    int64_t total = nn_window_extent(&window, d) - 1 - (hlo_dim(x, d) - 1) % window.strides.at[d];
    nn_check(op->builder,
             !sized_dimension(x, d) || nn_window_extent(&window, d) >= window.strides.at[d],
             "SAME padding with a window shorter than its stride needs a fixed size");
    if (total < 0) window.pad_low.at[d] = (total + (auto_pad == ONNX_SAME_LOWER)) / 2;
  }
  return window;
}

static HloWindow with_ceil_mode(OnnxOp *op, HloWindow window, const Hlo *x) {
  if (onnx_attr_bool(op, "ceil_mode", false) && onnx_auto_pad(op) < ONNX_SAME_UPPER) {
    nn_check(op->builder, !sized_along_any(x, dims_range(2, hlo_rank(x))),
             "ceil_mode needs an image of fixed sizes");
    nn_pad_window_to_round_up(&window, hlo_dims(x));
  }
  onnx_check_window_fits(op, &window, x);
  return window;
}

// What ceil_mode lets a window hang over is never counted by PyTorch or ONNX Runtime, but is
// counted as padding by ONNX's reference. PyTorch has no dilated average, so what one means is not
// settled.
static void check_overhang(OnnxOp *op, const HloWindow *given, const HloWindow *window) {
  for (int d = 0; d < window->sizes.count; d++) {
    nn_check(op->builder,
             window->window_dilation.at[d] == 1 || window->pad_high.at[d] <= given->pad_high.at[d],
             "count_include_pad with ceil_mode and dilations is not supported: runtimes disagree "
             "on the last window's divisor");
  }
}

Hlo *onnx_average_pool(OnnxOp *op, Hlo *x) {
  HloWindow given = pool_window(op, x), window = with_ceil_mode(op, given, x);
  if (hlo_failed(op->builder)) return x;
  if (!onnx_attr_bool(op, "count_include_pad", false))
    return nn_average_pool(op->builder, x, &window);
  check_overhang(op, &given, &window);
  return nn_average_pool_with_padding(op->builder, x, &window, given.pad_high);
}

static void lower_average_pool(OnnxOp *op) {
  onnx_set_output(op, 0, onnx_average_pool(op, onnx_real_input(op, 0)));
}

// Renumbers row-major positions so that, within each image, the first dimension varies fastest.
static Hlo *in_column_order(HloBuilder *b, Hlo *positions, const Hlo *x) {
  Hlo *within = hlo_like(b, positions, 0);
  for (int d = hlo_rank(x) - 1; d >= 2; d--) {
    within = hlo_add(b, hlo_binary_int(b, HLO_MULTIPLY, within, hlo_dim(x, d)),
                     hlo_binary_int(b, HLO_REMAINDER, positions, hlo_dim(x, d)));
    positions = hlo_binary_int(b, HLO_DIVIDE, positions, hlo_dim(x, d));
  }
  int64_t image = dims_product(dims_slice(hlo_dims(x), 2, hlo_rank(x)));
  return hlo_add(b, hlo_binary_int(b, HLO_MULTIPLY, positions, image), within);
}

static void lower_max_pool(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  HloWindow window = with_ceil_mode(op, pool_window(op, x), x);
  if (hlo_failed(b)) return;
  onnx_set_output(op, 0, nn_max_pool(b, x, &window));
  if (!onnx_output_is_used(op, 1)) return;
  Hlo *positions = hlo_get_tuple_element(b, nn_locate_maxima(b, x, &window, true), 1);
  if (onnx_attr_bool(op, "storage_order", false)) positions = in_column_order(b, positions, x);
  onnx_set_output(op, 1, hlo_convert(b, positions, HLO_S64));
}

static void lower_max_unpool(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_real_input(op, 0), *positions = onnx_integer_input(op, 1);
  HloWindow window = onnx_window_as_given(op, x, NULL);
  if (!nn_check_dims(b, "the indices", positions, hlo_dims(x))) return;
  Dims dims = hlo_dims(x);
  for (int d = 2; d < dims.count; d++) {
    if (!nn_check(b, dims.at[d] <= INT32_MAX, "dimension %d is too large", d)) return;
    dims.at[d] = (dims.at[d] - 1) * window.strides.at[d] + window.sizes.at[d] -
                 window.pad_low.at[d] - window.pad_high.at[d];
  }
  if (onnx_has_input(op, 2)) dims = onnx_dims_input(op, 2);
  Hlo *zeros = hlo_full(b, hlo_type(x), dims, 0);
  onnx_check_rank(op, "the output", zeros, hlo_rank(x));
  zeros = hlo_reshape(b, zeros, DIMS(hlo_element_count(zeros)));
  onnx_set_output(op, 0, hlo_reshape(b, nn_scatter_rows(b, NN_REPLACE, zeros, positions, x), dims));
}

static Hlo *to_power(HloBuilder *b, Hlo *x, double exponent) {
  if (exponent == 1) return x;
  if (exponent == 2) return hlo_square(b, x);
  if (exponent == 0.5) return hlo_sqrt(b, x);
  return hlo_binary(b, HLO_POWER, x, hlo_like(b, x, exponent));
}

static Dims spatial_axes(OnnxOp *op, const Hlo *x) {
  return onnx_check_image(op, x) ? dims_range(2, hlo_rank(x)) : NO_DIMS;
}

// The variant says that the pool is global.
static void lower_lp_pool(OnnxOp *op) {
  HloBuilder *b = op->builder;
  double p = onnx_has_attr(op, "p") ? (double)onnx_count_attr(op, "p") : 2;
  Hlo *x = to_power(b, hlo_abs(b, onnx_wide_input(op, 0)), p);
  if (op->variant) {
    x = nn_sum_over(b, x, spatial_axes(op, x));
  } else {
    HloWindow window = with_ceil_mode(op, pool_window(op, x), x);
    x = hlo_reduce_window_with(b, HLO_ADD, x, &window);
  }
  onnx_set_narrowed_output(op, 0, to_power(b, x, 1 / p));
}

static void lower_global_average_pool(OnnxOp *op) {
  Hlo *x = onnx_real_input(op, 0);
  onnx_set_narrowed_output(op, 0, nn_mean_over(op->builder, x, spatial_axes(op, x)));
}

static void lower_global_max_pool(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_real_input(op, 0);
  Dims axes = spatial_axes(op, x);
  Hlo *y = hlo_reduce_with(b, HLO_MAXIMUM, x, axes);
  onnx_set_output(op, 0, hlo_reshape(b, y, dims_concat(hlo_dims(y), dims_filled(axes.count, 1))));
}

#define POOL_ATTRIBUTES "auto_pad ceil_mode dilations kernel_shape pads strides"

static const OnnxLowering LOWERINGS[] = {
    {"AveragePool", lower_average_pool, .inputs = {1, 1},
     .attributes = POOL_ATTRIBUTES " count_include_pad"},
    {"GlobalAveragePool", lower_global_average_pool, .inputs = {1, 1}},
    {"GlobalLpPool", lower_lp_pool, true, .inputs = {1, 1}, .attributes = "p"},
    {"GlobalMaxPool", lower_global_max_pool, .inputs = {1, 1}},
    {"LpPool", lower_lp_pool, false, .inputs = {1, 1}, .attributes = POOL_ATTRIBUTES " p"},
    {"MaxPool", lower_max_pool, .inputs = {1, 1}, .attributes = POOL_ATTRIBUTES " storage_order"},
    {"MaxUnpool", lower_max_unpool, .since = 9, .inputs = {2, 3},
     .attributes = "kernel_shape pads strides"},
};

const OnnxFamily onnx_pooling_family = {"Pooling", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
