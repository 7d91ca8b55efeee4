#include "compiler/import/linalg/schur.h"

#include <math.h>

#include "compiler/import/linalg/flow.h"
#include "compiler/import/linalg/schur_steps.h"

// A matrix that is ready for the other steps. One that is not finite has become zeros.
typedef struct Prepared {
  Isolated isolated;
  Hlo *factor;  // By which it has been multiplied.
  Hlo *is_finite;
} Prepared;

static Prepared prepare(HloBuilder *b, Hlo *a) {
  Hlo *is_finite = hlo_unary(b, HLO_IS_FINITE, hlo_real(b, a));
  if (is_complex(a)) is_finite = hlo_and(b, is_finite, hlo_unary(b, HLO_IS_FINITE, hlo_imag(b, a)));
  Prepared p = {.is_finite = over_all(b, HLO_AND, is_finite)};
  a = hlo_keep_where(b, p.is_finite, a);
  p.factor = moderating_factor(b, a);
  p.isolated = isolate_eigenvalues(b, by_real(b, HLO_MULTIPLY, a, p.factor));
  return p;
}

static Hlo *in_given_order(HloBuilder *b, const Prepared *p, Hlo *rows) {
  return hlo_take(b, rows, p->isolated.places, 0);
}

static void spoil_unless(HloBuilder *b, Hlo *is_good, Hlo **results) {
  for (int k = 0; k < MOST_MATRIX_RESULTS; ++k) {
    if (results[k] == NULL) continue;
    Hlo *nan = hlo_scalar(b, hlo_type_component(hlo_type(results[k])), NAN);
    if (is_complex(results[k])) nan = hlo_binary(b, HLO_COMPLEX, nan, nan);
    results[k] = hlo_select(b, is_good, results[k], nan);
  }
}

static Hlo *room_for_values(HloBuilder *b, const Hlo *a) {
  return hlo_full(b, complex_type(a), hlo_matrix_dims(a, 1, hlo_dim(a, -1)), 0);
}

enum { VALUES, FORM, VECTORS };

static void schur_of_one(HloBuilder *b, Hlo *a, Hlo **results) {
  const Prepared p = prepare(b, a);
  const Reduced r = reduce_to_schur_form(b, p.isolated.matrix, results[VECTORS] != NULL);
  results[VALUES] = by_real(b, HLO_DIVIDE, spectrum_of(b, r.form).values, p.factor);
  results[FORM] = by_real(b, HLO_DIVIDE, r.form, p.factor);
  if (r.vectors != NULL) results[VECTORS] = in_given_order(b, &p, r.vectors);
  spoil_unless(b, hlo_and(b, p.is_finite, r.has_converged), results);
}

LinalgSchur linalg_schur(HloBuilder *b, Hlo *a, bool with_vectors) {
  Hlo *results[MOST_MATRIX_RESULTS] = {room_for_values(b, a)};
  results[FORM] = hlo_like(b, a, 0);
  if (with_vectors) results[VECTORS] = results[FORM];
  for_each_matrix(b, a, results, schur_of_one);
  return (LinalgSchur){results[FORM], results[VECTORS], results[VALUES]};
}

enum { LEFT = VALUES + 1, RIGHT };

static void eig_of_one(HloBuilder *b, Hlo *a, Hlo **results) {
  const Prepared p = prepare(b, a);
  Hlo *scales = balancing_scales(b, &p.isolated), *of_rows = hlo_matrix_transpose(b, scales);
  a = by_real(b, HLO_MULTIPLY, p.isolated.matrix, hlo_div(b, scales, of_rows));
  Hlo *factor = moderating_factor(b, a);
  const Reduced r = reduce_to_schur_form(b, by_real(b, HLO_MULTIPLY, a, factor),
                                         results[LEFT] != NULL || results[RIGHT] != NULL);
  const Spectrum spectrum = spectrum_of(b, r.form);
  results[VALUES] =
      by_real(b, HLO_DIVIDE, by_real(b, HLO_DIVIDE, spectrum.values, factor), p.factor);
  for (int side = LEFT; side <= RIGHT; ++side) {
    if (results[side] == NULL) continue;
    Hlo *v = triangular_eigenvectors(b, triangular_form(b, r.form, &spectrum), side == LEFT);
    v = from_triangular_basis(b, r.vectors, &spectrum, v);
    v = by_real(b, side == LEFT ? HLO_DIVIDE : HLO_MULTIPLY, v, of_rows);
    results[side] = normalise_eigenvectors(b, in_given_order(b, &p, v), &spectrum);
  }
  spoil_unless(b, hlo_and(b, p.is_finite, r.has_converged), results);
}

