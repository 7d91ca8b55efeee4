// Quantisation by ranges: rounding floats to the levels that a few bits could hold, and expanding
// values that were stored as such levels.
#ifndef KILN_COMPILER_IMPORT_NN_QUANTISATION_H_
#define KILN_COMPILER_IMPORT_NN_QUANTISATION_H_

#include "compiler/hlo/builder.h"

typedef struct NnLevels {
  int64_t bits;
  bool is_narrow;  // The lowest level is not used.
} NnLevels;

// A range that was moved so that zero is one of its levels.
typedef struct NnNudgedRange {
  Hlo *low, *high, *step, *inverse_step;
  Hlo *is_unset;  // Both ends were zero.
} NnNudgedRange;

NnNudgedRange nn_nudge_range(HloBuilder *b, Hlo *low, Hlo *high, NnLevels levels);
// The range is broadcast against x by NumPy's rules. Dividing by the step and multiplying by its
// inverse break ties differently, and formats use both.
Hlo *nn_fake_quantise(HloBuilder *b, Hlo *x, const NnNudgedRange *range, bool divides_by_step);

typedef struct NnRange {
  Hlo *low, *high;
  Dims axes;  // The dimensions of the quantised array that the ends have. None if they are scalars.
} NnRange;

NnRange nn_observe_range(HloBuilder *b, Hlo *x, Dims axes);

typedef struct NnRounding {
  NnLevels levels;
  bool is_signed;
  bool clamps;          // Needed unless the range is the observed one.
  bool rounds_half_up;  // Otherwise ties go to even.
} NnRounding;

// Rounds x to multiples of the least step with which the levels cover the range.
Hlo *nn_round_to_levels(HloBuilder *b, Hlo *x, const NnRange *range, NnRounding rounding);

typedef enum NnLevelMapping {
  NN_FROM_LOW,          // The lowest level is the range's low end, and the highest its high end.
  NN_FROM_ROUNDED_LOW,  // The same, moved so that the low end is a multiple of the step.
  NN_SYMMETRIC,         // Level 0 is zero. Only this one can be narrow.
} NnLevelMapping;

// From integers, whose type gives the levels, to f32.
Hlo *nn_dequantise(HloBuilder *b, Hlo *x, const NnRange *range, NnLevelMapping mapping,
                   bool is_narrow);

// (levels - zero point) * scale in f32, with one of each for every block along the axis. The last
// block may be short. The zero points may also be one scalar, or null.
Hlo *nn_dequantise_blocks(HloBuilder *b, Hlo *levels, Hlo *scales, Hlo *zero_points, int axis,
                          int64_t block);

#endif
