// What ONNX's attention ops and ONNX Runtime's share.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_HEADS_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_HEADS_H_

#include "compiler/import/nn/attention.h"
#include "compiler/import/onnx/lowering.h"

// Puts the past keys and values, which may both be null, before the new ones. Returns how many.
int64_t onnx_prepend_past(OnnxOp *op, NnAttention *attention, Hlo *keys, Hlo *values);

// x is [batch, heads, time, width]. The tables are [batch, time, pairs] if `positions` is null, and
// otherwise have a row for each position.
Hlo *onnx_rotate_heads(OnnxOp *op, Hlo *x, Hlo *cosines, Hlo *sines, Hlo *positions,
                       bool pairs_neighbours);

#endif
