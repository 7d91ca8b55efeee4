// Eigenvalues and singular values by Jacobi's rotations.
//
// A round rotates each column of the left half against its partner in the right half, and then
// moves the columns on as in a round-robin tournament. After a sweep of n - 1 rounds, every pair
// has met and each column is back in its place.
#include <float.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/linalg/loops.h"

// Convergence is quadratic, and takes about ten sweeps. A graded matrix takes several times as
// many.
enum { MAX_SWEEPS = 100 };

enum { MATRIX, VECTORS, IS_UNSETTLED, ROUND_STATE_COUNT, SWEEP_COUNT = ROUND_STATE_COUNT };

// The versine is 1 - cosine. A small angle's cosine would round to 1, and so stretch the columns.
typedef struct Rotation {
  Hlo *versine, *sine;  // Rows, with one element a pair.
  Hlo *matters;         // A scalar: some angle is more than rounding noise.
} Rotation;

static Hlo *half(HloBuilder *b, Hlo *a, int which) {
  int64_t pairs = hlo_dim(a, -1) / 2;
  return hlo_matrix_columns(b, a, which * pairs, (which + 1) * pairs);
}

// Diagonalises [[left, coupling], [conjugate(coupling), right]]. Left and right are real.
static Rotation find_rotation(HloBuilder *b, Hlo *left, Hlo *right, Hlo *coupling) {
  Hlo *size = hlo_abs(b, coupling);
  const double epsilon = hlo_type(size) == HLO_F64 ? DBL_EPSILON : FLT_EPSILON, noise = 8 * epsilon;
  Hlo *mean = hlo_sqrt(b, hlo_abs(b, hlo_mul(b, left, right)));
  // Between equal values even a rounding error has a large angle, which would undo other rotations.
  Hlo *is_coupled = hlo_not(b, hlo_compare(b, HLO_LE, size, hlo_scale(b, mean, epsilon)));
  Hlo *zeta = hlo_div(b, hlo_scale(b, hlo_sub(b, right, left), 0.5), size);
  Hlo *root = hlo_sqrt(b, hlo_offset(b, hlo_square(b, zeta), 1));
  Hlo *is_negative = hlo_compare_to(b, HLO_LT, zeta, 0);
  root = hlo_select(b, is_negative, hlo_neg(b, root), root);
  Hlo *tangent = hlo_keep_where(b, is_coupled, hlo_reciprocal(b, hlo_add(b, zeta, root)));
  Hlo *cosine = hlo_reciprocal(b, hlo_sqrt(b, hlo_offset(b, hlo_square(b, tangent), 1)));
  Hlo *sine = hlo_mul(b, cosine, tangent), *one_plus_cosine = hlo_offset(b, cosine, 1);
  Hlo *versine = hlo_div(b, hlo_square(b, sine), one_plus_cosine);

  Hlo *threshold = hlo_scale(b, mean, noise);
  Hlo *matters = hlo_compare(b, HLO_GT, size, hlo_offset(b, threshold, noise * noise * noise));
  Rotation rotation = {.versine = hlo_convert(b, versine, hlo_type(coupling))};
  sine = hlo_convert(b, sine, hlo_type(coupling));
  rotation.sine = hlo_mul(b, sine, hlo_unary(b, HLO_SIGN, coupling));
  rotation.matters = hlo_reduce_with(b, HLO_OR, matters, dims_range(0, hlo_rank(matters)));
  return rotation;
}

static Hlo *rotate_columns(HloBuilder *b, Hlo *a, Rotation rotation) {
  Hlo *x = half(b, a, 0), *y = half(b, a, 1);
  Hlo *x_loss = hlo_mul(b, rotation.versine, x), *y_loss = hlo_mul(b, rotation.versine, y);
  Hlo *left = hlo_sub(b, x, hlo_add(b, x_loss, hlo_mul(b, hlo_conjugate(b, rotation.sine), y)));
  Hlo *right = hlo_sub(b, y, hlo_sub(b, y_loss, hlo_mul(b, rotation.sine, x)));
  int64_t pairs = hlo_dim(x, -1);
  if (pairs == 1) return hlo_concatenate(b, HLO_LIST(left, right), hlo_rank(a) - 1);
  Hlo *moved[5];
  moved[0] = hlo_matrix_columns(b, left, 0, 1);
  moved[1] = hlo_matrix_columns(b, right, 0, 1);
  moved[2] = hlo_matrix_columns(b, left, 1, pairs - 1);
  moved[3] = hlo_matrix_columns(b, right, 1, pairs);
  moved[4] = hlo_matrix_columns(b, left, pairs - 1, pairs);
  return hlo_concatenate(b, moved, COUNT_OF(moved), hlo_rank(a) - 1);
}

