// Layers over quantised integers, in the one form that every importer gives them.
//
// A contraction is a dot or convolution whose operands are both converts, to s32, or to s64 for
// 16-bit activations. The first converts the activations as they are stored. A convolution's have
// been padded with their zero point, so its window has no padding unless that is zero. The second
// converts the weights, whose zero point has been taken off. What the activations' zero point adds
// to each sum is taken off the bias, so it folds when both are constant. All else is elementwise.
#ifndef KILN_COMPILER_IMPORT_NN_INTEGER_LAYERS_H_
#define KILN_COMPILER_IMPORT_NN_INTEGER_LAYERS_H_

#include "compiler/import/nn/convolution.h"
#include "compiler/integer/levels.h"

// Integers of 8 or 16 bits. The zero point is s32, or null for zero.
typedef struct NnIntegers {
  Hlo *levels, *zero_point;
} NnIntegers;

// These return the exact sums. The weights' zero point is broadcast against them, and the
// activations' against the sums, as is the bias, which may be null.
// [..., m, k] by [..., k, n], as in nn_matrix_product.
Hlo *nn_integer_product(HloBuilder *b, NnIntegers x, NnIntegers weights, Hlo *bias);
// If the window has padding, the activations' zero point is a scalar.
Hlo *nn_integer_convolution(HloBuilder *b, NnIntegers x, NnIntegers filter, Hlo *bias,
                            const NnConvolution *convolution);
// Each output has other taps, so this one takes the zero point off the activations instead.
Hlo *nn_integer_transposed_convolution(HloBuilder *b, NnIntegers y, NnIntegers filter, Hlo *bias,
                                       Dims input, const NnConvolution *convolution);

// Keeps the type. Padding does not count, and ties go away from zero.
Hlo *nn_integer_average_pool(HloBuilder *b, Hlo *x, const HloWindow *window);

typedef struct NnDynamicLevels {
  NnIntegers integers;  // s8
  Hlo *scale;           // f32. It and the zero point have size 1 along the axes.
} NnDynamicLevels;

// Quantises f32 by the range that it has along the axes, which is widened to hold zero.
NnDynamicLevels nn_quantise_dynamically(HloBuilder *b, Hlo *x, Dims axes, bool is_symmetric);

#endif
