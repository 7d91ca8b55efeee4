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

// Whether it is a canonical convolution in which each output channel reads one input channel.
bool hlo_is_depthwise(const Hlo *x);

// Whether a library should compute a canonical dot or convolution, if it can. It leaves the
// epilogue to another kernel, so it wins only where the products take far longer than that.
bool hlo_is_for_library(const Hlo *x, bool prefers_libraries);

// After the GPU's passes: such a dot, a convolution that they have marked, or a batch norm that
// they have kept.
bool hlo_is_library_call(const Hlo *x, bool prefers_libraries);

// A batch norm's operand as images, with no transposition.
typedef struct BatchNormImages {
  bool has_channels_last;
  int64_t batch, channels, pixels;
} BatchNormImages;

BatchNormImages hlo_batch_norm_images(const Hlo *batch_norm);

#endif
