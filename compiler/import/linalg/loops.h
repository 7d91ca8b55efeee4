// The decompositions of linalg.h as loops of plain HLO, which any device can run.
#ifndef KILN_COMPILER_IMPORT_LINALG_LOOPS_H_
#define KILN_COMPILER_IMPORT_LINALG_LOOPS_H_

#include "compiler/import/linalg/linalg.h"

LinalgLu lu_by_loops(HloBuilder *b, Hlo *a);  // Without the parity.
LinalgReflections householder_by_loops(HloBuilder *b, Hlo *a);
Hlo *householder_product_by_loops(HloBuilder *b, LinalgReflections reflections, int64_t columns);
LinalgEigen eigh_by_jacobi(HloBuilder *b, Hlo *a, bool with_vectors);
LinalgSvd svd_by_jacobi(HloBuilder *b, Hlo *a, LinalgVectors vectors);

#endif
