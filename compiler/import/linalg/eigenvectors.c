// From a Schur form to eigenvectors. A real form is first made complex and triangular, and then one
// back substitution finds all the vectors, a row at a time.
#include "compiler/import/linalg/flow.h"
#include "compiler/import/linalg/schur_steps.h"

// A vector is scaled down rather than let one of its elements pass this.
static const double LARGEST_ELEMENT = 0x1p20;

// For each column, its entry in the row that `rows` names.
static Hlo *entries_in_rows(HloBuilder *b, Hlo *a, Hlo *rows) {
  Hlo *is_there = hlo_compare(b, HLO_EQ, hlo_row_numbers(b, a), rows);
  return hlo_reduce_to_row(b, HLO_ADD, hlo_keep_where(b, is_there, a));
}

static Hlo *of_partners(HloBuilder *b, const Spectrum *s, Hlo *a) {
  return hlo_take(b, a, s->partners, 1);
}

static Hlo *is_second_of_pair(HloBuilder *b, const Spectrum *s) {
  return hlo_compare(b, HLO_LT, s->partners, hlo_iota(b, HLO_S32, hlo_dims(s->partners), 0));
}

// The block [[a, b], [c, a]] has the eigenvalue a + i sqrt(-b c), whose vector is
// (sqrt|b|, i sign(b) sqrt|c|). As in LAPACK, the larger of the two is made positive.
Spectrum spectrum_of(HloBuilder *b, Hlo *form) {
  Spectrum s = {.values = hlo_diagonal_row(b, form)};
  if (is_complex(form)) return s;
  const int64_t n = hlo_dim(form, -1);
  Hlo *numbers = hlo_column_numbers(b, s.values);
  Hlo *is_first = hlo_compare_to(b, HLO_NE, entries_in_rows(b, form, hlo_offset(b, numbers, 1)), 0);
  Hlo *ones = hlo_convert(b, is_first, HLO_S32);
  Hlo *shifted = hlo_pad_in_dim(b, hlo_matrix_columns(b, ones, 0, n - 1), index_of(b, 0), 1, 1, 0);
  Hlo *partners = hlo_add(b, numbers, hlo_sub(b, ones, shifted));
  s.partners = hlo_reshape(b, partners, DIMS(n));
  Hlo *is_paired = hlo_compare(b, HLO_NE, partners, numbers);
  Hlo *own = entries_in_rows(b, form, partners), *other = of_partners(b, &s, own);
  Hlo *upper = hlo_select(b, is_first, other, own), *lower = hlo_select(b, is_first, own, other);
  Hlo *upper_size = hlo_abs(b, upper), *lower_size = hlo_abs(b, lower);
  Hlo *x = hlo_sqrt(b, upper_size), *y = hlo_sqrt(b, lower_size);
  Hlo *height = hlo_negate_where(b, hlo_mul(b, x, y), hlo_not(b, is_first));
  s.values = hlo_binary(b, HLO_COMPLEX, s.values, hlo_keep_where(b, is_paired, height));
  Hlo *length = hlo_sqrt(b, hlo_add(b, upper_size, lower_size));
  Hlo *is_flat = hlo_compare(b, HLO_GE, upper_size, lower_size);
  x = hlo_select(b, is_flat, x, hlo_flip_sign(b, x, upper));
  y = hlo_select(b, is_flat, hlo_flip_sign(b, y, upper), y);
  s.cosines = hlo_except(b, hlo_div(b, x, length), hlo_not(b, is_paired), 1);
  s.sines = hlo_keep_where(b, is_paired, hlo_div(b, y, length));
  return s;
}

