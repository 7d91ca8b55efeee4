// Householder's QR. Reflection k is I - tau v adjoint(v), and clears column k below the diagonal.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/linalg/loops.h"
#include "compiler/import/linalg/reflection.h"
#include "compiler/support/integer.h"

// The last is only for pivoting: a row of the columns' numbers from 1, negated for those that lead.
enum { MATRIX, VECTORS, TAUS, STATE_COUNT, ORDER = STATE_COUNT };

static void triangulate_step(HloBuilder *b, Hlo *k, Hlo **state, const void *context) {
  (void)context;
  const Reflection h = reflection_clearing(b, hlo_matrix_column(b, state[MATRIX], k), k);
  int last = hlo_rank(h.v) - 1;
  state[MATRIX] = reflect(b, state[MATRIX], h.v, hlo_conjugate(b, h.tau));
  state[VECTORS] = hlo_dynamic_update_in_dim(b, state[VECTORS], h.v, last, k);
  state[TAUS] = hlo_dynamic_update_in_dim(b, state[TAUS], h.tau, last, k);
}

// The first column from k on that leads, or else that is longest from row k down.
static Hlo *choose_column(HloBuilder *b, Hlo *k, Hlo *const *state) {
  Hlo *is_left = hlo_compare(b, HLO_GE, hlo_row_numbers(b, state[MATRIX]), k);
  Hlo *norms = column_norms(b, hlo_keep_where(b, is_left, state[MATRIX]));
  norms = hlo_except(b, norms, hlo_is_nan(b, norms), 0);
  norms = hlo_except(b, norms, hlo_compare_to(b, HLO_LT, state[ORDER], 0), INFINITY);
  Hlo *columns = hlo_column_numbers(b, norms);
  norms = hlo_except(b, norms, hlo_compare(b, HLO_LT, columns, k), -1);
  Hlo *loses = hlo_compare(b, HLO_LT, norms, hlo_reduce_to_column(b, HLO_MAXIMUM, norms));
  return hlo_reduce_to_column(b, HLO_MINIMUM, hlo_except(b, columns, loses, INT32_MAX));
}

// `pivot` differs from matrix to matrix.
static Hlo *swap_columns(HloBuilder *b, Hlo *a, Hlo *k, Hlo *pivot) {
  Hlo *columns = hlo_column_numbers(b, a), *is_pivot = hlo_compare(b, HLO_EQ, columns, pivot);
  Hlo *pivot_column = hlo_reduce_to_column(b, HLO_ADD, hlo_keep_where(b, is_pivot, a));
  Hlo *others = hlo_select(b, is_pivot, hlo_matrix_column(b, a, k), a);
  return hlo_select(b, hlo_compare(b, HLO_EQ, columns, k), pivot_column, others);
}

static void pivoting_step(HloBuilder *b, Hlo *k, Hlo **state, const void *context) {
  Hlo *pivot = choose_column(b, k, state);
  state[MATRIX] = swap_columns(b, state[MATRIX], k, pivot);
  state[ORDER] = swap_columns(b, state[ORDER], k, pivot);
  triangulate_step(b, k, state, context);
}

// Taking the reflections last first never needs more of Q than is asked for.
static void accumulate_step(HloBuilder *b, Hlo *step, Hlo **state, const void *context) {
  (void)context;
  Hlo *k = hlo_sub(b, hlo_scalar_int(b, HLO_S32, hlo_dim(state[TAUS], -1) - 1), step);
  Hlo *v = hlo_matrix_column(b, state[VECTORS], k);
  state[MATRIX] = reflect(b, state[MATRIX], v, hlo_matrix_column(b, state[TAUS], k));
}

// Pivots if `order` is not null, and updates it.
static LinalgReflections triangulate(HloBuilder *b, Hlo *a, Hlo **order) {
  int64_t steps = min_int(hlo_dim(a, -2), hlo_dim(a, -1));
  Hlo *state[STATE_COUNT + 1] = {a, hlo_like(b, a, 0)};
  state[TAUS] = hlo_full(b, hlo_type(a), hlo_matrix_dims(a, 1, steps), 0);
  if (hlo_element_count(a) > 0 && order == NULL) {
    hlo_for(b, steps, state, STATE_COUNT, triangulate_step, NULL);
  } else if (hlo_element_count(a) > 0) {
    state[ORDER] = *order;
    hlo_for(b, steps, state, STATE_COUNT + 1, pivoting_step, NULL);
    *order = state[ORDER];
  }
  Hlo *is_below = hlo_compare(b, HLO_GT, hlo_row_numbers(b, a), hlo_column_numbers(b, a));
  return (LinalgReflections){hlo_select(b, is_below, state[VECTORS], state[MATRIX]), state[TAUS]};
}

LinalgReflections householder_by_loops(HloBuilder *b, Hlo *a) { return triangulate(b, a, NULL); }

LinalgPivoted linalg_pivoted_householder(HloBuilder *b, Hlo *a, Hlo *leads) {
  Hlo *order = hlo_negate_where(b, hlo_offset(b, hlo_column_numbers(b, leads), 1), leads);
  const LinalgReflections reflections = triangulate(b, a, &order);
  return (LinalgPivoted){reflections, hlo_offset(b, hlo_abs(b, order), -1)};
}

Hlo *householder_product_by_loops(HloBuilder *b, LinalgReflections reflections, int64_t columns) {
  Hlo *a = reflections.matrix;
  Hlo *state[STATE_COUNT] = {[TAUS] = reflections.taus};
  state[MATRIX] = hlo_identity_matrix(b, hlo_type(a), hlo_matrix_dims(a, hlo_dim(a, -2), columns));
  state[VECTORS] =
      hlo_add(b, hlo_matrix_part(b, HLO_GT, a), hlo_identity_matrix(b, hlo_type(a), hlo_dims(a)));
  if (hlo_element_count(a) > 0) {
    hlo_for(b, hlo_dim(reflections.taus, -1), state, STATE_COUNT, accumulate_step, NULL);
  }
  return state[MATRIX];
}
