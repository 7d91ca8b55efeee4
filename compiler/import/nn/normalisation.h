// Biases and normalisation. `axis` is the channels' dimension.
// Batch normalisation itself is an opcode: see hlo_batch_norm.
#ifndef KILN_COMPILER_IMPORT_NN_NORMALISATION_H_
#define KILN_COMPILER_IMPORT_NN_NORMALISATION_H_

#include "compiler/hlo/builder.h"

Hlo *nn_add_bias(HloBuilder *b, Hlo *x, Hlo *bias, int axis);
Hlo *nn_sum_by_channel(HloBuilder *b, Hlo *x, int axis);

// These two keep the dimensions `axes`, with size 1. f16 and bf16 are computed in f32, and the
// results are left so.
Hlo *nn_sum_over(HloBuilder *b, Hlo *x, Dims axes);
Hlo *nn_mean_over(HloBuilder *b, Hlo *x, Dims axes);

// Layer, instance, group and RMS normalisation, before their scale and bias. The types, and the
// statistics' dimensions, are as above.
typedef struct NnStandardised {
  Hlo *values, *mean, *inverse_deviation;
} NnStandardised;

NnStandardised nn_standardise(HloBuilder *b, Hlo *x, Dims axes, double epsilon);
// Takes the mean to be zero, and so divides by the root of the mean square.
NnStandardised nn_standardise_uncentred(HloBuilder *b, Hlo *x, Dims axes, double epsilon);
// Both are converted to the type of x and broadcast to its dimensions. Either may be null.
Hlo *nn_scale_and_shift(HloBuilder *b, Hlo *x, Hlo *scale, Hlo *shift);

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
