// What ONNX's attention ops and ONNX Runtime's share.
#ifndef KILN_COMPILER_IMPORT_ONNX_OPS_HEADS_H_
#define KILN_COMPILER_IMPORT_ONNX_OPS_HEADS_H_

#include "compiler/import/nn/attention.h"
#include "compiler/import/onnx/lowering.h"

// Puts the past keys and values, which may both be null, before the new ones, as outputs 1 and 2
// will have them. Returns how many, as an s64 scalar.
Hlo *onnx_prepend_past(OnnxOp *op, NnAttention *attention, Hlo *keys, Hlo *values);

// Cuts the last dimension into the query's, the key's and the value's parts.
void onnx_split_in_three(HloBuilder *b, Hlo *x, Dims widths, Hlo **parts);

// The product of two arrays of rank 4, if y comes from a cache. Otherwise null.
Hlo *onnx_product_with_stored(OnnxOp *op, Hlo *x, Hlo *y);

// x is [batch, heads, time, width]. The tables are [batch, time, pairs] if `positions` is null, and
// otherwise have a row for each position.
Hlo *onnx_rotate_heads(OnnxOp *op, Hlo *x, Hlo *cosines, Hlo *sines, Hlo *positions,
                       bool pairs_neighbours);

#endif
