// How much quantising changes some values.
#ifndef KILN_COMPILER_CALIBRATE_LOSS_H_
#define KILN_COMPILER_CALIBRATE_LOSS_H_

#include <stdint.h>

#include "compiler/support/arena.h"

// Sums of squares.
typedef struct Energy {
  double change, original;
} Energy;

double energy_error(Energy energy);  // As findings.h defines it.

// Of a layer's output.
typedef struct Loss {
  int64_t samples, features;
  Energy *by_sample, *by_feature;
} Loss;

Loss loss_create(Arena *arena, int64_t samples, int64_t features);
// Takes a sum of squares of each kind for each feature.
void loss_add(Loss *loss, int64_t sample, const float *changes, const float *originals);
// The error of the whole, of the median sample or of the median feature, whichever is greatest: a
// few huge values would hide what happens to all others.
double loss_error(const Loss *loss, Arena *arena);

#endif
