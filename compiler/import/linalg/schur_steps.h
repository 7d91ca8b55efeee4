// The steps behind schur.h, for one matrix. They are those of LAPACK's small-matrix path, so that
// eigenvalues usually come in its order.
#ifndef KILN_COMPILER_IMPORT_LINALG_SCHUR_STEPS_H_
#define KILN_COMPILER_IMPORT_LINALG_SCHUR_STEPS_H_

#include "compiler/import/linalg/entries.h"

// balance.c

// The power of two that makes the largest entry at least 1, and so small that a product of two
// sums of entries cannot overflow. The other steps take only matrices that it has scaled.
Hlo *moderating_factor(HloBuilder *b, Hlo *a);

// Rows and columns in an order that leaves the matrix triangular outside `first` to `last`.
typedef struct Isolated {
  Hlo *matrix;
  Hlo *places;  // s32 [n]: where each row of the input has gone.
  Hlo *first, *last;
} Isolated;

Isolated isolate_eigenvalues(HloBuilder *b, Hlo *a);
// A row of powers of two, d. In inverse(D) a D, each row is about as long as its column.
Hlo *balancing_scales(HloBuilder *b, const Isolated *a);

// two_by_two.c

typedef struct TwoByTwo {
  Hlo *upper_left, *upper_right, *lower_left, *lower_right;
} TwoByTwo;

TwoByTwo two_by_two_at(HloBuilder *b, Hlo *a, Hlo *corner);
// The eigenvalue that is nearer to the lower right entry, as a complex number.
Hlo *nearer_eigenvalue(HloBuilder *b, TwoByTwo m);

// The Schur form of a real block is transpose(Q) m Q, with Q = [[cosine, -sine], [sine, cosine]].
typedef struct StandardBlock {
  Hlo *form;
  Hlo *cosine, *sine;
} StandardBlock;

StandardBlock standardise(HloBuilder *b, TwoByTwo m);

// qr_iteration.c

typedef struct Reduced {
  Hlo *form, *vectors;
  Hlo *has_converged;
} Reduced;

Reduced reduce_to_schur_form(HloBuilder *b, Hlo *a, bool with_vectors);

// eigenvectors.c

// What a Schur form's diagonal blocks hold. All are rows.
typedef struct Spectrum {
  Hlo *values;
  // The rest are null for a complex form. G makes a real one triangular: it has the cosines on its
  // diagonal, and i times the sines where a column meets its partner's row.
  Hlo *partners;  // s32 [n]: the other of a pair, or itself.
  Hlo *cosines, *sines;
} Spectrum;

Spectrum spectrum_of(HloBuilder *b, Hlo *form);
Hlo *triangular_form(HloBuilder *b, Hlo *form, const Spectrum *s);  // adjoint(G) form G
Hlo *from_triangular_basis(HloBuilder *b, Hlo *vectors, const Spectrum *s, Hlo *x);  // vectors G x
// Of an upper triangular complex matrix, as columns of moderate size.
Hlo *triangular_eigenvectors(HloBuilder *b, Hlo *t, bool are_left);
Hlo *normalise_eigenvectors(HloBuilder *b, Hlo *v, const Spectrum *s);

#endif
