// What the bundle's C programs share: the device, failures, and the method of timing.
#ifndef KILN_BENCH_CUDA_HARNESS_H_
#define KILN_BENCH_CUDA_HARNESS_H_

#include <stdbool.h>

#include "runtime/cuda/api.h"

extern KilnCudaApi api;
extern KilnHandle context;

// These end the process if something failed.
void require(bool holds, const char *what);
void require_success(const char *call, int status);
void load_library(KilnCudaLibrary library);
void *allocate_on_device(size_t bytes);
#define DRIVER(name, ...) require_success(#name, api.name(__VA_ARGS__))

// The primary context is current between these.
void open_device(void);
void close_device(void);

// timing.py keeps the GPU free of other processes between these.
void wait_for_turn(void);
void end_turn(void);

typedef void Work(void *argument);  // It waits for the GPU.

double median_seconds(Work *work, void *argument, double seconds_to_take);
void print_latency(const char *contestant, Work *work, void *argument);

#endif
