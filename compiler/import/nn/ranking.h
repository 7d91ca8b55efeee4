// Ranking elements, and searching among sorted ones. An `extreme` is HLO_MAXIMUM or HLO_MINIMUM.
// Ties go to the first.
#ifndef KILN_COMPILER_IMPORT_NN_RANKING_H_
#define KILN_COMPILER_IMPORT_NN_RANKING_H_

#include "compiler/import/sizes/sizes.h"

// The position along the axis of the extreme of an x without NaN.
Hlo *nn_position_of_extreme(HloBuilder *b, HloOpcode extreme, Hlo *x, int axis);
// The same for any x: it passes over NaN.
Hlo *nn_arg_extreme(HloBuilder *b, HloOpcode extreme, Hlo *x, int axis);

// The positions, along the last dimension, of the `count` greatest or least, in that order. NaN is
// greater than infinity.
Hlo *nn_top_positions(HloBuilder *b, Hlo *x, int64_t count, HloOpcode extreme);
// As that, with the elements too.
typedef struct NnTop {
  Hlo *values, *positions;
} NnTop;
NnTop nn_top(HloBuilder *b, Hlo *x, int64_t count, HloOpcode extreme);
// The same where the count, or the length of a row, varies. The run fails if a row is too short.
NnTop nn_top_of_length(HloBuilder *b, Hlo *x, SizedLength length, HloOpcode extreme);
// The positions, along the last dimension, that sort x stably.
Hlo *nn_ascending_order(HloBuilder *b, Hlo *x);
// The elements at such positions.
Hlo *nn_take_in_rows(HloBuilder *b, Hlo *x, Hlo *positions);

// For each value, how many elements of its sorted row come before it, by HLO_LT or HLO_LE. The
// rows are the last dimension of `sorted`; the others are the leading dimensions of `values`.
Hlo *nn_search_sorted(HloBuilder *b, Hlo *sorted, Hlo *values, HloDirection comes_before);

#endif