// G x, or with negated sines adjoint(G) x.
static Hlo *turn_rows(HloBuilder *b, const Spectrum *s, Hlo *sines, Hlo *x) {
  Hlo *other = hlo_take(b, x, s->partners, 0), *real = hlo_neg(b, hlo_imag(b, other));
  other = hlo_binary(b, HLO_COMPLEX, real, hlo_real(b, other));
  other = by_real(b, HLO_MULTIPLY, other, hlo_matrix_transpose(b, sines));
  return hlo_add(b, other, by_real(b, HLO_MULTIPLY, x, hlo_matrix_transpose(b, s->cosines)));
}

Hlo *triangular_form(HloBuilder *b, Hlo *form, const Spectrum *s) {
  if (is_complex(form)) return form;
  Hlo *imaginary = hlo_mul(b, of_partners(b, s, form), s->sines);
  Hlo *t = hlo_binary(b, HLO_COMPLEX, hlo_mul(b, form, s->cosines), imaginary);
  t = hlo_matrix_part(b, HLO_LT, turn_rows(b, s, hlo_neg(b, s->sines), t));
  Hlo *rows = hlo_row_numbers(b, t);
  return hlo_select(b, hlo_compare(b, HLO_EQ, rows, hlo_column_numbers(b, t)), s->values, t);
}

Hlo *from_triangular_basis(HloBuilder *b, Hlo *vectors, const Spectrum *s, Hlo *x) {
  if (is_complex(vectors)) return hlo_matmul(b, vectors, x);
  x = turn_rows(b, s, s->sines, x);
  Hlo *real = hlo_matmul(b, vectors, hlo_real(b, x));
  return hlo_binary(b, HLO_COMPLEX, real, hlo_matmul(b, vectors, hlo_imag(b, x)));
}

// The parts of the vectors are kept apart, for the sake of the products.
static Hlo *row_times_vectors(HloBuilder *b, Hlo *row, Hlo *const *parts) {
  Hlo *both = hlo_real(b, row);
  both = hlo_concatenate(b, (Hlo *[]){both, hlo_imag(b, row)}, 2, 0);
  Hlo *products[2][2];
  for (int k = 0; k < 2; ++k) {
    Hlo *product = hlo_matmul(b, both, parts[k]);
    for (int i = 0; i < 2; ++i) products[i][k] = hlo_slice_in_dim(b, product, 0, i, i + 1);
  }
  Hlo *real = hlo_sub(b, products[0][0], products[1][1]);
  return hlo_binary(b, HLO_COMPLEX, real, hlo_add(b, products[0][1], products[1][0]));
}

// Where two eigenvalues are equal to rounding, their difference is taken to be that rounding.
static Hlo *right_eigenvectors(HloBuilder *b, Hlo *t) {
  const int64_t n = hlo_dim(t, -1);
  const double epsilon = epsilon_of(t);
  Hlo *values = hlo_diagonal_row(b, t);
  Hlo *least_gaps = hlo_scale(b, magnitude(b, values), epsilon);
  least_gaps = hlo_offset(b, least_gaps, least_normal_of(t) * (double)n / epsilon);
  Hlo *parts[2] = {hlo_identity_matrix(b, hlo_type(least_gaps), hlo_dims(t))};
  parts[1] = hlo_like(b, parts[0], 0);
  FOR(b, step, index_of(b, 1), index_of(b, n), &parts[0], &parts[1]) {
    Hlo *i = hlo_sub(b, index_of(b, n - 1), step), *columns = hlo_column_numbers(b, values);
    Hlo *sums = row_times_vectors(b, hlo_matrix_row(b, t, i), parts);
    sums = hlo_keep_where(b, hlo_compare(b, HLO_GT, columns, i), sums);
    Hlo *gaps = hlo_sub(b, values, entry_of_row(b, values, i));
    Hlo *is_close = hlo_compare(b, HLO_LT, magnitude(b, gaps), least_gaps);
    gaps = hlo_select(b, is_close, hlo_convert(b, least_gaps, hlo_type(t)), gaps);
    Hlo *gap_sizes = magnitude(b, gaps), *sum_sizes = magnitude(b, sums);
    Hlo *is_large = hlo_compare(b, HLO_GT, sum_sizes, hlo_scale(b, gap_sizes, LARGEST_ELEMENT));
    Hlo *below = normaliser(b, gap_sizes);
    Hlo *above = hlo_select(b, is_large, normaliser(b, sum_sizes), below);
    IF(b, over_all(b, HLO_OR, is_large), &parts[0], &parts[1]) {
      Hlo *factors = hlo_div(b, above, below);
      for (int k = 0; k < 2; ++k) parts[k] = hlo_mul(b, parts[k], factors);
    }
    sums = by_real(b, HLO_MULTIPLY, sums, above);
    Hlo *x = moderate_quotient(b, sums, by_real(b, HLO_MULTIPLY, gaps, below));
    Hlo *real = hlo_except(b, hlo_real(b, x), hlo_compare(b, HLO_EQ, columns, i), 1);
    parts[0] = hlo_dynamic_update_in_dim(b, parts[0], real, 0, i);
    parts[1] = hlo_dynamic_update_in_dim(b, parts[1], hlo_imag(b, x), 0, i);
  }
  return hlo_binary(b, HLO_COMPLEX, parts[0], parts[1]);
}

