#include "compiler/import/onnx/ops/layer.h"

#include <strings.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/einsum.h"

static Hlo *input_of_kind(OnnxOp *op, int index, HloKind kind, const char *description) {
  Hlo *x = onnx_input(op, index);
  if (hlo_type_is(hlo_type(x), kind)) return x;
  return hlo_fail(op->builder, "input %d must hold %s, not %s", index, description,
                  hlo_type_name(hlo_type(x)));
}

Hlo *onnx_real_input(OnnxOp *op, int index) {
  return input_of_kind(op, index, HLO_KIND_FLOAT, "floating-point numbers");
}

Hlo *onnx_wide_input(OnnxOp *op, int index) {
  return hlo_widen(op->builder, onnx_real_input(op, index));
}

Hlo *onnx_integer_input(OnnxOp *op, int index) {
  return hlo_convert(op->builder, input_of_kind(op, index, HLO_KIND_INTEGER, "integers"), HLO_S64);
}

Hlo *onnx_layer_parameter(OnnxOp *op, int index, Dims dims, const Hlo *like) {
  if (!onnx_has_input(op, index)) return NULL;
  HloBuilder *b = op->builder;
  Hlo *x = onnx_real_input(op, index);
  if (!dims_equal(hlo_dims(x), dims)) {
    nn_check_dims(b, arena_printf(b->arena, "input %d", index), x, dims);
  }
  return hlo_convert(b, x, hlo_type(like));
}

bool onnx_check_rank(OnnxOp *op, const char *what, const Hlo *x, int rank) {
  return nn_check(op->builder, hlo_rank(x) == rank, "%s must have rank %d, not %d", what, rank,
                  hlo_rank(x));
}

bool onnx_check_image(OnnxOp *op, const Hlo *x) {
  return nn_check(op->builder, hlo_rank(x) >= 3,
                  "the input must have a batch, channels and at least one more dimension");
}

int64_t onnx_count_attr(OnnxOp *op, const char *name) {
  onnx_require_attr(op, name);
  int64_t count = onnx_attr_int(op, name, 1);
  bool is_valid =
      nn_check(op->builder, count >= 1 && count <= INT32_MAX,
               "%s must be between 1 and %d, not %lld", name, INT32_MAX, (long long)count);
  return is_valid ? count : 1;
}

void onnx_refuse_input(OnnxOp *op, int index, const char *name) {
  nn_check(op->builder, !onnx_has_input(op, index), "the input %s is not supported", name);
}

void onnx_set_narrowed_output(OnnxOp *op, int index, Hlo *value) {
  onnx_set_output(op, index, hlo_convert(op->builder, value, hlo_type(onnx_input(op, 0))));
}

static float take(const float **values, int *count, float fallback) {
  if (*count == 0) return fallback;
  --*count;
  return *(*values)++;
}

static float alpha(OnnxActivationParameters *p, float fallback) {
  return take(&p->alphas, &p->alpha_count, fallback);
}

static float beta(OnnxActivationParameters *p, float fallback) {
  return take(&p->betas, &p->beta_count, fallback);
}

NnActivation onnx_named_activation(OnnxOp *op, const char *name, OnnxActivationParameters *p) {
  static const struct {
    const char *name;
    NnActivationKind kind;
  } KINDS[] = {{"Affine", NN_AFFINE},
               {"Elu", NN_SCALED_ELU},
               {"HardSigmoid", NN_HARD_SIGMOID},
               {"HardSwish", NN_HARD_SWISH},
               {"LeakyRelu", NN_LEAKY_RELU},
               {"Relu", NN_RELU},
               {"ScaledTanh", NN_SCALED_TANH},
               {"Sigmoid", NN_SIGMOID},
               {"Softplus", NN_SOFTPLUS},
               {"Softsign", NN_SOFTSIGN},
               {"Tanh", NN_TANH},
               {"ThresholdedRelu", NN_THRESHOLDED_RELU}};
  NnActivationKind kind = NN_IDENTITY;
  for (int i = 0; i < COUNT_OF(KINDS); i++) {
    if (!strcasecmp(name, KINDS[i].name)) kind = KINDS[i].kind;
  }
  nn_check(op->builder, kind != NN_IDENTITY, "the activation '%s' is not supported", name);
  switch (kind) {
    case NN_AFFINE:
      return (NnActivation){kind, .slope = alpha(p, 1), .offset = beta(p, 0)};
    case NN_SCALED_ELU:
      return (NnActivation){kind, .slope = 1, .gain = alpha(p, 1)};
    case NN_HARD_SIGMOID:
      return (NnActivation){kind, .slope = alpha(p, 0.2F), .offset = beta(p, 0.5F)};
    case NN_LEAKY_RELU:
      return (NnActivation){kind, .slope = alpha(p, 0.01F)};
    case NN_SCALED_TANH:
      return (NnActivation){kind, .slope = beta(p, 1), .gain = alpha(p, 1)};
    case NN_THRESHOLDED_RELU:
      return (NnActivation){kind, .offset = alpha(p, 1)};
    default:
      return (NnActivation){.kind = kind};
  }
}

Hlo *onnx_matmul(HloBuilder *b, Hlo *x, Hlo *y) {
  if (hlo_rank(x) == 0 || hlo_rank(y) == 0) return hlo_fail(b, "neither input can be a scalar");
  if (hlo_rank(y) == 1) return nn_einsum(b, "...k,k->...", x, y);
  if (hlo_rank(x) == 1) return nn_einsum(b, "k,...kn->...n", x, y);
  return nn_matrix_product(b, x, false, y, false);
}
