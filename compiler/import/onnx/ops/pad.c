// Ops that extend a tensor with a constant or with its own elements, or crop it.
#include <inttypes.h>

#include "compiler/import/nn/mirror.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"
#include "compiler/support/integer.h"

static Hlo *repeated(HloBuilder *b, Hlo *x, int axis, int64_t times) {
  if (times == 1) return x;
  Dims dims = hlo_dims(x);
  x = hlo_broadcast(b, x, dims_insert(dims, axis, times),
                    dims_complement(dims.count + 1, DIMS(axis)));
  dims.at[axis] = dims_product(DIMS(dims.at[axis], times));
  return hlo_reshape(b, x, dims);
}

static void lower_tile(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  Dims times = onnx_shape_input(op, 1);
  nn_check(b, times.count == hlo_rank(x), "there must be %d repeats", hlo_rank(x));
  for (int d = times.count - 1; d >= 0 && !hlo_failed(b); d--) x = repeated(b, x, d, times.at[d]);
  onnx_set_output(op, 0, x);
}

typedef enum PadMode { CONSTANT, REFLECT, EDGE, WRAP } PadMode;

static Hlo *extend(HloBuilder *b, Hlo *x, int d, int64_t low, int64_t high, PadMode mode) {
  int64_t size = hlo_dim(x, d);
  if (low == 0 && high == 0) return x;
  if (!nn_check(b, size > 0, "dimension %d is empty, so it has nothing to pad with", d)) return x;
  Hlo *head, *tail;
  if (mode == EDGE) {
    head = repeated(b, hlo_slice_in_dim(b, x, d, 0, 1), d, low);
    tail = repeated(b, hlo_slice_in_dim(b, x, d, size - 1, size), d, high);
  } else {
    head = repeated(b, x, d, ceil_div(low, size));
    head = hlo_slice_in_dim(b, head, d, hlo_dim(head, d) - low, hlo_dim(head, d));
    tail = hlo_slice_in_dim(b, repeated(b, x, d, ceil_div(high, size)), d, 0, high);
  }
  return hlo_concatenate(b, HLO_LIST(head, x, tail), d);
}

// Negative margins crop first, so what they remove is not copied.
static Hlo *pad_with_elements(HloBuilder *b, Hlo *x, HloPadding padding, PadMode mode) {
  for (int d = 0; d < padding.low.count; d++) {
    int64_t start = max_int(-padding.low.at[d], 0), cut = max_int(-padding.high.at[d], 0);
    x = hlo_slice_in_dim(b, x, d, start, hlo_dim(x, d) - cut);
    padding.low.at[d] += start;
    padding.high.at[d] += cut;
  }
  if (mode == REFLECT) return nn_mirror_pad(b, x, padding.low, padding.high, NN_REFLECT);
  for (int d = 0; d < padding.low.count; d++) {
    x = extend(b, x, d, padding.low.at[d], padding.high.at[d], mode);
  }
  return x;
}

static HloPadding no_padding(const Hlo *x) {
  Dims zeros = dims_filled(hlo_rank(x), 0);
  return (HloPadding){zeros, zeros, zeros};
}

static HloPadding read_pads(OnnxOp *op, const Hlo *x) {
  HloBuilder *b = op->builder;
  const int64_t *pads = NULL;
  int count = onnx_has_become_input(op, "pads", 1, 11) ? onnx_int_list_input(op, 1, &pads)
                                                       : onnx_attr_int_list(op, "pads", &pads);
  Dims axes = onnx_has_input(op, 3) ? onnx_axes(op, onnx_dims_input(op, 3), hlo_rank(x))
                                    : dims_range(0, hlo_rank(x));
  HloPadding padding = no_padding(x);
  nn_check(b, count == 2 * axes.count, "there must be %d pads, not %d", 2 * axes.count, count);
  for (int i = 0; i < count && !hlo_failed(b); i++) {
    if (!nn_check(b, pads[i] >= -HLO_MAX_ELEMENTS && pads[i] <= HLO_MAX_ELEMENTS,
                  "a pad cannot be %" PRId64, pads[i])) {
      break;
    }
    Dims *side = i < axes.count ? &padding.low : &padding.high;
    side->at[axes.at[i < axes.count ? i : i - axes.count]] = pads[i];
  }
  return padding;
}

Hlo *onnx_pad_value(OnnxOp *op, const Hlo *x) {
  if (!onnx_has_become_input(op, "value", 2, 11)) {
    return hlo_scalar_like(op->builder, x, onnx_attr_float(op, "value", 0));
  }
  return onnx_has_input(op, 2) ? onnx_scalar_input(op, 2) : hlo_scalar_like(op->builder, x, 0);
}

static void lower_pad(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  HloPadding padding = read_pads(op, x);
  PadMode mode = (PadMode)onnx_attr_choice(op, "mode", "constant reflect edge wrap");
  onnx_set_output(op, 0,
                  mode == CONSTANT ? hlo_pad(b, x, onnx_pad_value(op, x), padding.low, padding.high,
                                             padding.interior)
                                   : pad_with_elements(b, x, padding, mode));
}

static void lower_center_crop_pad(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  Dims sizes = onnx_shape_input(op, 1);
  Dims axes = onnx_axes(op, onnx_attr_ints(op, "axes", dims_range(0, hlo_rank(x))), hlo_rank(x));
  if (!nn_check(b, sizes.count == axes.count, "the shape must have %d sizes", axes.count)) return;
  HloPadding padding = no_padding(x);
  for (int i = 0; i < axes.count; i++) {
    int64_t growth = sizes.at[i] - hlo_dim(x, axes.at[i]);
    padding.low.at[axes.at[i]] = growth / 2;
    padding.high.at[axes.at[i]] = growth - growth / 2;
  }
  onnx_set_output(
      op, 0, hlo_pad(b, x, hlo_scalar_like(b, x, 0), padding.low, padding.high, padding.interior));
}

static const OnnxLowering LOWERINGS[] = {
    {"CenterCropPad", lower_center_crop_pad, .since = 18, .inputs = {2, 2}, .attributes = "axes"},
    {"Pad", lower_pad, .inputs = {1, 4}, .attributes = "mode pads value",
     .narrow = ONNX_MOVES_NARROW},
    {"Tile", lower_tile, .inputs = {2, 2}, .narrow = ONNX_MOVES_NARROW},
};

const OnnxFamily onnx_pad_family = {"Padding and tiling", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
