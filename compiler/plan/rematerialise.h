// Trades time for memory: computes values again instead of keeping them.
#ifndef KILN_COMPILER_PLAN_REMATERIALISE_H_
#define KILN_COMPILER_PLAN_REMATERIALISE_H_

#include "compiler/plan/plan.h"

// Changes a scheduled function until plan_program gives it an arena of at most `limit` bytes, and
// returns that arena's size. If it cannot, it returns the least size that it reached, which as a
// limit would succeed.
int64_t rematerialise(HloFunction *function, const KernelOptions *options, int64_t limit);

#endif
