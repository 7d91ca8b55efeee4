// Conversions between ONNX's element types, the narrow ones of type.h included.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_CONVERSION_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_CONVERSION_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/onnx/type.h"

// The numbers that x holds: f32 for a narrow float, and otherwise x itself.
Hlo *onnx_decode(HloBuilder *b, Hlo *x, OnnxType type);

// Only float8e8m0 has a choice. Ties go up.
typedef enum OnnxRounding { ONNX_ROUND_UP, ONNX_ROUND_DOWN, ONNX_ROUND_NEAREST } OnnxRounding;

// Numbers of any HLO type, as Cast stores them. An integer keeps its low bits, and `saturates`
// matters only to the 8-bit floats.
Hlo *onnx_encode(HloBuilder *b, Hlo *x, OnnxType type, bool saturates, OnnxRounding rounding);

#endif
