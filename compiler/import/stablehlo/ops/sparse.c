// The product behind jax.experimental.sparse's BCSR matrices.
#include "compiler/hlo/formula.h"
#include "compiler/import/stablehlo/lowering.h"

// An entry's row is the number of rows that end at or before it. That of padding is out of range.
static Hlo *rows_of_entries(HloBuilder *b, Hlo *row_starts, int64_t entries) {
  Hlo *ends = hlo_slice_in_dim(b, row_starts, 0, 1, hlo_dim(row_starts, 0));
  const HloType type = hlo_type(ends);
  const HloIndexing each = {.collapsed_dims = DIMS(0), .index_map = DIMS(0), .index_vector_dim = 1};
  HloComputation *add = hlo_reducer(b, HLO_ADD, type);
  Hlo *counts = hlo_full(b, type, DIMS(entries), 0), *zero = hlo_scalar(b, type, 0);
  counts = hlo_scatter(b, counts, ends, hlo_like(b, ends, 1), add, &each);
  return hlo_reduce_prefix(b, &counts, &zero, 1, 0, add);
}

// The operands are the values, where each row starts, the columns, and a dense vector or matrix.
static void lower_csr_product(ShloOp *op) {
  HloBuilder *b = op->builder;
  Hlo *values = shlo_operand(op, 0), *row_starts = shlo_operand(op, 1);
  Hlo *columns = shlo_operand(op, 2), *dense = shlo_operand(op, 3);
  if (hlo_rank(values) != 1 || hlo_rank(row_starts) != 1 || hlo_dim(row_starts, 0) == 0 ||
      !dims_equal(hlo_dims(columns), hlo_dims(values)) || hlo_rank(dense) == 0) {
    hlo_fail(b, "it needs a matrix in compressed rows, and a dense one");
    return;
  }
  Dims dims = hlo_dims(dense);
  dims.at[0] = hlo_dim(row_starts, 0) - 1;
  Hlo *product = hlo_full(b, hlo_type(dense), dims, 0);
  if (hlo_element_count(values) > 0 && hlo_element_count(dense) > 0 && dims.at[0] > 0) {
    Hlo *terms = hlo_take(b, dense, columns, 0);
    terms = hlo_mul(b, terms, hlo_broadcast(b, values, hlo_dims(terms), DIMS(0)));
    const HloIndexing by_row = {.window_dims = dims_range(1, dims.count),
                                .collapsed_dims = DIMS(0),
                                .index_map = DIMS(0),
                                .index_vector_dim = 1};
    Hlo *rows = rows_of_entries(b, row_starts, hlo_dim(values, 0));
    product =
        hlo_scatter(b, product, rows, terms, hlo_reducer(b, HLO_ADD, hlo_type(terms)), &by_row);
  }
  shlo_add_result(op, product);
}

const ShloLowering SHLO_SPARSE[] = {
    {"@cpu_csr_sparse_dense_ffi", lower_csr_product, 0},
    {0},
};
