// Random operations that have no state of their own, as StableHLO's rng has none.
//
// Each takes its key from a mark. Once the function is whole, the marks become a counter that goes
// through its loops and branches, and that the instance keeps from run to run.
#ifndef KILN_COMPILER_IMPORT_DRAWS_H_
#define KILN_COMPILER_IMPORT_DRAWS_H_

#include "compiler/hlo/builder.h"
#include "compiler/hlo/function.h"

Hlo *import_draw(HloBuilder *b);  // A u64 scalar, which differs each time it is reached.
bool import_is_draw(const Hlo *x);
// Returns null, or what is wrong.
const char *import_count_draws(HloFunction *function);

#endif
