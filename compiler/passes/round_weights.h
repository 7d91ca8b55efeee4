// Rounds one array of weights to a narrower type.
#ifndef KILN_COMPILER_PASSES_ROUND_WEIGHTS_H_
#define KILN_COMPILER_PASSES_ROUND_WEIGHTS_H_

#include "compiler/passes/weight_policy.h"

// The array as [outer][block][inner], where each block's weights share a scale.
typedef struct WeightBlocks {
  int64_t outer, length, inner;
} WeightBlocks;

// The caller owns a reference to each. Without levels, a weight did not fit the type.
typedef struct RoundedWeights {
  HloLiteral *levels;
  HloLiteral *scales;  // [outer][inner], or null for floats.
  double error, greatest_difference;
} RoundedWeights;

// The weights are f32, f16 or bf16. `jobs` is as for run_in_parallel, and changes no result.
RoundedWeights round_weights(const HloLiteral *weights, WeightType type, WeightBlocks blocks,
                             int64_t jobs);

static inline bool has_levels(WeightType type) {
  return type == WEIGHTS_INT8 || type == WEIGHTS_INT4;
}

#endif
