// How much quantising changes some values.
#ifndef KILN_COMPILER_CALIBRATE_LOSS_H_
#define KILN_COMPILER_CALIBRATE_LOSS_H_

#include "compiler/hlo/literal.h"

// Sums of squares.
typedef struct Energy {
  double change, original;
} Energy;

double energy_error(Energy energy);  // As findings.h defines it.

// Of a layer's output.
typedef struct Loss {
  int64_t samples, rows, features;  // A sample has rows of features.
  Energy *by_sample, *by_feature;
  double *drifts;  // The sum of each feature's changes.
} Loss;

Loss loss_create(Arena *arena, int64_t samples, Dims output);
// Takes three sums for each feature: those of an Energy, and that of the changes themselves.
void loss_add(Loss *loss, int64_t sample, const float *changes, const float *originals,
              const float *drifts);
// The error of the whole, of the median sample or of the median feature, whichever is greatest: a
// few huge values would hide what happens to all others.
double loss_error(const Loss *loss, Arena *arena);
// The mean change of each feature, in the arena. Null if there are too few rows to tell.
HloLiteral *loss_drift(const Loss *loss, Arena *arena);

#endif
