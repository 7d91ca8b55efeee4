// The output has the layout of tfcompile's benchmark.
#include "benchmark.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_RUNS = 1 << 22 };

static double now_in_microseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double mean(const double *times, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += times[i];
  return sum / (double)count;
}

static void print_row(const char *label, double microseconds) {
  printf("  %-22s %12.3f us\n", label, microseconds);
}

static void print_times(double *times, size_t runs) {
  qsort(times, runs, sizeof *times, ascending);
  printf("Benchmark ran %zu iterations over %.0f us\n", runs, mean(times, runs) * (double)runs);
  print_row("Best:", times[0]);
  print_row("Worst:", times[runs - 1]);
  print_row("Median:", times[runs / 2]);
  print_row("Mean:", mean(times, runs));
  print_row("Mean with 25% trimmed:", mean(times + runs / 4, runs - runs / 4 * 2));
  print_row("Mean of 10% best:", mean(times, (runs + 9) / 10));
}

static bool time_selected_function(KilnInstance *instance, double seconds) {
  double *times = malloc(MOST_RUNS * sizeof *times);
  KilnStatus status = times ? KILN_OK : KILN_OUT_OF_MEMORY;
  printf("Running benchmark for %.0f us\n", 1e6 * seconds);
  size_t runs = 0;
  double last = now_in_microseconds();
  const double end = last + 1e6 * seconds;
  while (status == KILN_OK && runs < MOST_RUNS && (runs == 0 || last < end)) {
    status = kiln_run(instance);
    const double now = now_in_microseconds();
    times[runs++] = now - last;
    last = now;
  }
  if (status == KILN_OK) {
    print_times(times, runs);
  } else {
    fprintf(stderr, "The model did not run: %s\n", kiln_error_message(instance, status));
  }
  free(times);
  return status == KILN_OK;
}

bool kiln_benchmark(KilnInstance *instance, double seconds) {
  if (kiln_num_functions(instance) <= 1) return time_selected_function(instance, seconds);
  for (int i = 0; i < kiln_num_functions(instance); i++) {
    printf("Function %s\n", kiln_function_name(instance, i));
    kiln_select_function(instance, i);
    if (!time_selected_function(instance, seconds)) return false;
  }
  return true;
}
