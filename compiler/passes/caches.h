// Where the keys and values of attention come from, and how they lie there.
#ifndef KILN_COMPILER_PASSES_CACHES_H_
#define KILN_COMPILER_PASSES_CACHES_H_

#include "compiler/hlo/module.h"

bool is_rearranged(const Hlo *x);  // A reshape, a transpose or a broadcast.

// A cache is an array that is updated in place. This looks through moves and elementwise work.
bool reads_cache(const Hlo *x);

// Elements that are `stride` apart in row-major order, such as those along one dimension.
typedef struct ElementRun {
  int64_t stride, length;
} ElementRun;

// The strides of a run that is one element repeated, and of one that is not evenly spaced.
enum { REPEATED_RUN = 0, BROKEN_RUN = -1 };

ElementRun run_along(const Hlo *x, int64_t dimension);
// What a run of x is in its first operand. It is broken unless x is a reshape, a transpose, a
// broadcast or elementwise.
ElementRun run_in_operand(const Hlo *x, ElementRun run);

// Whether neighbours along the dimension are also neighbours in the array that x is moved from.
bool is_stored_side_by_side(const Hlo *x, int64_t dimension);
// How many times over x has each of its slices along the dimension, one after another.
int64_t repeats_along(const Hlo *x, int64_t dimension);

#endif
