// Normalisations. f16 and bf16 are computed in f32, whatever stash_type says.
#include "compiler/import/nn/normalisation.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/onnx/ops/layer.h"

static float read_epsilon(OnnxOp *op) { return onnx_attr_float(op, "epsilon", 1e-5F); }

// Input `index` of a batch normalisation, moved towards this batch's statistic.
static void set_running_statistic(OnnxOp *op, int output, int index, Hlo *statistic) {
  HloBuilder *b = op->builder;
  Hlo *given = onnx_input(op, index);
  float momentum = onnx_attr_float(op, "momentum", 0.9F);
  statistic = hlo_reshape(b, statistic, hlo_dims(given));
  Hlo *running = hlo_add(b, hlo_scale(b, hlo_convert(b, given, hlo_type(statistic)), momentum),
                         hlo_scale(b, statistic, 1 - momentum));
  onnx_set_output(op, output, hlo_convert(b, running, hlo_type(given)));
  onnx_set_output(op, output + 2, hlo_convert(b, statistic, hlo_type(given)));
}

static void lower_batch_norm(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_wide_input(op, 0);
  Dims dims = hlo_dims(x);
  bool is_spatial = onnx_attr_bool(op, "spatial", true);
  Dims features = is_spatial ? DIMS(hlo_dim(x, 1)) : dims_slice(dims, 1, dims.count);
  int64_t count = dims_product(features);
  if (!is_spatial || dims.count < 2) x = hlo_reshape(b, x, DIMS(hlo_dim(x, 0), count));
  Hlo *operands[5] = {x};
  for (int i = 1; i < 5; i++)
    operands[i] = hlo_reshape(b, onnx_layer_parameter(op, i, features, x), DIMS(count));
  bool trains = op->opset < 14 ? op->output_count > 1 : onnx_attr_bool(op, "training_mode", false);
  Hlo *y = hlo_batch_norm(b, trains ? HLO_BATCH_NORM_TRAINING : HLO_BATCH_NORM_INFERENCE, operands,
                          (HloBatchNorm){read_epsilon(op), 1});
  if (trains) {
    for (int i = 1; i <= 2; i++)
      set_running_statistic(op, i, i + 2, hlo_get_tuple_element(b, y, i));
    y = hlo_get_tuple_element(b, y, 0);
  }
  onnx_set_narrowed_output(op, 0, hlo_reshape(b, y, dims));
}

// Applies inputs 1 and 2, which have a value for each index in dimension 1.
static Hlo *scale_channels(OnnxOp *op, Hlo *x) {
  HloBuilder *b = op->builder;
  Dims channels = DIMS(hlo_dim(x, 1));
  Hlo *scale = hlo_broadcast(b, onnx_layer_parameter(op, 1, channels, x), hlo_dims(x), DIMS(1));
  return nn_add_bias(b, hlo_mul(b, x, scale), onnx_layer_parameter(op, 2, channels, x), 1);
}

static Hlo *standardise_images(OnnxOp *op, Hlo *x) {
  return nn_standardise(op->builder, x, dims_range(2, hlo_rank(x)), read_epsilon(op)).values;
}

static void lower_instance_norm(OnnxOp *op) {
  Hlo *x = onnx_real_input(op, 0);
  if (!onnx_check_image(op, x)) return;
  onnx_set_narrowed_output(op, 0, scale_channels(op, standardise_images(op, x)));
}

// Before opset 21, the scale and the bias have a value for each group, not for each channel.
static void lower_group_norm(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_real_input(op, 0);
  Dims dims = hlo_dims(x);
  int64_t groups = onnx_count_attr(op, "num_groups");
  if (!nn_check(b, dims.count >= 2 && dims.at[1] % groups == 0,
                "the input's channels do not divide into %lld groups", (long long)groups)) {
    return;
  }
  Dims grouped = dims_insert(dims, 1, groups);
  grouped.at[2] /= groups;
  Hlo *y = standardise_images(op, hlo_reshape(b, x, grouped));
  y = op->opset < 21 ? hlo_reshape(b, scale_channels(op, y), dims)
                     : scale_channels(op, hlo_reshape(b, y, dims));
  onnx_set_narrowed_output(op, 0, y);
}

enum { CENTRED, UNCENTRED };

static NnStandardised standardise(OnnxOp *op, Hlo *x, Dims axes, float epsilon) {
  return (op->variant == CENTRED ? nn_standardise : nn_standardise_uncentred)(op->builder, x, axes,
                                                                              epsilon);
}

// Only a centred one has a bias and gives its mean. The others' results have their scale's type.
static void lower_layer_norm(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_real_input(op, 0), *scale = onnx_real_input(op, 1);
  int axis = onnx_axis(op, onnx_attr_int(op, "axis", -1), hlo_rank(x));
  HloType stash = onnx_type_storage(onnx_attr_type(op, "stash_type", ONNX_FLOAT));
  if (!nn_check(b, hlo_type_is(stash, HLO_KIND_FLOAT), "stash_type must be a floating-point type"))
    return;
  bool is_centred = op->variant == CENTRED;
  HloType type = hlo_type(is_centred ? x : scale);
  if (stash == HLO_F64) x = hlo_convert(b, x, stash);
  NnStandardised s = standardise(op, x, dims_range(axis, hlo_rank(x)), read_epsilon(op));
  Hlo *y =
      nn_scale_and_shift(b, s.values, scale, onnx_has_input(op, 2) ? onnx_real_input(op, 2) : NULL);
  onnx_set_output(op, 0, hlo_convert(b, y, type));
  if (is_centred) onnx_set_output(op, 1, hlo_convert(b, s.mean, stash));
  onnx_set_output(op, is_centred ? 2 : 1, hlo_convert(b, s.inverse_deviation, stash));
}

