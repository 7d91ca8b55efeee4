// Decompositions, solvers and determinants of batches of matrices.
#include <float.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/linalg/linalg.h"
#include "compiler/import/linalg/perturbed_solve.h"
#include "compiler/import/linalg/schur.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static Hlo *matrix_input(TfOp *op, int index) {
  tf_input_of_min_rank(op, index, 2);
  return hlo_widen(op->builder, tf_input_of_kind(op, index, HLO_KIND_INEXACT));
}

static Hlo *square_input(TfOp *op, int index) {
  Hlo *a = matrix_input(op, index);
  tf_check(op, hlo_dim(a, -2) == hlo_dim(a, -1), "the matrices of input %d must be square", index);
  return a;
}

static void set_output(TfOp *op, int index, Hlo *value) {
  tf_set_output(op, index, hlo_convert(op->builder, value, hlo_type(tf_input(op, 0))));
}

static Dims batch_of(const Hlo *a) { return dims_slice(hlo_dims(a), 0, hlo_rank(a) - 2); }

// Reads input 1, and broadcasts its batch and that of `a` against each other.
static Hlo *right_hand_sides(TfOp *op, Hlo **a) {
  HloBuilder *b = op->builder;
  Hlo *rhs = matrix_input(op, 1);
  tf_check(op, hlo_dim(rhs, -2) == hlo_dim(*a, -2), "the inputs must have equally many rows");
  Hlo *both = hlo_full(b, HLO_PRED, hlo_matrix_dims(*a, 1, 1), 0);
  both = hlo_or(b, both, hlo_full(b, HLO_PRED, hlo_matrix_dims(rhs, 1, 1), 0));
  *a = hlo_broadcast_to(b, *a, hlo_matrix_dims(both, hlo_dim(*a, -2), hlo_dim(*a, -1)));
  return hlo_broadcast_to(b, rhs, hlo_matrix_dims(both, hlo_dim(rhs, -2), hlo_dim(rhs, -1)));
}

static Hlo *adjoint_if_asked(TfOp *op, Hlo *a) {
  return tf_attr_bool(op, "adjoint", false) ? hlo_adjoint(op->builder, a) : a;
}

static void lower_cholesky(TfOp *op) {
  Hlo *factor = hlo_cholesky(op->builder, square_input(op, 0), true);
  set_output(op, 0, hlo_matrix_part(op->builder, HLO_GE, factor));
}

static void lower_triangular_solve(TfOp *op) {
  Hlo *a = square_input(op, 0), *rhs = right_hand_sides(op, &a);
  HloTriangular options = {
      .lower = tf_attr_bool(op, "lower", true),
      .left_side = true,
      .transpose_a = tf_attr_bool(op, "adjoint", false) ? HLO_ADJOINT_A : HLO_NO_TRANSPOSE};
  set_output(op, 0, hlo_triangular_solve(op->builder, a, rhs, options));
}

static void lower_solve(TfOp *op) {
  Hlo *a = adjoint_if_asked(op, square_input(op, 0)), *rhs = right_hand_sides(op, &a);
  set_output(op, 0, linalg_solve(op->builder, a, rhs));
}

static void lower_inverse(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *a = adjoint_if_asked(op, square_input(op, 0));
  set_output(op, 0, linalg_solve(b, a, hlo_identity_matrix(b, hlo_type(a), hlo_dims(a))));
}

static Hlo *solve_normal_equations(HloBuilder *b, Hlo *a, Hlo *rhs, Hlo *regularizer) {
  bool is_tall = hlo_dim(a, -2) >= hlo_dim(a, -1);
  Hlo *adjoint = hlo_adjoint(b, a);
  Hlo *gram = is_tall ? hlo_matmul(b, adjoint, a) : hlo_matmul(b, a, adjoint);
  Hlo *ridge = hlo_broadcast_to(b, hlo_convert(b, regularizer, hlo_type(a)), hlo_dims(gram));
  gram = hlo_add(b, gram, hlo_matrix_part(b, HLO_EQ, ridge));
  return is_tall ? linalg_solve(b, gram, hlo_matmul(b, adjoint, rhs))
                 : hlo_matmul(b, adjoint, linalg_solve(b, gram, rhs));
}

