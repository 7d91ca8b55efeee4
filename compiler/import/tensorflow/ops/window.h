// Data formats and sliding windows, for the ops that work on images. Whatever the node's format,
// lowerings see (batch, spatial..., channels).
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_OPS_WINDOW_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_OPS_WINDOW_H_

#include "compiler/import/tensorflow/lowering.h"

// Where the node's data_format puts the channels of a tensor of that rank.
int tf_channel_dimension(TfOp *op, int rank);

// Reorders a list that has one entry a dimension. `what` names it if it does not have `rank`.
Dims tf_channels_last(TfOp *op, Dims list, int rank, const char *what);
// Such a list from an attribute. All ones if it is absent.
Dims tf_window_attr(TfOp *op, const char *name, int rank);

Hlo *tf_image_input(TfOp *op, int index, int rank);
void tf_set_image_output(TfOp *op, int index, Hlo *image);

// A window over all the dimensions of `input`, padded as the node's attributes say.
HloWindow tf_window(TfOp *op, Dims input, Dims sizes, Dims strides, Dims dilations);

#endif
