// The values that an array's elements can have. NaN is not among them: whoever converts a float
// allows for it.
#ifndef KILN_COMPILER_IMPORT_SIZES_INTERVAL_H_
#define KILN_COMPILER_IMPORT_SIZES_INTERVAL_H_

#include "compiler/hlo/module.h"

// Ends beyond 2^53 are only approximate.
typedef struct Interval {
  double low, high;
} Interval;

Interval interval_of_type(HloType type);
Interval interval_union(Interval a, Interval b);
Interval interval_product(Interval a, Interval b);
// Of an elementwise operation that gives that type, from its operands'.
Interval interval_of_operation(HloOpcode opcode, HloType type, const Interval *operands);
// Of all the elements of x. `known` is a map for this function to keep its findings in.
Interval interval_of_array(Map *known, const Hlo *x);

#endif