LinalgEig linalg_eig(HloBuilder *b, Hlo *a, bool with_left, bool with_right) {
  Hlo *results[MOST_MATRIX_RESULTS] = {room_for_values(b, a)};
  Hlo *room = hlo_full(b, complex_type(a), hlo_dims(a), 0);
  if (with_left) results[LEFT] = room;
  if (with_right) results[RIGHT] = room;
  for_each_matrix(b, a, results, eig_of_one);
  return (LinalgEig){results[VALUES], results[LEFT], results[RIGHT]};
}

// Björck and Hammarling's recurrence, from the last row up. `rest` is what row i of the square
// still lacks.
static Hlo *triangular_square_root(HloBuilder *b, Hlo *t) {
  const int64_t n = hlo_dim(t, -1);
  Hlo *roots = hlo_sqrt(b, hlo_diagonal_row(b, t));
  Hlo *u = hlo_matrix_part(b, HLO_EQ, hlo_broadcast_to(b, roots, hlo_dims(t)));
  FOR(b, step, index_of(b, 1), index_of(b, n), &u) {
    Hlo *i = hlo_sub(b, index_of(b, n - 1), step);
    Hlo *rest = hlo_matrix_row(b, t, i), *row = hlo_matrix_row(b, u, i);
    FOR(b, j, hlo_offset(b, i, 1), index_of(b, n), &rest, &row) {
      Hlo *lack = entry_of_row(b, rest, j), *sum = entry_of_row(b, roots, i);
      sum = hlo_add(b, sum, entry_of_row(b, roots, j));
      Hlo *x = hlo_keep_where(b, hlo_compare_to(b, HLO_NE, lack, 0), hlo_div(b, lack, sum));
      rest = hlo_sub(b, rest, hlo_mul(b, x, hlo_matrix_row(b, u, j)));
      row = with_block(b, row, x, index_of(b, 0), j);
    }
    u = hlo_dynamic_update_in_dim(b, u, row, 0, i);
  }
  return u;
}

// With W = Z G, it is W U adjoint(W).
static void square_root_of_one(HloBuilder *b, Hlo *a, Hlo **results) {
  const Prepared p = prepare(b, a);
  const Reduced r = reduce_to_schur_form(b, p.isolated.matrix, true);
  const Spectrum spectrum = spectrum_of(b, r.form);
  Hlo *root = triangular_square_root(b, triangular_form(b, r.form, &spectrum));
  for (int side = 0; side < 2; ++side) {
    root = from_triangular_basis(b, r.vectors, &spectrum, root);
    root = hlo_adjoint(b, in_given_order(b, &p, root));
  }
  results[0] = by_real(b, HLO_DIVIDE, hlo_convert(b, root, hlo_type(a)), hlo_sqrt(b, p.factor));
  Hlo *is_good = hlo_and(b, p.is_finite, r.has_converged);
  if (!is_complex(a)) {
    Hlo *has_root = hlo_compare_to(b, HLO_GE, hlo_real(b, spectrum.values), 0);
    has_root = hlo_or(b, has_root, hlo_compare_to(b, HLO_NE, hlo_imag(b, spectrum.values), 0));
    is_good = hlo_and(b, is_good, over_all(b, HLO_AND, has_root));
  }
  spoil_unless(b, is_good, results);
}

Hlo *linalg_square_root(HloBuilder *b, Hlo *a) {
  Hlo *results[MOST_MATRIX_RESULTS] = {hlo_like(b, a, 0)};
  for_each_matrix(b, a, results, square_root_of_one);
  return results[0];
}
