// The weights of layers whose activations are floats. A dynamic-range model stores them as 8-bit
// levels. Each row of the activations is then quantised as it comes, and the product is of
// integers.
#ifndef KILN_COMPILER_IMPORT_TFLITE_OPS_WEIGHTS_H_
#define KILN_COMPILER_IMPORT_TFLITE_OPS_WEIGHTS_H_

#include "compiler/import/tflite/ops/levels.h"

typedef struct TfliteWeights {
  Hlo *values;  // A matrix is [..., inputs, outputs].
  Hlo *scales;  // f32[outputs], or null for floats.
} TfliteWeights;

// Keeps the stored layout, in which `dimension` has the outputs.
TfliteWeights tflite_weights_input(TfliteOp *op, int index, int dimension);
Hlo *tflite_real_weights_input(TfliteOp *op, int index);  // As floats, for what is not a product.
// Inputs that are each stored as [outputs, inputs], as one matrix with their outputs side by side.
TfliteWeights tflite_matrix_inputs(TfliteOp *op, int first, int count);

// x is [..., rows, inputs].
Hlo *tflite_weigh(HloBuilder *b, Hlo *x, TfliteWeights weights, bool is_asymmetric);
// Back to f32, from the sums of such a product.
Hlo *tflite_scale_sums(HloBuilder *b, Hlo *sums, Hlo *input_scale, TfliteWeights weights);

#endif
