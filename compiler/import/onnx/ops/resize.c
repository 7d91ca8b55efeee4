// Resize and Upsample. Each axis that changes gets a table of taps, worked out when compiling.
#include "compiler/import/nn/resize.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/onnx/ops/layer.h"

// f32 cannot tell more pixels apart, and it keeps the tables' memory within reason.
static const int64_t MOST_TAPS = 1 << 24;

#define MAPPINGS                                                                 \
  "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric " \
  "tf_half_pixel_for_nn tf_crop_and_resize"
typedef enum Mapping {
  HALF_PIXEL,
  SYMMETRIC,
  PYTORCH_HALF_PIXEL,
  ALIGN_CORNERS,
  ASYMMETRIC,
  CENTRES,
  CROP
} Mapping;

#define ROUNDINGS "round_prefer_floor round_prefer_ceil floor ceil"
// The last is how it was before opset 11: down when enlarging, and up when shrinking.
typedef enum Rounding { HALF_DOWN, HALF_UP, DOWN, UP, BY_SCALE } Rounding;

typedef struct Options {
  NnResizeMethod method;
  Mapping mapping;
  Rounding rounding;
  bool antialiases, excludes_outside;
  double cubic_coefficient;
} Options;

typedef struct Axis {
  int64_t inputs, outputs;
  double scale;       // Outputs for each input, before their number is made whole.
  double begin, end;  // Of the crop, from 0 to 1.
} Axis;

// Where an output lies in the input. Exporters rely on f32's rounding to choose the nearest pixel:
// in f64, 3 / 0.6f is less than 5.
static double source_position(const Options *options, const Axis *axis, int64_t output) {
  double x = (double)output, last = (double)(axis->inputs - 1), steps = (double)(axis->outputs - 1);
  double centre = x + (options->mapping == ASYMMETRIC ? 0 : 0.5);
  centre =
      options->method == NN_NEAREST ? (float)centre / (float)axis->scale : centre / axis->scale;
  switch (options->mapping) {
    case SYMMETRIC: {
      float whole_share = (float)axis->outputs / ((float)axis->scale * (float)axis->inputs);
      return (float)axis->inputs / 2 * (1 - whole_share) + centre - 0.5;
    }
    case PYTORCH_HALF_PIXEL:
      return steps > 0 ? centre - 0.5 : 0;
    case ALIGN_CORNERS:
      return steps > 0 ? x * last / steps : 0;
    case ASYMMETRIC:
    case CENTRES:
      return centre;
    case CROP:
      if (steps == 0) return (axis->begin + axis->end) * last / 2;
      return axis->begin * last + x * (axis->end - axis->begin) * last / steps;
    default:
      return centre - 0.5;
  }
}

static double nearest_pixel(Rounding rounding, const Axis *axis, double position) {
  const double nearly_tied = 1e-6;  // Rounding must not break a tie.
  if (rounding == HALF_DOWN) return ceil(position - 0.5 - nearly_tied);
  if (rounding == HALF_UP) return floor(position + 0.5 + nearly_tied);
  return rounding == UP || (rounding == BY_SCALE && axis->scale < 1) ? ceil(position)
                                                                     : floor(position);
}

static int32_t inside(const Axis *axis, double pixel) {
  return (int32_t)fmin(fmax(pixel, 0), (double)(axis->inputs - 1));
}

static double stretch(const Options *options, const Axis *axis) {
  return options->antialiases && axis->scale < 1 ? 1 / axis->scale : 1;
}

static void weigh_taps(const Options *options, const Axis *axis, double position, NnTaps own) {
  int64_t before = own.count / 2 - 1;
  double total = 0;
  for (int64_t t = 0; t < own.count; t++) {
    double pixel = floor(position) + (double)(t - before);
    double distance = fabs(pixel - position) / stretch(options, axis),
           weight = fmax(1 - distance, 0);
    if (options->method == NN_CUBIC)
      weight = distance < 2 ? nn_cubic_kernel(options->cubic_coefficient, distance) : 0;
    own.indices[t] = inside(axis, pixel);
    own.weights[t] = options->excludes_outside && own.indices[t] != pixel ? 0 : (float)weight;
    total += own.weights[t];
  }
  for (int64_t t = 0; t < own.count && total != 0; t++)
    own.weights[t] = (float)(own.weights[t] / total);
}

