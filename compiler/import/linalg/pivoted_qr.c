// Householder's QR, which takes the longest column that is left at each step. The lengths are found
// anew each time, since updating them can cancel.
#include "compiler/import/linalg/pivoted_qr.h"

#include <math.h>

#include "compiler/import/linalg/entries.h"
#include "compiler/import/linalg/flow.h"
#include "compiler/import/linalg/reflection.h"
#include "compiler/support/integer.h"

enum { MATRIX, TAUS, ORDER };
enum { LEAST_STEPS_TO_SPLIT = 40, SPLIT_STEP = 8 };

// The first column from k on that leads, or else that is longest from row k down.
static Hlo *choose_column(HloBuilder *b, Hlo *a, Hlo *order, Hlo *k) {
  Hlo *is_left = hlo_compare(b, HLO_GE, hlo_iota(b, HLO_S32, DIMS(hlo_dim(a, 0), 1), 0), k);
  a = by_real(b, HLO_MULTIPLY, a, hlo_convert(b, is_left, hlo_type_component(hlo_type(a))));
  Hlo *lengths = column_lengths(b, a);
  lengths = hlo_except(b, lengths, hlo_is_nan(b, lengths), 0);
  lengths = hlo_except(b, lengths, hlo_compare_to(b, HLO_LT, order, 0), INFINITY);
  Hlo *columns = hlo_column_numbers(b, lengths);
  lengths = hlo_except(b, lengths, hlo_compare(b, HLO_LT, columns, k), -1);
  Hlo *loses = hlo_compare(b, HLO_LT, lengths, over_all(b, HLO_MAXIMUM, lengths));
  return over_all(b, HLO_MINIMUM, hlo_except(b, columns, loses, INT32_MAX));
}

static Hlo *swap_columns(HloBuilder *b, Hlo *a, Hlo *i, Hlo *j) {
  Hlo *first = hlo_matrix_column(b, a, i), *second = hlo_matrix_column(b, a, j);
  return hlo_dynamic_update_in_dim(b, hlo_dynamic_update_in_dim(b, a, first, 1, j), second, 1, i);
}

// `order` has the columns' numbers from 1, negated for those that lead.
static LinalgPivoted take_steps(HloBuilder *b, Hlo *a, Hlo *leads, int64_t steps) {
  Hlo *order = hlo_negate_where(b, hlo_offset(b, hlo_column_numbers(b, leads), 1), leads);
  Hlo *vectors = hlo_like(b, a, 0), *taus = hlo_full(b, hlo_type(a), DIMS(1, steps), 0);
  FOR(b, k, index_of(b, 0), index_of(b, steps), &a, &vectors, &taus, &order) {
    Hlo *pivot = choose_column(b, a, order, k);
    a = swap_columns(b, a, k, pivot);
    order = swap_columns(b, order, k, pivot);
    const Reflection h = reflection_clearing(b, hlo_matrix_column(b, a, k), k);
    Hlo *projection = hlo_matmul(b, hlo_adjoint(b, h.v), a);
    a = hlo_sub(b, a, hlo_mul(b, h.v, hlo_mul(b, projection, hlo_conjugate(b, h.tau))));
    vectors = hlo_dynamic_update_in_dim(b, vectors, h.v, 1, k);
    taus = hlo_dynamic_update_in_dim(b, taus, h.tau, 1, k);
  }
  Hlo *columns = hlo_column_numbers(b, a);
  Hlo *is_vector = hlo_compare(b, HLO_GT, hlo_row_numbers(b, a), columns);
  is_vector = hlo_and(b, is_vector, hlo_compare_to(b, HLO_LT, columns, (double)steps));
  a = hlo_select(b, is_vector, vectors, a);
  return (LinalgPivoted){{a, taus}, hlo_offset(b, hlo_abs(b, order), -1)};
}

static Hlo *columns_in_order(HloBuilder *b, Hlo *a, Hlo *order) {
  return hlo_take(b, a, hlo_reshape(b, order, DIMS(hlo_dim(order, 1))), 1);
}

// A step passes over all of its matrix, so the later ones get a smaller one.
static LinalgPivoted factor(HloBuilder *b, Hlo *a, Hlo *leads) {
  const int64_t rows = hlo_dim(a, 0), columns = hlo_dim(a, 1), steps = min_int(rows, columns);
  if (steps < LEAST_STEPS_TO_SPLIT) return take_steps(b, a, leads, steps);
  const int64_t done = round_up(steps / 3, SPLIT_STEP);
  LinalgPivoted qr = take_steps(b, a, leads, done);
  Hlo *right = hlo_matrix_columns(b, qr.reflections.matrix, done, columns);
  Hlo *left_over = hlo_matrix_columns(b, qr.permutation, done, columns);
  leads = columns_in_order(b, leads, left_over);
  const LinalgPivoted rest = factor(b, hlo_slice_in_dim(b, right, 0, done, rows), leads);
  right = columns_in_order(b, hlo_slice_in_dim(b, right, 0, 0, done), rest.permutation);
  right = hlo_concatenate(b, HLO_LIST(right, rest.reflections.matrix), 0);
  Hlo *top = index_of(b, 0), *first = index_of(b, done);
  qr.reflections.matrix = with_block(b, qr.reflections.matrix, right, top, first);
  qr.reflections.taus = hlo_concatenate(b, HLO_LIST(qr.reflections.taus, rest.reflections.taus), 1);
  left_over = columns_in_order(b, left_over, rest.permutation);
  qr.permutation = with_block(b, qr.permutation, left_over, top, first);
  return qr;
}

// The input's last row is not zero for the columns that lead.
static void factor_one(HloBuilder *b, Hlo *input, Hlo **results) {
  const int64_t rows = hlo_dim(input, 0) - 1;
  Hlo *leads = hlo_compare_to(b, HLO_NE, hlo_slice_in_dim(b, input, 0, rows, rows + 1), 0);
  const LinalgPivoted qr = factor(b, hlo_slice_in_dim(b, input, 0, 0, rows), leads);
  results[MATRIX] = qr.reflections.matrix;
  results[TAUS] = qr.reflections.taus;
  results[ORDER] = qr.permutation;
}

LinalgPivoted linalg_pivoted_qr(HloBuilder *b, Hlo *a, Hlo *leads) {
  const int64_t steps = min_int(hlo_dim(a, -2), hlo_dim(a, -1));
  Hlo *results[MOST_MATRIX_RESULTS] = {a};
  results[TAUS] = hlo_full(b, hlo_type(a), hlo_matrix_dims(a, 1, steps), 0);
  results[ORDER] = hlo_column_numbers(b, leads);
  Hlo *input = hlo_convert(b, leads, hlo_type(a));
  input = hlo_concatenate(b, HLO_LIST(a, input), hlo_rank(a) - 2);
  if (steps > 0) for_each_matrix(b, input, results, factor_one);
  return (LinalgPivoted){{results[MATRIX], results[TAUS]}, results[ORDER]};
}
