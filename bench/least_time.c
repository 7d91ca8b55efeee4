// Prints the least seconds that a run of the linked model takes, on feeds of zeros.
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "kiln/runtime.h"

extern const KilnModel entry_model;

enum { MOST_RUNS = 50, MOST_SECONDS = 1 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(void) {
  KilnInstance model;
  KilnStatus status = kiln_init(&model, &entry_model, NULL);
  const double deadline = now() + MOST_SECONDS;
  double least = INFINITY;
  for (int run = 0; status == KILN_OK && run < MOST_RUNS && now() < deadline; ++run) {
    const double start = now();
    status = kiln_run(&model);
    least = fmin(least, now() - start);
  }
  kiln_destroy(&model);
  printf("%g\n", least);
  return status != KILN_OK;
}
