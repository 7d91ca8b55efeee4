// The scales and zero points of an op's tensors, and the activation that many ops end with.
#ifndef KILN_COMPILER_IMPORT_TFLITE_OPS_LEVELS_H_
#define KILN_COMPILER_IMPORT_TFLITE_OPS_LEVELS_H_

#include "compiler/import/nn/integer_layers.h"
#include "compiler/import/tflite/lowering.h"

bool tflite_input_has_levels(const TfliteOp *op, int index);  // Quantised, in at most 16 bits.

// These fail unless the tensor has one scale.
NnAffine tflite_affine(HloBuilder *b, const TfliteTensor *tensor);
NnAffine tflite_input_affine(TfliteOp *op, int index);
NnAffine tflite_output_affine(TfliteOp *op);
Hlo *tflite_centred_input(TfliteOp *op, int index);
NnIntegers tflite_integers_input(TfliteOp *op, int index);

// A tensor's scales and zero points, as scalars or along `dimension`, which has that size.
typedef struct TfliteChannels {
  int64_t count;
  const float *scales;
  Hlo *scale;       // f32
  Hlo *zero_point;  // s32, or null if all are zero.
} TfliteChannels;

TfliteChannels tflite_channels(TfliteOp *op, const TfliteTensor *tensor, int dimension,
                               int64_t size);

// Between a tensor's levels and f32.
Hlo *tflite_dequantise(TfliteOp *op, const TfliteTensor *tensor, Hlo *levels);
Hlo *tflite_quantise(TfliteOp *op, const TfliteTensor *tensor, Hlo *x);
Hlo *tflite_zero_of_input(TfliteOp *op, int index);  // The scalar that stands for zero.

// Evaluates x now. A table that is worked out in floating point then leaves none in the program.
Hlo *tflite_fold(TfliteOp *op, Hlo *x);
// Each of the 256 values of an 8-bit type, and the element of such a table for each of x.
Hlo *tflite_all_levels(HloBuilder *b, HloType type);
Hlo *tflite_look_up(TfliteOp *op, Hlo *table, Hlo *x);

// ActivationFunctionType, in the schema.
typedef enum TfliteActivation {
  TFLITE_NO_ACTIVATION,
  TFLITE_RELU,
  TFLITE_RELU_N1_TO_1,
  TFLITE_RELU6,
  TFLITE_TANH,
  TFLITE_RELU_0_TO_1 = 256,  // Only an op of its own.
} TfliteActivation;

TfliteActivation tflite_activation_option(const TfliteOp *op, int field);
Hlo *tflite_activate(HloBuilder *b, TfliteActivation activation, Hlo *x);
// These set output 0. The activation must be one that only clamps.
void tflite_set_clamped_output(TfliteOp *op, TfliteActivation activation, Hlo *x);
void tflite_set_centred_output(TfliteOp *op, TfliteActivation activation, Hlo *centred);

#endif
