// The inputs on which a model is calibrated.
#ifndef KILN_COMPILER_CALIBRATE_SAMPLES_H_
#define KILN_COMPILER_CALIBRATE_SAMPLES_H_

#include "compiler/hlo/function.h"
#include "compiler/support/diagnostics.h"

typedef struct Samples {
  int64_t count;       // Of runs. Each takes a whole batch.
  HloLiteral **feeds;  // Each has the feed's type, and its values for one run after another.
} Samples;

// Reads a .npz file that has an array for each feed. The arena releases them.
bool samples_read(Arena *arena, const char *path, const HloFunction *function, Samples *samples,
                  Diagnostics *diagnostics);

#endif
