// An f32 sum of n terms in one chain can be off by n roundings, and stalls at 2^24 equal terms. So
// a long one is taken in runs: when a run is full, its accumulators are added to totals and
// cleared. The loops around the terms need not know, since a counter says when that is.
#ifndef KILN_COMPILER_CODEGEN_LONG_SUM_H_
#define KILN_COMPILER_CODEGEN_LONG_SUM_H_

#include "compiler/codegen/ir.h"

typedef struct LongSum {
  const Value *accumulators;  // Variables that hold f32 scalars or vectors.
  int count;                  // 0 for a sum that is left alone, as a zeroed LongSum is.
  Value *totals;
  Value terms_in_run;
  int64_t run_length;
} LongSum;

// Each accumulator will take about `terms` terms.
LongSum long_sum_begin(const Ir *ir, const Value *accumulators, int count, int64_t terms,
                       int64_t run_length);
// For one accumulator that takes a term at a time. A short sum, or one not of f32, is left alone.
LongSum long_sum_of_terms(const Ir *ir, HloType type, const Value *accumulator, int64_t terms);
// Call it after each accumulator has taken that many more.
void long_sum_count(const Ir *ir, const LongSum *sum, int64_t terms);
// Afterwards the accumulators hold the whole sums.
void long_sum_end(const Ir *ir, const LongSum *sum);

#endif
