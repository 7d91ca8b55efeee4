// Products and convolutions. Each is of floats, of floats by 8-bit weights, or of levels.
#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/sizes.h"
#include "compiler/import/tflite/ops/weights.h"
#include "compiler/import/tflite/ops/windows.h"

// Where an op has its operands, and what it ends with.
typedef struct Layer {
  int input, weights, bias;
  int output_dimension;  // Of the stored weights.
  TfliteActivation activation;
  bool rounds_once;
} Layer;

static Hlo *bias_of(TfliteOp *op, const Layer *layer, int64_t outputs) {
  Hlo *bias = tflite_optional_input(op, layer->bias);
  if (!bias || hlo_element_count(bias) == 0) return NULL;
  tflite_check(op, hlo_element_count(bias) == outputs,
               "the bias must have one value for each output");
  return hlo_reshape(op->builder, bias, DIMS(outputs));
}

static void set_real_output(TfliteOp *op, const Layer *layer, Hlo *sums) {
  Hlo *bias = bias_of(op, layer, hlo_dim(sums, -1));
  tflite_set_clamped_output(op, layer->activation, bias ? hlo_add(op->builder, sums, bias) : sums);
}

// What a layer of levels has besides its weights' values.
typedef struct IntegerLayer {
  NnIntegers x;
  TfliteChannels channels;
  Hlo *bias;
} IntegerLayer;

static IntegerLayer integer_layer(TfliteOp *op, const Layer *layer) {
  const Hlo *weights = tflite_input(op, layer->weights);
  const int64_t outputs = hlo_dim(weights, layer->output_dimension);
  IntegerLayer parts = {.x = tflite_integers_input(op, layer->input)};
  parts.channels = tflite_channels(op, tflite_input_tensor(op, layer->weights),
                                   layer->output_dimension, outputs);
  parts.bias = bias_of(op, layer, outputs);
  tflite_check(op, hlo_type_bytes(hlo_type(weights)) <= hlo_type_bytes(hlo_type(parts.x.levels)),
               "the weights cannot have more bits than the input");
  tflite_check(op, !parts.bias || hlo_type_is(hlo_type(parts.bias), HLO_KIND_INTEGER),
               "the bias of a quantised layer must hold integers");
  return parts;
}

static void set_integer_output(TfliteOp *op, const Layer *layer, const IntegerLayer *parts,
                               Hlo *sums) {
  HloBuilder *b = op->builder;
  const NnAffine input = tflite_input_affine(op, layer->input);
  const double output_scale = tflite_output_affine(op).scale;
  const int64_t count = parts->channels.count;
  NnMultiplier *multipliers = ARENA_ARRAY(op->scope->importer->scratch, NnMultiplier, count);
  for (int64_t i = 0; i < count; i++) {
    double product = (double)input.scale * parts->channels.scales[i];
    if (input.type == HLO_U8 && !layer->rounds_once) product = (float)product;
    multipliers[i] = nn_multiplier(product / output_scale);
  }
  // The bias's type is that of the reference's sums.
  if (parts->bias && hlo_type(parts->bias) == HLO_S32) sums = hlo_convert(b, sums, HLO_S32);
  const NnRescaling in_steps = hlo_type(sums) == HLO_S64 ? NN_SHORT_MANTISSA : NN_ROUND_TWICE;
  sums = nn_rescale_channels(b, sums, multipliers, count,
                             layer->rounds_once ? NN_ROUND_ONCE : in_steps);
  tflite_set_centred_output(op, layer->activation, sums);
}

// x is the input, as [..., rows, inputs].
static void multiply(TfliteOp *op, const Layer *layer, Hlo *x, bool is_asymmetric) {
  HloBuilder *b = op->builder;
  const bool is_transposed =
      layer->output_dimension != hlo_rank(tflite_input(op, layer->weights)) - 1;
  if (!tflite_input_has_levels(op, layer->input)) {
    TfliteWeights weights = tflite_weights_input(op, layer->weights, layer->output_dimension);
    if (is_transposed) weights.values = hlo_matrix_transpose(b, weights.values);
    set_real_output(op, layer, tflite_weigh(b, x, weights, is_asymmetric));
    return;
  }
  IntegerLayer parts = integer_layer(op, layer);
  parts.x.levels = x;
  NnIntegers weights = {tflite_input(op, layer->weights), parts.channels.zero_point};
  if (is_transposed) weights.levels = hlo_matrix_transpose(b, weights.levels);
  set_integer_output(op, layer, &parts, nn_integer_product(b, parts.x, weights, parts.bias));
}