static void apply_rotation(HloBuilder *b, Hlo **state, Rotation rotation) {
  state[MATRIX] = rotate_columns(b, state[MATRIX], rotation);
  state[VECTORS] = rotate_columns(b, state[VECTORS], rotation);
  state[IS_UNSETTLED] = hlo_or(b, state[IS_UNSETTLED], rotation.matters);
}

// Makes a Hermitian matrix more nearly diagonal.
static void two_sided_round(HloBuilder *b, Hlo *round, Hlo **state, const void *context) {
  (void)round, (void)context;
  Hlo *diagonal = hlo_real(b, hlo_diagonal_row(b, state[MATRIX])), *left = half(b, diagonal, 0);
  Hlo *corner =
      hlo_slice_in_dim(b, half(b, state[MATRIX], 1), hlo_rank(left) - 2, 0, hlo_dim(left, -1));
  Hlo *coupling = hlo_diagonal_row(b, corner);
  Rotation rotation = find_rotation(b, left, half(b, diagonal, 1), coupling);
  apply_rotation(b, state, rotation);
  state[MATRIX] = rotate_columns(b, hlo_adjoint(b, state[MATRIX]), rotation);
}

static Hlo *inner_products(HloBuilder *b, Hlo *x, Hlo *y) {
  return hlo_reduce_to_row(b, HLO_ADD, hlo_mul(b, hlo_conjugate(b, x), y));
}

static Hlo *squared_norms(HloBuilder *b, Hlo *a) { return hlo_real(b, inner_products(b, a, a)); }

// Makes the columns more nearly orthogonal.
static void one_sided_round(HloBuilder *b, Hlo *round, Hlo **state, const void *context) {
  (void)round, (void)context;
  Hlo *x = half(b, state[MATRIX], 0), *y = half(b, state[MATRIX], 1);
  Hlo *left = squared_norms(b, x), *right = squared_norms(b, y);
  apply_rotation(b, state, find_rotation(b, left, right, inner_products(b, x, y)));
}

static HloComputation *build_sweep(HloBuilder *parent, HloShape shape, HloLoopBody *round) {
  HloBuilder nested = hlo_nested_builder(parent, "sweep"), *b = &nested;
  Hlo *tuple = hlo_parameter(b, shape), *state[ROUND_STATE_COUNT + 1];
  for (int i = 0; i < COUNT_OF(state); i++) state[i] = hlo_get_tuple_element(b, tuple, i);
  state[IS_UNSETTLED] = hlo_scalar(b, HLO_PRED, 0);
  state[SWEEP_COUNT] = hlo_offset(b, state[SWEEP_COUNT], 1);
  // No rotation removes the part of the rounding errors that is not Hermitian.
  if (round == two_sided_round)
    state[MATRIX] = hlo_scale(b, hlo_add(b, state[MATRIX], hlo_adjoint(b, state[MATRIX])), 0.5);
  hlo_for(b, hlo_dim(state[MATRIX], -1) - 1, state, ROUND_STATE_COUNT, round, NULL);
  return hlo_finish(b, hlo_tuple(b, state, COUNT_OF(state)));
}

static HloComputation *build_condition(HloBuilder *parent, HloShape shape) {
  HloBuilder nested = hlo_nested_builder(parent, "is_unsettled"), *b = &nested;
  Hlo *tuple = hlo_parameter(b, shape), *sweeps = hlo_get_tuple_element(b, tuple, SWEEP_COUNT);
  Hlo *may_go_on = hlo_compare_to(b, HLO_LT, sweeps, MAX_SWEEPS);
  return hlo_finish(b, hlo_and(b, may_go_on, hlo_get_tuple_element(b, tuple, IS_UNSETTLED)));
}

typedef struct Settled {
  Hlo *matrix;   // Divided by `scale`, which keeps squares from overflowing.
  Hlo *vectors;  // The product of the rotations. It has no rows unless it was asked for.
  Hlo *scale;
} Settled;

