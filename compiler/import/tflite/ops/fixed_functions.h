// Functions in fixed point, with the roundings of TFLite's reference kernels. Arrays are s32.
#ifndef KILN_COMPILER_IMPORT_TFLITE_OPS_FIXED_FUNCTIONS_H_
#define KILN_COMPILER_IMPORT_TFLITE_OPS_FIXED_FUNCTIONS_H_

#include "compiler/hlo/builder.h"

// A sign, that many integer bits, and a fraction in the rest of 16 or 32 bits. A result has no
// integer bits, and its greatest value stands for 1.
typedef struct FixedFormat {
  int bits, integer_bits;
} FixedFormat;

Hlo *fixed_exp(HloBuilder *b, Hlo *x, FixedFormat format);  // x is not positive.
Hlo *fixed_logistic(HloBuilder *b, Hlo *x, FixedFormat format);
Hlo *fixed_tanh(HloBuilder *b, Hlo *x, FixedFormat format);

// mantissa * 2^(exponent - 31), as nn_rescale_by_arrays takes it.
typedef struct FixedFactor {
  Hlo *mantissa, *exponent;
} FixedFactor;

// A positive integer, which may be s64, is (1 + fraction * 2^-31) * 2^exponent.
typedef struct FixedNormalised {
  Hlo *fraction, *exponent;
} FixedNormalised;

FixedNormalised fixed_normalise(HloBuilder *b, Hlo *x);
FixedFactor fixed_reciprocal(HloBuilder *b, Hlo *x);    // Of such an integer.
FixedFactor fixed_inverse_root(HloBuilder *b, Hlo *x);  // Of an integer. 1 for those below 1.

Hlo *fixed_saturating_shift(HloBuilder *b, Hlo *x, int count, int bits);  // To the left.

#endif
