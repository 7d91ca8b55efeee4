// Reflection k is applied from both sides, and clears column k below the subdiagonal.
#include "compiler/hlo/formula.h"
#include "compiler/import/linalg/flow.h"
#include "compiler/import/linalg/linalg.h"
#include "compiler/import/linalg/reflection.h"
#include "compiler/support/integer.h"

// Both sides in one pass. With t = tau a v, the right one leaves a - t adjoint(v), and the left one
// needs only the product of adjoint(v) with that.
static Hlo *reflect_both_sides(HloBuilder *b, Hlo *a, Reflection h) {
  Hlo *row = hlo_adjoint(b, h.v);
  Hlo *t = hlo_reduce_to_column(b, HLO_ADD, hlo_mul(b, a, hlo_matrix_transpose(b, h.v)));
  t = hlo_mul(b, t, h.tau);
  Hlo *overlap = hlo_reduce_to_row(b, HLO_ADD, hlo_mul(b, hlo_conjugate(b, h.v), t));
  Hlo *s = hlo_matmul(b, row, a);
  s = hlo_sub(b, s, hlo_mul(b, overlap, row));
  s = hlo_mul(b, s, hlo_conjugate(b, h.tau));
  a = hlo_sub(b, a, hlo_mul(b, t, row));
  return hlo_sub(b, a, hlo_mul(b, h.v, s));
}

LinalgReflections linalg_hessenberg(HloBuilder *b, Hlo *a) {
  const int64_t steps = max_int(hlo_dim(a, -1) - 1, 0);
  const int last = hlo_rank(a) - 1;
  Hlo *vectors = hlo_like(b, a, 0);
  Hlo *taus = hlo_full(b, hlo_type(a), hlo_matrix_dims(a, 1, steps), 0);
  if (hlo_element_count(taus) == 0) return (LinalgReflections){a, taus};
  FOR(b, k, hlo_scalar_int(b, HLO_S32, 0), hlo_scalar_int(b, HLO_S32, steps), &a, &vectors, &taus) {
    Hlo *column = hlo_matrix_column(b, a, k);
    const Reflection h = reflection_clearing(b, column, hlo_offset(b, k, 1));
    a = reflect_both_sides(b, a, h);
    vectors = hlo_dynamic_update_in_dim(b, vectors, h.v, last, k);
    taus = hlo_dynamic_update_in_dim(b, taus, h.tau, last, k);
  }
  Hlo *subdiagonal = hlo_offset(b, hlo_column_numbers(b, a), 1);
  Hlo *is_below = hlo_compare(b, HLO_GT, hlo_row_numbers(b, a), subdiagonal);
  return (LinalgReflections){hlo_select(b, is_below, vectors, a), taus};
}

LinalgTridiagonal linalg_tridiagonalise(HloBuilder *b, Hlo *a) {
  Hlo *rows = hlo_row_numbers(b, a);
  Hlo *is_above = hlo_compare(b, HLO_LT, rows, hlo_column_numbers(b, a));
  Hlo *hermitian = hlo_select(b, is_above, hlo_adjoint(b, a), a);
  LinalgTridiagonal t = {.reflections = linalg_hessenberg(b, hermitian)};
  Hlo *real = hlo_real(b, t.reflections.matrix);
  t.reflections.matrix = hlo_select(b, is_above, a, t.reflections.matrix);
  t.diagonal = hlo_diagonal_row(b, real);
  const int64_t size = hlo_dim(a, -1), inner = max_int(size - 1, 0);
  real = hlo_slice_in_dim(b, real, hlo_rank(a) - 2, size - inner, size);
  t.subdiagonal = hlo_diagonal_row(b, hlo_matrix_columns(b, real, 0, inner));
  return t;
}
