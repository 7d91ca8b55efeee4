// Winograd's transforms mix a whole patch, so each output of a tile is rounded as coarsely as the
// patch's largest input. One infinity, NaN or mask value of -1e9 would so spoil outputs whose
// windows do not hold it. Two tests find such tiles, which are then computed directly:
//
// 1. Always, at three operations a vector: do the tile's outputs differ greatly in size? Ordinary
//    data fails this now and then, where a sum happens to cancel.
// 2. Only then: is some output's window much smaller than the patch?
#ifndef KILN_COMPILER_CODEGEN_CPU_WINOGRAD_OUTLIERS_H_
#define KILN_COMPILER_CODEGEN_CPU_WINOGRAD_OUTLIERS_H_

#include "compiler/codegen/cpu/winograd_direct.h"

// Variables that hold, lane by lane, the sum and the least of the outputs' magnitudes.
typedef struct OutputSpread {
  Value sum, least;
} OutputSpread;

OutputSpread output_spread_begin(const Ir *ir, int lanes);
// A vector of columns for each output in a row of the tile. Only the first `inside` exist.
void output_spread_add_row(const Ir *ir, const Winograd *w, OutputSpread spread, const Value *row,
                           Value inside);

// Positive in the lanes whose outputs differ greatly, and not finite if one of them is not.
Value output_spread_excess(const Ir *ir, const Winograd *w, OutputSpread spread);

// Mends the tile's sums if they need it. The lanes of `excesses` add up to those of all columns.
void emit_outlier_check(const Ir *ir, const Winograd *w, Value excesses, const DirectTile *tile);

#endif
