// Makes every dot a product of matrices, or of batches of them, in at least f32. One with a vector
// for its right side, or nothing to sum, is not left a dot.
#include "compiler/passes/narrow_arrays.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

// A batch of matrices: [batch, free, contracting], or with the last two swapped.
typedef struct Matrices {
  Hlo *array;
  bool is_contracting_last;
} Matrices;

static int64_t size_of(const Hlo *x, Dims dimensions) {
  return dims_product(dims_select(hlo_dims(x), dimensions));
}

// Prefers the order that the array already has, then the one asked for. A constant costs nothing
// to transpose, but narrow weights may be too large to copy.
static Matrices as_matrices(HloBuilder *b, Hlo *x, Dims batch, Dims contracting,
                            bool contracting_last) {
  Dims free = dims_complement(hlo_rank(x), dims_concat(batch, contracting));
  Dims orders[] = {dims_concat(batch, dims_concat(contracting, free)),
                   dims_concat(batch, dims_concat(free, contracting))};
  if ((x->opcode != HLO_CONSTANT || stays_narrow(b, x)) &&
      !dims_are_identity(orders[contracting_last]) &&
      dims_are_identity(orders[!contracting_last])) {
    contracting_last = !contracting_last;
  }
  Dims sizes = DIMS(size_of(x, batch), size_of(x, contracting));
  sizes = dims_insert(sizes, contracting_last ? 1 : 2, size_of(x, free));
  Hlo *array = hlo_reshape(b, hlo_transpose(b, x, orders[contracting_last]), sizes);
  return (Matrices){hlo_convert(b, array, hlo_type_widened(hlo_type(x))), contracting_last};
}

static int contracting_dimension(Matrices m) { return m.is_contracting_last ? 2 : 1; }
static int64_t free_size(Matrices m) { return hlo_dim(m.array, m.is_contracting_last ? 1 : 2); }

static Hlo *multiply_matrices(HloBuilder *b, Matrices lhs, Matrices rhs) {
  HloDotDims dims = {DIMS(0), DIMS(contracting_dimension(lhs)), DIMS(0),
                     DIMS(contracting_dimension(rhs))};
  if (hlo_dim(lhs.array, 0) > 1) return hlo_dot(b, lhs.array, rhs.array, &dims);
  dims = (HloDotDims){.lhs_contracting = DIMS(contracting_dimension(lhs) - 1),
                      .rhs_contracting = DIMS(contracting_dimension(rhs) - 1)};
  Hlo *left = hlo_reshape(b, lhs.array, dims_erase(hlo_dims(lhs.array), 0));
  return hlo_dot(b, left, hlo_reshape(b, rhs.array, dims_erase(hlo_dims(rhs.array), 0)), &dims);
}

static Hlo *outer_product(HloBuilder *b, Matrices lhs, Matrices rhs) {
  int64_t batches = hlo_dim(lhs.array, 0);
  Dims batch = batches > 1 ? DIMS(batches) : NO_DIMS;
  Hlo *column = hlo_reshape(b, lhs.array, dims_concat(batch, DIMS(free_size(lhs), 1)));
  return hlo_mul(b, column, hlo_reshape(b, rhs.array, dims_concat(batch, DIMS(1, free_size(rhs)))));
}

static Hlo *matrix_times_vector(HloBuilder *b, Matrices lhs, Matrices rhs) {
  Dims sizes = hlo_dims(lhs.array);
  int dimension = contracting_dimension(lhs);
  Hlo *vectors = hlo_reshape(b, rhs.array, DIMS(sizes.at[0], sizes.at[dimension]));
  Hlo *terms = hlo_mul(b, lhs.array, hlo_broadcast(b, vectors, sizes, DIMS(0, dimension)));
  return hlo_reduce_with(b, HLO_ADD, terms, DIMS(dimension));
}

// A right side that is the same for the whole batch makes one tall product.
static void merge_repeated_batch(HloBuilder *b, Hlo **lhs, Hlo **rhs, HloDotDims *dims) {
  if ((*rhs)->opcode != HLO_BROADCAST || dims->rhs_batch.count == 0) return;
  Dims limits = hlo_dims(*rhs);
  for (int i = 0; i < dims->rhs_batch.count; i++) {
    int64_t d = dims->rhs_batch.at[i];
    if (limits.at[d] > 1 && dims_find((*rhs)->dimensions, d) >= 0) return;
    limits.at[d] = 1;
  }
  *rhs = hlo_slice(b, *rhs, dims_filled(limits.count, 0), limits, dims_filled(limits.count, 1));
  Dims order = dims_concat(dims->lhs_batch, dims_complement(hlo_rank(*lhs), dims->lhs_batch));
  *lhs = hlo_transpose(b, *lhs, order);
  dims->lhs_batch = NO_DIMS;
  dims->lhs_contracting = dims_select(dims_inverse(order), dims->lhs_contracting);
}

static Hlo *product_of(HloBuilder *b, Hlo *lhs, Hlo *rhs, HloDotDims dims) {
  merge_repeated_batch(b, &lhs, &rhs, &dims);
  int64_t depth = size_of(rhs, dims.rhs_contracting);
  bool is_rhs_vector = hlo_element_count(rhs) == depth * size_of(rhs, dims.rhs_batch);
  bool is_lhs_vector = hlo_element_count(lhs) == depth * size_of(lhs, dims.lhs_batch);
  // Weights belong on the right, where they are packed.
  bool swaps = !is_lhs_vector &&
               (is_rhs_vector ? hlo_is_weights(lhs) : stays_narrow(b, lhs) && !hlo_is_weights(rhs));
  Matrices left = as_matrices(b, lhs, dims.lhs_batch, dims.lhs_contracting, !swaps);
  Matrices right = as_matrices(b, rhs, dims.rhs_batch, dims.rhs_contracting, swaps);
  if (depth == 1) return outer_product(b, left, right);
  if (swaps) {
    Hlo *turned = multiply_matrices(b, right, left);
    return is_rhs_vector ? turned : hlo_transpose(b, turned, swap_of_last_two(hlo_rank(turned)));
  }
  // Weights that are read once, along their rows, are not worth packing at run time.
  if (is_lhs_vector && !is_rhs_vector && right.is_contracting_last && !stays_narrow(b, rhs))
    return matrix_times_vector(b, right, left);
  return is_rhs_vector ? matrix_times_vector(b, left, right) : multiply_matrices(b, left, right);
}

static Hlo *canonicalize(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_DOT) return NULL;
  HloBuilder *b = rewriter->builder;
  Hlo *lhs = x->operands[0], *rhs = x->operands[1];
  if (hlo_element_count(lhs) == 0 || hlo_element_count(rhs) == 0) return hlo_like(b, x, 0);
  Hlo *product = product_of(b, lhs, rhs, *x->attributes.dot);
  return hlo_reshape(b, hlo_convert(b, product, hlo_type(x)), hlo_dims(x));
}

bool canonicalize_dots(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, canonicalize, NULL, diagnostics);
}
