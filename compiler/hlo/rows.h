// An array as the rows that a reduction takes: [count / pitch, length, pitch].
#ifndef KILN_COMPILER_HLO_ROWS_H_
#define KILN_COMPILER_HLO_ROWS_H_

#include "compiler/hlo/module.h"

// All are 0 where there are no rows. The pitch is between the elements of one row.
typedef struct HloRows {
  int64_t count, length, pitch;
} HloRows;

static inline bool hlo_same_rows(HloRows a, HloRows b) {
  return a.count == b.count && a.length == b.length && a.pitch == b.pitch;
}

// Those of a reduce of one array, if the dimensions that it reduces lie together.
HloRows hlo_reduced_rows(const Hlo *reduce);

// Whether x is a broadcast that gives each of those rows one element of its operand, in order.
bool hlo_spreads_over(const Hlo *x, HloRows rows);

#endif
