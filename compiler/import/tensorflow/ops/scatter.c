// Ops that write at computed positions, in a tensor or in a variable. The variant is the opcode
// that combines the old value with the update.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/tensorflow/ops/inputs.h"

// Unlike GatherNd, these ops take a vector of indices as a list of rows.
static Hlo *coordinates_input(TfOp *op, int index) {
  Hlo *indices = tf_index_input(op, index);
  if (hlo_rank(indices) != 1) return indices;
  return hlo_reshape(op->builder, indices, DIMS(hlo_dim(indices, 0), 1));
}

static void lower_scatter_nd(TfOp *op) {
  Hlo *updates = tf_input(op, 1);
  Hlo *zeros = hlo_full(op->builder, hlo_type(updates), tf_shape_input(op, 2), 0);
  tf_set_output(op, 0,
                nn_scatter_nd(op->builder, HLO_ADD, zeros, coordinates_input(op, 0), updates));
}

static Hlo *scatter_nd_into(TfOp *op, Hlo *x) {
  return nn_scatter_nd(op->builder, (HloOpcode)op->variant, x, coordinates_input(op, 1),
                       tf_input(op, 2));
}

static void lower_tensor_scatter(TfOp *op) {
  tf_set_output(op, 0, scatter_nd_into(op, tf_input(op, 0)));
}

static void lower_variable_scatter_nd(TfOp *op) {
  tf_update_variable(op, scatter_nd_into(op, tf_read_variable(op, 0)));
}

static void lower_variable_scatter(TfOp *op) {
  tf_update_variable(op,
                     nn_scatter_rows(op->builder, (HloOpcode)op->variant, tf_read_variable(op, 0),
                                     tf_index_input(op, 1), tf_input(op, 2)));
}

static void lower_invert_permutation(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input_of_rank(op, 0, 1);
  Hlo *positions = hlo_iota(b, hlo_type(x), hlo_dims(x), 0);
  tf_set_output(op, 0, nn_scatter_rows(b, NN_REPLACE, hlo_like(b, x, 0), x, positions));
}

static void lower_sparse_to_dense(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *indices = tf_index_input(op, 0);
  Dims shape = tf_shape_input(op, 1);
  if (hlo_rank(indices) < 2) indices = hlo_reshape(b, indices, DIMS(hlo_element_count(indices), 1));
  tf_check_dims(op, "the indices", indices, DIMS(hlo_dim(indices, 0), shape.count));
  Hlo *background = hlo_broadcast_to(b, tf_one_element_input(op, 3), shape);
  tf_set_output(op, 0, nn_scatter_nd(b, NN_REPLACE, background, indices, tf_input(op, 2)));
}

static void lower_sparse_dense_add(TfOp *op) {
  Hlo *dense = tf_input(op, 3);
  Hlo *values = tf_input_of_rank(op, 1, 1);
  tf_set_output(op, 0, nn_scatter_nd(op->builder, HLO_ADD, dense, tf_index_input(op, 0), values));
}

// Adds each stored value, times the row of the dense matrix that it meets, to its own row.
static void lower_sparse_dense_matmul(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *indices = tf_index_input(op, 0);
  Hlo *values = tf_input_of_rank(op, 1, 1);
  Dims shape = tf_shape_input(op, 2);
  Hlo *dense = tf_input_of_rank(op, 3, 2);
  int64_t count = hlo_dim(values, 0);
  int outer = tf_attr_bool(op, "adjoint_a", false), inner = 1 - outer;
  if (outer) values = hlo_conjugate(b, values);
  if (tf_attr_bool(op, "adjoint_b", false))
    dense = hlo_conjugate(b, hlo_transpose(b, dense, DIMS(1, 0)));
  tf_check_dims(op, "the indices", indices, DIMS(count, 2));
  tf_check(op, shape.count == 2 && shape.at[inner] == hlo_dim(dense, 0),
           "the sparse and the dense matrix cannot be multiplied");
  Hlo *met = hlo_reshape(b, hlo_slice_in_dim(b, indices, 1, inner, inner + 1), DIMS(count));
  Hlo *products =
      hlo_mul(b, nn_gather(b, dense, met, 0, 0), hlo_reshape(b, values, DIMS(count, 1)));
  Hlo *zeros = hlo_full(b, hlo_type(dense), DIMS(shape.at[outer], hlo_dim(dense, 1)), 0);
  Hlo *rows = hlo_slice_in_dim(b, indices, 1, outer, outer + 1);
  tf_set_output(op, 0, nn_scatter_nd(b, HLO_ADD, zeros, rows, products));
}

