// What the ops on quantised tensors share. A tensor's value is (level - zero point) * scale.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_QUANTISED_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_QUANTISED_H_

#include "compiler/import/onnx/lowering.h"

// Rounds x, which is in units of the scale, and saturates it to an integer type. The zero point is
// broadcast, and may be null.
Hlo *onnx_round_to_levels(HloBuilder *b, Hlo *x, Hlo *zero_point, OnnxType type);

// Quantised to u8, over the least range that holds x and zero.
typedef struct OnnxQuantised {
  Hlo *levels, *scale, *zero_point;
} OnnxQuantised;

OnnxQuantised onnx_quantise_dynamically(HloBuilder *b, Hlo *x);

#endif
