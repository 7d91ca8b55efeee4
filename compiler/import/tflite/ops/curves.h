// Functions of 16-bit levels, by interpolation in the tables that TFLite's reference kernels use.
// The levels are given and returned as s32.
#ifndef KILN_COMPILER_IMPORT_TFLITE_OPS_CURVES_H_
#define KILN_COMPILER_IMPORT_TFLITE_OPS_CURVES_H_

#include "compiler/import/tflite/lowering.h"

typedef struct Curve {
  Hlo *(*function)(TfliteOp *op, Hlo *x);
  HloType type;  // f32 or f64: what the table is worked out in.
  double input_scale, output_scale;
  int32_t input_zero_point;
} Curve;

Hlo *curve_follow(TfliteOp *op, const Curve *curve, Hlo *x);

// These share one fixed table. Their results have a scale of 2^-15.
Hlo *curve_logistic(HloBuilder *b, Hlo *x, float input_scale);
Hlo *curve_tanh(HloBuilder *b, Hlo *x, float input_scale);

#endif
