// Reading elements by their indices. One that is out of range when the model runs is clamped.
#include <inttypes.h>

#include "compiler/import/nn/indexing.h"
#include "compiler/import/onnx/ops/elements.h"
#include "compiler/import/onnx/ops/quantised.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

// The distance between constant indices that ascend evenly, or else 0.
static int64_t even_step(const Hlo *indices) {
  int64_t count = hlo_element_count(indices);
  if (indices->opcode != HLO_CONSTANT || count == 0) return 0;
  if (count == 1) return 1;
  const HloLiteral *values = indices->attributes.literal;
  int64_t step = hlo_literal_get_int(values, 1) - hlo_literal_get_int(values, 0);
  for (int64_t i = 2; i < count; i++) {
    if (hlo_literal_get_int(values, i) - hlo_literal_get_int(values, i - 1) != step) return 0;
  }
  return step > 0 ? step : 0;
}

// As a slice where that will do.
static Hlo *take(OnnxOp *op, Hlo *x, Hlo *indices, int axis) {
  HloBuilder *b = op->builder;
  if (sized_dimension(x, axis) || indices->sizes) return nn_gather(b, x, indices, axis, 0);
  Dims dims = dims_concat(dims_concat(dims_slice(hlo_dims(x), 0, axis), hlo_dims(indices)),
                          dims_slice(hlo_dims(x), axis + 1, hlo_rank(x)));
  int64_t count = hlo_element_count(indices), step = even_step(indices);
  if (step > 0) {
    HloSlice slice = {dims_filled(hlo_rank(x), 0), hlo_dims(x), dims_filled(hlo_rank(x), 1)};
    slice.starts.at[axis] = hlo_literal_get_int(indices->attributes.literal, 0);
    slice.limits.at[axis] = hlo_literal_get_int(indices->attributes.literal, count - 1) + 1;
    slice.strides.at[axis] = step;
    return hlo_reshape(b, hlo_slice(b, x, slice.starts, slice.limits, slice.strides), dims);
  }
  // The passes know an embedding table by its gather, even if that looks up only one token.
  const bool is_table = axis == 0 && hlo_rank(x) == 2 && onnx_is_weights(op, x);
  if (count != 1 || hlo_dim(x, axis) == 0 || is_table) return nn_gather(b, x, indices, axis, 0);
  Hlo *start = hlo_reshape(b, indices, NO_DIMS);
  return hlo_reshape(b, hlo_dynamic_slice_in_dim(b, x, axis, start, 1), dims);
}

static void lower_gather(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  int axis = onnx_axis(op, onnx_attr_int(op, "axis", 0), hlo_rank(x));
  Hlo *indices = onnx_positive_indices(op, onnx_input(op, 1), x, DIMS(axis));
  if (hlo_failed(b)) return;
  Hlo *taken = take(op, onnx_unrounded_weights(op, x), indices, axis);
  onnx_set_output(op, 0, hlo_convert(b, taken, hlo_type(x)));
}

static void lower_gather_elements(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *positions = onnx_element_positions(op, true);
  onnx_set_output(
      op, 0, nn_gather(b, onnx_flattened(b, sized_bare(b, onnx_input(op, 0))), positions, 0, 0));
}

// Each tuple of indices gets the coordinates of its batch in front.
static Hlo *with_batch_coordinates(HloBuilder *b, Hlo *indices, int batch_rank) {
  int last = hlo_rank(indices) - 1;
  Dims column = hlo_dims(indices);
  column.at[last] = 1;
  Hlo *parts[HLO_MAX_RANK];
  for (int d = 0; d < batch_rank; d++) parts[d] = hlo_iota(b, hlo_type(indices), column, d);
  parts[batch_rank] = indices;
  return hlo_concatenate(b, parts, batch_rank + 1, last);
}

static void lower_gather_nd(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *indices = onnx_input(op, 1);
  int64_t batch_rank = onnx_attr_int(op, "batch_dims", 0), depth = hlo_dim(indices, -1);
  if (!nn_check(b, batch_rank >= 0 && batch_rank < hlo_rank(indices),
                "'batch_dims' cannot be %" PRId64 " for indices of rank %d", batch_rank,
                hlo_rank(indices)) ||
      !nn_check(b, depth <= hlo_rank(x) - batch_rank,
                "the indices have more coordinates than the data has dimensions")) {
    return;
  }
  const int first = (int)batch_rank;
  nn_check_leading_dims(b, "the indices", indices, dims_slice(hlo_dims(x), 0, first));
  indices = onnx_positive_indices(op, indices, x, dims_range(first, first + (int)depth));
  if (hlo_failed(b)) return;
  onnx_set_output(op, 0, nn_gather_nd(b, x, with_batch_coordinates(b, indices, first)));
}

static void lower_reverse_sequence(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input_in_ranks(op, 0, 2, HLO_MAX_RANK);
  Hlo *lengths = onnx_input_of_kind(op, 1, HLO_KIND_SIGNED);
  int64_t batch_axis = onnx_attr_int(op, "batch_axis", 1),
          time_axis = onnx_attr_int(op, "time_axis", 0);
  nn_check(b, (batch_axis == 0 && time_axis == 1) || (batch_axis == 1 && time_axis == 0),
           "of 'batch_axis' and 'time_axis', one must be 0 and the other 1");
  if (!nn_check_dims(b, "the lengths", lengths, DIMS(hlo_dim(x, batch_axis)))) return;
  lengths = hlo_convert(b, lengths, HLO_S64);
  onnx_set_output(op, 0, nn_reverse_sequences(b, x, lengths, (int)batch_axis, (int)time_axis));
}

#define MOVES .narrow = ONNX_MOVES_NARROW

static const OnnxLowering LOWERINGS[] = {
    {"Gather", lower_gather, .inputs = {2, 2}, .attributes = "axis", MOVES},
    {"GatherElements", lower_gather_elements, .since = 11, .inputs = {2, 2}, .attributes = "axis",
     MOVES},
    {"GatherND", lower_gather_nd, .since = 11, .inputs = {2, 2}, .attributes = "batch_dims", MOVES},
    {"ReverseSequence", lower_reverse_sequence, .since = 10, .inputs = {2, 2},
     .attributes = "batch_axis time_axis"},
};

const OnnxFamily onnx_gather_family = {"Gathering", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
