// Moves spatial blocks into the channels or the batch, and back. Images are (batch, spatial...,
// channels).
#ifndef KILN_COMPILER_IMPORT_NN_BLOCKS_H_
#define KILN_COMPILER_IMPORT_NN_BLOCKS_H_

#include "compiler/hlo/builder.h"

// For images of rank 4. A pixel's channels are in the order (row in block, column, channel), and
// `block` is positive.
Hlo *nn_space_to_depth(HloBuilder *b, Hlo *x, int64_t block);
Hlo *nn_depth_to_space(HloBuilder *b, Hlo *x, int64_t block);

// The lists have an entry for each spatial dimension. The margins are padded first, or cropped
// last.
Hlo *nn_space_to_batch(HloBuilder *b, Hlo *x, Dims block, Dims before, Dims after);
Hlo *nn_batch_to_space(HloBuilder *b, Hlo *x, Dims block, Dims before, Dims after);

#endif
