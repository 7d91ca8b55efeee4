// Activation functions, gated linear units and the softmaxes. f16 and bf16 are computed in f32.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/nn/softmax.h"
#include "compiler/import/onnx/ops/layer.h"

static void activate(OnnxOp *op, NnActivation activation) {
  onnx_set_narrowed_output(op, 0, nn_activate(op->builder, activation, onnx_wide_input(op, 0)));
}

// The variant is the kind.
static void lower_plain(OnnxOp *op) { activate(op, (NnActivation){.kind = op->variant}); }

// For an op that recurrent layers can name too.
static void lower_named(OnnxOp *op) {
  float alpha = onnx_attr_float(op, "alpha", 0), beta = onnx_attr_float(op, "beta", 0);
  OnnxActivationParameters parameters = {&alpha, &beta, onnx_has_attr(op, "alpha"),
                                         onnx_has_attr(op, "beta")};
  activate(op, onnx_named_activation(op, op->type, &parameters));
}

static void lower_relu(OnnxOp *op) {
  onnx_set_output(op, 0,
                  nn_activate(op->builder, (NnActivation){.kind = NN_RELU}, onnx_input(op, 0)));
}

static void lower_celu(OnnxOp *op) {
  float alpha = onnx_attr_float(op, "alpha", 1);
  nn_check(op->builder, alpha != 0, "alpha cannot be zero");
  activate(op, (NnActivation){NN_SCALED_ELU, .slope = 1 / alpha, .gain = alpha});
}

static void lower_selu(OnnxOp *op) {
  HloBuilder *b = op->builder;
  NnActivation elu = {NN_SCALED_ELU, .slope = 1, .gain = onnx_attr_float(op, "alpha", 1.6732632F)};
  Hlo *y = nn_activate(b, elu, onnx_wide_input(op, 0));
  onnx_set_narrowed_output(op, 0, hlo_scale(b, y, onnx_attr_float(op, "gamma", 1.050701F)));
}

static NnActivation read_gelu(OnnxOp *op) {
  bool is_exact = onnx_attr_choice(op, "approximate", "none tanh") == 0;
  return (NnActivation){.kind = is_exact ? NN_GELU : NN_GELU_BY_TANH};
}

static NnActivation read_swish(OnnxOp *op, float default_alpha) {
  return (NnActivation){NN_SWISH, .slope = onnx_attr_float(op, "alpha", default_alpha)};
}

static void lower_gelu(OnnxOp *op) { activate(op, read_gelu(op)); }
static void lower_swish(OnnxOp *op) { activate(op, read_swish(op, 1)); }
static void lower_quick_gelu(OnnxOp *op) { activate(op, read_swish(op, 1.702F)); }

static void lower_biased_gelu(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_wide_input(op, 0), *bias = onnx_layer_parameter(op, 1, DIMS(hlo_dim(x, -1)), x);
  if (bias) x = hlo_add(b, x, bias);
  onnx_set_narrowed_output(op, 0, nn_activate(b, (NnActivation){.kind = op->variant}, x));
}

static void lower_gated_unit(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *gate = onnx_wide_input(op, 0), *value = onnx_layer_parameter(op, 1, hlo_dims(gate), gate);
  gate = nn_activate(b, op->variant == NN_GELU ? read_gelu(op) : read_swish(op, 1), gate);
  onnx_set_narrowed_output(op, 0, hlo_mul(b, gate, value));
}

static void lower_prelu(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *slope = hlo_broadcast_to(b, onnx_input(op, 1), hlo_dims(x));
  onnx_set_output(op, 0, hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0), hlo_mul(b, x, slope), x));
}

static void lower_shrink(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = hlo_widen(b, onnx_input(op, 0));
  if (hlo_type_is(hlo_type(x), HLO_KIND_INTEGER)) x = hlo_convert(b, x, HLO_F64);
  float bias = onnx_attr_float(op, "bias", 0), limit = onnx_attr_float(op, "lambd", 0.5F);
  Hlo *above = hlo_keep_where(b, hlo_compare_to(b, HLO_GT, x, limit), hlo_offset(b, x, -bias));
  Hlo *is_below = hlo_compare_to(b, HLO_LT, x, -limit);
  onnx_set_narrowed_output(op, 0, hlo_select(b, is_below, hlo_offset(b, x, bias), above));
}

