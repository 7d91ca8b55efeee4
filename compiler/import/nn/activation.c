#include "compiler/import/nn/activation.h"

#include <math.h>

#include "compiler/hlo/formula.h"

static const double SELU_SCALE = 1.0507009873554804934193349852946;
static const double SELU_SCALED_ALPHA = 1.7580993408473768599402175208123;

static Hlo *leak(HloBuilder *b, float slope, Hlo *x, Hlo *value) {
  return hlo_select(b, hlo_compare_to(b, HLO_GT, x, 0), value, hlo_scale(b, value, slope));
}

static Hlo *gelu(HloBuilder *b, Hlo *input, bool is_exact) {
  Hlo *x = hlo_widen(b, input), *twice_probability;
  if (is_exact) {
    twice_probability = hlo_offset(b, hlo_unary(b, HLO_ERF, hlo_scale(b, x, M_SQRT1_2)), 1);
  } else {
    Hlo *cubic = hlo_mul(b, x, hlo_offset(b, hlo_scale(b, hlo_square(b, x), 0.044715), 1));
    twice_probability = hlo_offset(b, hlo_unary(b, HLO_TANH, hlo_scale(b, cubic, sqrt(M_2_PI))), 1);
  }
  return hlo_convert(b, hlo_mul(b, hlo_scale(b, x, 0.5), twice_probability), hlo_type(input));
}

static Hlo *softplus(HloBuilder *b, Hlo *x) {
  return hlo_add(b, hlo_max(b, x, hlo_like(b, x, 0)),
                 hlo_unary(b, HLO_LOG1P, hlo_exp(b, hlo_neg(b, hlo_abs(b, x)))));
}

// With n = e^x * (e^x + 2), tanh(softplus(x)) is n / (n + 2), which takes one exponential. From 20
// on, that is 1 even in f64.
static Hlo *mish(HloBuilder *b, Hlo *input) {
  Hlo *x = hlo_widen(b, input), *power = hlo_exp(b, hlo_min(b, x, hlo_like(b, x, 20)));
  Hlo *n = hlo_mul(b, power, hlo_offset(b, power, 2));
  return hlo_convert(b, hlo_mul(b, x, hlo_div(b, n, hlo_offset(b, n, 2))), hlo_type(input));
}

static Hlo *times(HloBuilder *b, Hlo *x, float factor) {
  return factor == 1 ? x : hlo_scale(b, x, factor);
}

static Hlo *hard_sigmoid(HloBuilder *b, Hlo *x, double slope, double offset) {
  Hlo *line = hlo_offset(b, hlo_scale(b, x, slope), offset);
  return hlo_clamp(b, hlo_like(b, x, 0), line, hlo_like(b, x, 1));
}

Hlo *nn_activate(HloBuilder *b, NnActivation activation, Hlo *x) {
  switch (activation.kind) {
    case NN_IDENTITY:
      break;
    case NN_SIGMOID:
      return hlo_unary(b, HLO_LOGISTIC, x);
    case NN_TANH:
      return hlo_unary(b, HLO_TANH, x);
    case NN_GELU:
    case NN_GELU_BY_TANH:
      return gelu(b, x, activation.kind == NN_GELU);
    case NN_RELU:
      return hlo_max(b, x, hlo_like(b, x, 0));
    case NN_RELU6:
      return hlo_clamp(b, hlo_like(b, x, 0), x, hlo_like(b, x, 6));
    case NN_LEAKY_RELU:
      return leak(b, activation.slope, x, x);
    case NN_ELU:
      return hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0), hlo_unary(b, HLO_EXPM1, x), x);
    case NN_SELU:
      return hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0),
                        hlo_scale(b, hlo_unary(b, HLO_EXPM1, x), SELU_SCALED_ALPHA),
                        hlo_scale(b, x, SELU_SCALE));
    case NN_SOFTPLUS:
      return softplus(b, x);
    case NN_SOFTSIGN:
      return hlo_div(b, x, hlo_offset(b, hlo_abs(b, x), 1));
    case NN_HARD_SWISH:
      return hlo_mul(b, x, hard_sigmoid(b, x, 1.0 / 6, 0.5));
    case NN_MISH:
      return mish(b, x);
    case NN_AFFINE:
      return hlo_offset(b, times(b, x, activation.slope), activation.offset);
    case NN_HARD_SIGMOID:
      return hard_sigmoid(b, x, activation.slope, activation.offset);
    case NN_SWISH:
      return hlo_mul(b, x, hlo_unary(b, HLO_LOGISTIC, times(b, x, activation.slope)));
    case NN_SCALED_TANH:
      return times(b, hlo_unary(b, HLO_TANH, times(b, x, activation.slope)), activation.gain);
    case NN_SCALED_ELU: {
      Hlo *curve = hlo_unary(b, HLO_EXPM1, times(b, x, activation.slope));
      return hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0), times(b, curve, activation.gain), x);
    }
    case NN_THRESHOLDED_RELU:
      return hlo_keep_where(b, hlo_compare_to(b, HLO_GT, x, activation.offset), x);
  }
  return x;
}

Hlo *nn_activation_gradient(HloBuilder *b, NnActivation activation, Hlo *dy, Hlo *x) {
  switch (activation.kind) {
    case NN_RELU:
      return hlo_keep_where(b, hlo_compare_to(b, HLO_GT, x, 0), dy);
    case NN_RELU6:
      return hlo_keep_where(
          b, hlo_and(b, hlo_compare_to(b, HLO_GT, x, 0), hlo_compare_to(b, HLO_LT, x, 6)), dy);
    case NN_LEAKY_RELU:
      return leak(b, activation.slope, x, dy);
    case NN_ELU:
      return hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0), hlo_mul(b, dy, hlo_offset(b, x, 1)),
                        dy);
    case NN_SELU:
      return hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0),
                        hlo_mul(b, dy, hlo_offset(b, x, SELU_SCALED_ALPHA)),
                        hlo_scale(b, dy, SELU_SCALE));
    case NN_SOFTPLUS:
      return hlo_mul(b, dy, hlo_unary(b, HLO_LOGISTIC, x));
    case NN_SOFTSIGN:
      return hlo_div(b, dy, hlo_square(b, hlo_offset(b, hlo_abs(b, x), 1)));
    default:
      return hlo_fail(b, "the gradient of this activation is not supported");
  }
}
