// Similarities that round nothing, and make eigenvalues more accurate: a permutation, and Parlett
// and Reinsch's scaling. Neither moves the matrix until it is known in full.
#include "compiler/import/linalg/flow.h"
#include "compiler/import/linalg/schur_steps.h"

static const double LEAST_GAIN = 0.95;
enum { LEAST_PASSES = 30 };

static double largest_entry(const Hlo *a) { return is_double(a) ? 0x1p440 : 0x1p40; }
// An entry times the ratio of two scales is a balanced entry, and times one scale it is finite.
static double largest_scale(const Hlo *a) { return is_double(a) ? 0x1p500 : 0x1p60; }

Hlo *moderating_factor(HloBuilder *b, Hlo *a) {
  Hlo *sizes = hlo_abs(b, hlo_real(b, a));
  if (is_complex(a)) sizes = hlo_max(b, sizes, hlo_abs(b, hlo_imag(b, a)));
  Hlo *largest = over_all(b, HLO_MAXIMUM, sizes), *one = hlo_like(b, largest, 1);
  Hlo *growth = normaliser(b, hlo_min(b, largest, one));
  Hlo *excess = hlo_max(b, hlo_scale(b, largest, 1 / largest_entry(a)), one);
  return hlo_mul(b, growth, normaliser(b, excess));
}

// links[i][j] is 1 if i must go before j can. Each that has no links left goes to `end`, which
// then moves by `step` towards `other_end`.
static void peel(HloBuilder *b, Hlo *links, Hlo **order, Hlo **end, Hlo *other_end, int step) {
  Hlo *counts = hlo_reduce_to_row(b, HLO_ADD, links), *zero = index_of(b, 0);
  Hlo *has_changed = hlo_scalar(b, HLO_PRED, true);
  WHILE(b, has_changed, &has_changed, &counts, order, end) {
    has_changed = hlo_scalar(b, HLO_PRED, false);
    Hlo *i = *end;
    WHILE(b, hlo_compare(b, step > 0 ? HLO_LE : HLO_GE, i, other_end), &i, &has_changed, &counts,
          order, end) {
      Hlo *candidate = entry_of_row(b, *order, i);
      Hlo *is_free = hlo_compare_to(b, HLO_EQ, entry_of_row(b, counts, candidate), 0);
      IF(b, is_free, &has_changed, &counts, order, end) {
        *order = with_block(b, *order, entry_of_row(b, *order, *end), zero, i);
        *order = with_block(b, *order, candidate, zero, *end);
        counts = hlo_sub(b, counts, hlo_matrix_row(b, links, candidate));
        *end = hlo_offset(b, *end, step);
        has_changed = hlo_scalar(b, HLO_PRED, true);
      }
      i = hlo_offset(b, i, step);
    }
  }
}

Isolated isolate_eigenvalues(HloBuilder *b, Hlo *a) {
  const int64_t n = hlo_dim(a, -1);
  Hlo *links = hlo_matrix_part(b, HLO_NE, hlo_convert(b, hlo_compare_to(b, HLO_NE, a, 0), HLO_S32));
  Hlo *order = hlo_iota(b, HLO_S32, DIMS(1, n), 1);
  Isolated isolated = {.first = index_of(b, 0)};
  isolated.last = index_of(b, n - 1);
  peel(b, hlo_matrix_transpose(b, links), &order, &isolated.last, isolated.first, -1);
  peel(b, links, &order, &isolated.first, isolated.last, 1);
  Hlo *is_there = hlo_compare(b, HLO_EQ, hlo_row_numbers(b, a), order);
  isolated.places =
      hlo_reduce_with(b, HLO_ADD, hlo_keep_where(b, is_there, hlo_column_numbers(b, a)), DIMS(1));
  order = hlo_reshape(b, order, DIMS(n));
  isolated.matrix = hlo_take(b, hlo_take(b, a, order, 0), order, 1);
  return isolated;
}

static Hlo *is_inside(HloBuilder *b, const Isolated *a, Hlo *numbers) {
  Hlo *is_past_first = hlo_compare(b, HLO_GE, numbers, a->first);
  return hlo_and(b, is_past_first, hlo_compare(b, HLO_LE, numbers, a->last));
}

static Hlo *length_of(HloBuilder *b, Hlo *row) {
  return hlo_reshape(b, column_lengths(b, hlo_reshape(b, row, DIMS(hlo_dim(row, -1), 1))), NO_DIMS);
}

// The power of two for which (column * f) and (row / f) are within a factor of 2 of each other.
static Hlo *evening_factor(HloBuilder *b, Hlo *row, Hlo *column, Hlo *scale) {
  Hlo *root = hlo_sqrt(b, hlo_scale(b, row, 2));
  Hlo *factor = hlo_div(b, root, hlo_sqrt(b, column));
  Hlo *least = hlo_div(b, hlo_like(b, scale, 1 / largest_scale(scale)), scale);
  Hlo *most = hlo_div(b, hlo_like(b, scale, largest_scale(scale)), scale);
  return hlo_reciprocal(b, normaliser(b, hlo_clamp(b, least, factor, most)));
}

Hlo *balancing_scales(HloBuilder *b, const Isolated *a) {
  const int64_t n = hlo_dim(a->matrix, -1);
  Hlo *counts = is_inside(b, a, hlo_row_numbers(b, a->matrix));
  counts = hlo_and(b, counts, is_inside(b, a, hlo_column_numbers(b, a->matrix)));
  Hlo *rows = hlo_keep_where(b, counts, hlo_abs(b, a->matrix));
  Hlo *columns = hlo_matrix_transpose(b, rows);
  Hlo *scales = hlo_full(b, hlo_type(rows), DIMS(1, n), 1);
  Hlo *passes_left = index_of(b, LEAST_PASSES + 2 * n);
  WHILE(b, hlo_compare_to(b, HLO_GT, passes_left, 0), &passes_left, &scales) {
    Hlo *has_changed = hlo_scalar(b, HLO_PRED, false);
    FOR(b, i, a->first, hlo_offset(b, a->last, 1), &has_changed, &scales) {
      Hlo *scale = entry_of_row(b, scales, i);
      Hlo *ratios = hlo_mul(b, scales, hlo_reciprocal(b, scale));
      Hlo *row = length_of(b, hlo_mul(b, hlo_matrix_row(b, rows, i), ratios));
      Hlo *column = length_of(b, hlo_div(b, hlo_matrix_row(b, columns, i), ratios));
      Hlo *factor = evening_factor(b, row, column, scale);
      Hlo *before = hlo_scale(b, hlo_add(b, row, column), LEAST_GAIN);
      Hlo *after = hlo_div(b, row, factor);
      after = hlo_add(b, after, hlo_mul(b, column, factor));
      Hlo *gains = hlo_compare(b, HLO_LT, after, before);
      gains = hlo_and(b, gains, hlo_compare_to(b, HLO_GT, hlo_min(b, row, column), 0));
      scale = hlo_select(b, gains, hlo_mul(b, scale, factor), scale);
      scales = with_block(b, scales, scale, index_of(b, 0), i);
      has_changed = hlo_or(b, has_changed, gains);
    }
    passes_left = hlo_keep_where(b, has_changed, hlo_offset(b, passes_left, -1));
  }
  return scales;
}
