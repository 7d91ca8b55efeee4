// Biases, batch normalisation and local response normalisation: the ops that work by channel.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/normalisation.h"
#include "compiler/import/tensorflow/ops/activations.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/ops/window.h"

static int channel_dimension(TfOp *op, const Hlo *x) {
  if (hlo_rank(x) >= 2) return tf_channel_dimension(op, hlo_rank(x));
  hlo_fail(op->builder, "the input must have at least two dimensions");
  return 0;
}

static Hlo *channel_input(TfOp *op, int index, const Hlo *x) {
  Hlo *values = tf_input(op, index);
  int64_t channels = hlo_dim(x, channel_dimension(op, x));
  if (dims_equal(hlo_dims(values), DIMS(channels))) return values;
  return hlo_fail(op->builder, "input %d must be a vector of the %lld channels", index,
                  (long long)channels);
}

static void lower_bias_add(TfOp *op) {
  Hlo *x = tf_input(op, 0), *bias = channel_input(op, 1, x);
  tf_set_output(op, 0, nn_add_bias(op->builder, x, bias, channel_dimension(op, x)));
}

static void lower_bias_gradient(TfOp *op) {
  Hlo *dy = tf_widened_input(op, 0);
  tf_set_rounded_output(op, nn_sum_by_channel(op->builder, dy, channel_dimension(op, dy)));
}

static HloBatchNorm batch_norm_options(TfOp *op, const Hlo *x) {
  return (HloBatchNorm){tf_attr_float(op, "epsilon", 0.0001F), channel_dimension(op, x)};
}

// The batch's statistic, blended with the running one at `index` if the node asks for that.
static Hlo *running_statistic(TfOp *op, int index, const Hlo *x, Hlo *statistic) {
  HloBuilder *b = op->builder;
  double factor = tf_attr_float(op, "exponential_avg_factor", 1);
  if (factor == 1) return statistic;
  return hlo_add(b, hlo_scale(b, channel_input(op, index, x), 1 - factor),
                 hlo_scale(b, statistic, factor));
}

// Only _FusedBatchNormEx has a side input or an activation.
static Hlo *add_and_activate(TfOp *op, Hlo *y) {
  enum { SIDE_INPUT = 5 };
  tf_check(op, op->input_count <= SIDE_INPUT + 1, "there can be only one side input");
  if (op->input_count > SIDE_INPUT) {
    Hlo *side = tf_input(op, SIDE_INPUT);
    tf_check_dims(op, "the side input", side, hlo_dims(y));
    y = hlo_add(op->builder, y, hlo_convert(op->builder, side, hlo_type(y)));
  }
  return tf_fused_activation(op, tf_attr_string(op, "activation_mode", "Identity"), y);
}

// The variant is the version. The reserve spaces carry the statistics to the gradient.
static void lower_batch_norm(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *input = tf_input(op, 0), *scale = channel_input(op, 1, input);
  Hlo *x = hlo_convert(b, input, hlo_type(scale)), *offset = channel_input(op, 2, x);
  HloBatchNorm options = batch_norm_options(op, x);
  Hlo *y, *mean, *variance;
  if (tf_attr_bool(op, "is_training", true)) {
    Hlo *results = hlo_batch_norm(b, HLO_BATCH_NORM_TRAINING, (Hlo *[]){x, scale, offset}, options);
    y = hlo_get_tuple_element(b, results, 0);
    mean = hlo_get_tuple_element(b, results, 1);
    variance = hlo_get_tuple_element(b, results, 2);
    double count = (double)dims_product(dims_erase(hlo_dims(x), options.feature_index));
    Hlo *unbiased = hlo_scale(b, variance, count > 1 ? count / (count - 1) : 1);
    tf_set_output(op, 1, running_statistic(op, 3, x, mean));
    tf_set_output(op, 2, running_statistic(op, 4, x, unbiased));
  } else {
    mean = channel_input(op, 3, x);
    variance = channel_input(op, 4, x);
    Hlo *operands[] = {x, scale, offset, mean, variance};
    y = hlo_batch_norm(b, HLO_BATCH_NORM_INFERENCE, operands, options);
    tf_set_output(op, 1, mean);
    tf_set_output(op, 2, variance);
  }
  tf_set_output(op, 0, hlo_convert(b, add_and_activate(op, y), hlo_type(input)));
  tf_set_output(op, 3, mean);
  tf_set_output(op, 4, variance);
  if (op->variant == 3) tf_set_output(op, 5, hlo_scalar(b, hlo_type(scale), 0));
}

