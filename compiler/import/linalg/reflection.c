#include "compiler/import/linalg/reflection.h"

#include "compiler/hlo/formula.h"

Hlo *reflect(HloBuilder *b, Hlo *a, Hlo *v, Hlo *tau) {
  Hlo *projection = hlo_reduce_to_row(b, HLO_ADD, hlo_mul(b, hlo_conjugate(b, v), a));
  return hlo_sub(b, a, hlo_mul(b, v, hlo_mul(b, tau, projection)));
}

// The squares are of scaled elements, so that they neither overflow nor vanish.
static Hlo *column_norms(HloBuilder *b, Hlo *a) {
  Hlo *sizes = hlo_abs(b, a), *largest = hlo_reduce_to_row(b, HLO_MAXIMUM, sizes);
  Hlo *sum = hlo_reduce_to_row(b, HLO_ADD, hlo_square(b, hlo_div(b, sizes, largest)));
  return hlo_mul(b, largest, hlo_sqrt(b, sum));
}

Reflection reflection_clearing(HloBuilder *b, Hlo *column, Hlo *k) {
  Hlo *rows = hlo_row_numbers(b, column);
  Hlo *head = hlo_matrix_row(b, column, k), *is_head = hlo_compare(b, HLO_EQ, rows, k);
  Hlo *tail = hlo_keep_where(b, hlo_compare(b, HLO_GT, rows, k), column);
  Hlo *has_tail = hlo_reduce_to_row(b, HLO_OR, hlo_compare_to(b, HLO_NE, tail, 0));
  Hlo *reflects = hlo_or(b, has_tail, hlo_compare_to(b, HLO_NE, hlo_imag(b, head), 0));

  // The new head has the opposite sign to the old, so that their difference cannot cancel.
  Hlo *norm = column_norms(b, hlo_select(b, is_head, column, tail));
  Hlo *is_negative = hlo_compare_to(b, HLO_LT, hlo_real(b, head), 0);
  Hlo *beta = hlo_convert(b, hlo_select(b, is_negative, norm, hlo_neg(b, norm)), hlo_type(head));
  Hlo *difference = hlo_sub(b, head, beta);
  Hlo *tau = hlo_keep_where(b, reflects, hlo_neg(b, hlo_div(b, difference, beta)));
  Hlo *v = hlo_keep_where(b, reflects, hlo_div(b, tail, difference));
  return (Reflection){hlo_select(b, is_head, hlo_like(b, v, 1), v), tau};
}
