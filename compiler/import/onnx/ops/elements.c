#include "compiler/import/onnx/ops/elements.h"

#include "compiler/import/onnx/ops/tensor_inputs.h"

Hlo *onnx_element_positions(OnnxOp *op, bool clamps) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *indices = onnx_input_in_ranks(op, 1, hlo_rank(x), hlo_rank(x));
  int axis = onnx_axis(op, onnx_attr_int(op, "axis", 0), hlo_rank(x));
  indices = onnx_positive_indices(op, indices, x, DIMS(axis));
  Hlo *inside = hlo_binary_int(b, HLO_MINIMUM, hlo_binary_int(b, HLO_MAXIMUM, indices, 0),
                               hlo_dim(x, axis) - 1);
  if (sized_dimension(x, axis)) {
    Hlo *last = hlo_offset(b, hlo_convert(b, sized_dimension(x, axis), hlo_type(inside)), -1);
    inside = hlo_binary_int(b, HLO_MAXIMUM, hlo_min(b, inside, last), 0);
  }
  HloType type = hlo_element_count(x) <= INT32_MAX ? HLO_S32 : HLO_S64;
  Dims pitches = dims_strides(hlo_dims(x));
  Hlo *positions = hlo_binary_int(b, HLO_MULTIPLY, hlo_convert(b, inside, type), pitches.at[axis]);
  for (int d = 0; d < hlo_rank(x); d++) {
    if (d == axis) continue;
    nn_check(b, hlo_dim(indices, d) <= hlo_dim(x, d) || sized_dimension(indices, d),
             "the indices are larger than the data in dimension %d", d);
    Hlo *coordinates = hlo_iota(b, type, hlo_dims(indices), d);
    positions = hlo_add(b, positions, hlo_binary_int(b, HLO_MULTIPLY, coordinates, pitches.at[d]));
  }
  return clamps ? positions : hlo_except(b, positions, hlo_compare(b, HLO_NE, inside, indices), -1);
}
