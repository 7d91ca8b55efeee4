// One of Householder's reflections, I - tau v adjoint(v), with LAPACK's signs.
#ifndef KILN_COMPILER_IMPORT_LINALG_REFLECTION_H_
#define KILN_COMPILER_IMPORT_LINALG_REFLECTION_H_

#include "compiler/hlo/builder.h"

typedef struct Reflection {
  Hlo *v;    // [..., m, 1]
  Hlo *tau;  // [..., 1, 1]
} Reflection;

// The one whose adjoint clears the column below row k, and leaves a real number in that row.
Reflection reflection_clearing(HloBuilder *b, Hlo *column, Hlo *k);
// Its product with `a`, on the left.
Hlo *reflect(HloBuilder *b, Hlo *a, Hlo *v, Hlo *tau);

#endif
