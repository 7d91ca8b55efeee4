#include "compiler/import/tensorflow/ops/window.h"

#include <string.h>

#include "compiler/import/nn/window.h"
#include "compiler/import/tensorflow/ops/inputs.h"

int tf_channel_dimension(TfOp *op, int rank) {
  const char *format = tf_attr_string(op, "data_format", "NHWC");
  if (!strcmp(format, "NCHW") || !strcmp(format, "NCDHW") || !strcmp(format, "CHANNELS_FIRST")) {
    return 1;
  }
  if (strcmp(format, "NHWC") != 0 && strcmp(format, "NDHWC") != 0 &&
      strcmp(format, "CHANNELS_LAST") != 0) {
    hlo_fail(op->builder, "the data format %s is not supported", format);
  }
  return rank - 1;
}

static Dims channels_last_order(TfOp *op, int rank) {
  return nn_channels_last_order(rank, tf_channel_dimension(op, rank));
}

Dims tf_channels_last(TfOp *op, Dims list, int rank, const char *what) {
  if (list.count != rank) {
    hlo_fail(op->builder, "%s must have %d entries, but is %s", what, rank,
             dims_string(op->builder->arena, list));
  }
  if (hlo_failed(op->builder)) return dims_filled(rank, 1);
  return dims_select(list, channels_last_order(op, rank));
}

Dims tf_window_attr(TfOp *op, const char *name, int rank) {
  Dims list = tf_attr_ints(op, name, NO_DIMS);
  return list.count == 0 ? dims_filled(rank, 1) : tf_channels_last(op, list, rank, name);
}

Hlo *tf_image_input(TfOp *op, int index, int rank) {
  Hlo *x = tf_input_of_rank(op, index, rank);
  return hlo_transpose(op->builder, x, channels_last_order(op, rank));
}

void tf_set_image_output(TfOp *op, int index, Hlo *image) {
  if (!hlo_failed(op->builder)) {
    Dims order = dims_inverse(channels_last_order(op, hlo_rank(image)));
    image = hlo_transpose(op->builder, image, order);
  }
  tf_set_output(op, index, image);
}

static void pad_explicitly(TfOp *op, HloWindow *window, int rank) {
  const int64_t *pairs = NULL;
  if (tf_attr_int_list(op, "explicit_paddings", &pairs) != 2 * rank) {
    hlo_fail(op->builder, "explicit_paddings must have %d entries", 2 * rank);
    return;
  }
  Dims order = channels_last_order(op, rank), before = NO_DIMS, after = NO_DIMS;
  for (int d = 0; d < rank; d++) {
    dims_push(&before, pairs[2 * order.at[d]]);
    dims_push(&after, pairs[2 * order.at[d] + 1]);
  }
  nn_pad_window(op->builder, window, before, after);
}

HloWindow tf_window(TfOp *op, Dims input, Dims sizes, Dims strides, Dims dilations) {
  HloWindow harmless = hlo_plain_window(dims_filled(input.count, 1));
  HloWindow window = nn_window(op->builder, sizes, strides, dilations);
  tf_require_attr(op, "padding");
  if (hlo_failed(op->builder)) return harmless;
  const char *padding = tf_attr_string(op, "padding", "");
  if (!strcmp(padding, "SAME")) {
    sized_note_same_padding(op->builder, false);
    nn_pad_window_same(&window, input, NN_ODD_AFTER);
  } else if (!strcmp(padding, "EXPLICIT")) {
    pad_explicitly(op, &window, input.count);
  } else if (strcmp(padding, "VALID") != 0) {
    hlo_fail(op->builder, "the padding %s is not supported", padding);
  }
  return hlo_failed(op->builder) ? harmless : window;
}
