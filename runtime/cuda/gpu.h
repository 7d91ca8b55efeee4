// What an instance holds on its GPU. Functions that return false have written the error.
#ifndef KILN_RUNTIME_CUDA_GPU_H_
#define KILN_RUNTIME_CUDA_GPU_H_

#include "runtime/cuda/api.h"
#include "runtime/cuda/program.h"
#include "runtime/runtime.h"

typedef struct KilnGpu {
  KilnInstance *instance;  // Set by each call, since its owner may move it.
  const KilnCudaProgram *program;
  KilnCudaApi api;
  int device;
  KilnHandle context, module, own_stream, cublas, cudnn;
  int callers_capture_mode;
  KilnHandle stream;          // Of the latest run.
  KilnHandle library_stream;  // To which cuBLAS and cuDNN are bound.
  KilnHandle last_run;        // An event after the latest run on a caller's stream.
  bool has_queued_run;        // That event may not have been reached.
  KilnHandle *graphs;         // For each function. One is null if each run executes the thunks.
  int thunk_count;
  KilnHandle *kernels;
  bool overlaps_kernels;
  bool follows_kernel;                // The latest work on the stream is one of this run's kernels.
  struct KilnCudnnCall *cudnn_calls;  // One for each thunk.
  struct KilnGpuProfiler *profiler;   // Null without profiling.
  KilnAddress memory;
  size_t workspace_bytes;  // After the program's memory. The libraries take turns with it.
  void *locked_memory;     // On the host.
  size_t locked_bytes;
  struct KilnHostBuffer *host_buffers;  // One for each home.
  bool needs_reset;
} KilnGpu;

// Only the first error of a call to the runtime is kept.
bool kiln_gpu_fail(KilnGpu *gpu, const char *call, const char *cause, const char *detail);
bool kiln_gpu_check(KilnGpu *gpu, KilnCudaLibrary library, const char *call, int status);
// Zeroed. Null is a failure.
void *kiln_gpu_allocate(KilnGpu *gpu, size_t count, size_t item_bytes);
bool kiln_gpu_load(KilnGpu *gpu, KilnCudaLibrary library);

// All calls to the driver and the libraries are between these. Leaving passes on a failure.
bool kiln_gpu_enter(KilnGpu *gpu);
bool kiln_gpu_leave(KilnGpu *gpu, bool has_succeeded);

#define DRIVER(name, ...) kiln_gpu_check(gpu, KILN_DRIVER, #name, gpu->api.name(__VA_ARGS__))
#define CUBLAS(name, ...) kiln_gpu_check(gpu, KILN_CUBLAS, #name, gpu->api.name(__VA_ARGS__))
#define CUDNN(name, ...) kiln_gpu_check(gpu, KILN_CUDNN, #name, gpu->api.name(__VA_ARGS__))

// The first of a function's thunks. Past the last function, it is the end of them all.
static inline const KilnThunk *root_of(const KilnCudaProgram *program, size_t function) {
  const KilnThunk *root = program->thunks;
  for (size_t i = 0; i < function; i++) root = program->thunks + root->end;
  return root;
}

static inline const KilnThunk *selected_root(const KilnGpu *gpu) {
  return root_of(gpu->program, (size_t)kiln_selected_function(gpu->instance));
}

static inline KilnHandle *selected_graph(const KilnGpu *gpu) {
  return &gpu->graphs[kiln_selected_function(gpu->instance)];
}

static inline KilnAddress thunk_address(const KilnGpu *gpu, const KilnThunk *thunk, int buffer) {
  return gpu->memory + (KilnAddress)gpu->program->offsets[thunk->first_buffer + buffer];
}

static inline void *thunk_pointer(const KilnGpu *gpu, const KilnThunk *thunk, int buffer) {
  return (void *)(uintptr_t)thunk_address(gpu, thunk, buffer);
}

static inline void *workspace_of(const KilnGpu *gpu) {
  return (void *)(uintptr_t)(gpu->memory + gpu->program->memory_bytes);
}

// The libraries take their factors from the host, in the type of the data.
static inline const void *factor_of(int64_t is_double, int zero_or_one) {
  static const float FLOATS[] = {0, 1};
  static const double DOUBLES[] = {0, 1};
  return is_double ? (const void *)&DOUBLES[zero_or_one] : &FLOATS[zero_or_one];
}

#endif