// Singular values that are rounding noise count as zero.
static Hlo *solve_with_least_norm(HloBuilder *b, Hlo *a, Hlo *rhs) {
  LinalgSvd svd = linalg_svd(b, a, LINALG_THIN);
  int64_t count = hlo_dim(svd.values, -1);
  Hlo *values = hlo_reshape(b, svd.values, hlo_matrix_dims(a, count, 1));
  double noise = (double)count * (hlo_type(values) == HLO_F64 ? DBL_EPSILON : FLT_EPSILON);
  Hlo *threshold = hlo_scale(b, hlo_reduce_to_row(b, HLO_MAXIMUM, values), noise);
  Hlo *counts = hlo_compare(b, HLO_GT, values, threshold);
  Hlo *inverses = hlo_convert(b, hlo_keep_where(b, counts, hlo_reciprocal(b, values)), hlo_type(a));
  return hlo_matmul(b, svd.v, hlo_mul(b, inverses, hlo_matmul(b, hlo_adjoint(b, svd.u), rhs)));
}

static void lower_least_squares(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *a = matrix_input(op, 0), *rhs = right_hand_sides(op, &a);
  set_output(op, 0,
             tf_attr_bool(op, "fast", true)
                 ? solve_normal_equations(b, a, rhs, tf_one_element_input(op, 2))
                 : solve_with_least_norm(b, a, rhs));
}

static void lower_lu(TfOp *op) {
  LinalgLu lu = linalg_lu(op->builder, square_input(op, 0));
  HloType index_type = tf_attr_type(op, "output_idx_type", HLO_S32);
  set_output(op, 0, lu.factors);
  tf_set_output(op, 1, hlo_convert(op->builder, lu.permutation, index_type));
}

static Hlo *signed_product(HloBuilder *b, Hlo *row, Hlo *parity) {
  Hlo *product = hlo_mul(b, hlo_reduce_to_column(b, HLO_MULTIPLY, row), parity);
  return hlo_reshape(b, product, batch_of(row));
}

static void lower_determinant(TfOp *op) {
  set_output(op, 0, linalg_determinant(op->builder, square_input(op, 0)));
}

static void lower_log_determinant(TfOp *op) {
  HloBuilder *b = op->builder;
  LinalgLu lu = linalg_lu(b, square_input(op, 0));
  Hlo *pivots = hlo_diagonal_row(b, lu.factors);
  Hlo *logarithm = hlo_reduce_to_column(b, HLO_ADD, hlo_log(b, hlo_abs(b, pivots)));
  set_output(op, 0, signed_product(b, hlo_unary(b, HLO_SIGN, pivots), lu.parity));
  set_output(op, 1, hlo_reshape(b, logarithm, batch_of(pivots)));
}

static void lower_qr(TfOp *op) {
  LinalgQr qr =
      linalg_qr(op->builder, matrix_input(op, 0), tf_attr_bool(op, "full_matrices", false));
  set_output(op, 0, qr.q);
  set_output(op, 1, qr.r);
}

// Vectors that were not asked for are an empty tensor.
static void set_vectors_output(TfOp *op, int index, Hlo *vectors) {
  set_output(op, index, vectors ? vectors : hlo_full(op->builder, HLO_F32, DIMS(0), 0));
}

static void lower_eigh(TfOp *op) {
  bool with_vectors = tf_attr_bool(op, "compute_v", true) && tf_output_is_used(op, 1);
  Hlo *a = square_input(op, 0);
  if (!tf_attr_bool(op, "lower", true)) a = hlo_adjoint(op->builder, a);
  LinalgEigen eigen = linalg_eigh(op->builder, a, with_vectors);
  set_output(op, 0, eigen.values);
  set_vectors_output(op, 1, eigen.vectors);
}

// Each row in the order of its keys, which broadcast against it.
static Hlo *sorted_by(HloBuilder *b, Hlo *keys, Hlo *rows) {
  HloBuilder nested = hlo_nested_builder(b, "is_less");
  Hlo *parameters[4];
  for (int i = 0; i < COUNT_OF(parameters); i++)
    parameters[i] = hlo_parameter(&nested, hlo_array_shape(hlo_type(i < 2 ? keys : rows), NO_DIMS));
  hlo_finish(&nested, hlo_compare(&nested, HLO_LT, parameters[0], parameters[1]));
  keys = hlo_broadcast_to(b, keys, hlo_dims(rows));
  Hlo *sorted = hlo_sort(b, HLO_LIST(keys, rows), hlo_rank(rows) - 1, nested.computation);
  return hlo_get_tuple_element(b, sorted, 1);
}

