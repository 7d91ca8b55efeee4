#include "runtime/cuda/profiler.h"

#include <stdlib.h>

#include "runtime/profile.h"

// A long loop is collected in batches of this many, so that it reuses its events.
enum { MOST_ENDED_SPANS = 4096 };

typedef struct Span {
  KilnHandle start, stop;
  int slot;
  struct Span *next;
} Span;

// Each span is in one of the three lists.
typedef struct KilnGpuProfiler {
  Span *spare, *open, *ended;
  int ended_count;
  double ticks_per_millisecond;  // Counters are in the host's ticks, as the printer expects.
} KilnGpuProfiler;

static Span *move_first(Span **from, Span **to) {
  Span *span = *from;
  *from = span->next;
  span->next = *to;
  return *to = span;
}

bool kiln_profiler_open(KilnGpu *gpu) {
  if (!kiln_profile_counters(gpu->instance)) return true;
  gpu->profiler = kiln_gpu_allocate(gpu, 1, sizeof(KilnGpuProfiler));
  if (gpu->profiler) gpu->profiler->ticks_per_millisecond = 1e6 * kiln_profile_counter_ghz();
  return gpu->profiler != NULL;
}

void kiln_profiler_forget(KilnGpu *gpu) {
  KilnGpuProfiler *profiler = gpu->profiler;
  if (!profiler) return;
  while (profiler->open) move_first(&profiler->open, &profiler->spare);
  while (profiler->ended) move_first(&profiler->ended, &profiler->spare);
  profiler->ended_count = 0;
}

void kiln_profiler_close(KilnGpu *gpu) {
  if (!gpu->profiler) return;
  kiln_profiler_forget(gpu);
  for (Span *span = gpu->profiler->spare, *next = NULL; span; span = next) {
    next = span->next;
    if (span->start) gpu->api.cuEventDestroy(span->start);
    if (span->stop) gpu->api.cuEventDestroy(span->stop);
    free(span);
  }
  free(gpu->profiler);
}

bool kiln_profiler_begin(KilnGpu *gpu) {
  KilnGpuProfiler *profiler = gpu->profiler;
  if (!profiler) return true;
  if (!profiler->spare) profiler->spare = kiln_gpu_allocate(gpu, 1, sizeof(Span));
  if (!profiler->spare) return false;
  Span *span = move_first(&profiler->spare, &profiler->open);
  return (span->start || DRIVER(cuEventCreate, &span->start, 0)) &&
         (span->stop || DRIVER(cuEventCreate, &span->stop, 0)) &&
         DRIVER(cuEventRecord, span->start, gpu->stream);
}

bool kiln_profiler_end_instruction(KilnGpu *gpu, int slot) {
  KilnGpuProfiler *profiler = gpu->profiler;
  if (!profiler) return true;
  Span *span = move_first(&profiler->open, &profiler->ended);
  span->slot = slot;
  return DRIVER(cuEventRecord, span->stop, gpu->stream) &&
         (++profiler->ended_count < MOST_ENDED_SPANS || kiln_profiler_collect(gpu));
}

// Executions are in the second half of the counters.
bool kiln_profiler_end_computation(KilnGpu *gpu, int slot) {
  if (!gpu->profiler) return true;
  const size_t slot_count = gpu->instance->function->profile_counter_count / 2;
  gpu->instance->call.profile_counters[slot_count + (size_t)slot]++;
  return kiln_profiler_end_instruction(gpu, slot);
}

bool kiln_profiler_collect(KilnGpu *gpu) {
  KilnGpuProfiler *profiler = gpu->profiler;
  if (!profiler) return true;
  if (!DRIVER(cuStreamSynchronize, gpu->stream)) return false;
  for (; profiler->ended; profiler->ended_count--) {
    const Span *span = move_first(&profiler->ended, &profiler->spare);
    float milliseconds = 0;
    if (!DRIVER(cuEventElapsedTime, &milliseconds, span->start, span->stop)) return false;
    gpu->instance->call.profile_counters[span->slot] +=
        (int64_t)(milliseconds * profiler->ticks_per_millisecond);
  }
  return true;
}
