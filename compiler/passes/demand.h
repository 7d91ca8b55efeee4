// Which elements of each array decide a computation's result. The others may hold anything.
//
// It is one walk from users to producers. A result is read whole, a mask stops at its size, and
// every other instruction passes on what its own users read.
#ifndef KILN_COMPILER_PASSES_DEMAND_H_
#define KILN_COMPILER_PASSES_DEMAND_H_

#include "compiler/passes/extent.h"

// Of an array, or of each array of a sort or a reduction.
typedef struct Demand {
  bool is_read;
  Extent *along;  // For each dimension.
} Demand;

// By position.
const Demand *find_demands(const HloComputation *computation, Arena *arena);

// What the kernel of an instruction has to write, in the dimensions that hlo/limits.h names.
Demand kernel_coverage(Hlo *x, Demand demand, Dims *dims, Arena *arena);
// Its HLO_LENGTH_LIMIT, on which find_demands relies.
Extent kernel_length(Hlo *x);

// A mask that is read to its end, so that a kernel that has it has no limit along it.
bool is_mask_read_whole(Hlo *x, const Demand *demands);

#endif
