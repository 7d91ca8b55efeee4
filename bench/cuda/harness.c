#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { FEWEST_RUNS = 11, MOST_RUNS = 1 << 16 };
static const double WARM_SECONDS = 0.1, TIMED_SECONDS = 0.25;

KilnCudaApi api;
KilnHandle context;
static int device;

void require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "%s\n", what);
  _exit(1);
}

void require_success(const char *call, int status) {
  if (status == 0) return;
  const char *cause = NULL;
  api.cuGetErrorName(status, &cause);
  fprintf(stderr, "%s failed: ", call);
  require(false, cause ? cause : "an unknown error");
}

void load_library(KilnCudaLibrary library) {
  const char *error = kiln_cuda_load(library, &api);
  require(!error, error);
}

void *allocate_on_device(size_t bytes) {
  KilnAddress address = 0;
  DRIVER(cuMemAlloc, &address, bytes ? bytes : 1);
  return (void *)(uintptr_t)address;
}

void open_device(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  load_library(KILN_DRIVER);
  DRIVER(cuInit, 0);
  DRIVER(cuDeviceGet, &device, 0);
  DRIVER(cuDevicePrimaryCtxRetain, &context, device);
  DRIVER(cuCtxPushCurrent, context);
}

void close_device(void) {
  DRIVER(cuCtxPopCurrent, &(KilnHandle){0});
  DRIVER(cuDevicePrimaryCtxRelease, device);
}

void wait_for_turn(void) {
  puts("@ready");
  getchar();
}

void end_turn(void) {
  puts("@done");
  while (getchar() != EOF) continue;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_seconds(Work *work, void *argument, double seconds_to_take) {
  static double times[MOST_RUNS];
  const double end = now() + seconds_to_take;
  size_t count = 0;
  while (count < FEWEST_RUNS || (count < MOST_RUNS && now() < end)) {
    const double start = now();
    work(argument);
    times[count++] = now() - start;
  }
  qsort(times, count, sizeof(double), ascending);
  return times[count / 2];
}

void print_latency(const char *contestant, Work *work, void *argument) {
  median_seconds(work, argument, WARM_SECONDS);
  printf("@time %.1f %s\n", 1e6 * median_seconds(work, argument, TIMED_SECONDS), contestant);
}
