#ifndef KILN_COMPILER_PASSES_TRIP_COUNT_H_
#define KILN_COMPILER_PASSES_TRIP_COUNT_H_

#include "compiler/hlo/module.h"

// How often the body of a flattened while runs, or -1 if that is not known. It understands
// conjunctions of comparisons between constants and counters with constant starts and steps.
int64_t find_trip_count(const Hlo *loop);

// Whether x, in a callee of the loop, is such a counter.
bool match_counter(const Hlo *loop, const Hlo *x, int64_t *start, int64_t *step);

#endif
