// Padding with a constant or with a mirror image.
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/mirror.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static void lower_pad(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Dims before, after;
  tf_margins_input(op, 1, hlo_rank(x), &before, &after);
  Hlo *value = op->input_count > 2 ? tf_one_element_input(op, 2) : hlo_scalar_like(b, x, 0);
  tf_set_output(op, 0, hlo_pad(b, x, value, before, after, dims_filled(hlo_rank(x), 0)));
}

static NnMirror read_mirror(TfOp *op) {
  const char *mode = tf_attr_string(op, "mode", "");
  bool reflects = strcmp(mode, "REFLECT") == 0;
  tf_check(op, reflects || strcmp(mode, "SYMMETRIC") == 0,
           "mode must be REFLECT or SYMMETRIC, not \"%s\"", mode);
  return reflects ? NN_REFLECT : NN_REPEAT_BORDERS;
}

// The variant says that this is the gradient.
static void lower_mirror_pad(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  NnMirror mirror = read_mirror(op);
  Dims before, after;
  tf_margins_input(op, 1, hlo_rank(x), &before, &after);
  x = (op->variant ? nn_mirror_pad_gradient : nn_mirror_pad)(op->builder, x, before, after, mirror);
  tf_set_output(op, 0, x);
}

static const TfLowering LOWERINGS[] = {
    {"MirrorPad", lower_mirror_pad, false, NULL},
    {"MirrorPadGrad", lower_mirror_pad, true, NULL},
    {"Pad", lower_pad, 0, NULL},
    {"PadV2", lower_pad, 0, NULL},
};

const TfFamily tf_pad_family = {"Padding", LOWERINGS, COUNT_OF(LOWERINGS)};
