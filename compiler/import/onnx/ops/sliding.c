#include "compiler/import/onnx/ops/sliding.h"

#include "compiler/import/nn/check.h"
#include "compiler/import/nn/window.h"
#include "compiler/import/onnx/ops/layer.h"

OnnxAutoPad onnx_auto_pad(OnnxOp *op) {
  if (!*onnx_attr_string(op, "auto_pad", "")) return ONNX_GIVEN_PADS;
  return (OnnxAutoPad)onnx_attr_choice(op, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER");
}

Dims onnx_sized_attr(OnnxOp *op, const char *name, int count, int64_t fallback) {
  Dims list = onnx_attr_ints(op, name, NO_DIMS);
  nn_check(op->builder, list.count == 0 || list.count == count, "%s must have %d values, not %d",
           name, count, list.count);
  return list.count == count ? list : dims_filled(count, fallback);
}

HloWindow onnx_window_as_given(OnnxOp *op, const Hlo *x, const Hlo *filter) {
  HloBuilder *b = op->builder;
  int rank = hlo_rank(x), sides = rank - 2;
  if (!filter) onnx_require_attr(op, "kernel_shape");
  if (!onnx_check_image(op, x) || (filter && !onnx_check_rank(op, "the filter", filter, rank)) ||
      !nn_check(b, 2 * sides <= HLO_MAX_RANK, "a window cannot have %d dimensions", sides)) {
    return hlo_plain_window(dims_filled(rank, 1));
  }
  Dims sizes = onnx_sized_attr(op, "kernel_shape", sides, 0);
  if (filter) {
    Dims taps = dims_slice(hlo_dims(filter), 2, rank);
    nn_check(b, dims_equal(sizes, taps) || dims_equal(sizes, dims_filled(sides, 0)),
             "kernel_shape does not match the filter");
    sizes = taps;
  }
  HloWindow window = nn_window(b, dims_concat(DIMS(1, 1), sizes),
                               dims_concat(DIMS(1, 1), onnx_sized_attr(op, "strides", sides, 1)),
                               dims_concat(DIMS(1, 1), onnx_sized_attr(op, "dilations", sides, 1)));
  Dims pads = onnx_sized_attr(op, "pads", 2 * sides, 0);
  nn_check(b, onnx_auto_pad(op) == ONNX_GIVEN_PADS || dims_equal(pads, dims_filled(2 * sides, 0)),
           "pads and auto_pad cannot both be given");
  nn_pad_window(b, &window, dims_concat(DIMS(0, 0), dims_slice(pads, 0, sides)),
                dims_concat(DIMS(0, 0), dims_slice(pads, sides, 2 * sides)));
  return window;
}

HloWindow onnx_window(OnnxOp *op, const Hlo *x, const Hlo *filter) {
  HloWindow window = onnx_window_as_given(op, x, filter);
  OnnxAutoPad auto_pad = onnx_auto_pad(op);
  if (auto_pad >= ONNX_SAME_UPPER) {
    sized_note_same_padding(op->builder, auto_pad == ONNX_SAME_LOWER);
    nn_pad_window_same(&window, hlo_dims(x),
                       auto_pad == ONNX_SAME_UPPER ? NN_ODD_AFTER : NN_ODD_BEFORE);
  }
  return window;
}

bool onnx_check_window_fits(OnnxOp *op, const HloWindow *window, const Hlo *x) {
  for (int d = 2; d < hlo_rank(x); d++) {
    nn_check(op->builder,
             hlo_dim(x, d) == 0 || hlo_window_output_size(window, d, hlo_dim(x, d)) > 0,
             "the window is larger than dimension %d of the padded input", d);
  }
  return !hlo_failed(op->builder);
}
