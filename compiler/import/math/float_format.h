// Functions of the bits of floats. The caller has checked that the arrays are floats.
#ifndef KILN_COMPILER_IMPORT_MATH_FLOAT_FORMAT_H_
#define KILN_COMPILER_IMPORT_MATH_FLOAT_FORMAT_H_

#include "compiler/hlo/builder.h"

// Rounds to what a narrower format without denormals can hold.
Hlo *math_reduce_precision(HloBuilder *b, Hlo *x, int64_t exponent_bits, int64_t fraction_bits);
Hlo *math_next_after(HloBuilder *b, Hlo *from, Hlo *to);

// Which codes of a small float are not numbers.
typedef enum MathSpecials {
  MATH_ALL_FINITE,
  MATH_LIKE_IEEE,             // The highest exponent is for infinities and NaN.
  MATH_NAN_IS_HIGHEST,        // There are no infinities.
  MATH_NAN_IS_NEGATIVE_ZERO,  // Likewise.
} MathSpecials;

// A format of at most 8 bits, with a sign and denormals. Its codes are the low bits of u8.
typedef struct MathSmallFloat {
  int exponent_bits, fraction_bits, bias;
  MathSpecials specials;
} MathSmallFloat;

Hlo *math_decode_small_float(HloBuilder *b, Hlo *codes, MathSmallFloat format);  // To f32.
// Rounds f32 or f64 to nearest, ties to even. What is too large becomes the largest number if
// `saturates` or if the format has nothing else, and otherwise infinity or, without one, NaN.
Hlo *math_encode_small_float(HloBuilder *b, Hlo *x, MathSmallFloat format, bool saturates);

#endif
