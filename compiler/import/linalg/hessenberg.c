// Reflection k is applied from both sides, and clears column k below the subdiagonal.
#include "compiler/hlo/formula.h"
#include "compiler/import/linalg/linalg.h"
#include "compiler/import/linalg/reflection.h"
#include "compiler/support/integer.h"

enum { MATRIX, VECTORS, TAUS, STATE_COUNT };

static void hessenberg_step(HloBuilder *b, Hlo *k, Hlo **state, const void *context) {
  (void)context;
  Hlo *column = hlo_matrix_column(b, state[MATRIX], k);
  const Reflection h = reflection_clearing(b, column, hlo_offset(b, k, 1));
  Hlo *adjoint_tau = hlo_conjugate(b, h.tau);
  Hlo *from_left = reflect(b, state[MATRIX], h.v, adjoint_tau);
  state[MATRIX] = hlo_adjoint(b, reflect(b, hlo_adjoint(b, from_left), h.v, adjoint_tau));
  const int last = hlo_rank(column) - 1;
  state[VECTORS] = hlo_dynamic_update_in_dim(b, state[VECTORS], h.v, last, k);
  state[TAUS] = hlo_dynamic_update_in_dim(b, state[TAUS], h.tau, last, k);
}

LinalgReflections linalg_hessenberg(HloBuilder *b, Hlo *a) {
  const int64_t steps = max_int(hlo_dim(a, -1) - 1, 0);
  Hlo *state[STATE_COUNT] = {a, hlo_like(b, a, 0)};
  state[TAUS] = hlo_full(b, hlo_type(a), hlo_matrix_dims(a, 1, steps), 0);
  if (hlo_element_count(state[TAUS]) > 0)
    hlo_for(b, steps, state, STATE_COUNT, hessenberg_step, NULL);
  Hlo *subdiagonal = hlo_offset(b, hlo_column_numbers(b, a), 1);
  Hlo *is_below = hlo_compare(b, HLO_GT, hlo_row_numbers(b, a), subdiagonal);
  return (LinalgReflections){hlo_select(b, is_below, state[VECTORS], state[MATRIX]), state[TAUS]};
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
