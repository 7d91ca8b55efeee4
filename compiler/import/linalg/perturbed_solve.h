// A tridiagonal solve for inverse iteration, which gives a finite answer to a singular system.
#ifndef KILN_COMPILER_IMPORT_LINALG_PERTURBED_SOLVE_H_
#define KILN_COMPILER_IMPORT_LINALG_PERTURBED_SOLVE_H_

#include "compiler/hlo/builder.h"

// The operands are those of linalg_tridiagonal_solve. A pivot that would make the solution overflow
// is moved from zero by the rounding error of the largest entry of U.
Hlo *linalg_perturbed_tridiagonal_solve(HloBuilder *b, Hlo *lower, Hlo *main, Hlo *upper, Hlo *rhs);

#endif
