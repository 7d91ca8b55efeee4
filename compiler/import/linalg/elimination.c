// Gaussian elimination with partial pivoting.
#include "compiler/hlo/formula.h"
#include "compiler/import/linalg/loops.h"
#include "compiler/support/integer.h"

enum { FACTORS, PERMUTATION, PIVOTS, LU_STATE_COUNT };

// The first row from k on with the largest element in column k, or k if there is a NaN.
static Hlo *choose_pivot(HloBuilder *b, Hlo *a, Hlo *k) {
  Hlo *sizes = hlo_abs(b, hlo_matrix_column(b, a, k)), *rows = hlo_row_numbers(b, sizes);
  sizes = hlo_select(b, hlo_compare(b, HLO_GE, rows, k), sizes, hlo_like(b, sizes, -1));
  Hlo *loses = hlo_compare(b, HLO_LT, sizes, hlo_reduce_to_row(b, HLO_MAXIMUM, sizes));
  Hlo *candidates = hlo_select(b, loses, hlo_highest(b, HLO_S32), rows);
  return hlo_max(b, hlo_reduce_to_row(b, HLO_MINIMUM, candidates), k);
}

// `pivot` differs from matrix to matrix.
static Hlo *swap_rows(HloBuilder *b, Hlo *a, Hlo *k, Hlo *pivot) {
  Hlo *rows = hlo_row_numbers(b, a), *is_pivot = hlo_compare(b, HLO_EQ, rows, pivot);
  Hlo *pivot_row = hlo_reduce_to_row(b, HLO_ADD, hlo_keep_where(b, is_pivot, a));
  Hlo *others = hlo_select(b, is_pivot, hlo_matrix_row(b, a, k), a);
  return hlo_select(b, hlo_compare(b, HLO_EQ, rows, k), pivot_row, others);
}

static Hlo *eliminate_column(HloBuilder *b, Hlo *a, Hlo *k) {
  Hlo *row = hlo_matrix_row(b, a, k), *pivot = hlo_matrix_column(b, row, k);
  Hlo *is_usable = hlo_compare_to(b, HLO_NE, pivot, 0);
  Hlo *multipliers = hlo_keep_where(b, is_usable, hlo_div(b, hlo_matrix_column(b, a, k), pivot));
  Hlo *columns = hlo_column_numbers(b, a), *reduced = hlo_sub(b, a, hlo_mul(b, multipliers, row));
  reduced = hlo_select(b, hlo_compare(b, HLO_EQ, columns, k), multipliers, reduced);
  Hlo *is_below = hlo_compare(b, HLO_GT, hlo_row_numbers(b, a), k);
  return hlo_select(b, hlo_and(b, is_below, hlo_compare(b, HLO_GE, columns, k)), reduced, a);
}

static void lu_step(HloBuilder *b, Hlo *k, Hlo **state, const void *context) {
  (void)context;
  Hlo *pivot = choose_pivot(b, state[FACTORS], k);
  state[FACTORS] = eliminate_column(b, swap_rows(b, state[FACTORS], k, pivot), k);
  state[PERMUTATION] = swap_rows(b, state[PERMUTATION], k, pivot);
  state[PIVOTS] = hlo_dynamic_update_in_dim(b, state[PIVOTS], pivot, hlo_rank(pivot) - 1, k);
}

LinalgLu lu_by_loops(HloBuilder *b, Hlo *a) {
  int64_t rows = hlo_dim(a, -2), steps = min_int(rows, hlo_dim(a, -1));
  Hlo *state[LU_STATE_COUNT] = {a};
  state[PERMUTATION] = hlo_iota(b, HLO_S32, hlo_matrix_dims(a, rows, 1), hlo_rank(a) - 2);
  state[PIVOTS] = hlo_full(b, HLO_S32, hlo_matrix_dims(a, 1, steps), 0);
  if (hlo_element_count(a) > 0) {
    hlo_for(b, steps, state, LU_STATE_COUNT, lu_step, NULL);
  }
  Hlo *permutation =
      hlo_reshape(b, state[PERMUTATION], dims_slice(hlo_dims(a), 0, hlo_rank(a) - 1));
  Hlo *pivots = hlo_reshape(b, state[PIVOTS], dims_erase(hlo_dims(state[PIVOTS]), hlo_rank(a) - 2));
  return (LinalgLu){.factors = state[FACTORS], .permutation = permutation, .pivots = pivots};
}

Hlo *linalg_determinant(HloBuilder *b, Hlo *a) {
  LinalgLu lu = linalg_lu(b, a);
  HloType wide = hlo_type_is(hlo_type(a), HLO_KIND_COMPLEX) ? HLO_C128 : HLO_F64;
  Hlo *pivots = hlo_convert(b, hlo_diagonal_row(b, lu.factors), wide);
  Hlo *parity = hlo_convert(b, lu.parity, wide);
  Hlo *product = hlo_mul(b, hlo_reduce_to_column(b, HLO_MULTIPLY, pivots), parity);
  return hlo_reshape(b, product, dims_slice(hlo_dims(a), 0, hlo_rank(a) - 2));
}

