// Multiplication of integers by real numbers, with no floating point at run time. Arrays are s32
// unless a comment says otherwise, and are broadcast by NumPy's rules.
#ifndef KILN_COMPILER_INTEGER_FIXED_POINT_H_
#define KILN_COMPILER_INTEGER_FIXED_POINT_H_

#include "compiler/hlo/builder.h"

// mantissa * 2^(exponent - 31), with the exponent between -31 and 30.
typedef struct NnMultiplier {
  int32_t mantissa;
  int exponent;
} NnMultiplier;

NnMultiplier nn_multiplier(double real);  // The nearest.

// The product of two fractions of `bits` bits, 16 or 32, with the sign. Ties go up. They must not
// both be -1.
Hlo *nn_fraction_product(HloBuilder *b, Hlo *x, Hlo *y, int bits);
// x / 2^count, for a count from 0 to 31. Ties go away from zero.
Hlo *nn_rounding_shift(HloBuilder *b, Hlo *x, Hlo *count);
Hlo *nn_rounding_shift_by(HloBuilder *b, Hlo *x, int count);

// The ways in which formats round a product. They differ by at most one.
typedef enum NnRescaling {
  NN_ROUND_TWICE,     // nn_fraction_product, and then nn_rounding_shift.
  NN_ROUND_ONCE,      // Ties go away from zero. x may be s64.
  NN_SHORT_MANTISSA,  // The mantissa is first rounded to 16 bits, and ties go up. x is s64.
} NnRescaling;

// There is one multiplier, or one for each position in the last dimension.
Hlo *nn_rescale_channels(HloBuilder *b, Hlo *x, const NnMultiplier *multipliers, int64_t count,
                         NnRescaling rescaling);
// These three round twice.
Hlo *nn_rescale(HloBuilder *b, Hlo *x, double factor);
Hlo *nn_rescale_by(HloBuilder *b, Hlo *x, NnMultiplier multiplier);
Hlo *nn_rescale_by_arrays(HloBuilder *b, Hlo *x, Hlo *mantissas, Hlo *exponents);

// Clamps to the range of an integer type, and keeps the type of x.
Hlo *nn_saturate(HloBuilder *b, Hlo *x, HloType range);

#endif
