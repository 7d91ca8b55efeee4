// A kernel's limits, which hlo/limits.h describes, as values. A kernel may do more than they ask.
#ifndef KILN_COMPILER_CODEGEN_CPU_LIMITS_H_
#define KILN_COMPILER_CODEGEN_CPU_LIMITS_H_

#include "compiler/codegen/loop_nest.h"
#include "compiler/hlo/limits.h"
#include "compiler/select/kernel.h"

// An element is needed only if its position / stride % period is less than the end.
typedef struct Limit {
  Value end;
  int64_t stride, period;
} Limit;

typedef struct Limits {
  Limit at[HLO_MOST_LIMITS];
  int count;
  int64_t elements;  // Of the array that they are about.
  Value length;      // Null without an HLO_LENGTH_LIMIT.
  Value shown;       // Null without an HLO_SHOWN_LIMIT. It is no more than the length.
} Limits;

Limits load_limits(const Emitter *e, const Kernel *kernel);

// How many of the first units, of that many elements, hold all that is needed. Null for all.
Value needed_units(const Ir *ir, const Limits *limits, int64_t unit);
// The same within each run of `span` elements.
Value needed_units_in(const Ir *ir, const Limits *limits, int64_t span, int64_t unit);
// For each of those dimensions of the same elements.
LoopEnds needed_ends(const Ir *ir, const Limits *limits, Dims dims);

// Skips what comes before end_if_needed, unless any of `count` elements from `first` may be needed.
LLVMBasicBlockRef begin_if_needed(const Ir *ir, const Limits *limits, const Affine *first,
                                  int64_t count);
void end_if_needed(const Ir *ir, LLVMBasicBlockRef after);

#endif
