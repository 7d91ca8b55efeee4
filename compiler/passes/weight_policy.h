// What --weight_type, and --compute_type=int8 without calibration, ask of a program's weights. One
// policy serves all of its functions, so that weights that they share are narrowed once.
#ifndef KILN_COMPILER_PASSES_WEIGHT_POLICY_H_
#define KILN_COMPILER_PASSES_WEIGHT_POLICY_H_

#include "compiler/device/device.h"
#include "compiler/hlo/literal_set.h"
#include "compiler/hlo/module.h"

typedef enum WeightType {
  WEIGHTS_AS_STORED,
  WEIGHTS_F32,
  WEIGHTS_F16,
  WEIGHTS_BF16,
  WEIGHTS_INT8,
  WEIGHTS_INT4,
  WEIGHT_TYPE_COUNT,
} WeightType;

const char *weight_type_name(WeightType type);

// One array that was rounded.
typedef struct NarrowedWeights {
  const char *node;
  HloShape shape;  // As it was.
  WeightType type;
  int64_t block;  // The weights that share a scale, or 0.
  double error;   // The root mean square of the change, over that of the weights.
  double greatest_difference;
} NarrowedWeights;

typedef VECTOR(NarrowedWeights) NarrowingLog;

typedef struct WeightPolicy {
  WeightType type;
  bool quantises_inputs;
  int64_t jobs;
  NarrowingLog log;  // In the modules' arena.
  // These have an arena of their own, which keeps the arrays alive.
  HloLiteralSet sources;
  Map narrowed;
} WeightPolicy;

void weight_policy_attach(WeightPolicy *policy, HloModule *module);
// After the passes of every function. It lets go of the weights as they were.
NarrowingLog weight_policy_finish(WeightPolicy *policy);

// Whether the CPU has the vectors for which inputs are quantised.
bool can_multiply_blocks(const Device *device);

#endif
