// Matrix products.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/einsum.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/onnx/ops/heads.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/quantised.h"

static void widen_for_weights(OnnxOp *op, Hlo **x, Hlo **weights) {
  if (hlo_type(*x) != hlo_type(*weights)) return;
  *weights = onnx_unrounded_weights(op, *weights);
  *x = hlo_convert(op->builder, *x, hlo_type(*weights));
}

static Hlo *product_of(OnnxOp *op, Hlo *x, Hlo *y) {
  Hlo *product = onnx_product_with_stored(op, x, y);
  if (product) return product;
  const HloType type = hlo_type(x);
  widen_for_weights(op, &x, &y);
  return hlo_convert(op->builder, onnx_matmul(op->builder, x, y), type);
}

static void lower_matmul(OnnxOp *op) {
  Hlo *x = onnx_input(op, 0);
  onnx_set_output(op, 0, product_of(op, x, onnx_input(op, 1)));
}

static Hlo *times_attr(OnnxOp *op, const char *name, Hlo *x) {
  float factor = onnx_attr_float(op, name, 1);
  nn_check(op->builder, hlo_type_is(hlo_type(x), HLO_KIND_FLOAT) || factor == truncf(factor),
           "for integers, %s must be a whole number", name);
  return factor == 1 ? x : hlo_scale(op->builder, x, factor);
}

Hlo *onnx_gemm_product(OnnxOp *op, Hlo *x, Hlo *y) {
  onnx_check_rank(op, "B", y, 2);
  bool transposes_x = onnx_attr_bool(op, "transA", false),
       transposes_y = onnx_attr_bool(op, "transB", false);
  if (hlo_rank(x) == 1) return nn_einsum(op->builder, transposes_y ? "k,nk->n" : "k,kn->n", x, y);
  return nn_matrix_product(op->builder, x, transposes_x, y, transposes_y);
}

static Hlo *gemm(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *y = onnx_input(op, 1);
  const HloType type = hlo_type(x);
  widen_for_weights(op, &x, &y);
  y = times_attr(op, "alpha", hlo_convert(b, onnx_gemm_product(op, x, y), type));
  if (!onnx_has_input(op, 2) || onnx_attr_float(op, "beta", 1) == 0) return y;
  return hlo_add(b, y, hlo_broadcast_to(b, times_attr(op, "beta", onnx_input(op, 2)), hlo_dims(y)));
}

static void lower_gemm(OnnxOp *op) { onnx_set_output(op, 0, gemm(op)); }

static void lower_fused_gemm(OnnxOp *op) {
  float alpha = onnx_attr_float(op, "activation_alpha", 0),
        beta = onnx_attr_float(op, "activation_beta", 0);
  OnnxActivationParameters parameters = {&alpha, &beta, onnx_has_attr(op, "activation_alpha"),
                                         onnx_has_attr(op, "activation_beta")};
  NnActivation activation =
      onnx_named_activation(op, onnx_attr_string(op, "activation", ""), &parameters);
  onnx_set_output(op, 0, nn_activate(op->builder, activation, gemm(op)));
}

// With `moves_rows`, the first dimension goes after the batch. `swaps` then transposes the
// matrices.
static Hlo *fused_operand(OnnxOp *op, int index, const char *moves_rows, const char *swaps) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, index);
  int rank = hlo_rank(x);
  if (rank < 2) return x;
  if (onnx_attr_bool(op, moves_rows, false)) {
    x = hlo_transpose(b, x, dims_concat(dims_range(1, rank - 1), DIMS(0, rank - 1)));
  }
  return onnx_attr_bool(op, swaps, false) && !hlo_failed(b) ? hlo_matrix_transpose(b, x) : x;
}

static void lower_fused_matmul(OnnxOp *op) {
  Hlo *x = fused_operand(op, 0, "transBatchA", "transA"),
      *y = fused_operand(op, 1, "transBatchB", "transB");
  onnx_set_output(op, 0, times_attr(op, "alpha", product_of(op, x, y)));
}

static void lower_einsum(OnnxOp *op) {
  onnx_require_attr(op, "equation");
  const char *equation = onnx_attr_string(op, "equation", "");
  Hlo **inputs = onnx_inputs(op, 0, op->input_count);
  if (hlo_failed(op->builder)) return;
  onnx_set_output(op, 0, nn_general_einsum(op->builder, equation, inputs, op->input_count));
}

// A few rows each read only the matrices that they chose. Many rows are multiplied by every matrix,
// which reads each just once, and then take the products that they chose.
static void lower_grouped_matmul(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_wide_input(op, 0), *weights = onnx_wide_input(op, 1),
      *groups = onnx_integer_input(op, 2);
  onnx_check_rank(op, "the input", x, 2);
  onnx_check_rank(op, "the weights", weights, 3);
  nn_check_dims(b, "the group indices", groups, DIMS(hlo_dim(x, 0), hlo_dim(groups, 1)));
  bool transposes = onnx_attr_bool(op, "transB", false);
  Hlo *y;
  if (hlo_element_count(groups) <= hlo_dim(weights, 0)) {
    y = nn_einsum(b, transposes ? "mk,msnk->msn" : "mk,mskn->msn", x,
                  nn_gather(b, weights, groups, 0, 0));
  } else {
    y = nn_gather(b, nn_einsum(b, transposes ? "mk,gnk->mgn" : "mk,gkn->mgn", x, weights), groups,
                  1, 1);
  }
  Hlo *bias = onnx_layer_parameter(op, 3, DIMS(hlo_dim(weights, 0), hlo_dim(y, 2)), y);
  onnx_set_narrowed_output(op, 0, bias ? hlo_add(b, y, nn_gather(b, bias, groups, 0, 0)) : y);
}

#define GEMM_ATTRIBUTES "alpha beta transA transB"

static const OnnxLowering LOWERINGS[] = {
    {"Einsum", lower_einsum, .since = 12, .inputs = {1, ONNX_MANY}, .attributes = "equation"},
    {"Gemm", lower_gemm, .inputs = {2, 3}, .attributes = GEMM_ATTRIBUTES},
    {"GroupedMatMul", lower_grouped_matmul, .since = 29, .inputs = {3, 4}, .attributes = "transB"},
    {"MatMul", lower_matmul, .inputs = {2, 2}},
};

const OnnxFamily onnx_matmul_family = {"Matrix products", LOWERINGS, COUNT_OF(LOWERINGS), NULL};

static const OnnxLowering RUNTIME_LOWERINGS[] = {
    {"FusedGemm", lower_fused_gemm, .inputs = {2, 3},
     .attributes = GEMM_ATTRIBUTES " activation activation_alpha activation_beta"},
    {"FusedMatMul", lower_fused_matmul, .inputs = {2, 2},
     .attributes = "alpha transA transB transBatchA transBatchB"},
};

const OnnxFamily onnx_runtime_matmul_family = {"ONNX Runtime's matrix products", RUNTIME_LOWERINGS,
                                               COUNT_OF(RUNTIME_LOWERINGS), ONNX_RUNTIME_DOMAIN};
