// Ops that move spatial blocks into the batch or the channels, and back.
#include <inttypes.h>
#include <string.h>

#include "compiler/import/nn/blocks.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static int64_t block_size_attr(TfOp *op) {
  int64_t size = tf_attr_int(op, "block_size", 0);
  bool valid = size > 1 && size <= INT32_MAX;
  return tf_check(op, valid, "block_size cannot be %" PRId64, size) ? size : 1;
}

enum { FROM_SPACE, TO_SPACE };

static void lower_depth_blocks(TfOp *op) {
  HloBuilder *b = op->builder;
  const char *format = tf_attr_string(op, "data_format", "NHWC");
  bool channels_first = strcmp(format, "NCHW") == 0;
  tf_check(op, channels_first || strcmp(format, "NHWC") == 0, "data_format %s is not supported",
           format);
  Dims to_nhwc = channels_first ? DIMS(0, 2, 3, 1) : dims_range(0, 4);
  Hlo *x = hlo_transpose(b, tf_input_of_rank(op, 0, 4), to_nhwc);
  x = (op->variant == TO_SPACE ? nn_depth_to_space : nn_space_to_depth)(b, x, block_size_attr(op));
  tf_set_output(op, 0, hlo_transpose(b, x, dims_inverse(to_nhwc)));
}

// The forms without ND in their name have square blocks, whose size is an attribute.
static void lower_batch_blocks(TfOp *op) {
  Dims block = op->input_count > 2 ? tf_shape_input(op, 1) : dims_filled(2, block_size_attr(op));
  Hlo *x = tf_input_of_min_rank(op, 0, block.count + 1);
  Dims before, after;
  tf_margins_input(op, op->input_count - 1, block.count, &before, &after);
  x = (op->variant == TO_SPACE ? nn_batch_to_space : nn_space_to_batch)(op->builder, x, block,
                                                                        before, after);
  tf_set_output(op, 0, x);
}

static const TfLowering LOWERINGS[] = {
    {"BatchToSpace", lower_batch_blocks, TO_SPACE, NULL},
    {"BatchToSpaceND", lower_batch_blocks, TO_SPACE, NULL},
    {"DepthToSpace", lower_depth_blocks, TO_SPACE, NULL},
    {"SpaceToBatch", lower_batch_blocks, FROM_SPACE, NULL},
    {"SpaceToBatchND", lower_batch_blocks, FROM_SPACE, NULL},
    {"SpaceToDepth", lower_depth_blocks, FROM_SPACE, NULL},
};

const TfFamily tf_blocks_family = {"Space, depth and batch", LOWERINGS, COUNT_OF(LOWERINGS)};
