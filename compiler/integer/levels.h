// Elementwise arithmetic on levels: the integers that stand for a quantised tensor's values.
#ifndef KILN_COMPILER_INTEGER_LEVELS_H_
#define KILN_COMPILER_INTEGER_LEVELS_H_

#include "compiler/integer/fixed_point.h"

// A level q of that type stands for scale * (q - zero_point).
typedef struct NnAffine {
  HloType type;
  float scale;
  int32_t zero_point;
} NnAffine;

// The levels that an activation such as ReLU leaves, both included.
typedef struct NnLevelRange {
  int32_t low, high;
} NnLevelRange;

NnLevelRange nn_level_range(NnAffine affine, float low, float high);  // They may be infinite.

Hlo *nn_centre_levels(HloBuilder *b, Hlo *x, NnAffine affine);  // s32, without the zero point.
// The reverse, which clamps to the range, or to the type's.
Hlo *nn_store_levels_in(HloBuilder *b, Hlo *centred, NnAffine affine, NnLevelRange range);
Hlo *nn_store_levels(HloBuilder *b, Hlo *centred, NnAffine affine);

// Adds or subtracts centred levels. Both are first brought to a common scale, which has
// `extra_bits` more bits than the coarser. Returns centred levels of the result's scale.
Hlo *nn_integer_sum(HloBuilder *b, HloOpcode opcode, Hlo *x, float x_scale, Hlo *y, float y_scale,
                    float result_scale, int extra_bits);

#endif