static void lower_fully_connected(TfliteOp *op) {
  enum { FUSED_ACTIVATION, WEIGHTS_FORMAT, KEEP_NUM_DIMS, ASYMMETRIC_INPUTS, QUANT_SPEC = 5 };
  HloBuilder *b = op->builder;
  const Layer layer = {0, 1, 2, 0, tflite_activation_option(op, FUSED_ACTIVATION), true};
  Hlo *x = tflite_input(op, 0);
  const int64_t inputs = hlo_dim(tflite_input_of_rank(op, 1, 2), 1);
  tflite_check(op, tflite_byte_option(op, WEIGHTS_FORMAT) == 0,
               "shuffled weights are not supported");
  tflite_check(op, flat_bytes(op->options, QUANT_SPEC).size == 0, "quant_spec is not supported");
  if (!tflite_check(op, inputs > 0 && hlo_element_count(x) % inputs == 0,
                    "the input does not divide into rows that fit the weights")) {
    return;
  }
  const bool keeps_dims = tflite_byte_option(op, KEEP_NUM_DIMS), is_vector = hlo_rank(x) == 1;
  if (!keeps_dims || is_vector) x = hlo_reshape(b, x, DIMS(hlo_element_count(x) / inputs, inputs));
  multiply(op, &layer, x, tflite_byte_option(op, ASYMMETRIC_INPUTS));
  if (keeps_dims && is_vector && !hlo_failed(b)) {
    Hlo *row = tflite_tensor_value(op->scope, op->node->outputs.at[0]).array;
    tflite_set_output(op, 0, hlo_reshape(b, row, DIMS(hlo_dim(row, 1))));
  }
}

static void lower_batch_matmul(TfliteOp *op) {
  enum { ADJ_X, ADJ_Y, ASYMMETRIC_INPUTS };
  Hlo *x = tflite_input(op, 0);
  const int rank = hlo_rank(tflite_input(op, 1));
  if (!tflite_check(op, hlo_rank(x) >= 2 && rank >= 2, "both inputs must be matrices")) return;
  if (tflite_byte_option(op, ADJ_X)) x = hlo_matrix_transpose(op->builder, x);
  const int output_dimension = rank - (tflite_byte_option(op, ADJ_Y) ? 2 : 1);
  const Layer layer = {0, 1, TFLITE_LEFT_OUT, output_dimension, TFLITE_NO_ACTIVATION, false};
  if (tflite_input_has_levels(op, 0) && tflite_output_tensor(op, 0)->type.held_as == HLO_S32) {
    hlo_fail(op->builder, "a result of int32 sums is not supported");
  }
  multiply(op, &layer, x, tflite_byte_option(op, ASYMMETRIC_INPUTS));
}

typedef struct Convolution {
  Layer layer;
  NnConvolution geometry;
  Dims filter_order;   // From the stored filter to (spatial..., inputs, outputs).
  Dims grown;          // The result's dimensions if it is transposed, or none.
  bool is_asymmetric;  // How floats are quantised for weights of 8 bits.
} Convolution;

static Hlo *convolve_integers(HloBuilder *b, const Convolution *c, NnIntegers x, NnIntegers filter,
                              Hlo *bias) {
  filter.levels = hlo_transpose(b, filter.levels, c->filter_order);
  if (c->grown.count == 0) return nn_integer_convolution(b, x, filter, bias, &c->geometry);
  // Here the channels are the inputs of the convolution that is run backwards.
  if (filter.zero_point)
    filter.zero_point =
        hlo_reshape(b, filter.zero_point, DIMS(hlo_element_count(filter.zero_point), 1));
  return nn_integer_transposed_convolution(b, x, filter, bias, c->grown, &c->geometry);
}

// Each image has a range of its own. Padding is done first, since zero is one of the levels.
static Hlo *convolve_dynamically(HloBuilder *b, Convolution c, Hlo *x, TfliteWeights filter) {
  if (c.grown.count == 0 && c.is_asymmetric)
    x = sized_pad_for_window(b, x, hlo_scalar_like(b, x, 0), &c.geometry.window);
  const NnDynamicLevels image =
      nn_quantise_dynamically(b, x, dims_range(1, hlo_rank(x)), !c.is_asymmetric);
  Hlo *sums = convolve_integers(b, &c, image.integers, (NnIntegers){filter.values, NULL}, NULL);
  return tflite_scale_sums(b, sums, image.scale, filter);
}

static void convolve(TfliteOp *op, const Convolution *c) {
  HloBuilder *b = op->builder;
  const Layer *layer = &c->layer;
  if (hlo_failed(b)) return;
  if (tflite_input_has_levels(op, layer->input)) {
    const IntegerLayer parts = integer_layer(op, layer);
    const NnIntegers filter = {tflite_input(op, layer->weights), parts.channels.zero_point};
    set_integer_output(op, layer, &parts, convolve_integers(b, c, parts.x, filter, parts.bias));
    return;
  }
  Hlo *x = tflite_input(op, layer->input);
  const TfliteWeights weights = tflite_weights_input(op, layer->weights, layer->output_dimension);
  if (weights.scales) {
    set_real_output(op, layer, convolve_dynamically(b, *c, x, weights));
    return;
  }
  Hlo *filter = hlo_transpose(b, weights.values, c->filter_order);
  set_real_output(op, layer,
                  c->grown.count == 0
                      ? nn_convolve(b, x, filter, &c->geometry)
                      : nn_convolve_transposed(b, x, filter, c->grown, &c->geometry));
}

