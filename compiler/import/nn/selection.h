// The fixed-size parts of ops whose result's length depends on data. All numbers are s32.
#ifndef KILN_COMPILER_IMPORT_NN_SELECTION_H_
#define KILN_COMPILER_IMPORT_NN_SELECTION_H_

#include "compiler/hlo/builder.h"

// The places where a vector of flags is set.
typedef struct NnSelection {
  Hlo *ranks;      // For each place that is set, how many before it are.
  Hlo *positions;  // The places, followed by zeros.
  Hlo *length;
} NnSelection;

NnSelection nn_select_flagged(HloBuilder *b, Hlo *flags);
// A plain array in which no spare element is set.
Hlo *nn_real_flags(HloBuilder *b, Hlo *flags);
// The coordinates, as s64, of row-major positions in an array: a row for each position.
Hlo *nn_coordinates(HloBuilder *b, Hlo *positions, Dims dims);

// The slices of an array along an axis, grouped by equality. A slice with NaN equals none.
typedef struct NnGroups {
  Hlo *numbers;  // The group of each slice. The groups are in lexicographic order.
  Hlo *firsts;   // The first slice of each group. After the last group, the number of slices.
} NnGroups;

NnGroups nn_group_equal_slices(HloBuilder *b, Hlo *x, int axis);
// For each slice, the first that equals it.
Hlo *nn_first_occurrences(HloBuilder *b, Hlo *x, int axis);
// With the groups in the order in which they first occur, and zeros after the last.
NnGroups nn_in_order_of_appearance(HloBuilder *b, NnGroups groups, Hlo **count);

#endif
