// The LAPACK routines behind jax.numpy.linalg. Their options are LAPACK's letters, as numbers.
//
// JAX reads a routine's status only to turn a failure into NaN. These give NaN or infinities by
// themselves, so the status is always 0. Inputs that LAPACK returns as wreckage come back
// unchanged.
#include "compiler/hlo/formula.h"
#include "compiler/import/linalg/linalg.h"
#include "compiler/import/linalg/perturbed_solve.h"
#include "compiler/import/linalg/pivoted_qr.h"
#include "compiler/import/linalg/schur.h"
#include "compiler/import/stablehlo/lowering.h"

static Hlo *matrix_operand(const ShloOp *op, int index, bool is_square) {
  Hlo *a = shlo_operand(op, index);
  if (hlo_rank(a) >= 2 && hlo_type_is(hlo_type(a), HLO_KIND_INEXACT) &&
      hlo_type_widened(hlo_type(a)) == hlo_type(a) &&
      (!is_square || hlo_dim(a, -1) == hlo_dim(a, -2))) {
    return a;
  }
  hlo_fail(op->builder, "operand %d must be %s of f32 or wider", index,
           is_square ? "square matrices" : "matrices");
  return NULL;
}

static void add_zeros(ShloOp *op) {
  const HloShape shape = shlo_shape(op, op->results.count);
  shlo_add_result(op, hlo_full(op->builder, shape.type, shape.dims, 0));
}

static void lower_getrf(ShloOp *op) {
  Hlo *a = matrix_operand(op, 0, false);
  if (a == NULL) return;
  const LinalgLu lu = linalg_lu(op->builder, a);
  shlo_add_result(op, lu.factors);
  shlo_add_result(op, hlo_offset(op->builder, lu.pivots, 1));
  add_zeros(op);
}

static void lower_potrf(ShloOp *op) {
  shlo_add_result(op,
                  hlo_cholesky(op->builder, shlo_operand(op, 0), shlo_integer(op, "uplo") == 'L'));
  add_zeros(op);
}

static void lower_trsm(ShloOp *op) {
  HloBuilder *b = op->builder;
  const int64_t transposition = shlo_integer(op, "trans_x");
  HloTriangular options = {.lower = shlo_integer(op, "uplo") == 'L',
                           .left_side = shlo_integer(op, "side") == 'L',
                           .unit_diagonal = shlo_integer(op, "diag") == 'U'};
  if (transposition != 'N')
    options.transpose_a = transposition == 'C' ? HLO_ADJOINT_A : HLO_TRANSPOSE_A;
  Hlo *a = shlo_operand(op, 0), *rhs = shlo_operand(op, 1);
  if (op->operands.count > 2) rhs = hlo_mul(b, rhs, shlo_operand(op, 2));
  shlo_add_result(op, hlo_triangular_solve(b, a, rhs, options));
}

static void add_reshaped(ShloOp *op, Hlo *row) {
  shlo_add_result(op, hlo_reshape(op->builder, row, shlo_shape(op, op->results.count).dims));
}

// An operand that is a vector for each of the matrices.
static Hlo *row_operand(const ShloOp *op, int index, const Hlo *matrices) {
  Hlo *x = shlo_operand(op, index);
  return hlo_reshape(op->builder, x, hlo_matrix_dims(matrices, 1, hlo_dim(x, -1)));
}

static void lower_geqrf(ShloOp *op) {
  Hlo *a = matrix_operand(op, 0, false);
  if (a == NULL) return;
  const LinalgReflections reflections = linalg_householder(op->builder, a);
  shlo_add_result(op, reflections.matrix);
  add_reshaped(op, reflections.taus);
}

static void lower_geqp3(ShloOp *op) {
  HloBuilder *b = op->builder;
  Hlo *a = matrix_operand(op, 0, false);
  if (a == NULL) return;
  const LinalgPivoted qr =
      linalg_pivoted_qr(b, a, hlo_compare_to(b, HLO_NE, row_operand(op, 1, a), 0));
  shlo_add_result(op, qr.reflections.matrix);
  add_reshaped(op, hlo_offset(b, qr.permutation, 1));
  add_reshaped(op, qr.reflections.taus);
}

