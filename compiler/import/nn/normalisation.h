// Biases and normalisation: the layers that work by channel. `axis` is the channels' dimension.
// Batch normalisation itself is an opcode: see hlo_batch_norm.
#ifndef KILN_COMPILER_IMPORT_NN_NORMALISATION_H_
#define KILN_COMPILER_IMPORT_NN_NORMALISATION_H_

#include "compiler/hlo/builder.h"

Hlo *nn_add_bias(HloBuilder *b, Hlo *x, Hlo *bias, int axis);
Hlo *nn_sum_by_channel(HloBuilder *b, Hlo *x, int axis);

// As batch-norm-grad and with its operands, for statistics that do not depend on x.
Hlo *nn_frozen_batch_norm_gradients(HloBuilder *b, Hlo *const *operands, HloBatchNorm options);

// Local response normalisation is x / (bias + alpha * the sum of nearby channels' squares) ^ beta.
typedef struct NnLocalResponse {
  int axis;
  int64_t before, after;  // How many channels on each side are nearby. Not negative.
  float bias, alpha, beta;
} NnLocalResponse;

Hlo *nn_normalise_locally(HloBuilder *b, Hlo *x, NnLocalResponse options);
// y is what that gives for x.
Hlo *nn_local_normalisation_gradient(HloBuilder *b, Hlo *x, Hlo *y, Hlo *dy,
                                     NnLocalResponse options);

#endif
