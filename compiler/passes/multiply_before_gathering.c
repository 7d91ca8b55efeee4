// A graph network gathers its nodes' features for each edge, and then multiplies them by weights.
// Where rows repeat that much, this multiplies the table once and gathers rows of the product.
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

enum { LEAST_REPEATS = 2, MOST_PIECES = 4 };

static bool repeats_rows(const Hlo *x) {
  if (x->opcode != HLO_GATHER || hlo_rank(x->operands[0]) != 2) return false;
  const HloIndexing *indexing = x->attributes.indexing;
  const Hlo *table = x->operands[0];
  return dims_equal(indexing->index_map, DIMS(0)) &&
         dims_equal(indexing->collapsed_dims, DIMS(0)) &&
         dims_equal(indexing->window_dims, DIMS(1)) && hlo_dim(x, 1) == hlo_dim(table, 1) &&
         hlo_dim(x, 0) >= LEAST_REPEATS * hlo_dim(table, 0);
}

static Hlo *multiply(HloBuilder *b, Hlo *rows, Hlo *weights, const HloDotDims *dims) {
  if (!repeats_rows(rows)) return hlo_dot(b, rows, weights, dims);
  Hlo *table = hlo_dot(b, rows->operands[0], weights, dims);
  HloIndexing indexing = *rows->attributes.indexing;
  indexing.slice_sizes.at[1] = hlo_dim(table, 1);
  return hlo_gather(b, table, rows->operands[1], &indexing);
}

static Hlo *commute(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_DOT || hlo_type(x) != HLO_F32 || hlo_rank(x) != 2) return NULL;
  const HloDotDims *dims = x->attributes.dot;
  Hlo *rows = x->operands[0], *weights = x->operands[1];
  if (hlo_rank(rows) != 2 || hlo_rank(weights) != 2 || dims->lhs_batch.count != 0 ||
      !dims_equal(dims->lhs_contracting, DIMS(1))) {
    return NULL;
  }
  // Both ends of an edge, and its own features, lie side by side.
  const bool is_joined = rows->opcode == HLO_CONCATENATE && rows->dimensions.at[0] == 1 &&
                         rows->operand_count <= MOST_PIECES;
  Hlo *const *pieces = is_joined ? rows->operands : &rows;
  const int count = is_joined ? rows->operand_count : 1;
  int64_t saved_terms = 0;
  for (int i = 0; i < count; ++i)
    saved_terms += repeats_rows(pieces[i]) ? hlo_dim(pieces[i], 1) : 0;
  if (2 * saved_terms <= hlo_dim(rows, 1)) return NULL;
  HloBuilder *b = rewriter->builder;
  Hlo *sum = NULL;
  for (int64_t i = 0, start = 0; i < count; start += hlo_dim(pieces[i++], 1)) {
    Hlo *own = hlo_slice_in_dim(b, weights, dims->rhs_contracting.at[0], start,
                                start + hlo_dim(pieces[i], 1));
    Hlo *product = multiply(b, pieces[i], own, dims);
    sum = sum == NULL ? product : hlo_add(b, sum, product);
  }
  return sum;
}

bool multiply_before_gathering(HloModule *module, Diagnostics *diagnostics) {
  return !module->is_short_of_memory && hlo_rewrite_module(module, commute, NULL, diagnostics);
}
