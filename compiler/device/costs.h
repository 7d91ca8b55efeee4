// The one cost model: every guess at how fast a device is. Fusion, tiles, Winograd, loop nests and
// threads all choose by these numbers, and tests/plans holds the choices that they lead to, so a
// change here shows there as a list to read.
//
// Every CPU has the same numbers. So all levels of an x86-64 object agree on algorithms and
// weights, and differ only by their registers and caches.
#ifndef KILN_COMPILER_DEVICE_COSTS_H_
#define KILN_COMPILER_DEVICE_COSTS_H_

#include "compiler/device/device.h"

// An out-of-order core's vector unit, in cycles.
typedef struct CoreCosts {
  double multiplies_per_cycle, loads_per_cycle, multiply_latency;
  // What a load, and the loop around a term, take from the multiplies by sharing the front end.
  double load_overhead, term_overhead;
  double widening;  // To take a vector of narrow weights apart, or to load a row's scale.
  double l2_bytes_per_cycle;
  double transcendental;                // For a vector.
  double strided_lane, irregular_lane;  // To load or store one lane by itself.
} CoreCosts;

// A whole layer, in cycles, on a core with `lanes` lanes of f32.
typedef struct LayerCosts {
  int lanes;
  int64_t cached_weight_bytes;  // Larger weights come from memory in each run.
  double cached_bytes_per_cycle, memory_bytes_per_cycle;
  double transformed_vector;  // Each way, by Winograd's algorithm.
  double terms_to_start_a_product;
} LayerCosts;

// Computing a value again against storing it, in flops.
typedef struct FusionCosts {
  double flops_per_byte;
  int64_t transcendental;  // Inside a loop that is bound by memory.
} FusionCosts;

// A kernel's work against what it takes to start it, in flops at the peak rate.
typedef struct KernelCosts {
  int64_t transcendental, byte;
  int64_t call;            // A kernel of no more work is inlined.
  int64_t wider_vectors;   // Below it, a copy for each x86-64 level does not pay for its code.
  int64_t waking_threads;  // Below it, one thread is faster.
  // A model with more bytes of weights reads them from memory in each run, which one thread cannot
  // do at full speed. A byte of them then counts for this much more towards waking the threads.
  int64_t most_cached_weight_bytes, distant_byte;
} KernelCosts;

// A loop as one kernel of a GPU, in cycles.
typedef struct BlockCosts {
  double launch;           // Of a kernel that waits for the one before.
  double read_back;        // Of a condition, by the host.
  double phase;            // A barrier, and the latency of the loads after it.
  double operation;        // On one element in each thread.
  double lanes;            // Multiplies in each cycle.
  double bytes_per_cycle;  // From the caches to one multiprocessor.
  int64_t blocks_at_once;
} BlockCosts;

// What a kind of device has no use for is 0.
typedef struct CostModel {
  CoreCosts core;
  LayerCosts layer;
  FusionCosts fusion;
  KernelCosts kernel;
  BlockCosts block;
  int64_t threads_to_fill;  // A GPU with fewer is partly idle.
} CostModel;

const CostModel *device_costs(const Device *device);

double cycles_to_multiply(const CostModel *costs, double products);
double cycles_to_read_weights(const CostModel *costs, int64_t bytes);

#endif