// An odd size gets a column of zeros, which no rotation touches.
static Settled settle(HloBuilder *b, Hlo *a, HloLoopBody *round, bool with_vectors) {
  int last = hlo_rank(a) - 1;
  int64_t rows = hlo_dim(a, -2), n = hlo_dim(a, -1);
  Hlo *scale = hlo_reduce_to_row(b, HLO_MAXIMUM, hlo_abs(b, a));
  scale = hlo_reduce_to_column(b, HLO_MAXIMUM, scale);
  scale = hlo_add(b, scale, hlo_convert(b, hlo_compare_to(b, HLO_EQ, scale, 0), hlo_type(scale)));
  Dims vector_dims = hlo_matrix_dims(a, with_vectors ? n : 0, n + n % 2);
  Hlo *vectors = hlo_identity_matrix(b, hlo_type(a), vector_dims);
  Hlo *zero = hlo_scalar(b, hlo_type(a), 0);
  a = hlo_pad_in_dim(b, hlo_div(b, a, hlo_convert(b, scale, hlo_type(a))), zero, last, 0, n % 2);
  if (round == two_sided_round) a = hlo_pad_in_dim(b, a, zero, last - 1, 0, n % 2);
  if (hlo_element_count(a) > 0) {
    Hlo *yes = hlo_scalar(b, HLO_PRED, 1);
    Hlo *state = hlo_tuple(b, HLO_LIST(a, vectors, yes, hlo_scalar(b, HLO_S32, 0)));
    HloComputation *condition = build_condition(b, state->shape);
    state = hlo_while(b, state, condition, build_sweep(b, state->shape, round));
    a = hlo_get_tuple_element(b, state, MATRIX);
    vectors = hlo_get_tuple_element(b, state, VECTORS);
  }
  a = hlo_matrix_columns(b, hlo_slice_in_dim(b, a, last - 1, 0, rows), 0, n);
  return (Settled){a, hlo_matrix_columns(b, vectors, 0, n), scale};
}

// The permutation matrix that, from the right, puts a row of keys in order. Ties keep theirs.
static Hlo *sorting_matrix(HloBuilder *b, Hlo *keys, HloDirection comes_before) {
  Hlo *own = hlo_matrix_transpose(b, keys), *precedes = hlo_compare(b, comes_before, keys, own);
  Hlo *columns = hlo_column_numbers(b, precedes);
  Hlo *is_earlier = hlo_compare(b, HLO_LT, columns, hlo_row_numbers(b, precedes));
  precedes = hlo_or(b, precedes, hlo_and(b, hlo_compare(b, HLO_EQ, keys, own), is_earlier));
  Hlo *places = hlo_reduce_to_column(b, HLO_ADD, hlo_convert(b, precedes, HLO_S32));
  return hlo_compare(b, HLO_EQ, places, columns);
}

static Hlo *reorder(HloBuilder *b, Hlo *a, Hlo *order) {
  return hlo_matmul(b, a, hlo_convert(b, order, hlo_type(a)));
}

static Hlo *finish_values(HloBuilder *b, Hlo *row, Hlo *order, Hlo *scale) {
  row = hlo_mul(b, reorder(b, row, order), scale);
  return hlo_reshape(b, row, dims_erase(hlo_dims(row), hlo_rank(row) - 2));
}

LinalgEigen eigh_by_jacobi(HloBuilder *b, Hlo *a, bool with_vectors) {
  Hlo *below = hlo_matrix_part(b, HLO_GT, a);
  Hlo *diagonal = hlo_convert(b, hlo_matrix_part(b, HLO_EQ, hlo_real(b, a)), hlo_type(a));
  a = hlo_add(b, hlo_add(b, below, hlo_adjoint(b, below)), diagonal);
  Settled settled = settle(b, a, two_sided_round, with_vectors);
  Hlo *values = hlo_real(b, hlo_diagonal_row(b, settled.matrix));
  Hlo *order = sorting_matrix(b, values, HLO_LT);
  LinalgEigen eigen = {.values = finish_values(b, values, order, settled.scale)};
  if (with_vectors) eigen.vectors = reorder(b, settled.vectors, order);
  return eigen;
}

// Normalises orthogonal columns. Going through QR also fills in for those that are zero or absent.
static Hlo *orthonormal_basis(HloBuilder *b, Hlo *columns, bool full) {
  const LinalgReflections h = householder_by_loops(b, columns);
  Hlo *q = householder_product_by_loops(b, h, hlo_dim(columns, full ? -2 : -1));
  Hlo *lengths = hlo_real(b, hlo_diagonal_row(b, h.matrix));
  Hlo *is_flipped = hlo_compare_to(b, HLO_LT, lengths, 0);
  is_flipped = hlo_pad_in_dim(b, is_flipped, hlo_scalar(b, HLO_PRED, 0), hlo_rank(columns) - 1, 0,
                              hlo_dim(q, -1) - hlo_dim(columns, -1));
  return hlo_select(b, is_flipped, hlo_neg(b, q), q);
}

LinalgSvd svd_by_jacobi(HloBuilder *b, Hlo *a, LinalgVectors vectors) {
  Settled settled = settle(b, a, one_sided_round, vectors != LINALG_NO_VECTORS);
  Hlo *values = hlo_sqrt(b, squared_norms(b, settled.matrix));
  Hlo *order = sorting_matrix(b, values, HLO_GT);
  values = finish_values(b, values, order, settled.scale);
  if (vectors == LINALG_NO_VECTORS) return (LinalgSvd){.values = values};
  Hlo *u = orthonormal_basis(b, reorder(b, settled.matrix, order), vectors == LINALG_FULL);
  return (LinalgSvd){values, u, reorder(b, settled.vectors, order)};
}