static void lower_ormqr(ShloOp *op) {
  HloBuilder *b = op->builder;
  Hlo *a = matrix_operand(op, 0, false), *c = matrix_operand(op, 2, false);
  if (a == NULL || c == NULL) return;
  const LinalgReflections reflections = {a, row_operand(op, 1, a)};
  Hlo *q = linalg_householder_product(b, reflections, hlo_dim(a, -2));
  if (shlo_integer(op, "transpose")) q = hlo_adjoint(b, q);
  shlo_add_result(op, shlo_integer(op, "left") ? hlo_matmul(b, q, c) : hlo_matmul(b, c, q));
}

static void lower_gehrd(ShloOp *op) {
  Hlo *a = matrix_operand(op, 0, true);
  if (a == NULL) return;
  if (shlo_integer(op, "low") != 1 || shlo_integer(op, "high") != hlo_dim(a, -1))
    hlo_fail(op->builder, "a part of a matrix is not supported");
  const LinalgReflections reflections = linalg_hessenberg(op->builder, a);
  shlo_add_result(op, reflections.matrix);
  add_reshaped(op, reflections.taus);
  add_zeros(op);
}

// To reduce the upper triangle is to reduce the lower one, with rows and columns in reverse.
static void lower_sytrd(ShloOp *op) {
  HloBuilder *b = op->builder;
  Hlo *a = matrix_operand(op, 0, true);
  if (a == NULL) return;
  const Dims reversed =
      shlo_integer(op, "uplo") == 'U' ? dims_range(hlo_rank(a) - 2, hlo_rank(a)) : NO_DIMS;
  const LinalgTridiagonal t = linalg_tridiagonalise(b, hlo_reverse(b, a, reversed));
  Hlo *results[] = {t.reflections.matrix, t.diagonal, t.subdiagonal, t.reflections.taus};
  for (int i = 0; i < COUNT_OF(results); ++i)
    add_reshaped(op, hlo_reverse(b, results[i], reversed));
  add_zeros(op);
}

static void lower_orgqr(ShloOp *op) {
  Hlo *a = matrix_operand(op, 0, false);
  if (a == NULL) return;
  const LinalgReflections reflections = {a, row_operand(op, 1, a)};
  shlo_add_result(op, linalg_householder_product(op->builder, reflections, hlo_dim(a, -1)));
}

static void lower_syevd(ShloOp *op) {
  Hlo *a = matrix_operand(op, 0, true);
  if (a == NULL) return;
  if (shlo_integer(op, "uplo") == 'U') a = hlo_adjoint(op->builder, a);
  const bool with_vectors = shlo_integer(op, "mode") == 'V';
  const LinalgEigen eigen = linalg_eigh(op->builder, a, with_vectors);
  shlo_add_result(op, with_vectors ? eigen.vectors : a);
  shlo_add_result(op, eigen.values);
  add_zeros(op);
}

static void lower_gesdd(ShloOp *op) {
  Hlo *a = matrix_operand(op, 0, false);
  if (a == NULL) return;
  const int64_t mode = shlo_integer(op, "mode");
  if (mode == 'O') hlo_fail(op->builder, "vectors in place of the input are not supported");
  const LinalgVectors vectors = mode == 'A' ? LINALG_FULL : LINALG_THIN;
  const LinalgSvd svd = linalg_svd(op->builder, a, mode == 'N' ? LINALG_NO_VECTORS : vectors);
  shlo_add_result(op, a);
  shlo_add_result(op, svd.values);
  if (mode != 'N') {
    shlo_add_result(op, svd.u);
    shlo_add_result(op, hlo_adjoint(op->builder, svd.v));
  }
  while (op->results.count < op->result_count) add_zeros(op);
}

static void lower_gtsv(ShloOp *op) {
  Hlo *rhs = matrix_operand(op, 3, false);
  if (rhs == NULL) return;
  Hlo *diagonals[3];
  for (int i = 0; i < COUNT_OF(diagonals); ++i) {
    shlo_add_result(op, shlo_operand(op, i));
    diagonals[i] =
        hlo_reshape(op->builder, shlo_operand(op, i), hlo_matrix_dims(rhs, hlo_dim(rhs, -2), 1));
  }
  shlo_add_result(
      op, linalg_tridiagonal_solve(op->builder, diagonals[0], diagonals[1], diagonals[2], rhs));
  add_zeros(op);
}

