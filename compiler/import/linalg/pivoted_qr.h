// QR that reveals the rank, of a batch of matrices as in linalg.h.
#ifndef KILN_COMPILER_IMPORT_LINALG_PIVOTED_QR_H_
#define KILN_COMPILER_IMPORT_LINALG_PIVOTED_QR_H_

#include "compiler/import/linalg/linalg.h"

// Each step takes the longest column that is left, after those that `leads`, pred [..., 1, n],
// marks.
LinalgPivoted linalg_pivoted_qr(HloBuilder *b, Hlo *a, Hlo *leads);

#endif
