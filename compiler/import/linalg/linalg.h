// Matrix decompositions. Each takes a batch of real or complex
// matrices of f32 or wider, in the last two dimensions. The caller has checked their shapes.
#ifndef KILN_COMPILER_IMPORT_LINALG_LINALG_H_
#define KILN_COMPILER_IMPORT_LINALG_LINALG_H_

#include "compiler/hlo/builder.h"

typedef struct LinalgLu {
  Hlo *factors;      // U, and below the diagonal L, whose own diagonal is ones.
  Hlo *permutation;  // s32 [..., m]: the row of the input that each row of L U is.
  Hlo *pivots;       // s32 [..., min(m, n)]: the row that each was swapped with in its turn.
  Hlo *parity;       // [..., 1, 1]: the permutation's sign, in the input's type.
} LinalgLu;

// With partial pivoting. A singular matrix gives a zero on the diagonal of U.
LinalgLu linalg_lu(HloBuilder *b, Hlo *a);
// In double precision, where the product of the pivots of f32 hardly overflows on the way.
Hlo *linalg_determinant(HloBuilder *b, Hlo *a);
// A singular matrix gives infinities or NaN.
Hlo *linalg_solve(HloBuilder *b, Hlo *a, Hlo *rhs);

// The diagonals are columns, [..., n, 1]. The first of `lower` and the last of `upper` are ignored.
Hlo *linalg_tridiagonal_solve(HloBuilder *b, Hlo *lower, Hlo *main, Hlo *upper, Hlo *rhs);

// As LAPACK stores Q and R.
typedef struct LinalgReflections {
  Hlo *matrix;  // R, and below the diagonal each reflection's vector, whose first element is 1.
  Hlo *taus;    // [..., 1, count]
} LinalgReflections;

LinalgReflections linalg_householder(HloBuilder *b, Hlo *a);
// The first columns of the reflections' product.
Hlo *linalg_householder_product(HloBuilder *b, LinalgReflections reflections, int64_t columns);

typedef struct LinalgPivoted {
  LinalgReflections reflections;
  Hlo *permutation;  // s32 [..., 1, n]: the column of the input that each column of Q R is.
} LinalgPivoted;

// adjoint(Q) a Q for a square a, with the reflections' vectors below its subdiagonal.
LinalgReflections linalg_hessenberg(HloBuilder *b, Hlo *a);

typedef struct LinalgTridiagonal {
  LinalgReflections reflections;  // Above the diagonal, the matrix is the input.
  Hlo *diagonal, *subdiagonal;    // Real rows.
} LinalgTridiagonal;

// The same, of the Hermitian matrix whose lower triangle is that of `a`.
LinalgTridiagonal linalg_tridiagonalise(HloBuilder *b, Hlo *a);

typedef struct LinalgQr {
  Hlo *q, *r;
} LinalgQr;

// By Householder reflections, with LAPACK's signs. Q is square if `full`.
LinalgQr linalg_qr(HloBuilder *b, Hlo *a, bool full);

typedef struct LinalgEigen {
  Hlo *values;   // Real, ascending.
  Hlo *vectors;  // The columns.
} LinalgEigen;

// Of the Hermitian matrix whose lower triangle is that of `a`. Null vectors unless asked for.
LinalgEigen linalg_eigh(HloBuilder *b, Hlo *a, bool with_vectors);

typedef enum LinalgVectors { LINALG_NO_VECTORS, LINALG_THIN, LINALG_FULL } LinalgVectors;

typedef struct LinalgSvd {
  Hlo *values;  // Real, descending.
  Hlo *u, *v;   // a = u diag(values) adjoint(v)
} LinalgSvd;

LinalgSvd linalg_svd(HloBuilder *b, Hlo *a, LinalgVectors vectors);

// What a decompose instruction computes, as loops of plain HLO.
Hlo *linalg_as_loops(HloBuilder *b, const Hlo *decompose);

#endif
