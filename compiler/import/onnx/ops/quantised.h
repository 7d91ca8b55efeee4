// What the ops on quantised tensors share. A tensor's value is (level - zero point) * scale.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_QUANTISED_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_QUANTISED_H_

#include "compiler/import/onnx/lowering.h"

// From 8-bit levels to f32, with the scale and the optional zero point that those inputs give.
Hlo *onnx_dequantise_levels(OnnxOp *op, Hlo *levels, int scale, int zero_point);
// The product of inputs 0 and 1, which are quantised, in f32. The others are inputs' numbers too.
Hlo *onnx_dequantised_matmul(OnnxOp *op, int left_scale, int right_scale, int left_zero_point,
                             int right_zero_point);

// Adds the optional input `bias` to each row of y, and makes that output 0, in that type.
void onnx_set_biased_output(OnnxOp *op, Hlo *y, int bias, HloType type);

// If DequantizeLinear rounded these weights to 16 bits, returns them as they were before, in f32.
// Only in that form can they be stored as their levels. Otherwise it returns them as they are.
Hlo *onnx_unrounded_weights(OnnxOp *op, Hlo *weights);

// Quantised to u8, over the least range that holds x and zero.
typedef struct OnnxQuantised {
  Hlo *levels, *scale, *zero_point;
} OnnxQuantised;

OnnxQuantised onnx_quantise_dynamically(HloBuilder *b, Hlo *x);
// x, quantised in that way, by centred weights in s32 that have that scale. The result is f32.
Hlo *onnx_dynamic_product(HloBuilder *b, Hlo *x, Hlo *weights, Hlo *scale);

// Tells the interface that `levels` has the scale and the optional zero point of those inputs.
void onnx_note_quantisation(OnnxOp *op, Hlo *levels, int scale, int zero_point);

#endif
