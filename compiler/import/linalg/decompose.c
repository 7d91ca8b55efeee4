// The decompositions that are one instruction until the device is known, and their way to loops.
#include "compiler/hlo/formula.h"
#include "compiler/import/linalg/loops.h"
#include "compiler/support/integer.h"

static Hlo *as_row(HloBuilder *b, Hlo *vector) {
  return hlo_reshape(b, vector, dims_insert(hlo_dims(vector), hlo_rank(vector) - 1, 1));
}

static Hlo *as_vector(HloBuilder *b, Hlo *row) {
  return hlo_reshape(b, row, dims_erase(hlo_dims(row), hlo_rank(row) - 2));
}

LinalgLu linalg_lu(HloBuilder *b, Hlo *a) {
  Hlo *parts = hlo_decompose(b, HLO_LU, HLO_LIST(a));
  LinalgLu lu = {.factors = hlo_get_tuple_element(b, parts, 0),
                 .pivots = hlo_get_tuple_element(b, parts, 1),
                 .permutation = hlo_get_tuple_element(b, parts, 2)};
  Hlo *pivots = as_row(b, lu.pivots), *ones = hlo_full(b, hlo_type(a), hlo_dims(pivots), 1);
  Hlo *swaps = hlo_compare(b, HLO_NE, pivots, hlo_column_numbers(b, pivots));
  lu.parity = hlo_reduce_to_column(b, HLO_MULTIPLY, hlo_negate_where(b, ones, swaps));
  return lu;
}

LinalgReflections linalg_householder(HloBuilder *b, Hlo *a) {
  Hlo *parts = hlo_decompose(b, HLO_QR, HLO_LIST(a));
  return (LinalgReflections){hlo_get_tuple_element(b, parts, 0),
                             as_row(b, hlo_get_tuple_element(b, parts, 1))};
}

// A reflection past the last column that is asked for changes none of them.
Hlo *linalg_householder_product(HloBuilder *b, LinalgReflections reflections, int64_t columns) {
  Hlo *a = reflections.matrix;
  const int64_t count = min_int(hlo_dim(reflections.taus, -1), columns);
  Hlo *taus = as_vector(b, hlo_matrix_columns(b, reflections.taus, 0, count));
  a = hlo_pad_in_dim(b, a, hlo_scalar(b, hlo_type(a), 0), hlo_rank(a) - 1, 0,
                     columns - hlo_dim(a, -1));
  return hlo_decompose(b, HLO_QR_PRODUCT, HLO_LIST(a, taus));
}

LinalgQr linalg_qr(HloBuilder *b, Hlo *a, bool full) {
  int64_t rows = hlo_dim(a, -2), inner = full ? rows : min_int(rows, hlo_dim(a, -1));
  LinalgReflections reflections = linalg_householder(b, a);
  Hlo *r = hlo_matrix_part(b, HLO_LE, reflections.matrix);
  r = hlo_slice_in_dim(b, r, hlo_rank(a) - 2, 0, inner);
  return (LinalgQr){linalg_householder_product(b, reflections, inner), r};
}

LinalgEigen linalg_eigh(HloBuilder *b, Hlo *a, bool with_vectors) {
  if (!with_vectors) return (LinalgEigen){.values = hlo_decompose(b, HLO_EIGENVALUES, HLO_LIST(a))};
  Hlo *parts = hlo_decompose(b, HLO_EIGH, HLO_LIST(a));
  return (LinalgEigen){hlo_get_tuple_element(b, parts, 0), hlo_get_tuple_element(b, parts, 1)};
}

LinalgSvd linalg_svd(HloBuilder *b, Hlo *a, LinalgVectors vectors) {
  if (hlo_dim(a, -2) < hlo_dim(a, -1)) {
    const LinalgSvd turned = linalg_svd(b, hlo_adjoint(b, a), vectors);
    return (LinalgSvd){turned.values, turned.v, turned.u};
  }
  if (vectors == LINALG_NO_VECTORS)
    return (LinalgSvd){.values = hlo_decompose(b, HLO_SINGULAR_VALUES, HLO_LIST(a))};
  Hlo *parts = hlo_decompose(b, vectors == LINALG_FULL ? HLO_FULL_SVD : HLO_THIN_SVD, HLO_LIST(a));
  return (LinalgSvd){hlo_get_tuple_element(b, parts, 0), hlo_get_tuple_element(b, parts, 1),
                     hlo_adjoint(b, hlo_get_tuple_element(b, parts, 2))};
}

Hlo *linalg_as_loops(HloBuilder *b, const Hlo *decompose) {
  Hlo *a = decompose->operands[0];
  const HloDecomposition kind = decompose->attributes.decomposition;
  switch (kind) {
    case HLO_LU: {
      const LinalgLu lu = lu_by_loops(b, a);
      return hlo_tuple(b, HLO_LIST(lu.factors, lu.pivots, lu.permutation));
    }
    case HLO_QR: {
      const LinalgReflections h = householder_by_loops(b, a);
      return hlo_tuple(b, HLO_LIST(h.matrix, as_vector(b, h.taus)));
    }
    case HLO_QR_PRODUCT:
      return householder_product_by_loops(
          b, (LinalgReflections){a, as_row(b, decompose->operands[1])}, hlo_dim(a, -1));
    case HLO_EIGENVALUES:
      return eigh_by_jacobi(b, a, false).values;
    case HLO_EIGH: {
      const LinalgEigen eigen = eigh_by_jacobi(b, a, true);
      return hlo_tuple(b, HLO_LIST(eigen.values, eigen.vectors));
    }
    case HLO_SINGULAR_VALUES:
      return svd_by_jacobi(b, a, LINALG_NO_VECTORS).values;
    default: {
      const LinalgSvd svd = svd_by_jacobi(b, a, kind == HLO_FULL_SVD ? LINALG_FULL : LINALG_THIN);
      return hlo_tuple(b, HLO_LIST(svd.values, svd.u, hlo_adjoint(b, svd.v)));
    }
  }
}