static Hlo *softmax_along(HloBuilder *b, OnnxSoftmax kind, Hlo *x, int axis) {
  if (kind == ONNX_HARDMAX) {
    return nn_is_hot(b, nn_arg_extreme(b, HLO_MAXIMUM, x, axis), axis, hlo_dim(x, axis));
  }
  NnSoftmax softmax = nn_softmax(b, x, axis);
  return kind == ONNX_SOFTMAX ? softmax.probabilities : softmax.logarithms;
}

Hlo *onnx_softmax(OnnxOp *op, OnnxSoftmax kind, Hlo *x, int64_t opset) {
  HloBuilder *b = op->builder;
  Dims dims = hlo_dims(x);
  bool flattens = opset < 13;
  int axis =
      onnx_axis(op, onnx_attr_int(op, "axis", flattens && dims.count > 1 ? 1 : -1), dims.count);
  if (flattens) {
    int64_t rest = dims_product(dims_slice(dims, axis, dims.count));
    x = hlo_reshape(b, x, dims_concat(dims_slice(dims, 0, axis), DIMS(rest)));
  }
  if (!hlo_failed(b) && hlo_element_count(x) > 0) x = softmax_along(b, kind, x, axis);
  return hlo_reshape(b, x, dims);
}

static void lower_softmax(OnnxOp *op) {
  onnx_set_narrowed_output(op, 0, onnx_softmax(op, op->variant, onnx_real_input(op, 0), op->opset));
}

static const OnnxLowering LOWERINGS[] = {
    {"Celu", lower_celu, .since = 12, .inputs = {1, 1}, .attributes = "alpha"},
    {"Elu", lower_named, .inputs = {1, 1}, .attributes = "alpha"},
    {"GeGLU", lower_gated_unit, NN_GELU, .since = 29, .inputs = {2, 2},
     .attributes = "approximate"},
    {"Gelu", lower_gelu, .since = 20, .inputs = {1, 1}, .attributes = "approximate"},
    {"HardSigmoid", lower_named, .inputs = {1, 1}, .attributes = "alpha beta"},
    {"HardSwish", lower_plain, NN_HARD_SWISH, .since = 14, .inputs = {1, 1}},
    {"Hardmax", lower_softmax, ONNX_HARDMAX, .inputs = {1, 1}, .attributes = "axis"},
    {"LeakyRelu", lower_named, .inputs = {1, 1}, .attributes = "alpha"},
    {"LogSoftmax", lower_softmax, ONNX_LOG_SOFTMAX, .inputs = {1, 1}, .attributes = "axis"},
    {"Mish", lower_plain, NN_MISH, .since = 18, .inputs = {1, 1}},
    {"PRelu", lower_prelu, .inputs = {2, 2}},
    {"Relu", lower_relu, .inputs = {1, 1}},
    {"Selu", lower_selu, .inputs = {1, 1}, .attributes = "alpha gamma"},
    {"Shrink", lower_shrink, .since = 9, .inputs = {1, 1}, .attributes = "bias lambd"},
    {"Sigmoid", lower_plain, NN_SIGMOID, .inputs = {1, 1}},
    {"Softmax", lower_softmax, ONNX_SOFTMAX, .inputs = {1, 1}, .attributes = "axis"},
    {"Softplus", lower_plain, NN_SOFTPLUS, .inputs = {1, 1}},
    {"Softsign", lower_plain, NN_SOFTSIGN, .inputs = {1, 1}},
    {"SwiGLU", lower_gated_unit, NN_SWISH, .since = 28, .inputs = {2, 2}, .attributes = "alpha"},
    {"Swish", lower_swish, .since = 24, .inputs = {1, 1}, .attributes = "alpha"},
    {"ThresholdedRelu", lower_named, .inputs = {1, 1}, .attributes = "alpha"},
};

const OnnxFamily onnx_activation_family = {"Activations", LOWERINGS, COUNT_OF(LOWERINGS), NULL};

static const OnnxLowering RUNTIME_LOWERINGS[] = {
    {"BiasGelu", lower_biased_gelu, NN_GELU, .inputs = {2, 2}},
    {"FastGelu", lower_biased_gelu, NN_GELU_BY_TANH, .inputs = {1, 2}},
    {"Gelu", lower_plain, NN_GELU, .inputs = {1, 1}},
    {"QuickGelu", lower_quick_gelu, .inputs = {1, 1}, .attributes = "alpha"},
};

const OnnxFamily onnx_runtime_activation_family = {"ONNX Runtime's activations", RUNTIME_LOWERINGS,
                                                   COUNT_OF(RUNTIME_LOWERINGS),
                                                   ONNX_RUNTIME_DOMAIN};
