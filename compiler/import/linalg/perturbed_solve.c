// An equation is a row: three consecutive coefficients, then its right-hand sides. As in LAPACK's
// lagtf, the pivot is the leading coefficient that is larger beside the rest of its equation.
#include "compiler/import/linalg/perturbed_solve.h"

#include "compiler/import/linalg/entries.h"
#include "compiler/import/linalg/flow.h"

enum { BAND = 3 };

static Hlo *coefficient(HloBuilder *b, Hlo *equation, int i) {
  return hlo_reshape(b, hlo_matrix_columns(b, equation, i, i + 1), NO_DIMS);
}

static Hlo *right_sides(HloBuilder *b, Hlo *equation) {
  return hlo_matrix_columns(b, equation, BAND, hlo_dim(equation, -1));
}

static Hlo *without_leader(HloBuilder *b, Hlo *equation) {
  Hlo *zero = hlo_scalar_like(b, equation, 0);
  Hlo *rest = hlo_pad_in_dim(b, hlo_matrix_columns(b, equation, 1, BAND), zero, 1, 0, 1);
  return hlo_concatenate(b, (Hlo *[]){rest, right_sides(b, equation)}, 2, 1);
}

static Hlo *coefficient_sizes(HloBuilder *b, Hlo *equations) {
  return hlo_abs(b, hlo_matrix_columns(b, equations, 0, BAND));
}

static Hlo *leader_share(HloBuilder *b, Hlo *equation, Hlo *total) {
  Hlo *size = hlo_abs(b, coefficient(b, equation, 0));
  return hlo_keep_where(b, hlo_compare_to(b, HLO_NE, size, 0), hlo_div(b, size, total));
}

static Hlo *total_size(HloBuilder *b, Hlo *equation) {
  return over_all(b, HLO_ADD, coefficient_sizes(b, equation));
}

static Hlo *eliminate(HloBuilder *b, Hlo *equations) {
  Hlo *last = index_of(b, hlo_dim(equations, 0) - 1);
  Hlo *pending = without_leader(b, hlo_slice_in_dim(b, equations, 0, 0, 1));
  Hlo *total = total_size(b, pending);
  FOR(b, k, index_of(b, 0), last, &equations, &pending, &total) {
    Hlo *next = hlo_matrix_row(b, equations, hlo_offset(b, k, 1));
    Hlo *next_total = total_size(b, next), *share = leader_share(b, pending, total);
    Hlo *swaps = hlo_compare(b, HLO_GT, leader_share(b, next, next_total), share);
    Hlo *pivot = hlo_select(b, swaps, next, pending), *other = hlo_select(b, swaps, pending, next);
    Hlo *leader = coefficient(b, other, 0);
    Hlo *multiplier = hlo_div(b, leader, coefficient(b, pivot, 0));
    multiplier = hlo_keep_where(b, hlo_compare_to(b, HLO_NE, leader, 0), multiplier);
    pending = without_leader(b, hlo_sub(b, other, hlo_mul(b, multiplier, pivot)));
    total = hlo_select(b, swaps, total_size(b, pending), next_total);
    equations = hlo_dynamic_update_in_dim(b, equations, pivot, 0, k);
  }
  return hlo_dynamic_update_in_dim(b, equations, pending, 0, last);
}

// The step doubles until the quotient is finite, so the loop ends within the range of exponents.
static Hlo *perturbed(HloBuilder *b, Hlo *pivot, Hlo *dividends, Hlo *step) {
  const double tiny = least_normal_of(pivot);
  Hlo *least = hlo_scale(b, over_all(b, HLO_MAXIMUM, hlo_abs(b, dividends)), tiny);
  least = hlo_clamp(b, hlo_like(b, least, tiny), least, hlo_like(b, least, 1));
  step = hlo_copy_sign(b, hlo_max(b, step, hlo_like(b, step, tiny)), hlo_real(b, pivot));
  WHILE(b, hlo_compare(b, HLO_LT, hlo_abs(b, pivot), least), &pivot, &step) {
    pivot = hlo_add(b, pivot, hlo_convert(b, step, hlo_type(pivot)));
    step = hlo_scale(b, step, 2);
  }
  return pivot;
}

// The solution is followed by two rows of zeros.
static void solve_one(HloBuilder *b, Hlo *equations, Hlo **results) {
  const int64_t n = hlo_dim(equations, 0);
  equations = eliminate(b, equations);
  Hlo *largest = over_all(b, HLO_MAXIMUM, coefficient_sizes(b, equations));
  Hlo *step = hlo_scale(b, largest, epsilon_of(largest));
  Hlo *x = hlo_full(b, hlo_type(equations), DIMS(n + BAND - 1, hlo_dim(equations, 1) - BAND), 0);
  FOR(b, done, index_of(b, 0), index_of(b, n), &x) {
    Hlo *k = hlo_sub(b, index_of(b, n - 1), done);
    Hlo *equation = hlo_matrix_row(b, equations, k), *row = right_sides(b, equation);
    for (int i = 1; i < BAND; ++i) {
      Hlo *known = hlo_matrix_row(b, x, hlo_offset(b, k, i));
      row = hlo_sub(b, row, hlo_mul(b, coefficient(b, equation, i), known));
    }
    row = hlo_div(b, row, perturbed(b, coefficient(b, equation, 0), row, step));
    x = hlo_dynamic_update_in_dim(b, x, row, 0, k);
  }
  results[0] = hlo_slice_in_dim(b, x, 0, 0, n);
}

Hlo *linalg_perturbed_tridiagonal_solve(HloBuilder *b, Hlo *lower, Hlo *main, Hlo *upper,
                                        Hlo *rhs) {
  if (hlo_element_count(rhs) == 0) return rhs;
  Hlo *last = index_of(b, hlo_dim(rhs, -2) - 1);
  upper = hlo_keep_where(b, hlo_compare(b, HLO_LT, hlo_row_numbers(b, upper), last), upper);
  Hlo *equations = hlo_concatenate(b, HLO_LIST(lower, main, upper, rhs), hlo_rank(rhs) - 1);
  Hlo *results[MOST_MATRIX_RESULTS] = {hlo_like(b, rhs, 0)};
  for_each_matrix(b, equations, results, solve_one);
  return results[0];
}