static void lower_perturbed_solve(ShloOp *op) {
  Hlo *rhs = matrix_operand(op, 3, false), *diagonals[3];
  if (rhs == NULL) return;
  for (int i = 0; i < COUNT_OF(diagonals); ++i)
    diagonals[i] = hlo_matrix_transpose(op->builder, row_operand(op, i, rhs));
  shlo_add_result(op, linalg_perturbed_tridiagonal_solve(op->builder, diagonals[0], diagonals[1],
                                                         diagonals[2], rhs));
}

// Those of real matrices are two results.
static void add_eigenvalues(ShloOp *op, Hlo *values, const Hlo *a) {
  const bool is_split = hlo_type_is(hlo_type(a), HLO_KIND_FLOAT);
  add_reshaped(op, is_split ? hlo_real(op->builder, values) : values);
  if (is_split) add_reshaped(op, hlo_imag(op->builder, values));
}

static void add_if_computed(ShloOp *op, Hlo *vectors) {
  if (vectors == NULL) add_zeros(op);
  if (vectors != NULL) shlo_add_result(op, vectors);
}

static void lower_geev(ShloOp *op) {
  Hlo *a = matrix_operand(op, 0, true);
  if (a == NULL) return;
  const bool with_left = shlo_integer(op, "compute_left") == 'V';
  const bool with_right = shlo_integer(op, "compute_right") == 'V';
  const LinalgEig eig = linalg_eig(op->builder, a, with_left, with_right);
  add_eigenvalues(op, eig.values, a);
  add_if_computed(op, eig.left);
  add_if_computed(op, eig.right);
  add_zeros(op);
}

static void lower_gees(ShloOp *op) {
  Hlo *a = matrix_operand(op, 0, true);
  if (a == NULL) return;
  if (shlo_integer(op, "sort") != 'N') hlo_fail(op->builder, "a sorted form is not supported");
  const LinalgSchur schur = linalg_schur(op->builder, a, shlo_integer(op, "mode") == 'V');
  shlo_add_result(op, schur.form);
  add_if_computed(op, schur.vectors);
  add_eigenvalues(op, schur.values, a);
  add_zeros(op);  // How many were sorted.
  add_zeros(op);
}

const ShloLowering SHLO_LAPACK[] = {
    {"@lapack_?gees_ffi", lower_gees, 0},
    {"@lapack_?geev_ffi", lower_geev, 0},
    {"@tridiagonal_solve_perturbed_ffi", lower_perturbed_solve, 0},
    {"@lapack_?geqrf_ffi", lower_geqrf, 0},
    {"@lapack_?gesdd_ffi", lower_gesdd, 0},
    {"@lapack_?gesvd_ffi", lower_gesdd, 0},
    {"@lapack_?getrf_ffi", lower_getrf, 0},
    {"@lapack_?gtsv_ffi", lower_gtsv, 0},
    {"@lapack_[cz]heevd_ffi", lower_syevd, 0},
    {"@lapack_[sd]orgqr_ffi", lower_orgqr, 0},
    {"@lapack_?potrf_ffi", lower_potrf, 0},
    {"@lapack_[sd]syevd_ffi", lower_syevd, 0},
    {"@lapack_?trsm_ffi", lower_trsm, 0},
    {"@lapack_[cz]ungqr_ffi", lower_orgqr, 0},
    {"@lapack_?gehrd_ffi", lower_gehrd, 0},
    {"@lapack_?geqp3_ffi", lower_geqp3, 0},
    {"@lapack_[cz]hetrd_ffi", lower_sytrd, 0},
    {"@lapack_[sd]sytrd_ffi", lower_sytrd, 0},
    {"@lapack_[sd]ormqr_ffi", lower_ormqr, 0},
    {"@lapack_[cz]unmqr_ffi", lower_ormqr, 0},
    {0},
};