static void lower_batch_norm_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *input = tf_input(op, 1), *scale = channel_input(op, 2, input);
  Hlo *mean = channel_input(op, 3, input), *variance = channel_input(op, 4, input);
  Hlo *x = hlo_convert(b, input, hlo_type(scale));
  Hlo *dy = hlo_convert(b, tf_input(op, 0), hlo_type(scale));
  Hlo *operands[] = {x, scale, mean, variance, dy};
  Hlo *gradients = tf_attr_bool(op, "is_training", true)
                       ? hlo_batch_norm(b, HLO_BATCH_NORM_GRAD, operands, batch_norm_options(op, x))
                       : nn_frozen_batch_norm_gradients(b, operands, batch_norm_options(op, x));
  tf_set_output(op, 0, hlo_convert(b, hlo_get_tuple_element(b, gradients, 0), hlo_type(input)));
  for (int i = 1; i <= 2; i++) tf_set_output(op, i, hlo_get_tuple_element(b, gradients, i));
  for (int i = 3; i <= 4; i++) tf_set_output(op, i, hlo_full(b, hlo_type(scale), DIMS(0), 0));
}

static void lower_global_batch_norm(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0), *mean = channel_input(op, 1, x), *variance = channel_input(op, 2, x);
  Hlo *scale = tf_attr_bool(op, "scale_after_normalization", false) ? channel_input(op, 4, x)
                                                                    : hlo_like(b, mean, 1);
  Hlo *operands[] = {x, scale, channel_input(op, 3, x), mean, variance};
  HloBatchNorm options = {tf_attr_float(op, "variance_epsilon", 0), channel_dimension(op, x)};
  tf_set_output(op, 0, hlo_batch_norm(b, HLO_BATCH_NORM_INFERENCE, operands, options));
}

static NnLocalResponse read_local_response(TfOp *op) {
  int64_t radius = tf_attr_int(op, "depth_radius", 5);
  if (!tf_check(op, radius >= 0, "depth_radius must not be negative")) radius = 0;
  return (NnLocalResponse){.axis = 3,
                           .before = radius,
                           .after = radius,
                           .bias = tf_attr_float(op, "bias", 1),
                           .alpha = tf_attr_float(op, "alpha", 1),
                           .beta = tf_attr_float(op, "beta", 0.5F)};
}

static void lower_lrn(TfOp *op) {
  Hlo *x = hlo_widen(op->builder, tf_image_input(op, 0, 4));
  tf_set_rounded_output(op, nn_normalise_locally(op->builder, x, read_local_response(op)));
}

static void lower_lrn_gradient(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *dy = hlo_widen(b, tf_image_input(op, 0, 4)), *x = hlo_widen(b, tf_image_input(op, 1, 4));
  Hlo *y = hlo_widen(b, tf_image_input(op, 2, 4));
  tf_set_rounded_output(op, nn_local_normalisation_gradient(b, x, y, dy, read_local_response(op)));
}

#define BATCH_NORM_OUTPUTS "y batch_mean batch_variance reserve_space_1 reserve_space_2"
#define GRADIENT_OUTPUTS "x_backprop scale_backprop offset_backprop "

static const TfLowering LOWERINGS[] = {
    {"BatchNormWithGlobalNormalization", lower_global_batch_norm, 0, NULL},
    {"BiasAdd", lower_bias_add, 0, NULL},
    {"BiasAddGrad", lower_bias_gradient, 0, NULL},
    {"BiasAddV1", lower_bias_add, 0, NULL},
    {"FusedBatchNorm", lower_batch_norm, 1, BATCH_NORM_OUTPUTS},
    {"FusedBatchNormGrad", lower_batch_norm_gradient, 0,
     GRADIENT_OUTPUTS "reserve_space_3 reserve_space_4"},
    {"FusedBatchNormGradV2", lower_batch_norm_gradient, 0,
     GRADIENT_OUTPUTS "reserve_space_3 reserve_space_4"},
    {"FusedBatchNormGradV3", lower_batch_norm_gradient, 0,
     GRADIENT_OUTPUTS "reserve_space_4 reserve_space_5"},
    {"FusedBatchNormV2", lower_batch_norm, 2, BATCH_NORM_OUTPUTS},
    {"FusedBatchNormV3", lower_batch_norm, 3, BATCH_NORM_OUTPUTS " reserve_space_3"},
    {"LRN", lower_lrn, 0, NULL},
    {"LRNGrad", lower_lrn_gradient, 0, NULL},
    {"_FusedBatchNormEx", lower_batch_norm, 3, BATCH_NORM_OUTPUTS " reserve_space_3"},
};

const TfFamily tf_normalization_family = {"Biases and normalisation", LOWERINGS,
                                          COUNT_OF(LOWERINGS)};