static NnTaps tabulate(HloBuilder *b, const Options *options, const Axis *axis) {
  NnTaps taps = {.method = options->method, .outputs = axis->outputs, .count = 1};
  if (taps.method != NN_NEAREST) {
    double reach = (taps.method == NN_CUBIC ? 2 : 1) * stretch(options, axis);
    taps.count = 2 * (int64_t)fmin(ceil(reach), (double)MOST_TAPS);
    if (stretch(options, axis) > 1) taps.method = NN_WEIGHTED;
  }
  if (!nn_check(
          b,
          axis->inputs > 0 && axis->inputs <= MOST_TAPS && taps.outputs <= MOST_TAPS / taps.count,
          "a dimension of size %lld cannot be resized to %lld", (long long)axis->inputs,
          (long long)axis->outputs)) {
    return taps;
  }
  taps.indices = ARENA_ARRAY(b->arena, int32_t, taps.outputs *taps.count);
  taps.weights = ARENA_ARRAY(b->arena, float, taps.outputs *taps.count);
  for (int64_t i = 0; i < taps.outputs; i++) {
    double position = source_position(options, axis, i);
    if (taps.method == NN_NEAREST) {
      taps.indices[i] = inside(axis, nearest_pixel(options->rounding, axis, position));
    } else {
      weigh_taps(options, axis, position,
                 (NnTaps){taps.method, 1, taps.count, taps.indices + i * taps.count,
                          taps.weights + i * taps.count});
    }
  }
  return taps;
}

static bool changes(const Options *options, const Axis *axis) {
  return axis->scale != 1 || axis->outputs != axis->inputs ||
         (options->mapping == CROP && (axis->begin != 0 || axis->end != 1));
}

// Gives the outputs along dimension d that a crop takes from outside the input another value.
static Hlo *extrapolate(OnnxOp *op, const Options *options, const Axis *axis, Hlo *y, int d) {
  HloBuilder *b = op->builder;
  HloLiteral *is_outside = hlo_literal_new(HLO_PRED, DIMS(axis->outputs));
  for (int64_t i = 0; i < axis->outputs; i++) {
    float position = (float)source_position(options, axis, i);
    hlo_literal_set_int(is_outside, i, position < 0 || position > (float)(axis->inputs - 1));
  }
  return hlo_except(b, y, hlo_broadcast(b, hlo_constant(b, is_outside), hlo_dims(y), DIMS(d)),
                    onnx_attr_float(op, "extrapolation_value", 0));
}

// Integers are interpolated as floats, and then rounded.
static void resize(OnnxOp *op, const Options *options, const Axis *axes) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  HloType type = hlo_type(x);
  Dims dims = NO_DIMS, changed = NO_DIMS;
  for (int d = 0; d < hlo_rank(x); d++) {
    dims_push(&dims, axes[d].outputs);
    if (changes(options, &axes[d])) dims_push(&changed, d);
  }
  Hlo *zeros = hlo_full(b, type, dims, 0);
  if (hlo_failed(b) || hlo_element_count(zeros) == 0) {
    onnx_set_output(op, 0, zeros);
    return;
  }
  NnTaps taps[HLO_MAX_RANK];
  for (int i = 0; i < changed.count; i++) taps[i] = tabulate(b, options, &axes[changed.at[i]]);
  bool is_integer = hlo_type_is(type, HLO_KIND_INTEGER),
       interpolates = options->method != NN_NEAREST;
  if (!nn_check(b, !interpolates || is_integer || hlo_type_is(type, HLO_KIND_FLOAT),
                "%s cannot be interpolated", hlo_type_name(type))) {
    return;
  }
  if (interpolates)
    x = hlo_convert(b, x, hlo_type_bytes(type) <= 2 || type == HLO_F32 ? HLO_F32 : HLO_F64);
  Hlo *y = nn_resample_each(b, x, changed, taps);
  for (int i = 0; options->mapping == CROP && i < changed.count; i++) {
    y = extrapolate(op, options, &axes[changed.at[i]], y, (int)changed.at[i]);
  }
  if (interpolates && is_integer) y = hlo_unary(b, HLO_ROUND_NEAREST_EVEN, y);
  onnx_set_output(op, 0, hlo_convert(b, y, type));
}

// Exporters leave out an input by giving an empty tensor too.
static bool is_given(OnnxOp *op, int index) {
  return onnx_has_input(op, index) && hlo_element_count(onnx_input(op, index)) > 0;
}

// Null after an error.
static const HloLiteral *list_input(OnnxOp *op, int index, const char *name, int count) {
  if (!nn_check(op->builder,
                is_given(op, index) && hlo_element_count(onnx_input(op, index)) == count,
                "%s must have %d values", name, count)) {
    return NULL;
  }
  const HloLiteral *list = onnx_constant_input(op, index);
  return hlo_failed(op->builder) ? NULL : list;
}

static void set_scale(OnnxOp *op, Axis *axis, float scale) {
  float outputs = scale * (float)axis->inputs;
  if (scale == 1 || !nn_check(op->builder, scale > 0 && outputs <= (float)MOST_TAPS,
                              "a dimension of size %lld cannot be scaled by %g",
                              (long long)axis->inputs, scale)) {
    return;
  }
  axis->scale = scale;
  axis->outputs = (int64_t)outputs;
}

static void read_scales(OnnxOp *op, int index, Dims listed, Axis *axes) {
  const HloLiteral *scales = list_input(op, index, "scales", listed.count);
  for (int i = 0; scales && i < listed.count; i++) {
    set_scale(op, &axes[listed.at[i]], (float)hlo_literal_get_double(scales, i));
  }
}

