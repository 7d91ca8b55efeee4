#include "compiler/import/tflite/ops/windows.h"

Dims tflite_spatial_options(const TfliteOp *op, int field, int count, int64_t absent) {
  Dims values = NO_DIMS;
  for (int i = 0; i < count; i++) dims_push(&values, flat_int(op->options, field + i, 4, absent));
  return dims_select(values, count == 2 ? DIMS(1, 0) : DIMS(0, 2, 1));
}

static Dims between_ones(Dims spatial) { return dims_concat(dims_insert(spatial, 0, 1), DIMS(1)); }

HloWindow tflite_window(TfliteOp *op, Dims input, Dims sizes, Dims dilations) {
  enum { PADDING, STRIDES };
  enum { SAME, VALID };
  const int padding = tflite_byte_option(op, PADDING);
  tflite_check(op, padding == SAME || padding == VALID, "the padding is neither SAME nor VALID");
  tflite_check(op, input.count == sizes.count + 2, "the image must have %d dimensions",
               sizes.count + 2);
  const Dims strides = tflite_spatial_options(op, STRIDES, sizes.count, 0);
  HloWindow window =
      nn_window(op->builder, between_ones(sizes), between_ones(strides), between_ones(dilations));
  if (padding == SAME) sized_note_same_padding(op->builder, false);
  if (padding == SAME && !hlo_failed(op->builder)) nn_pad_window_same(&window, input, NN_ODD_AFTER);
  return window;
}
