// The layers that read an image at positions that depend on data.
#include "compiler/import/nn/sampling.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/einsum.h"
#include "compiler/import/nn/normalisation.h"
#include "compiler/import/nn/regions.h"
#include "compiler/import/nn/window.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/sliding.h"

static void lower_grid_sample(OnnxOp *op) {
  HloBuilder *b = op->builder;
  static const NnResizeMethod METHODS[] = {NN_LINEAR, NN_NEAREST, NN_CUBIC};
  NnResizeMethod method = METHODS[onnx_attr_choice(
      op, "mode", op->opset < 20 ? "bilinear nearest bicubic" : "linear nearest cubic")];
  bool aligns = onnx_attr_bool(op, "align_corners", false);
  NnOutside outside = onnx_attr_choice(op, "padding_mode", "zeros border reflection");
  if (outside == NN_MIRRORED_AT_EDGES && aligns) outside = NN_MIRRORED_AT_CENTRES;
  Hlo *x = onnx_wide_input(op, 0), *grid = hlo_convert(b, onnx_real_input(op, 1), hlo_type(x));
  int sides = hlo_rank(x) - 2;
  if (!onnx_check_image(op, x) || !onnx_check_rank(op, "the grid", grid, hlo_rank(x))) return;
  Dims points = dims_slice(hlo_dims(grid), 1, 1 + sides);
  nn_check_dims(b, "the grid", grid,
                dims_concat(dims_insert(points, 0, hlo_dim(x, 0)), DIMS(sides)));
  Hlo *positions[HLO_MAX_RANK];
  for (int d = 0; d < sides; d++) {  // The grid has the last dimension's coordinate first.
    double size = (double)hlo_dim(x, 2 + d);
    Hlo *coordinate = hlo_slice_in_dim(b, grid, sides + 1, sides - 1 - d, sides - d);
    coordinate =
        hlo_offset(b, hlo_reshape(b, coordinate, DIMS(hlo_dim(x, 0), dims_product(points))), 1);
    positions[d] = aligns ? hlo_scale(b, coordinate, (size - 1) / 2)
                          : hlo_offset(b, hlo_scale(b, coordinate, size / 2), -0.5);
  }
  Dims dims = dims_concat(dims_slice(hlo_dims(x), 0, 2), points);
  onnx_set_narrowed_output(op, 0,
                           hlo_reshape(b, nn_sample(b, x, positions, method, outside), dims));
}

static void lower_affine_grid(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *theta = onnx_wide_input(op, 0);
  Dims size = onnx_dims_input(op, 1);
  int sides = size.count - 2;
  if (!nn_check(b, sides == 2 || sides == 3, "size must have 4 or 5 values") ||
      !nn_check_dims(b, "theta", theta, DIMS(size.at[0], sides, sides + 1))) {
    return;
  }
  bool aligns = onnx_attr_bool(op, "align_corners", false);
  Dims dims = dims_concat(dims_erase(size, 1), DIMS(sides));
  Hlo *grid = hlo_full(b, hlo_type(theta), dims, 0);
  for (int column = 0; column <= sides; column++) {
    Hlo *term =
        hlo_reshape(b, hlo_matrix_columns(b, theta, column, column + 1), DIMS(size.at[0], sides));
    term = hlo_broadcast(b, term, dims, DIMS(0, sides + 1));
    if (column < sides) {
      double count = (double)dims.at[sides - column],
             step = aligns ? (count > 1 ? 2 / (count - 1) : 0) : 2 / count;
      Hlo *coordinate = hlo_scale(b, hlo_iota(b, hlo_type(theta), dims, sides - column), step);
      term = hlo_mul(b, term, hlo_offset(b, coordinate, aligns ? -1 : step / 2 - 1));
    }
    grid = hlo_add(b, grid, term);
  }
  onnx_set_narrowed_output(op, 0, grid);
}

// Where each tap of each window lies along dimension d, as [taps, windows].
static Hlo *undeformed_positions(HloBuilder *b, HloType type, const HloWindow *window, Dims output,
                                 int d) {
  int rank = output.count;
  Dims taps = dims_slice(window->sizes, 2, rank), windows = dims_slice(output, 2, rank);
  Hlo *tap = hlo_scale(b, hlo_iota(b, type, taps, d - 2), (double)window->window_dilation.at[d]);
  Hlo *start = hlo_scale(b, hlo_iota(b, type, windows, d - 2), (double)window->strides.at[d]);
  start = hlo_offset(b, start, (double)-window->pad_low.at[d]);
  return hlo_add(b, hlo_reshape(b, tap, DIMS(dims_product(taps), 1)),
                 hlo_reshape(b, start, DIMS(dims_product(windows))));
}

