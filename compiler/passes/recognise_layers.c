// Finds layers that a model spells out in arithmetic, and gives them their cheapest form:
//
//   GELU         1 + erf(x) is one function, which needs no relative accuracy near 0.
//   layer norm   A division by a row's deviation is a product with its inverse.
//   softmax      So is a division by a row's total, which is at least 1.
//   attention    That product is taken after the one with the values, as its epilogue.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

static Hlo *before_reshape(Hlo *x) { return x->opcode == HLO_RESHAPE ? x->operands[0] : x; }

static Hlo *if_is(Hlo *x, HloOpcode opcode) {
  return x != NULL && before_reshape(x)->opcode == opcode ? before_reshape(x) : NULL;
}

// What x repeats along each run of `length` elements, or null.
static Hlo *row_values(Hlo *x, int64_t length) {
  const Hlo *broadcast = if_is(x, HLO_BROADCAST);
  if (broadcast == NULL || hlo_dim(broadcast, -1) != length ||
      dims_find(broadcast->dimensions, hlo_rank(broadcast) - 1) >= 0 ||
      hlo_element_count(broadcast->operands[0]) * length != hlo_element_count(x)) {
    return NULL;
  }
  return broadcast->operands[0];
}

// The array whose rows x reduces in that way, or null.
static Hlo *reduced_rows(Hlo *x, HloOpcode opcode, double initial, int64_t length) {
  const Hlo *reduce = if_is(x, HLO_REDUCE);
  HloOpcode actual;
  double first;
  if (reduce == NULL || reduce->operand_count != 2 ||
      !hlo_is_simple_reducer(reduce->callees[0], &actual) || actual != opcode ||
      !splat_value(reduce->operands[1], &first) || first != initial) {
    return NULL;
  }
  Hlo *rows = reduce->operands[0];
  return dims_equal(reduce->dimensions, DIMS(hlo_rank(rows) - 1)) && hlo_dim(rows, -1) == length
             ? before_reshape(rows)
             : NULL;
}

// exp(x - greatest), and the sum of each row.
typedef struct Softmax {
  Hlo *exponentials, *greatest, *totals;
} Softmax;

static bool match_softmax(Hlo *exponentials, Hlo *totals, int64_t length, Softmax *s) {
  *s = (Softmax){.exponentials = if_is(exponentials, HLO_EXP), .totals = totals};
  if (s->exponentials == NULL || reduced_rows(totals, HLO_ADD, 0, length) != s->exponentials) {
    return false;
  }
  const Hlo *shifted = if_is(s->exponentials->operands[0], HLO_SUBTRACT);
  if (shifted == NULL) return false;
  s->greatest = row_values(shifted->operands[1], length);
  return reduced_rows(s->greatest, HLO_MAXIMUM, -INFINITY, length) ==
         before_reshape(shifted->operands[0]);
}

// The inverse of a root, or of a softmax's total, neither overflows nor underflows.
static Hlo *multiply_by_inverse(HloBuilder *b, const Hlo *x) {
  const Hlo *spread = x->operands[1];
  if (spread->opcode != HLO_BROADCAST) return NULL;
  Hlo *divisors = spread->operands[0];
  const int64_t length = hlo_dim(x, -1);
  Softmax s;
  if (if_is(divisors, HLO_SQRT) == NULL &&
      !match_softmax(x->operands[0], row_values(x->operands[1], length), length, &s)) {
    return NULL;
  }
  return hlo_mul(b, x->operands[0], hlo_clone(b, spread, (Hlo *[]){hlo_reciprocal(b, divisors)}));
}

// PyTorch gives zeros to a query that may see no key, as where(isnan(p), 0, p). Returns p.
static Hlo *before_nan_becomes_zero(const HloRewriter *rewriter, Hlo *x) {
  const Hlo *select = if_is(x, HLO_SELECT);
  const Hlo *test = select != NULL ? if_is(select->operands[0], HLO_COMPARE) : NULL;
  if (test == NULL || test->attributes.comparison.direction != HLO_NE ||
      test->attributes.comparison.total_order || !is_splat_of(select->operands[1], 0)) {
    return NULL;
  }
  Hlo *p = select->operands[2];
  const bool is_only_use = hlo_use_count(rewriter, select) == 1 && hlo_use_count(rewriter, p) == 3;
  return is_only_use && test->operands[0] == p && test->operands[1] == p ? p : NULL;
}

static Hlo *spread_rows(HloBuilder *b, Hlo *values, Dims rows, const Hlo *over) {
  return hlo_broadcast(b, hlo_reshape(b, values, rows), hlo_dims(over), dims_range(0, rows.count));
}

static Hlo *normalise_after_product(HloRewriter *rewriter, const Hlo *dot) {
  HloBuilder *b = rewriter->builder;
  Hlo *weights = dot->operands[0];
  const int last = hlo_rank(weights) - 1;
  const int64_t length = hlo_dim(weights, -1);
  if (!dims_equal(dot->attributes.dot->lhs_contracting, DIMS(last)) ||
      !dims_are_identity(dot->attributes.dot->lhs_batch) || hlo_use_count(rewriter, weights) != 1) {
    return NULL;
  }
  Hlo *guarded = before_nan_becomes_zero(rewriter, weights);
  const Hlo *product = if_is(guarded != NULL ? guarded : weights, HLO_MULTIPLY);
  if (product == NULL || (guarded == NULL && hlo_use_count(rewriter, product) != 1)) return NULL;
  Hlo *inverses = if_is(row_values(product->operands[1], length), HLO_DIVIDE);
  Softmax s;
  if (inverses == NULL || !is_splat_of(inverses->operands[0], 1) ||
      !match_softmax(product->operands[0], inverses->operands[1], length, &s)) {
    return NULL;
  }
  const Dims rows = dims_erase(hlo_dims(weights), last);
  Hlo *terms = hlo_reshape(b, s.exponentials, hlo_dims(weights));
  if (guarded != NULL) {
    // A row is all NaN if its greatest is not finite, and otherwise has none.
    Hlo *sees = hlo_unary(b, HLO_IS_FINITE, hlo_reshape(b, s.greatest, rows));
    terms = hlo_keep_where(b, spread_rows(b, sees, rows, terms), terms);
    inverses =
        hlo_keep_where(b, sees, hlo_reciprocal(b, hlo_reduce_with(b, HLO_ADD, terms, DIMS(last))));
  }
  Hlo *sums = hlo_clone(b, dot, (Hlo *[]){terms, dot->operands[1]});
  return hlo_mul(b, sums, spread_rows(b, inverses, rows, dot));
}

static Hlo *recognise(HloRewriter *rewriter, Hlo *x) {
  if (hlo_type(x) != HLO_F32 || hlo_element_count(x) == 0) return NULL;
  switch (x->opcode) {
    case HLO_ADD:
      if (x->operands[0]->opcode != HLO_ERF || !is_splat_of(x->operands[1], 1)) return NULL;
      return hlo_unary(rewriter->builder, HLO_ERF_PLUS_ONE, x->operands[0]->operands[0]);
    case HLO_DIVIDE:
      return multiply_by_inverse(rewriter->builder, x);
    case HLO_DOT:
      return normalise_after_product(rewriter, x);
    default:
      return NULL;
  }
}

bool recognise_layers(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, recognise, NULL, diagnostics);
}
