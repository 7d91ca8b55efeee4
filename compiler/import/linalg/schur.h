// Decompositions of square matrices that have no symmetry, in batches, as in linalg.h. All results
// for a matrix are NaN if it is not finite, or if the iteration does not converge.
#ifndef KILN_COMPILER_IMPORT_LINALG_SCHUR_H_
#define KILN_COMPILER_IMPORT_LINALG_SCHUR_H_

#include "compiler/hlo/builder.h"

typedef struct LinalgSchur {
  // Upper triangular. A real one has a block of 2x2 for each pair of complex eigenvalues, with
  // equal numbers on its diagonal and opposite signs on the others.
  Hlo *form;
  Hlo *vectors;  // a = vectors form adjoint(vectors). Null unless asked for.
  Hlo *values;   // Complex, [..., 1, n].
} LinalgSchur;

LinalgSchur linalg_schur(HloBuilder *b, Hlo *a, bool with_vectors);

// All are complex. A real matrix's are real or in conjugate pairs, positive imaginary part first.
typedef struct LinalgEig {
  Hlo *values;        // [..., 1, n]
  Hlo *left, *right;  // Columns of length 1, whose largest element is real. Null unless asked for.
} LinalgEig;

LinalgEig linalg_eig(HloBuilder *b, Hlo *a, bool with_left, bool with_right);

// The principal one. That of a real matrix with a negative eigenvalue is NaN.
Hlo *linalg_square_root(HloBuilder *b, Hlo *a);

#endif
