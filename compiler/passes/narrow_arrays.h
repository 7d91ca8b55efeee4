// Constants that hlo/widen.h keeps narrow, as the passes over weights see them.
#ifndef KILN_COMPILER_PASSES_NARROW_ARRAYS_H_
#define KILN_COMPILER_PASSES_NARROW_ARRAYS_H_

#include "compiler/hlo/builder.h"
#include "compiler/hlo/widen.h"

// Of a matrix or more, and so worth keeping narrow.
bool is_large_array(const Hlo *x);
// Narrow weights, or a constant that will become that once it is converted for a contraction.
bool stays_narrow(const HloBuilder *b, const Hlo *x);

// What x computes from constants, as narrow weights, or else null. It may be x itself.
Hlo *fold_narrowly(HloBuilder *b, Hlo *x);

// The same values in a byte or a 16-bit float, if one holds them all. Otherwise it is the constant.
Hlo *in_narrowest_type(HloBuilder *b, Hlo *constant);
// Scales or zeros for smaller blocks, of which each dimension has that many.
Hlo *refined_blocks(HloBuilder *b, Hlo *blocks, Dims counts);

// The same dot, whose right side is now a matrix with its dimensions the other way round.
Hlo *dot_with_turned_weights(HloBuilder *b, const Hlo *dot, Hlo *weights);

#endif