// Factoring a and rhs side by side does the forward substitution too.
Hlo *linalg_solve(HloBuilder *b, Hlo *a, Hlo *rhs) {
  int64_t n = hlo_dim(a, -1);
  Hlo *factors = linalg_lu(b, hlo_concatenate(b, HLO_LIST(a, rhs), hlo_rank(a) - 1)).factors;
  Hlo *upper = hlo_matrix_columns(b, factors, 0, n);
  return hlo_triangular_solve(b, upper, hlo_matrix_columns(b, factors, n, hlo_dim(factors, -1)),
                              (HloTriangular){.left_side = true});
}

// An equation is a row: three consecutive coefficients, then its right-hand sides.
enum { BAND = 3 };
enum { EQUATIONS, PENDING, FORWARD_STATE_COUNT };

static Hlo *right_sides(HloBuilder *b, Hlo *equation) {
  return hlo_matrix_columns(b, equation, BAND, hlo_dim(equation, -1));
}

static Hlo *drop_first_coefficient(HloBuilder *b, Hlo *equation) {
  Hlo *rest = hlo_matrix_columns(b, equation, 1, BAND);
  Hlo *zero = hlo_full(b, hlo_type(rest), hlo_matrix_dims(rest, 1, 1), 0);
  return hlo_concatenate(b, HLO_LIST(rest, zero, right_sides(b, equation)), hlo_rank(rest) - 1);
}

// Of the pending equation and the next, one becomes row k of U, and clears unknown k in the other.
static void forward_step(HloBuilder *b, Hlo *k, Hlo **state, const void *context) {
  (void)context;
  Hlo *pending = state[PENDING], *next = hlo_matrix_row(b, state[EQUATIONS], hlo_offset(b, k, 1));
  Hlo *pending_size = hlo_abs(b, hlo_matrix_columns(b, pending, 0, 1));
  Hlo *swaps = hlo_compare(b, HLO_GT, hlo_abs(b, hlo_matrix_columns(b, next, 0, 1)), pending_size);
  Hlo *pivot = hlo_select(b, swaps, next, pending), *other = hlo_select(b, swaps, pending, next);
  Hlo *leading = hlo_matrix_columns(b, other, 0, 1);
  Hlo *multiplier = hlo_div(b, leading, hlo_matrix_columns(b, pivot, 0, 1));
  state[PENDING] = drop_first_coefficient(b, hlo_sub(b, other, hlo_mul(b, multiplier, pivot)));
  state[EQUATIONS] = hlo_dynamic_update_in_dim(b, state[EQUATIONS], pivot, hlo_rank(pivot) - 2, k);
}

enum { TRIANGLE, SOLUTION, BACKWARD_STATE_COUNT };

// The solution is followed by two rows of zeros.
static void backward_step(HloBuilder *b, Hlo *step, Hlo **state, const void *context) {
  (void)context;
  Hlo *k = hlo_sub(b, hlo_scalar_int(b, HLO_S32, hlo_dim(state[TRIANGLE], -2) - 1), step);
  Hlo *equation = hlo_matrix_row(b, state[TRIANGLE], k), *x = right_sides(b, equation);
  for (int i = 1; i < BAND; i++) {
    Hlo *known = hlo_matrix_row(b, state[SOLUTION], hlo_offset(b, k, i));
    x = hlo_sub(b, x, hlo_mul(b, hlo_matrix_columns(b, equation, i, i + 1), known));
  }
  x = hlo_div(b, x, hlo_matrix_columns(b, equation, 0, 1));
  state[SOLUTION] = hlo_dynamic_update_in_dim(b, state[SOLUTION], x, hlo_rank(x) - 2, k);
}

Hlo *linalg_tridiagonal_solve(HloBuilder *b, Hlo *lower, Hlo *main, Hlo *upper, Hlo *rhs) {
  if (hlo_element_count(rhs) == 0) return rhs;
  int row_dimension = hlo_rank(rhs) - 2;
  int64_t n = hlo_dim(rhs, -2);
  Hlo *last = hlo_scalar_int(b, HLO_S32, n - 1);
  upper = hlo_keep_where(b, hlo_compare(b, HLO_LT, hlo_row_numbers(b, upper), last), upper);
  Hlo *equations = hlo_concatenate(b, HLO_LIST(lower, main, upper, rhs), row_dimension + 1);
  Hlo *first = hlo_slice_in_dim(b, equations, row_dimension, 0, 1);
  Hlo *forward[] = {equations, drop_first_coefficient(b, first)};
  hlo_for(b, n - 1, forward, FORWARD_STATE_COUNT, forward_step, NULL);

  Hlo *backward[BACKWARD_STATE_COUNT];
  backward[TRIANGLE] =
      hlo_dynamic_update_in_dim(b, forward[EQUATIONS], forward[PENDING], row_dimension, last);
  backward[SOLUTION] =
      hlo_full(b, hlo_type(rhs), hlo_matrix_dims(rhs, n + BAND - 1, hlo_dim(rhs, -1)), 0);
  hlo_for(b, n, backward, BACKWARD_STATE_COUNT, backward_step, NULL);
  return hlo_slice_in_dim(b, backward[SOLUTION], row_dimension, 0, n);
}