static void lower_skip_layer_norm(OnnxOp *op) {
  HloBuilder *b = op->builder;
  bool is_centred = op->variant == CENTRED;
  Hlo *x = onnx_wide_input(op, 0);
  Dims width = DIMS(hlo_dim(x, -1));
  x = nn_scale_and_shift(b, x, NULL, onnx_layer_parameter(op, is_centred ? 4 : 3, width, x));
  x = nn_scale_and_shift(b, x, NULL, onnx_real_input(op, 1));
  NnStandardised s =
      standardise(op, x, DIMS(hlo_rank(x) - 1), onnx_attr_float(op, "epsilon", 1e-12F));
  Hlo *gamma = onnx_layer_parameter(op, 2, width, x);
  Hlo *beta = is_centred ? onnx_layer_parameter(op, 3, width, x) : NULL;
  onnx_set_narrowed_output(op, 0, nn_scale_and_shift(b, s.values, gamma, beta));
  onnx_set_output(op, 1, hlo_convert(b, s.mean, HLO_F32));
  onnx_set_output(op, 2, hlo_convert(b, s.inverse_deviation, HLO_F32));
  onnx_set_narrowed_output(op, 3, x);
}

static void lower_mean_variance_norm(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_wide_input(op, 0);
  Dims axes = onnx_axes(op, onnx_attr_ints(op, "axes", DIMS(0, 2, 3)), hlo_rank(x));
  if (axes.count == 0) axes = dims_range(0, hlo_rank(x));
  Hlo *centred = hlo_sub(b, x, nn_mean_over(b, x, axes));
  Hlo *deviation = hlo_sqrt(b, nn_mean_over(b, hlo_square(b, centred), axes));
  deviation = hlo_offset(b, deviation, onnx_attr_float(op, "epsilon", 1e-9F));
  onnx_set_narrowed_output(op, 0, hlo_div(b, centred, deviation));
}

static void lower_lp_norm(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_wide_input(op, 0);
  Dims axis = DIMS(onnx_axis(op, onnx_attr_int(op, "axis", -1), hlo_rank(x)));
  int64_t p = onnx_attr_int(op, "p", 2);
  nn_check(b, p == 1 || p == 2, "p must be 1 or 2");
  Hlo *norm = p == 1 ? nn_sum_over(b, hlo_abs(b, x), axis)
                     : hlo_sqrt(b, nn_sum_over(b, hlo_square(b, x), axis));
  Hlo *y = hlo_keep_where(b, hlo_compare_to(b, HLO_NE, norm, 0), hlo_div(b, x, norm));
  onnx_set_narrowed_output(op, 0, y);
}

static void lower_local_response_norm(OnnxOp *op) {
  int64_t size = onnx_count_attr(op, "size");
  NnLocalResponse options = {.axis = 1,
                             .before = (size - 1) / 2,
                             .after = size / 2,
                             .bias = onnx_attr_float(op, "bias", 1),
                             .alpha = onnx_attr_float(op, "alpha", 1e-4F) / (float)size,
                             .beta = onnx_attr_float(op, "beta", 0.75F)};
  onnx_set_narrowed_output(op, 0,
                           nn_normalise_locally(op->builder, onnx_wide_input(op, 0), options));
}

#define LAYER_ATTRIBUTES "axis epsilon stash_type"

// ONNX Runtime puts LayerNormalization in any opset, and its simplified form in ONNX's domain too.
static const OnnxLowering LOWERINGS[] = {
    {"BatchNormalization", lower_batch_norm, .inputs = {5, 5},
     .attributes = "epsilon momentum spatial training_mode"},
    {"GroupNormalization", lower_group_norm, .since = 18, .inputs = {3, 3},
     .attributes = "epsilon num_groups stash_type"},
    {"InstanceNormalization", lower_instance_norm, .inputs = {3, 3}, .attributes = "epsilon"},
    {"LRN", lower_local_response_norm, .inputs = {1, 1}, .attributes = "alpha beta bias size"},
    {"LayerNormalization", lower_layer_norm, CENTRED, .inputs = {2, 3},
     .attributes = LAYER_ATTRIBUTES},
    {"LpNormalization", lower_lp_norm, .inputs = {1, 1}, .attributes = "axis p"},
    {"MeanVarianceNormalization", lower_mean_variance_norm, .since = 9, .inputs = {1, 1},
     .attributes = "axes epsilon"},
    {"RMSNormalization", lower_layer_norm, UNCENTRED, .since = 23, .inputs = {2, 2},
     .attributes = LAYER_ATTRIBUTES},
    {"SimplifiedLayerNormalization", lower_layer_norm, UNCENTRED, .inputs = {2, 2},
     .attributes = LAYER_ATTRIBUTES},
};

const OnnxFamily onnx_normalisation_family = {"Normalisation", LOWERINGS, COUNT_OF(LOWERINGS),
                                              NULL};

static const OnnxLowering RUNTIME_LOWERINGS[] = {
    {"SkipLayerNormalization", lower_skip_layer_norm, CENTRED, .inputs = {3, 5},
     .attributes = "epsilon"},
    {"SkipSimplifiedLayerNormalization", lower_skip_layer_norm, UNCENTRED, .inputs = {3, 4},
     .attributes = "epsilon"},
};

const OnnxFamily onnx_runtime_normalisation_family = {
    "ONNX Runtime's normalisations", RUNTIME_LOWERINGS, COUNT_OF(RUNTIME_LOWERINGS),
    ONNX_RUNTIME_DOMAIN};
