// Matrix products.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/einsum.h"
#include "compiler/import/tensorflow/ops/fused.h"

static void lower_einsum(TfOp *op) {
  if (op->input_count > 2) hlo_fail(op->builder, "it takes one or two inputs");
  tf_require_attr(op, "equation");
  Hlo *y = op->input_count == 2 ? tf_input(op, 1) : NULL;
  tf_set_output(op, 0,
                nn_einsum(op->builder, tf_attr_string(op, "equation", ""), tf_input(op, 0), y));
}

// The variant says that the product is in f32, whatever the inputs are.
static Hlo *matrix_product(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0), *y = tf_input(op, 1);
  if (hlo_rank(x) != 2 || hlo_rank(y) != 2) hlo_fail(b, "both inputs must have rank 2");
  if (op->variant) {
    x = hlo_convert(b, x, HLO_F32);
    y = hlo_convert(b, y, HLO_F32);
  }
  return nn_matrix_product(b, x, tf_attr_bool(op, "transpose_a", false), y,
                           tf_attr_bool(op, "transpose_b", false));
}

static void lower_matmul(TfOp *op) { tf_set_output(op, 0, matrix_product(op)); }

static void lower_fused_matmul(TfOp *op) {
  tf_set_output(op, 0, tf_apply_fused_ops(op, matrix_product(op)));
}

static Hlo *batch_operand(TfOp *op, int index, bool adjoint) {
  Hlo *x = tf_input(op, index);
  x = hlo_convert(op->builder, x, tf_attr_type(op, "Tout", hlo_type(x)));
  return adjoint ? hlo_conjugate(op->builder, x) : x;
}

static void lower_batch_matmul(TfOp *op) {
  bool adjoint_x = tf_attr_bool(op, "adj_x", false), adjoint_y = tf_attr_bool(op, "adj_y", false);
  Hlo *x = batch_operand(op, 0, adjoint_x), *y = batch_operand(op, 1, adjoint_y);
  tf_set_output(op, 0, nn_matrix_product(op->builder, x, adjoint_x, y, adjoint_y));
}

static const TfLowering LOWERINGS[] = {
    {"BatchMatMul", lower_batch_matmul, 0, NULL},
    {"BatchMatMulV2", lower_batch_matmul, 0, NULL},
    {"BatchMatMulV3", lower_batch_matmul, 0, NULL},
    {"Einsum", lower_einsum, 0, NULL},
    {"MatMul", lower_matmul, false, NULL},
    {"SparseMatMul", lower_matmul, true, NULL},
    {"XlaEinsum", lower_einsum, 0, NULL},
    {"_FusedMatMul", lower_fused_matmul, false, NULL},
};

const TfFamily tf_matmul_family = {"Matrix products", LOWERINGS, COUNT_OF(LOWERINGS)};
