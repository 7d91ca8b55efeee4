#include "runtime/cuda/lifetime.h"

#include <stdlib.h>

#include "runtime/cuda/handles.h"
#include "runtime/cuda/homes.h"
#include "runtime/cuda/kernels.h"
#include "runtime/cuda/libraries.h"
#include "runtime/cuda/profiler.h"
#include "runtime/cuda/thunks.h"

// The primary context is the one that CUDA's runtime uses, so the caller's buffers are in it.
static bool retain_context(KilnGpu *gpu) {
  KilnHandle current = NULL;
  return kiln_gpu_load(gpu, KILN_DRIVER) && DRIVER(cuInit, 0) &&
         DRIVER(cuCtxGetCurrent, &current) &&
         (current ? DRIVER(cuCtxGetDevice, &gpu->device) : DRIVER(cuDeviceGet, &gpu->device, 0)) &&
         DRIVER(cuDevicePrimaryCtxRetain, &gpu->context, gpu->device);
}

// The zeros are the arguments of the run that precedes a capture.
static bool fill_memory(KilnGpu *gpu) {
  const KilnCudaProgram *program = gpu->program;
  const void *weights = program->weights ? program->weights : gpu->instance->call.weights;
  return DRIVER(cuMemAlloc, &gpu->memory, program->memory_bytes + gpu->workspace_bytes) &&
         DRIVER(cuMemsetD8Async, gpu->memory, 0, program->memory_bytes, gpu->stream) &&
         (program->weight_bytes == 0 ||
          DRIVER(cuMemcpyHtoDAsync, gpu->memory, weights, program->weight_bytes, gpu->stream));
}

// The libraries set themselves up in their first calls, which a capture does not allow.
static bool capture_graph(KilnGpu *gpu) {
  if (gpu->profiler || !kiln_thunks_fit_a_graph(gpu)) return true;
  if (!kiln_thunks_run(gpu) || !DRIVER(cuStreamSynchronize, gpu->stream) ||
      !DRIVER(cuStreamBeginCapture, gpu->stream, KILN_CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)) {
    return false;
  }
  const bool is_whole = kiln_thunks_run(gpu);
  KilnHandle graph = NULL;
  const bool succeeded = DRIVER(cuStreamEndCapture, gpu->stream, &graph) && is_whole &&
                         DRIVER(cuGraphInstantiate, selected_graph(gpu), graph, 0);
  if (graph) gpu->api.cuGraphDestroy(graph);
  return succeeded;
}

static bool capture_graphs(KilnGpu *gpu) {
  const int count = kiln_num_functions(gpu->instance);
  gpu->graphs = (KilnHandle *)kiln_gpu_allocate(gpu, (size_t)count, sizeof(KilnHandle));
  bool succeeded = gpu->graphs != NULL;
  for (int i = 0; succeeded && i < count; i++) {
    kiln_select_function(gpu->instance, i);
    succeeded = capture_graph(gpu);
  }
  kiln_select_function(gpu->instance, 0);
  return succeeded;
}

// The run before a capture has written to the homes.
static bool set_up(KilnGpu *gpu) {
  if (!DRIVER(cuStreamCreate, &gpu->own_stream, KILN_CU_STREAM_NON_BLOCKING)) return false;
  gpu->stream = gpu->library_stream = gpu->own_stream;
  return DRIVER(cuEventCreate, &gpu->last_run, KILN_CU_EVENT_DISABLE_TIMING) &&
         kiln_kernels_load(gpu) && kiln_thunks_prepare(gpu) && fill_memory(gpu) &&
         kiln_homes_open(gpu) && kiln_cublas_use_stream(gpu) && kiln_profiler_open(gpu) &&
         capture_graphs(gpu) && kiln_homes_initialise(gpu, true) &&
         DRIVER(cuStreamSynchronize, gpu->stream);
}

bool kiln_gpu_open(KilnInstance *instance) {
  KilnGpu *gpu = instance->device =
      kiln_gpu_allocate(&(KilnGpu){.instance = instance}, 1, sizeof(KilnGpu));
  if (!gpu) return false;
  *gpu = (KilnGpu){.instance = instance, .program = instance->model->functions->device_program};
  gpu->thunk_count =
      (int)(root_of(gpu->program, instance->model->function_count) - gpu->program->thunks);
  if (!retain_context(gpu) || !kiln_gpu_enter(gpu) || !kiln_gpu_leave(gpu, set_up(gpu))) {
    kiln_gpu_close(instance);
    return false;
  }
  kiln_homes_adopt(gpu);
  return true;
}

// It goes on after any failure: there is no one to tell, and the rest may still be released.
static void tear_down(KilnGpu *gpu) {
  const KilnCudaApi *api = &gpu->api;
  const bool has_entered = kiln_gpu_enter(gpu);
  if (gpu->has_queued_run) api->cuEventSynchronize(gpu->last_run);
  if (gpu->own_stream) api->cuStreamSynchronize(gpu->own_stream);
  for (int i = 0; gpu->graphs && i < kiln_num_functions(gpu->instance); i++) {
    if (gpu->graphs[i]) api->cuGraphExecDestroy(gpu->graphs[i]);
  }
  kiln_profiler_close(gpu);
  kiln_cudnn_close(gpu);
  kiln_handles_return(gpu);
  kiln_homes_close(gpu);
  if (gpu->memory) api->cuMemFree(gpu->memory);
  if (gpu->module) api->cuModuleUnload(gpu->module);
  if (gpu->last_run) api->cuEventDestroy(gpu->last_run);
  if (gpu->own_stream) api->cuStreamDestroy(gpu->own_stream);
  if (has_entered) kiln_gpu_leave(gpu, true);
  api->cuDevicePrimaryCtxRelease(gpu->device);
}

void kiln_gpu_close(KilnInstance *instance) {
  KilnGpu *gpu = instance->device;
  gpu->instance = instance;
  if (gpu->context) tear_down(gpu);
  free((void *)gpu->graphs);
  free(gpu->kernels);
  free(gpu);
  instance->device = NULL;
}
