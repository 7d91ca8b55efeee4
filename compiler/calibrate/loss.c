#include "compiler/calibrate/loss.h"

#include <math.h>
#include <stdlib.h>

// The mean of fewer is mostly noise.
enum { LEAST_DRIFT_ROWS = 64 };

double energy_error(Energy energy) {
  const double error = energy.change == 0 ? 0 : sqrt(energy.change / energy.original);
  return isnan(error) ? INFINITY : error;
}

Loss loss_create(Arena *arena, int64_t samples, Dims output) {
  const int64_t features = output.at[output.count - 1];
  return (Loss){.samples = samples,
                .rows = dims_product(dims_erase(output, output.count - 1)),
                .features = features,
                .by_sample = ARENA_ARRAY(arena, Energy, samples),
                .by_feature = ARENA_ARRAY(arena, Energy, features),
                .drifts = ARENA_ARRAY(arena, double, features)};
}

static void add(Energy *sum, Energy term) {
  sum->change += term.change;
  sum->original += term.original;
}

void loss_add(Loss *loss, int64_t sample, const float *changes, const float *originals,
              const float *drifts) {
  for (int64_t n = 0; n < loss->features; n++) {
    const Energy term = {changes[n], originals[n]};
    add(&loss->by_sample[sample], term);
    add(&loss->by_feature[n], term);
    loss->drifts[n] += drifts[n];
  }
}

static int compare_numbers(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static double median_error(const Energy *energies, int64_t count, Arena *arena) {
  if (count == 0) return 0;
  double *errors = ARENA_ARRAY(arena, double, count);
  for (int64_t i = 0; i < count; i++) errors[i] = energy_error(energies[i]);
  qsort(errors, (size_t)count, sizeof *errors, compare_numbers);
  return errors[count / 2];
}

double loss_error(const Loss *loss, Arena *arena) {
  Energy whole = {0};
  for (int64_t i = 0; i < loss->samples; i++) add(&whole, loss->by_sample[i]);
  return fmax(energy_error(whole), fmax(median_error(loss->by_sample, loss->samples, arena),
                                        median_error(loss->by_feature, loss->features, arena)));
}

HloLiteral *loss_drift(const Loss *loss, Arena *arena) {
  const int64_t rows = loss->samples * loss->rows;
  if (rows < LEAST_DRIFT_ROWS) return NULL;
  HloLiteral *drift = hlo_literal_new(HLO_F32, DIMS(loss->features));
  for (int64_t n = 0; n < loss->features; n++)
    hlo_literal_set_double(drift, n, loss->drifts[n] / (double)rows);
  return hlo_literal_release_with(arena, drift);
}