static const TfLowering LOWERINGS[] = {
    {"InvertPermutation", lower_invert_permutation, 0, NULL},
    {"ResourceScatterAdd", lower_variable_scatter, HLO_ADD, NULL},
    {"ResourceScatterDiv", lower_variable_scatter, HLO_DIVIDE, NULL},
    {"ResourceScatterMax", lower_variable_scatter, HLO_MAXIMUM, NULL},
    {"ResourceScatterMin", lower_variable_scatter, HLO_MINIMUM, NULL},
    {"ResourceScatterMul", lower_variable_scatter, HLO_MULTIPLY, NULL},
    {"ResourceScatterNdAdd", lower_variable_scatter_nd, HLO_ADD, NULL},
    {"ResourceScatterNdMax", lower_variable_scatter_nd, HLO_MAXIMUM, NULL},
    {"ResourceScatterNdMin", lower_variable_scatter_nd, HLO_MINIMUM, NULL},
    {"ResourceScatterNdSub", lower_variable_scatter_nd, HLO_SUBTRACT, NULL},
    {"ResourceScatterNdUpdate", lower_variable_scatter_nd, NN_REPLACE, NULL},
    {"ResourceScatterSub", lower_variable_scatter, HLO_SUBTRACT, NULL},
    {"ResourceScatterUpdate", lower_variable_scatter, NN_REPLACE, NULL},
    {"ScatterAdd", lower_variable_scatter, HLO_ADD, NULL},
    {"ScatterDiv", lower_variable_scatter, HLO_DIVIDE, NULL},
    {"ScatterMax", lower_variable_scatter, HLO_MAXIMUM, NULL},
    {"ScatterMin", lower_variable_scatter, HLO_MINIMUM, NULL},
    {"ScatterMul", lower_variable_scatter, HLO_MULTIPLY, NULL},
    {"ScatterNd", lower_scatter_nd, 0, NULL},
    {"ScatterNdAdd", lower_variable_scatter_nd, HLO_ADD, NULL},
    {"ScatterNdMax", lower_variable_scatter_nd, HLO_MAXIMUM, NULL},
    {"ScatterNdMin", lower_variable_scatter_nd, HLO_MINIMUM, NULL},
    {"ScatterNdNonAliasingAdd", lower_tensor_scatter, HLO_ADD, NULL},
    {"ScatterNdSub", lower_variable_scatter_nd, HLO_SUBTRACT, NULL},
    {"ScatterNdUpdate", lower_variable_scatter_nd, NN_REPLACE, NULL},
    {"ScatterSub", lower_variable_scatter, HLO_SUBTRACT, NULL},
    {"ScatterUpdate", lower_variable_scatter, NN_REPLACE, NULL},
    {"SparseTensorDenseAdd", lower_sparse_dense_add, 0, NULL},
    {"SparseTensorDenseMatMul", lower_sparse_dense_matmul, 0, NULL},
    {"SparseToDense", lower_sparse_to_dense, 0, NULL},
    {"TensorScatterAdd", lower_tensor_scatter, HLO_ADD, NULL},
    {"TensorScatterMax", lower_tensor_scatter, HLO_MAXIMUM, NULL},
    {"TensorScatterMin", lower_tensor_scatter, HLO_MINIMUM, NULL},
    {"TensorScatterSub", lower_tensor_scatter, HLO_SUBTRACT, NULL},
    {"TensorScatterUpdate", lower_tensor_scatter, NN_REPLACE, NULL},
};

const TfFamily tf_scatter_family = {"Scattering", LOWERINGS, COUNT_OF(LOWERINGS)};
