// Usage: driver check|profile|time
// Runs one model of the bundle on the folder's argN.bin, and compares with its resultN.bin.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "gpu_model.h"
#include "kiln/profile.h"
#include "runtime/cuda/api.h"

enum { MOST_TENSORS = 64, WARM_RUNS = 20, TIMED_RUNS = 201 };

static KilnInstance instance;
static KilnCudaApi api;
static KilnHandle stream;
static void *device_args[MOST_TENSORS], *device_results[MOST_TENSORS];

static void require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "driver: %s\n", what);
  exit(1);
}

static void require_ok(KilnStatus status) {
  require(status == KILN_OK, kiln_error_message(&instance, status));
}

#define DRIVER(name, ...) require(api.name(__VA_ARGS__) == 0, #name " failed")

static void read_tensor(const char *kind, int index, void *data, size_t bytes) {
  char path[32];
  snprintf(path, sizeof(path), "%s%d.bin", kind, index);
  FILE *file = fopen(path, "rb");
  require(file && fread(data, 1, bytes, file) == bytes, "cannot read a tensor's file");
  fclose(file);
}

static double element(const KilnTensor *tensor, const void *data, size_t i) {
  if (tensor->type == KILN_FLOAT32) return ((const float *)data)[i];
  if (tensor->type == KILN_FLOAT64) return ((const double *)data)[i];
  return ((const unsigned char *)data)[i];
}

// Floats are within a share of the largest, which TF32 would miss. Other types are exact.
static void compare_result(int index, const char *buffers) {
  const KilnTensor *tensor = kiln_result(&instance, index);
  const bool is_single = tensor->type == KILN_FLOAT32, is_double = tensor->type == KILN_FLOAT64;
  const size_t count = tensor->bytes / (is_single ? sizeof(float) : is_double ? sizeof(double) : 1);
  void *got = kiln_result_data(&instance, index), *want = malloc(tensor->bytes + 1);
  require(want != NULL, "out of memory");
  read_tensor("result", index, want, tensor->bytes);
  double largest = 0;
  for (size_t i = 0; i < count; i++) largest = fmax(largest, fabs(element(tensor, want, i)));
  const double tolerance = largest * (is_single ? 1e-4 : is_double ? 1e-11 : 0);
  for (size_t i = 0; i < count; i++) {
    const double a = element(tensor, got, i), b = element(tensor, want, i);
    if (fabs(a - b) <= tolerance) continue;
    fprintf(stderr, "driver: with %s buffers, result%d[%zu] is %.17g and not %.17g\n", buffers,
            index, i, a, b);
    exit(1);
  }
  memset(got, 0xff, tensor->bytes);  // The next run must write it again.
  free(want);
}

static void *allocate_on_device(size_t bytes) {
  KilnAddress address = 0;
  DRIVER(cuMemAlloc, &address, bytes + 1);
  return (void *)(uintptr_t)address;
}

static void open_device(void) {
  int device = 0;
  KilnHandle context = NULL;
  const char *error = kiln_cuda_load(KILN_DRIVER, &api);
  require(!error, error);
  DRIVER(cuDeviceGet, &device, 0);
  DRIVER(cuDevicePrimaryCtxRetain, &context, device);
  DRIVER(cuCtxPushCurrent, context);
  DRIVER(cuStreamCreate, &stream, KILN_CU_STREAM_NON_BLOCKING);
  for (int i = 0; i < kiln_num_args(&instance); i++) {
    const size_t bytes = kiln_arg(&instance, i)->bytes;
    device_args[i] = allocate_on_device(bytes);
    DRIVER(cuMemcpyHtoDAsync, (uintptr_t)device_args[i], kiln_arg_data(&instance, i), bytes,
           stream);
  }
  for (int i = 0; i < kiln_num_results(&instance); i++) {
    device_results[i] = allocate_on_device(kiln_result(&instance, i)->bytes);
  }
}

static void close_device(void) {
  int device = 0;
  for (int i = 0; i < MOST_TENSORS; i++) {
    if (device_args[i]) DRIVER(cuMemFree, (uintptr_t)device_args[i]);
    if (device_results[i]) DRIVER(cuMemFree, (uintptr_t)device_results[i]);
  }
  DRIVER(cuStreamDestroy, stream);
  DRIVER(cuCtxGetDevice, &device);
  DRIVER(cuCtxPopCurrent, &(KilnHandle){0});
  DRIVER(cuDevicePrimaryCtxRelease, device);
}

static void run_from_host(void) { require_ok(kiln_run(&instance)); }

static void run_on_device(void) {
  require_ok(kiln_cuda_run(&instance, stream, device_args, device_results));
  DRIVER(cuStreamSynchronize, stream);
}

static void check(void) {
  run_on_device();
  for (int i = 0; i < kiln_num_results(&instance); i++) {
    DRIVER(cuMemcpyDtoHAsync, kiln_result_data(&instance, i), (uintptr_t)device_results[i],
           kiln_result(&instance, i)->bytes, stream);
    DRIVER(cuStreamSynchronize, stream);
    compare_result(i, "device");
  }
  run_from_host();
  for (int i = 0; i < kiln_num_results(&instance); i++) compare_result(i, "host");
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_median_latency(const char *contestant, void (*run)(void)) {
  double microseconds[TIMED_RUNS];
  for (int i = 0; i < WARM_RUNS; i++) run();
  for (int i = 0; i < TIMED_RUNS; i++) {
    const double start = now();
    run();
    microseconds[i] = now() - start;
  }
  qsort(microseconds, TIMED_RUNS, sizeof(double), ascending);
  printf("%s\t%.1f\n", contestant, microseconds[TIMED_RUNS / 2]);
}

static void print_profile(void) {
#ifdef PROFILED
  kiln_reset_profile_counters(&instance);
  for (int i = 0; i < WARM_RUNS; i++) run_on_device();
  const KilnProfile profile = Model_profile(&instance);
  require(kiln_profile_print(&profile, stdout), "cannot print the profile");
#else
  require(false, "this model was not compiled for profiling");
#endif
}

int main(int argc, char **argv) {
  require(argc == 2, "expected check, profile or time");
  require_ok(Model_init(&instance, NULL));
  require(kiln_num_args(&instance) <= MOST_TENSORS && kiln_num_results(&instance) <= MOST_TENSORS,
          "the model has too many tensors");
  for (int i = 0; i < kiln_num_args(&instance); i++) {
    read_tensor("arg", i, kiln_arg_data(&instance, i), kiln_arg(&instance, i)->bytes);
  }
  open_device();
  check();
  if (strcmp(argv[1], "profile") == 0) print_profile();
  if (strcmp(argv[1], "time") == 0) {
    print_median_latency("kiln", run_on_device);
    print_median_latency("kiln, with host buffers", run_from_host);
  }
  kiln_destroy(&instance);
  close_device();
  return 0;
}
