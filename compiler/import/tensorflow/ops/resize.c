// Image resizing and cropping, with the gradients of resizing.
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/resize.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/ops/window.h"

// A variant is an NnResizeMethod, or this for ScaleAndTranslate.
enum { FILTERED = -1 };

static float element_for_axis(TfOp *op, int index, int d) {
  tf_check_dims(op, "the scale and the translation", tf_input(op, index), DIMS(2));
  const HloLiteral *pair = tf_constant_input(op, index);
  return hlo_failed(op->builder) ? 1 : (float)hlo_literal_get_double(pair, d - 1);
}

// Along dimension d, 1 or 2.
static NnTaps read_taps(TfOp *op, int d, Dims from, Dims to) {
  int64_t inputs = from.at[d - 1], outputs = to.at[d - 1];
  if (op->variant != FILTERED) {
    NnPixelGrid grid = {.align_corners = tf_attr_bool(op, "align_corners", false),
                        .half_pixel_centers = tf_attr_bool(op, "half_pixel_centers", false)};
    return nn_resize_taps(op->builder->arena, op->variant, grid, inputs, outputs);
  }
  NnResizeFilter filter = {.kernel = tf_attr_string(op, "kernel_type", "lanczos3")};
  filter.scale = element_for_axis(op, 2, d);
  filter.translation = element_for_axis(op, 3, d);
  filter.antialiases = tf_attr_bool(op, "antialias", true);
  return nn_filter_taps(op->builder, filter, inputs, outputs);
}

static Dims sides_of(const Hlo *images) { return dims_slice(hlo_dims(images), 1, 3); }

static void lower_resize(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_image_input(op, 0, 4);
  Dims sides = tf_dims_input(op, 1);
  if (!nn_check_sides(b, sides_of(x)) || !nn_check_sides(b, sides)) return;
  if (op->variant == NN_LINEAR && dims_equal(sides, sides_of(x))) {
    tf_set_output(op, 0, hlo_convert(b, x, HLO_F32));
    return;
  }
  NnTaps rows = read_taps(op, 1, sides_of(x), sides);
  tf_set_output(op, 0, nn_resize(b, x, rows, read_taps(op, 2, sides_of(x), sides)));
}

static void lower_resize_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *dy = tf_image_input(op, 0, 4);
  Hlo *original = op->variant == NN_NEAREST ? dy : tf_image_input(op, 1, 4);
  Dims sides = op->variant == NN_NEAREST ? tf_dims_input(op, 1) : sides_of(original);
  if (!nn_check_sides(b, sides_of(dy)) || !nn_check_sides(b, sides)) return;
  Hlo *dx = hlo_widen(b, dy);
  for (int d = 1; d <= 2; d++) {
    dx = nn_resample_gradient(b, dx, d, read_taps(op, d, sides, sides_of(dy)), sides.at[d - 1]);
  }
  tf_set_output(op, 0, hlo_convert(b, dx, hlo_type(original)));
}

static void lower_crop_and_resize(TfOp *op) {
  Hlo *images = tf_image_input(op, 0, 4), *boxes = tf_input(op, 1), *owners = tf_input(op, 2);
  bool is_nearest = !strcmp(tf_attr_string(op, "method", "bilinear"), "nearest");
  NnCrop crop = {.sides = tf_dims_input(op, 3),
                 .method = is_nearest ? NN_NEAREST : NN_LINEAR,
                 .outside = tf_attr_float(op, "extrapolation_value", 0)};
  tf_set_output(op, 0, nn_crop_and_resize(op->builder, images, boxes, owners, crop));
}

static const TfLowering LOWERINGS[] = {
    {"CropAndResize", lower_crop_and_resize, 0, NULL},
    {"ResizeArea", lower_resize, NN_WEIGHTED, NULL},
    {"ResizeBicubic", lower_resize, NN_CUBIC, NULL},
    {"ResizeBicubicGrad", lower_resize_gradient, NN_CUBIC, NULL},
    {"ResizeBilinear", lower_resize, NN_LINEAR, NULL},
    {"ResizeBilinearGrad", lower_resize_gradient, NN_LINEAR, NULL},
    {"ResizeNearestNeighbor", lower_resize, NN_NEAREST, NULL},
    {"ResizeNearestNeighborGrad", lower_resize_gradient, NN_NEAREST, NULL},
    {"ScaleAndTranslate", lower_resize, FILTERED, NULL},
    {"ScaleAndTranslateGrad", lower_resize_gradient, FILTERED, NULL},
};

const TfFamily tf_resize_family = {"Resizing", LOWERINGS, COUNT_OF(LOWERINGS)};
