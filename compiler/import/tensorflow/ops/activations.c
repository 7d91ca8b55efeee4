// Activation functions, and the gradients of those and of elementwise math.
#include "compiler/import/tensorflow/ops/activations.h"

#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/activation.h"

static NnActivation read_activation(TfOp *op, NnActivationKind kind, const char *slope_attribute) {
  return (NnActivation){
      kind, .slope = kind == NN_LEAKY_RELU ? tf_attr_float(op, slope_attribute, 0.2F) : 0};
}

static void lower_activation(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  tf_set_output(op, 0, nn_activate(op->builder, read_activation(op, op->variant, "alpha"), x));
}

Hlo *tf_fused_activation(TfOp *op, const char *name, Hlo *x) {
  static const struct {
    const char *name;
    NnActivationKind kind;
  } FUSED[] = {
      {"Identity", NN_IDENTITY},
      {"Relu", NN_RELU},
      {"Relu6", NN_RELU6},
      {"Elu", NN_ELU},
      {"LeakyRelu", NN_LEAKY_RELU},
      {"Tanh", NN_TANH},
      {"Sigmoid", NN_SIGMOID},
      {"GeluExact", NN_GELU},
      {"GeluApproximate", NN_GELU_BY_TANH},
  };
  for (int i = 0; i < COUNT_OF(FUSED); i++) {
    if (strcmp(name, FUSED[i].name) != 0) continue;
    return nn_activate(op->builder, read_activation(op, FUSED[i].kind, "leakyrelu_alpha"), x);
  }
  return hlo_fail(op->builder, "a fused '%s' is not supported", name);
}

static void lower_activation_gradient(TfOp *op) {
  Hlo *dy = tf_input(op, 0), *x = tf_input(op, 1);
  NnActivation activation = read_activation(op, op->variant, "alpha");
  tf_set_output(op, 0, nn_activation_gradient(op->builder, activation, dy, x));
}

// The gradient of the function that `opcode` names, from its result y. Divide is the reciprocal.
static Hlo *gradient_from_result(HloBuilder *b, HloOpcode opcode, Hlo *y, Hlo *dy) {
  Hlo *one = hlo_like(b, y, 1);
  switch (opcode) {
    case HLO_TANH:
      return hlo_mul(b, dy, hlo_sub(b, one, hlo_mul(b, y, y)));
    case HLO_LOGISTIC:
      return hlo_mul(b, hlo_mul(b, dy, y), hlo_sub(b, one, y));
    case HLO_SQRT:
      return hlo_div(b, hlo_scale(b, dy, 0.5), y);
    case HLO_RSQRT:
      return hlo_mul(b, hlo_scale(b, hlo_mul(b, dy, y), -0.5), hlo_mul(b, y, y));
    default:
      return hlo_neg(b, hlo_mul(b, hlo_mul(b, dy, y), y));
  }
}

// TanhGrad and SigmoidGrad leave it to their caller to conjugate y.
static void lower_math_gradient(TfOp *op) {
  Hlo *y = tf_input(op, 0);
  if (op->variant != HLO_TANH && op->variant != HLO_LOGISTIC) y = hlo_conjugate(op->builder, y);
  tf_set_output(op, 0, gradient_from_result(op->builder, op->variant, y, tf_input(op, 1)));
}

static const TfLowering LOWERINGS[] = {
    {"Elu", lower_activation, NN_ELU, NULL},
    {"EluGrad", lower_activation_gradient, NN_ELU, NULL},
    {"InvGrad", lower_math_gradient, HLO_DIVIDE, NULL},
    {"LeakyRelu", lower_activation, NN_LEAKY_RELU, NULL},
    {"LeakyReluGrad", lower_activation_gradient, NN_LEAKY_RELU, NULL},
    {"ReciprocalGrad", lower_math_gradient, HLO_DIVIDE, NULL},
    {"Relu", lower_activation, NN_RELU, NULL},
    {"Relu6", lower_activation, NN_RELU6, NULL},
    {"Relu6Grad", lower_activation_gradient, NN_RELU6, NULL},
    {"ReluGrad", lower_activation_gradient, NN_RELU, NULL},
    {"RsqrtGrad", lower_math_gradient, HLO_RSQRT, NULL},
    {"Selu", lower_activation, NN_SELU, NULL},
    {"SeluGrad", lower_activation_gradient, NN_SELU, NULL},
    {"SigmoidGrad", lower_math_gradient, HLO_LOGISTIC, NULL},
    {"Softplus", lower_activation, NN_SOFTPLUS, NULL},
    {"SoftplusGrad", lower_activation_gradient, NN_SOFTPLUS, NULL},
    {"Softsign", lower_activation, NN_SOFTSIGN, NULL},
    {"SoftsignGrad", lower_activation_gradient, NN_SOFTSIGN, NULL},
    {"SqrtGrad", lower_math_gradient, HLO_SQRT, NULL},
    {"TanhGrad", lower_math_gradient, HLO_TANH, NULL},
};

const TfFamily tf_activations_family = {"Activations", LOWERINGS, COUNT_OF(LOWERINGS)};
