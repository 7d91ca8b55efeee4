// What a GPU leaves to cuBLAS and cuDNN: what its passes, planner and back end must agree on.
#ifndef KILN_COMPILER_HLO_LIBRARY_CALL_H_
#define KILN_COMPILER_HLO_LIBRARY_CALL_H_

#include "compiler/hlo/module.h"

static inline bool hlo_is_batch_norm(const Hlo *x) {
  return x->opcode == HLO_BATCH_NORM_INFERENCE || x->opcode == HLO_BATCH_NORM_TRAINING ||
         x->opcode == HLO_BATCH_NORM_GRAD;
}

// The libraries count elements in 32 bits.
bool hlo_fits_library(const Hlo *x);

// After the GPU's passes: a floating-point dot, a convolution that they have marked, or a batch
// norm that they have kept.
bool hlo_is_library_call(const Hlo *x);

// A batch norm's operand as images, with no transposition.
typedef struct BatchNormImages {
  bool has_channels_last;
  int64_t batch, channels, pixels;
} BatchNormImages;

BatchNormImages hlo_batch_norm_images(const Hlo *batch_norm);

#endif