// In order of size, which is TensorFlow's for a complex matrix. For a real one it has no order.
static void lower_eig(TfOp *op) {
  HloBuilder *b = op->builder;
  bool with_vectors = tf_attr_bool(op, "compute_v", true) && tf_output_is_used(op, 1);
  Hlo *a = square_input(op, 0);
  LinalgEig eig = linalg_eig(b, a, false, with_vectors);
  HloType type = tf_attr_type(op, "Tout", hlo_type(eig.values));
  Hlo *sizes = hlo_abs(b, eig.values), *values = sorted_by(b, sizes, eig.values);
  values = hlo_reshape(b, values, dims_slice(hlo_dims(a), 0, hlo_rank(a) - 1));
  Hlo *vectors = with_vectors ? sorted_by(b, sizes, eig.right) : hlo_full(b, type, DIMS(0), 0);
  tf_set_output(op, 0, hlo_convert(b, values, type));
  tf_set_output(op, 1, hlo_convert(b, vectors, type));
}

static void lower_square_root(TfOp *op) {
  set_output(op, 0, linalg_square_root(op->builder, square_input(op, 0)));
}

// The variant is the default of full_matrices.
static void lower_svd(TfOp *op) {
  LinalgVectors vectors =
      tf_attr_bool(op, "full_matrices", op->variant) ? LINALG_FULL : LINALG_THIN;
  bool are_read = tf_output_is_used(op, 1) || tf_output_is_used(op, 2);
  if (!are_read || !tf_attr_bool(op, "compute_uv", true)) vectors = LINALG_NO_VECTORS;
  LinalgSvd svd = linalg_svd(op->builder, matrix_input(op, 0), vectors);
  set_output(op, 0, svd.values);
  set_vectors_output(op, 1, svd.u);
  set_vectors_output(op, 2, svd.v);
}

// It always pivots, which can only make the solution more accurate.
static void lower_tridiagonal_solve(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *diagonals = matrix_input(op, 0), *rhs = matrix_input(op, 1), *columns[3];
  tf_check_dims(op, "the diagonals", diagonals, hlo_matrix_dims(rhs, 3, hlo_dim(rhs, -2)));
  diagonals = hlo_matrix_transpose(b, diagonals);
  for (int i = 0; i < 3; i++) columns[i] = hlo_matrix_columns(b, diagonals, i, i + 1);
  set_output(op, 0,
             tf_attr_bool(op, "perturb_singular", false)
                 ? linalg_perturbed_tridiagonal_solve(b, columns[2], columns[1], columns[0], rhs)
                 : linalg_tridiagonal_solve(b, columns[2], columns[1], columns[0], rhs));
}

static void lower_tridiagonal_matmul(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *rhs = matrix_input(op, 3), *product = hlo_like(b, rhs, 0);
  Hlo *zero = hlo_scalar(b, hlo_type(rhs), 0);
  int row_dimension = hlo_rank(rhs) - 2;
  int64_t n = hlo_dim(rhs, -2);
  for (int i = 0; i < 3 && n > 0; i++) {
    Hlo *diagonal = matrix_input(op, i);
    tf_check_dims(op, "a diagonal", diagonal, hlo_matrix_dims(rhs, 1, n));
    int64_t above = i == 0, below = i == 2;
    diagonal = hlo_matrix_transpose(b, hlo_matrix_columns(b, diagonal, below, n - above));
    Hlo *term = hlo_mul(b, diagonal, hlo_slice_in_dim(b, rhs, row_dimension, above, n - below));
    product = hlo_add(b, product, hlo_pad_in_dim(b, term, zero, row_dimension, below, above));
  }
  set_output(op, 0, product);
}

static const TfLowering LOWERINGS[] = {
    {"Cholesky", lower_cholesky, 0, NULL},
    {"Eig", lower_eig, 0, "e v"},
    {"LogMatrixDeterminant", lower_log_determinant, 0, "sign log_abs_determinant"},
    {"Lu", lower_lu, 0, "lu p"},
    {"MatrixDeterminant", lower_determinant, 0, NULL},
    {"MatrixInverse", lower_inverse, 0, NULL},
    {"MatrixSolve", lower_solve, 0, NULL},
    {"MatrixSolveLs", lower_least_squares, 0, NULL},
    {"MatrixSquareRoot", lower_square_root, 0, NULL},
    {"MatrixTriangularSolve", lower_triangular_solve, 0, NULL},
    {"Qr", lower_qr, 0, "q r"},
    {"SelfAdjointEigV2", lower_eigh, 0, "e v"},
    {"Svd", lower_svd, false, "s u v"},
    {"TridiagonalMatMul", lower_tridiagonal_matmul, 0, NULL},
    {"TridiagonalSolve", lower_tridiagonal_solve, 0, NULL},
    {"XlaSelfAdjointEig", lower_eigh, 0, "w v"},
    {"XlaSvd", lower_svd, true, "s u v"},
};

const TfFamily tf_linear_algebra_family = {"Linear algebra", LOWERINGS, COUNT_OF(LOWERINGS)};