// The left ones are the right ones of the adjoint, which is upper triangular when read backwards.
Hlo *triangular_eigenvectors(HloBuilder *b, Hlo *t, bool are_left) {
  if (!are_left) return right_eigenvectors(b, t);
  Hlo *x = right_eigenvectors(b, hlo_reverse(b, hlo_adjoint(b, t), DIMS(0, 1)));
  return hlo_reverse(b, x, DIMS(0, 1));
}

// For a real matrix, the largest element keeps the sign of its real part, as in LAPACK.
static Hlo *make_largest_real(HloBuilder *b, Hlo *v, bool keeps_sign) {
  Hlo *factors = normaliser(b, hlo_reduce_to_row(b, HLO_MAXIMUM, magnitude(b, v)));
  v = by_real(b, HLO_MULTIPLY, v, factors);
  Hlo *sizes = squared_size(b, v), *rows = hlo_row_numbers(b, v);
  Hlo *loses = hlo_compare(b, HLO_LT, sizes, hlo_reduce_to_row(b, HLO_MAXIMUM, sizes));
  Hlo *places = hlo_reduce_to_row(b, HLO_MINIMUM, hlo_except(b, rows, loses, INT32_MAX));
  Hlo *turns = hlo_conjugate(b, entries_in_rows(b, v, places));
  if (keeps_sign)
    turns = hlo_negate_where(b, turns, hlo_compare_to(b, HLO_LT, hlo_real(b, turns), 0));
  v = hlo_mul(b, v, turns);
  Hlo *imaginary = hlo_except(b, hlo_imag(b, v), hlo_compare(b, HLO_EQ, rows, places), 0);
  return hlo_binary(b, HLO_COMPLEX, hlo_real(b, v), imaginary);
}

Hlo *normalise_eigenvectors(HloBuilder *b, Hlo *v, const Spectrum *s) {
  const bool is_of_real_matrix = s->partners != NULL;
  v = make_largest_real(b, v, is_of_real_matrix);
  if (is_of_real_matrix) {
    Hlo *is_real = hlo_compare_to(b, HLO_EQ, hlo_imag(b, s->values), 0);
    Hlo *imaginary = hlo_except(b, hlo_imag(b, v), is_real, 0);
    v = hlo_binary(b, HLO_COMPLEX, hlo_real(b, v), imaginary);
  }
  Hlo *lengths = hlo_sqrt(b, hlo_reduce_to_row(b, HLO_ADD, squared_size(b, v)));
  v = by_real(b, HLO_DIVIDE, v, lengths);
  if (!is_of_real_matrix) return v;
  return hlo_select(b, is_second_of_pair(b, s), hlo_conjugate(b, of_partners(b, s, v)), v);
}
