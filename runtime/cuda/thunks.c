#include "runtime/cuda/thunks.h"

#include <math.h>

#include "runtime/cuda/kernels.h"
#include "runtime/cuda/libraries.h"
#include "runtime/cuda/profiler.h"

// A graph holds each trip of each loop, at some kilobytes a node.
enum { MOST_GRAPH_NODES = 100000 };

typedef bool Runner(KilnGpu *gpu, const KilnThunk *thunk);

static Runner run_thunk;

static const KilnThunk *after(const KilnCudaProgram *program, const KilnThunk *thunk) {
  return program->thunks + thunk->end;
}

static bool run_copy(KilnGpu *gpu, const KilnThunk *thunk) {
  return DRIVER(cuMemcpyDtoDAsync, thunk_address(gpu, thunk, 1), thunk_address(gpu, thunk, 0),
                (size_t)thunk->as.fill.bytes, gpu->stream);
}

static bool run_memset(KilnGpu *gpu, const KilnThunk *thunk) {
  return DRIVER(cuMemsetD8Async, thunk_address(gpu, thunk, 0), (unsigned char)thunk->as.fill.value,
                (size_t)thunk->as.fill.bytes, gpu->stream);
}

// A sequence is no instruction: whatever owns it opens and closes its computation.
static bool run_computation(KilnGpu *gpu, const KilnThunk *sequence) {
  if (!kiln_profiler_begin(gpu)) return false;
  const KilnThunk *end = after(gpu->program, sequence);
  for (const KilnThunk *thunk = sequence + 1; thunk < end; thunk = after(gpu->program, thunk)) {
    if (!run_thunk(gpu, thunk)) return false;
  }
  return kiln_profiler_end_computation(gpu, sequence->slot);
}

static bool read_back(KilnGpu *gpu, const KilnThunk *thunk, size_t bytes, uint32_t *value) {
  *value = 0;
  gpu->follows_kernel = false;
  return DRIVER(cuMemcpyDtoHAsync, value, thunk_address(gpu, thunk, 0), bytes, gpu->stream) &&
         DRIVER(cuStreamSynchronize, gpu->stream);
}

// A number that is out of range picks the last branch.
static bool run_conditional(KilnGpu *gpu, const KilnThunk *thunk) {
  uint32_t selector = 0;
  if (!read_back(gpu, thunk, (size_t)thunk->as.selector_bytes, &selector)) return false;
  if (thunk->as.selector_bytes == 1) selector = !selector;
  const KilnThunk *branch = thunk + 1;
  for (; selector > 0 && branch->end < thunk->end; selector--) branch = after(gpu->program, branch);
  return run_computation(gpu, branch);
}

static bool run_while(KilnGpu *gpu, const KilnThunk *thunk) {
  const KilnThunk *condition = thunk + 1, *body = after(gpu->program, condition);
  for (uint32_t goes_on = 0;
       run_computation(gpu, condition) && read_back(gpu, thunk, 1, &goes_on);) {
    if (!goes_on) return true;
    if (!run_computation(gpu, body)) return false;
  }
  return false;
}

static bool run_for(KilnGpu *gpu, const KilnThunk *thunk) {
  for (int64_t trip = 0; trip < thunk->as.trips; trip++) {
    if (!run_computation(gpu, thunk + 1)) return false;
  }
  return true;
}

static bool run_thunk(KilnGpu *gpu, const KilnThunk *thunk) {
  static Runner *const RUNNERS[] = {
      [KILN_THUNK_KERNEL] = kiln_kernel_run,
      [KILN_THUNK_COPY] = run_copy,
      [KILN_THUNK_MEMSET] = run_memset,
      [KILN_THUNK_GEMM] = kiln_gemm_run,
      [KILN_THUNK_CONVOLUTION] = kiln_convolution_run,
      [KILN_THUNK_BATCH_NORM_INFERENCE] = kiln_batch_norm_run,
      [KILN_THUNK_BATCH_NORM_TRAINING] = kiln_batch_norm_run,
      [KILN_THUNK_BATCH_NORM_BACKWARD] = kiln_batch_norm_run,
      [KILN_THUNK_CONDITIONAL] = run_conditional,
      [KILN_THUNK_WHILE] = run_while,
      [KILN_THUNK_FOR] = run_for,
  };
  if (thunk->kind != KILN_THUNK_KERNEL && thunk->kind != KILN_THUNK_FOR)
    gpu->follows_kernel = false;
  return kiln_profiler_begin(gpu) && RUNNERS[thunk->kind](gpu, thunk) &&
         kiln_profiler_end_instruction(gpu, thunk->slot);
}

bool kiln_thunks_run(KilnGpu *gpu) {
  kiln_profiler_forget(gpu);
  gpu->follows_kernel = false;
  return run_computation(gpu, selected_root(gpu)) && kiln_profiler_collect(gpu);
}

static bool prepare(KilnGpu *gpu, const KilnThunk *thunk) {
  switch (thunk->kind) {
    case KILN_THUNK_GEMM:
      return kiln_gemm_prepare(gpu);
    case KILN_THUNK_CONVOLUTION:
      return kiln_convolution_prepare(gpu, thunk);
    case KILN_THUNK_BATCH_NORM_INFERENCE:
    case KILN_THUNK_BATCH_NORM_TRAINING:
    case KILN_THUNK_BATCH_NORM_BACKWARD:
      return kiln_batch_norm_prepare(gpu, thunk);
    default:
      return true;
  }
}

bool kiln_thunks_prepare(KilnGpu *gpu) {
  for (int i = 0; i < gpu->thunk_count; i++) {
    if (!prepare(gpu, &gpu->program->thunks[i])) return false;
  }
  return true;
}

static double count_nodes(const KilnCudaProgram *program, const KilnThunk *thunk) {
  if (thunk->kind == KILN_THUNK_WHILE || thunk->kind == KILN_THUNK_CONDITIONAL) return INFINITY;
  double nodes = thunk->kind != KILN_THUNK_SEQUENTIAL && thunk->kind != KILN_THUNK_FOR;
  for (const KilnThunk *child = thunk + 1; child < after(program, thunk);
       child = after(program, child)) {
    nodes += count_nodes(program, child);
  }
  return thunk->kind == KILN_THUNK_FOR ? nodes * (double)thunk->as.trips : nodes;
}

bool kiln_thunks_fit_a_graph(const KilnGpu *gpu) {
  const double nodes = count_nodes(gpu->program, selected_root(gpu));
  return nodes > 0 && nodes <= MOST_GRAPH_NODES;
}
