// Taking tensors apart, and joining them.
#include <inttypes.h>

#include "compiler/import/onnx/caches.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"
#include "compiler/support/integer.h"

// Narrows one dimension of an ascending slice. With a negative step, the result is to be reversed.
static void narrow(HloSlice *slice, int64_t d, int64_t start, int64_t end, int64_t step) {
  int64_t size = slice->limits.at[d];
  if (size == 0) return;
  if (start < 0) start += size;
  if (end < 0) end += size;
  step = clamp_int(step, -size, size);
  int64_t stride = max_int(step, -step);
  start = clamp_int(start, 0, step > 0 ? size : size - 1);
  end = step > 0 ? clamp_int(end, start, size) : clamp_int(end, -1, start);
  int64_t count = ceil_div(step > 0 ? end - start : start - end, stride);
  int64_t span = count == 0 ? 0 : (count - 1) * stride + 1;
  slice->starts.at[d] = step > 0 ? start : start + 1 - span;
  slice->limits.at[d] = slice->starts.at[d] + span;
  slice->strides.at[d] = count > 1 ? stride : 1;
}

static void lower_slice(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  Dims starts = NO_DIMS, ends = NO_DIMS;
  nn_check(b, onnx_moved_ints(op, "starts", 1, 10, &starts), "it has no starts");
  nn_check(b, onnx_moved_ints(op, "ends", 2, 10, &ends), "it has no ends");
  Dims axes = dims_range(0, starts.count), steps = dims_filled(starts.count, 1);
  onnx_moved_ints(op, "axes", 3, 10, &axes);
  onnx_moved_ints(op, "steps", 4, 10, &steps);
  axes = onnx_axes(op, axes, hlo_rank(x));
  nn_check(b,
           ends.count == starts.count && axes.count == starts.count && steps.count == starts.count,
           "the starts, ends, axes and steps must be equally many");
  if (!nn_check(b, dims_find(steps, 0) < 0, "a step cannot be 0")) return;
  HloSlice slice = {dims_filled(hlo_rank(x), 0), hlo_dims(x), dims_filled(hlo_rank(x), 1)};
  Dims reversed = NO_DIMS;
  for (int i = 0; i < axes.count; i++) {
    narrow(&slice, axes.at[i], starts.at[i], ends.at[i], steps.at[i]);
    if (steps.at[i] < 0) dims_push(&reversed, axes.at[i]);
  }
  x = hlo_reverse(b, hlo_slice(b, x, slice.starts, slice.limits, slice.strides), reversed);
  onnx_set_output(op, 0, x);
}

// From opset 18 the last of the equal parts may be smaller.
static const int64_t *equal_parts(OnnxOp *op, int64_t total) {
  HloBuilder *b = op->builder;
  int count = op->output_count;
  nn_check(b, onnx_attr_int(op, "num_outputs", count) == count,
           "'num_outputs' must be %d, the number of its outputs", count);
  nn_check(b, op->opset >= 18 || total % count == 0,
           "%" PRId64 " does not split into %d equal parts", total, count);
  int64_t *sizes = ARENA_ARRAY(b->arena, int64_t, count), size = ceil_div(total, count);
  for (int i = 0; i < count; i++) sizes[i] = clamp_int(total - i * size, 0, size);
  return sizes;
}

static void lower_split(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  int axis = onnx_axis(op, onnx_attr_int(op, "axis", 0), hlo_rank(x)), count = 0;
  int64_t total = hlo_dim(x, axis), start = 0;
  nn_check(b, !sized_dimension(x, axis), "it cannot split a dimension whose size varies");
  const int64_t *sizes = NULL;
  if (!onnx_has_become_input(op, "split", 1, 13)) {
    count = onnx_attr_int_list(op, "split", &sizes);
  } else if (onnx_has_input(op, 1)) {
    count = onnx_int_list_input(op, 1, &sizes);
  }
  if (!nn_check(b, op->output_count > 0 && (count == 0 || count == op->output_count),
                "it has %d outputs, but %d sizes", op->output_count, count)) {
    return;
  }
  if (count == 0) sizes = equal_parts(op, total);
  for (int i = 0; i < op->output_count; i++) {
    bool fits = i == op->output_count - 1 ? sizes[i] == total - start : sizes[i] <= total - start;
    if (!nn_check(b, sizes[i] >= 0 && fits,
                  "the sizes must not be negative, and must add up to %" PRId64, total)) {
      return;
    }
    onnx_set_output(op, i, hlo_slice_in_dim(b, x, axis, start, start + sizes[i]));
    start += sizes[i];
  }
}

static void lower_concat(OnnxOp *op) {
  HloBuilder *b = op->builder;
  onnx_require_attr(op, "axis");
  int axis = onnx_axis(op, onnx_attr_int(op, "axis", 0), hlo_rank(onnx_input(op, 0)));
  for (int i = 0; i < op->input_count; i++)
    nn_check(b, onnx_input_type(op, i) == onnx_input_type(op, 0), "the inputs must be of one type");
  Hlo **parts = onnx_inputs(op, 0, op->input_count);
  onnx_set_output(op, 0,
                  op->input_count == 2 ? onnx_append(op, 0, parts[0], parts[1], axis)
                                       : hlo_concatenate(b, parts, op->input_count, axis));
}

#define MOVES .narrow = ONNX_MOVES_NARROW

static const OnnxLowering LOWERINGS[] = {
    {"Concat", lower_concat, .inputs = {1, ONNX_MANY}, .attributes = "axis", MOVES},
    {"Slice", lower_slice, .inputs = {1, 5}, .attributes = "axes ends starts", MOVES},
    {"Split", lower_split, .inputs = {1, 2}, .attributes = "axis num_outputs split", MOVES},
};

const OnnxFamily onnx_slice_family = {"Slicing and joining", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