// Of the stored filter's spatial dimensions, which start at `first`.
static Dims filter_sizes(TfliteOp *op, int index, int first, int count) {
  const Hlo *filter = tflite_input_of_rank(op, index, count + 2);
  Dims sizes = NO_DIMS;
  for (int d = 0; d < count; d++) dims_push(&sizes, hlo_dim(filter, first + d));
  return sizes;
}

static bool has_unequal_scales(const TfliteTensor *tensor) {
  for (int i = 1; i < tensor->scales.count; i++) {
    if (flat_float_at(tensor->scales, i) != flat_float_at(tensor->scales, 0)) return true;
  }
  return false;
}

// The filter is [outputs, height, width, inputs of one group].
static void lower_convolution(TfliteOp *op) {
  enum { FUSED_ACTIVATION = 3, DILATIONS };
  const Hlo *x = tflite_input(op, 0);
  Convolution c = {{0, 1, 2, 0, tflite_activation_option(op, FUSED_ACTIVATION), false},
                   .filter_order = DIMS(1, 2, 3, 0)};
  c.geometry.window = tflite_window(op, hlo_dims(x), filter_sizes(op, 1, 1, 2),
                                    tflite_spatial_options(op, DILATIONS, 2, 1));
  c.is_asymmetric = has_unequal_scales(tflite_input_tensor(op, 1)) ||
                    hlo_dim(x, 3) != hlo_dim(tflite_input(op, 1), 3);
  convolve(op, &c);
}

// The filter is [1, height, width, outputs], which gives the depth multiplier.
static void lower_depthwise_convolution(TfliteOp *op) {
  enum { FUSED_ACTIVATION = 4, DILATIONS };
  Convolution c = {{0, 1, 2, 3, tflite_activation_option(op, FUSED_ACTIVATION), false},
                   .filter_order = DIMS(1, 2, 0, 3),
                   .is_asymmetric = true};
  c.geometry.window = tflite_window(op, hlo_dims(tflite_input(op, 0)), filter_sizes(op, 1, 1, 2),
                                    tflite_spatial_options(op, DILATIONS, 2, 1));
  tflite_check(op, hlo_dim(tflite_input(op, 1), 0) == 1, "the filter's first dimension must be 1");
  convolve(op, &c);
}

// Its inputs are the result's dimensions, a filter of [outputs, height, width, inputs], the image
// and the bias.
static void lower_transposed_convolution(TfliteOp *op) {
  enum { FUSED_ACTIVATION = 3 };
  Convolution c = {{2, 1, 3, 0, tflite_activation_option(op, FUSED_ACTIVATION), false},
                   .filter_order = DIMS(1, 2, 0, 3),
                   .is_asymmetric = true};
  c.grown = tflite_sizes_input(op, 0);
  c.geometry.window = tflite_window(op, c.grown, filter_sizes(op, 1, 1, 2), DIMS(1, 1));
  convolve(op, &c);
}

// The filter is [depth, height, width, inputs, outputs], with the last two swapped if it is
// transposed.
static void lower_convolution_3d(TfliteOp *op) {
  enum { FUSED_ACTIVATION = 4, DILATIONS };
  const bool is_transposed = op->variant;
  const TfliteActivation activation = tflite_activation_option(op, FUSED_ACTIVATION);
  Convolution c = {{0, 1, 2, 4, activation, false}, .filter_order = dims_range(0, 5)};
  if (is_transposed) {
    c.layer = (Layer){2, 1, 3, 3, activation, false};
    c.grown = tflite_sizes_input(op, 0);
  }
  c.geometry.window =
      tflite_window(op, is_transposed ? c.grown : hlo_dims(tflite_input(op, 0)),
                    filter_sizes(op, 1, 0, 3), tflite_spatial_options(op, DILATIONS, 3, 1));
  convolve(op, &c);
}

static const TfliteLowering LOWERINGS[] = {
    {"BATCH_MATMUL", lower_batch_matmul, 0, TFLITE_BATCH_MATMUL_OPTIONS, TFLITE_QUANTISED},
    {"CONV_2D", lower_convolution, 0, TFLITE_CONV_2D_OPTIONS, TFLITE_QUANTISED},
    {"CONV_3D", lower_convolution_3d, false, TFLITE_CONV_3D_OPTIONS, TFLITE_PLAIN},
    {"CONV_3D_TRANSPOSE", lower_convolution_3d, true, TFLITE_CONV_3D_OPTIONS, TFLITE_PLAIN},
    {"DEPTHWISE_CONV_2D", lower_depthwise_convolution, 0, TFLITE_DEPTHWISE_CONV_2D_OPTIONS,
     TFLITE_QUANTISED},
    {"FULLY_CONNECTED", lower_fully_connected, 0, TFLITE_FULLY_CONNECTED_OPTIONS, TFLITE_QUANTISED},
    {"TRANSPOSE_CONV", lower_transposed_convolution, 0, TFLITE_TRANSPOSE_CONV_OPTIONS,
     TFLITE_QUANTISED},
};

const TfliteFamily tflite_contraction_family = {"Products and convolutions", LOWERINGS,
                                                COUNT_OF(LOWERINGS)};
