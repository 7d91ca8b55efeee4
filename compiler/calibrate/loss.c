#include "compiler/calibrate/loss.h"

#include <math.h>
#include <stdlib.h>

double energy_error(Energy energy) {
  const double error = energy.change == 0 ? 0 : sqrt(energy.change / energy.original);
  return isnan(error) ? INFINITY : error;
}

Loss loss_create(Arena *arena, int64_t samples, int64_t features) {
  return (Loss){samples, features, ARENA_ARRAY(arena, Energy, samples),
                ARENA_ARRAY(arena, Energy, features)};
}

static void add(Energy *sum, Energy term) {
  sum->change += term.change;
  sum->original += term.original;
}

void loss_add(Loss *loss, int64_t sample, const float *changes, const float *originals) {
  for (int64_t n = 0; n < loss->features; n++) {
    const Energy term = {changes[n], originals[n]};
    add(&loss->by_sample[sample], term);
    add(&loss->by_feature[n], term);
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
