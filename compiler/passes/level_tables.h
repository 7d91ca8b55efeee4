// Functions of 8-bit levels that a table gives with no floating point. Each returns the levels of x
// in `affine`, clamped to the range, or null if x is not of its kind.
#ifndef KILN_COMPILER_PASSES_LEVEL_TABLES_H_
#define KILN_COMPILER_PASSES_LEVEL_TABLES_H_

#include "compiler/integer/levels.h"

// Any elementwise function of one array of 8 bits and of scalar constants.
Hlo *levels_by_table(HloBuilder *b, Hlo *x, NnAffine affine, NnLevelRange range);
Hlo *levels_of_softmax(HloBuilder *b, Hlo *x, NnAffine affine, NnLevelRange range);

#endif
