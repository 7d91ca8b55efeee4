// Householder's QR. Reflection k is I - tau v adjoint(v), and clears column k below the diagonal.
#include "compiler/hlo/formula.h"
#include "compiler/import/linalg/loops.h"
#include "compiler/import/linalg/reflection.h"
#include "compiler/support/integer.h"

enum { MATRIX, VECTORS, TAUS, STATE_COUNT };

static void triangulate_step(HloBuilder *b, Hlo *k, Hlo **state, const void *context) {
  (void)context;
  const Reflection h = reflection_clearing(b, hlo_matrix_column(b, state[MATRIX], k), k);
  int last = hlo_rank(h.v) - 1;
  state[MATRIX] = reflect(b, state[MATRIX], h.v, hlo_conjugate(b, h.tau));
  state[VECTORS] = hlo_dynamic_update_in_dim(b, state[VECTORS], h.v, last, k);
  state[TAUS] = hlo_dynamic_update_in_dim(b, state[TAUS], h.tau, last, k);
}

// Taking the reflections last first never needs more of Q than is asked for.
static void accumulate_step(HloBuilder *b, Hlo *step, Hlo **state, const void *context) {
  (void)context;
  Hlo *k = hlo_sub(b, hlo_scalar_int(b, HLO_S32, hlo_dim(state[TAUS], -1) - 1), step);
  Hlo *v = hlo_matrix_column(b, state[VECTORS], k);
  state[MATRIX] = reflect(b, state[MATRIX], v, hlo_matrix_column(b, state[TAUS], k));
}

LinalgReflections householder_by_loops(HloBuilder *b, Hlo *a) {
  int64_t steps = min_int(hlo_dim(a, -2), hlo_dim(a, -1));
  Hlo *state[STATE_COUNT] = {a, hlo_like(b, a, 0)};
  state[TAUS] = hlo_full(b, hlo_type(a), hlo_matrix_dims(a, 1, steps), 0);
  if (hlo_element_count(a) > 0) hlo_for(b, steps, state, STATE_COUNT, triangulate_step, NULL);
  Hlo *is_below = hlo_compare(b, HLO_GT, hlo_row_numbers(b, a), hlo_column_numbers(b, a));
  return (LinalgReflections){hlo_select(b, is_below, state[VECTORS], state[MATRIX]), state[TAUS]};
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
