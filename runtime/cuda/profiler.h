// Times spans of a stream with pairs of events, and adds them to the instance's counters.
#ifndef KILN_RUNTIME_CUDA_PROFILER_H_
#define KILN_RUNTIME_CUDA_PROFILER_H_

#include "runtime/cuda/gpu.h"

// Leaves the profiler null unless the model has counters. Without one the rest do nothing.
bool kiln_profiler_open(KilnGpu *gpu);
void kiln_profiler_close(KilnGpu *gpu);

// Spans nest. Each end is that of the latest which is open.
bool kiln_profiler_begin(KilnGpu *gpu);
bool kiln_profiler_end_instruction(KilnGpu *gpu, int slot);
bool kiln_profiler_end_computation(KilnGpu *gpu, int slot);

// Waits for the stream, and counts the spans that have ended.
bool kiln_profiler_collect(KilnGpu *gpu);
// Drops what a failed run has left.
void kiln_profiler_forget(KilnGpu *gpu);

#endif