// Samples every tap of every window, and then multiplies those by the filter.
static void lower_deformable_convolution(OnnxOp *op) {
  enum { X, FILTER, OFFSETS, BIAS, MASK };
  HloBuilder *b = op->builder;
  Hlo *x = onnx_wide_input(op, X), *filter = onnx_wide_input(op, FILTER);
  HloWindow window = onnx_window(op, x, filter);
  int64_t batch = hlo_dim(x, 0), channels = hlo_dim(x, 1), features = hlo_dim(filter, 0);
  int64_t groups = onnx_attr_int(op, "group", 1), sets = onnx_attr_int(op, "offset_group", 1);
  nn_check(b, hlo_element_count(x) > 0 && hlo_element_count(filter) > 0,
           "neither the input nor the filter can be empty");
  nn_check(b,
           groups > 0 && features % groups == 0 &&
               channels == dims_product(DIMS(groups, hlo_dim(filter, 1))),
           "the channels and the filter do not fit %lld groups", (long long)groups);
  nn_check(b, sets > 0 && channels % sets == 0, "offset_group must divide the channels");
  if (!onnx_check_window_fits(op, &window, x)) return;

  int sides = hlo_rank(x) - 2;
  Dims output = nn_window_output(&window, hlo_dims(x)), image = hlo_dims(x);
  int64_t taps = dims_product(window.sizes),
          windows = dims_product(dims_slice(output, 2, output.count));
  output.at[1] = dims_product(DIMS(sets, taps, sides));
  Hlo *offsets = onnx_layer_parameter(op, OFFSETS, output, x), *positions[HLO_MAX_RANK];
  output.at[1] /= sides;
  Hlo *mask = onnx_layer_parameter(op, MASK, output, x);
  if (hlo_failed(b)) return;
  image.at[0] *= sets;
  image.at[1] /= sets;
  offsets = hlo_reshape(b, offsets, DIMS(image.at[0], taps, sides, windows));
  for (int d = 0; d < sides; d++) {
    Hlo *offset =
        hlo_reshape(b, hlo_slice_in_dim(b, offsets, 2, d, d + 1), DIMS(image.at[0], taps, windows));
    offset = hlo_add(b, offset, undeformed_positions(b, hlo_type(x), &window, output, d + 2));
    positions[d] = hlo_reshape(b, offset, DIMS(image.at[0], taps * windows));
  }
  Hlo *samples = nn_sample(b, hlo_reshape(b, x, image), positions, NN_LINEAR, NN_ZEROS_OUTSIDE);
  if (mask)
    samples = hlo_mul(b, samples, hlo_reshape(b, mask, DIMS(image.at[0], 1, taps * windows)));
  int64_t terms = hlo_dim(filter, 1) * taps;
  Hlo *y =
      nn_einsum(b, "gfk,ngkw->ngfw", hlo_reshape(b, filter, DIMS(groups, features / groups, terms)),
                hlo_reshape(b, samples, DIMS(batch, groups, terms, windows)));
  output.at[1] = features;
  y = hlo_reshape(b, y, output);
  Hlo *bias = onnx_layer_parameter(op, BIAS, DIMS(features), y);
  onnx_set_narrowed_output(op, 0, bias ? nn_add_bias(b, y, bias, 1) : y);
}

static Hlo *in_pixels(OnnxOp *op, Hlo *boxes) {
  return hlo_scale(op->builder, boxes, onnx_attr_float(op, "spatial_scale", 1));
}

static void lower_roi_align(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_wide_input(op, 0);
  const char *mapping = "coordinate_transformation_mode";
  bool is_half_pixel = op->opset >= 16 || onnx_has_attr(op, mapping);
  is_half_pixel &= onnx_attr_choice(op, mapping, "half_pixel output_half_pixel") == 0;
  NnRegions regions = {
      onnx_integer_input(op, 2), in_pixels(op, onnx_wide_input(op, 1)),
      DIMS(onnx_attr_int(op, "output_height", 1), onnx_attr_int(op, "output_width", 1))};
  if (is_half_pixel) regions.boxes = hlo_offset(b, regions.boxes, -0.5);
  NnAlignment options = {.samples = onnx_attr_int(op, "sampling_ratio", 0),
                         .widens_small_boxes = !is_half_pixel,
                         .takes_maximum = onnx_attr_choice(op, "mode", "avg max")};
  onnx_set_narrowed_output(op, 0, nn_align_regions(b, x, &regions, options));
}

static void lower_max_roi_pool(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_wide_input(op, 0), *rois = onnx_wide_input(op, 1);
  onnx_require_attr(op, "pooled_shape");
  nn_check_dims(b, "rois", rois, DIMS(hlo_dim(rois, 0), 5));
  NnRegions regions = {hlo_reshape(b, hlo_slice_in_dim(b, rois, 1, 0, 1), DIMS(hlo_dim(rois, 0))),
                       in_pixels(op, hlo_slice_in_dim(b, rois, 1, 1, 5)),
                       onnx_sized_attr(op, "pooled_shape", 2, 0)};
  onnx_set_narrowed_output(op, 0, nn_max_pool_regions(b, x, &regions));
}

static const OnnxLowering LOWERINGS[] = {
    {"AffineGrid", lower_affine_grid, .since = 20, .inputs = {2, 2}, .attributes = "align_corners"},
    {"DeformConv", lower_deformable_convolution, .since = 19, .inputs = {3, 5},
     .attributes = "dilations group kernel_shape offset_group pads strides"},
    {"GridSample", lower_grid_sample, .since = 16, .inputs = {2, 2},
     .attributes = "align_corners mode padding_mode"},
    {"MaxRoiPool", lower_max_roi_pool, .inputs = {2, 2},
     .attributes = "pooled_shape spatial_scale"},
    {"RoiAlign", lower_roi_align, .since = 10, .inputs = {3, 3},
     .attributes = "coordinate_transformation_mode mode output_height output_width sampling_ratio "
                   "spatial_scale"},
};

const OnnxFamily onnx_sampling_family = {"Sampling and regions", LOWERINGS, COUNT_OF(LOWERINGS),
                                         NULL};
