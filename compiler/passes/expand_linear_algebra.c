// Leaves linear algebra in the forms that a CPU has routines for, or else turns it into loops over
// a matrix's columns and rows.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/hlo/rewrite.h"
#include "compiler/hlo/routine.h"
#include "compiler/import/linalg/linalg.h"
#include "compiler/passes/passes.h"
#include "compiler/support/integer.h"

enum { MATRIX, RESULT, RIGHT_SIDES };

// The factor's columns from k on are still zero, so whole rows can be multiplied.
static void cholesky_step(HloBuilder *b, Hlo *k, Hlo **state, const void *context) {
  (void)context;
  Hlo *factor = state[RESULT], *row = hlo_conjugate(b, hlo_matrix_row(b, factor, k));
  Hlo *known = hlo_reduce_to_column(b, HLO_ADD, hlo_mul(b, factor, row));
  Hlo *column = hlo_sub(b, hlo_matrix_column(b, state[MATRIX], k), known);
  Hlo *root = hlo_sqrt(b, hlo_real(b, hlo_matrix_row(b, column, k)));
  column = hlo_div(b, column, hlo_convert(b, root, hlo_type(column)));
  column = hlo_keep_where(b, hlo_compare(b, HLO_GE, hlo_row_numbers(b, column), k), column);
  state[RESULT] = hlo_dynamic_update_in_dim(b, factor, column, hlo_rank(factor) - 1, k);
}

// A matrix that is not positive definite gives NaN throughout.
static Hlo *cholesky_by_loops(HloBuilder *b, Hlo *a) {
  Hlo *state[] = {[MATRIX] = a, [RESULT] = hlo_like(b, a, 0)};
  hlo_for(b, hlo_dim(a, -1), state, COUNT_OF(state), cholesky_step, NULL);
  Hlo *diagonal = hlo_real(b, hlo_diagonal_row(b, state[RESULT]));
  Hlo *is_definite = hlo_reduce_to_column(b, HLO_AND, hlo_compare_to(b, HLO_GT, diagonal, 0));
  return hlo_select(b, is_definite, state[RESULT], hlo_like(b, a, NAN));
}

static Hlo *cholesky_from_below(HloBuilder *b, Hlo *a, bool lower, bool has_routine) {
  if (!lower) return hlo_adjoint(b, cholesky_from_below(b, hlo_adjoint(b, a), true, has_routine));
  return has_routine ? hlo_cholesky(b, a, true) : cholesky_by_loops(b, a);
}

static void substitution_step(HloBuilder *b, Hlo *step, Hlo **state, const void *context) {
  const HloTriangular *options = context;
  Hlo *last = hlo_scalar_int(b, HLO_S32, hlo_dim(state[MATRIX], -1) - 1);
  Hlo *k = options->lower ? step : hlo_sub(b, last, step);
  Hlo *row = hlo_matrix_row(b, state[MATRIX], k);
  Hlo *is_solved = hlo_compare(b, options->lower ? HLO_LT : HLO_GT, hlo_column_numbers(b, row), k);
  Hlo *known = hlo_matmul(b, hlo_keep_where(b, is_solved, row), state[RESULT]);
  Hlo *x = hlo_sub(b, hlo_matrix_row(b, state[RIGHT_SIDES], k), known);
  if (!options->unit_diagonal) x = hlo_div(b, x, hlo_matrix_column(b, row, k));
  state[RESULT] = hlo_dynamic_update_in_dim(b, state[RESULT], x, hlo_rank(x) - 2, k);
}

static Hlo *solve_by_loops(HloBuilder *b, Hlo *a, Hlo *rhs, HloTriangular options) {
  if (options.transpose_a != HLO_NO_TRANSPOSE) {
    a = hlo_matrix_transpose(b, a);
    options.lower = !options.lower;
  }
  Hlo *state[] = {[MATRIX] = a, [RESULT] = hlo_like(b, rhs, 0), [RIGHT_SIDES] = rhs};
  hlo_for(b, hlo_dim(a, -1), state, COUNT_OF(state), substitution_step, &options);
  return state[RESULT];
}

// Solving from the right is solving the transposed system from the left.
static Hlo *solve_from_left(HloBuilder *b, Hlo *a, Hlo *rhs, HloTriangular options,
                            bool has_routine) {
  const bool is_left = options.left_side;
  if (options.transpose_a == HLO_ADJOINT_A) a = hlo_conjugate(b, a);
  const bool transposes = (options.transpose_a != HLO_NO_TRANSPOSE) == is_left;
  options.transpose_a = transposes ? HLO_TRANSPOSE_A : HLO_NO_TRANSPOSE;
  options.left_side = true;
  if (!is_left) rhs = hlo_matrix_transpose(b, rhs);
  Hlo *x = (has_routine ? hlo_triangular_solve : solve_by_loops)(b, a, rhs, options);
  return is_left ? x : hlo_matrix_transpose(b, x);
}

// Up to this side the loops are faster, or let a loop around them stay in registers.
static int64_t most_looped_side(const Hlo *x) {
  if (x->opcode == HLO_DECOMPOSE && x->attributes.decomposition >= HLO_EIGENVALUES) return 3;
  const Hlo *a = x->operands[0];
  return hlo_element_count(a) == hlo_dim(a, -2) * hlo_dim(a, -1) ? 6 : 4;
}

static bool takes_routine(const Hlo *x, const Device *device) {
  const Hlo *a = x->operands[0];
  return device->kind == DEVICE_CPU && !device_is_microcontroller(device) &&
         (x->opcode == HLO_DECOMPOSE ? hlo_has_routine(x)
                                     : hlo_type_is(hlo_type(a), HLO_KIND_FLOAT)) &&
         max_int(hlo_dim(a, -2), hlo_dim(a, -1)) > most_looped_side(x);
}

static Hlo *expand(HloRewriter *rewriter, Hlo *x) {
  if (!hlo_is_linear_algebra(x)) return NULL;
  HloBuilder *b = rewriter->builder;
  const bool has_routine = takes_routine(x, rewriter->context);
  if (x->opcode == HLO_DECOMPOSE) return has_routine ? NULL : linalg_as_loops(b, x);
  if (hlo_element_count(x) == 0) return hlo_like(b, x, 0);
  const HloTriangular options = x->attributes.triangular;
  Hlo *a = hlo_widen(b, x->operands[0]);
  Hlo *result = x->opcode == HLO_CHOLESKY
                    ? cholesky_from_below(b, a, options.lower, has_routine)
                    : solve_from_left(b, a, hlo_widen(b, x->operands[1]), options, has_routine);
  return hlo_convert(b, result, hlo_type(x));
}

bool expand_linear_algebra(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, expand, (void *)device, diagnostics);
}
