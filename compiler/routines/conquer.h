// The eigenvalues of a tridiagonal matrix, or the singular values of an upper bidiagonal one, and
// their vectors, by divide and conquer.
#ifndef KILN_COMPILER_ROUTINES_CONQUER_H_
#define KILN_COMPILER_ROUTINES_CONQUER_H_

#include "compiler/routines/matrix.h"

// A bidiagonal matrix is given one more column, of zeros, which counts in `size`.
typedef struct Spectrum {
  Index size;
  bool is_singular, has_left;
  Real *values;           // The diagonal, and then the values, in no order.
  const Real *couplings;  // The elements beside the diagonal.
  Matrix right, left;     // Identities, and then the vector of each value as a row.
} Spectrum;

// The elements must be finite, and far from overflowing. Returns whether it has converged.
bool conquer(const Spectrum *p, Workspace w);
Index conquer_work(Index size);

// Lists the places of the values, so that they ascend when multiplied by `sign`. It is stable.
void order_values(int32_t *order, const Real *values, Index count, Real sign);

#endif