static void read_sizes(OnnxOp *op, int index, Dims listed, Axis *axes) {
  enum { STRETCH, NOT_LARGER, NOT_SMALLER };
  int policy = onnx_attr_choice(op, "keep_aspect_ratio_policy", "stretch not_larger not_smaller");
  const HloLiteral *sizes = list_input(op, index, "sizes", listed.count);
  if (!sizes) return;
  double common = NAN;
  for (int i = 0; i < listed.count; i++) {
    Axis *axis = &axes[listed.at[i]];
    axis->outputs = hlo_literal_get_int(sizes, i);
    if (axis->inputs > 0) axis->scale = (double)axis->outputs / (double)axis->inputs;
    common = (policy == NOT_LARGER ? fmin : fmax)(common, axis->scale);
  }
  for (int i = 0; policy != STRETCH && i < listed.count; i++) {
    Axis *axis = &axes[listed.at[i]];
    axis->scale = common;
    axis->outputs =
        (int64_t)fmin(fmax(round(common * (double)axis->inputs), -1), (double)HLO_MAX_ELEMENTS);
  }
}

static void read_crop(OnnxOp *op, Dims listed, Axis *axes) {
  const HloLiteral *roi = list_input(op, 1, "roi", 2 * listed.count);
  for (int i = 0; roi && i < listed.count; i++) {
    Axis *axis = &axes[listed.at[i]];
    axis->begin = hlo_literal_get_double(roi, i);
    axis->end = hlo_literal_get_double(roi, listed.count + i);
    nn_check(op->builder, isfinite(axis->begin) && isfinite(axis->end), "roi must be finite");
  }
}

// Returns the dimensions that the op's lists are about.
static Dims start_axes(OnnxOp *op, Axis *axes) {
  Dims dims = hlo_dims(onnx_input(op, 0));
  for (int d = 0; d < dims.count; d++) axes[d] = (Axis){dims.at[d], dims.at[d], 1, 0, 1};
  Dims listed = onnx_axes(op, onnx_attr_ints(op, "axes", NO_DIMS), dims.count);
  return listed.count > 0 ? listed : dims_range(0, dims.count);
}

static void lower_resize(OnnxOp *op) {
  enum { SCALES = 2, SIZES = 3 };
  Options options = {.method = onnx_attr_choice(op, "mode", "nearest linear cubic"),
                     .mapping = onnx_attr_choice(op, "coordinate_transformation_mode", MAPPINGS),
                     .rounding = onnx_attr_choice(op, "nearest_mode", ROUNDINGS),
                     .antialiases = onnx_attr_bool(op, "antialias", false),
                     .excludes_outside = onnx_attr_bool(op, "exclude_outside", false),
                     .cubic_coefficient = onnx_attr_float(op, "cubic_coeff_a", -0.75F)};
  Axis axes[HLO_MAX_RANK];
  Dims listed = start_axes(op, axes);
  if (!nn_check(op->builder, is_given(op, SCALES) != is_given(op, SIZES),
                "exactly one of scales and sizes must be given")) {
    return;
  }
  if (is_given(op, SIZES)) {
    read_sizes(op, SIZES, listed, axes);
  } else {
    read_scales(op, SCALES, listed, axes);
  }
  if (options.mapping == CROP) read_crop(op, listed, axes);
  resize(op, &options, axes);
}

// Upsample, and Resize in opset 10.
static void lower_upsample(OnnxOp *op) {
  bool is_linear = onnx_attr_choice(op, "mode", "nearest linear bilinear") > 0;
  Options options = {
      .method = is_linear ? NN_LINEAR : NN_NEAREST, .mapping = ASYMMETRIC, .rounding = BY_SCALE};
  Axis axes[HLO_MAX_RANK];
  Dims listed = start_axes(op, axes);
  if (op->input_count > 1) {
    read_scales(op, 1, listed, axes);
  } else {
    const float *scales;
    int count = onnx_attr_float_list(op, "scales", &scales);
    if (!nn_check(op->builder, count == listed.count, "scales must have %d values", listed.count))
      return;
    for (int d = 0; d < count; d++) set_scale(op, &axes[d], scales[d]);
  }
  resize(op, &options, axes);
}

static const OnnxLowering LOWERINGS[] = {
    {"Resize", lower_upsample, .since = 10, .inputs = {2, 2}, .attributes = "mode"},
    {"Resize", lower_resize, .since = 11, .inputs = {1, 4},
     .attributes = "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
                   "extrapolation_value keep_aspect_ratio_policy mode nearest_mode"},
    {"Upsample", lower_upsample, .inputs = {1, 1}, .attributes = "mode scales"},
    {"Upsample", lower_upsample, .since = 9, .inputs = {2, 2}, .attributes = "mode"},
};

const OnnxFamily onnx_resize_family = {"Resizing", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
