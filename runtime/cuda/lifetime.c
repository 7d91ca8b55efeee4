#include "runtime/cuda/lifetime.h"

#include <stdlib.h>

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
  return DRIVER(cuMemAlloc, &gpu->memory, program->memory_bytes + gpu->workspace_bytes) &&
         DRIVER(cuMemsetD8Async, gpu->memory, 0, program->memory_bytes, gpu->stream) &&
         (program->weight_bytes == 0 || DRIVER(cuMemcpyHtoDAsync, gpu->memory, program->weights,
                                               program->weight_bytes, gpu->stream));
}

// The libraries set themselves up in their first calls, which a capture does not allow.
static bool capture_graph(KilnGpu *gpu) {
  if (gpu->profiler || !kiln_thunks_fit_a_graph(gpu->program)) return true;
  if (!kiln_thunks_run(gpu) || !DRIVER(cuStreamSynchronize, gpu->stream) ||
      !DRIVER(cuStreamBeginCapture, gpu->stream, KILN_CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)) {
    return false;
  }
  const bool is_whole = kiln_thunks_run(gpu);
  KilnHandle graph = NULL;
  const bool succeeded = DRIVER(cuStreamEndCapture, gpu->stream, &graph) && is_whole &&
                         DRIVER(cuGraphInstantiate, &gpu->graph, graph, 0);
  if (graph) gpu->api.cuGraphDestroy(graph);
  return succeeded;
}

static bool set_up(KilnGpu *gpu) {
  if (!DRIVER(cuStreamCreate, &gpu->own_stream, KILN_CU_STREAM_NON_BLOCKING)) return false;
  gpu->stream = gpu->own_stream;
  return kiln_kernels_load(gpu) && kiln_thunks_prepare(gpu) && fill_memory(gpu) &&
         kiln_cublas_use_stream(gpu) && kiln_cudnn_use_stream(gpu) && kiln_profiler_open(gpu) &&
         capture_graph(gpu) && DRIVER(cuStreamSynchronize, gpu->stream);
}

bool kiln_gpu_open(KilnInstance *instance) {
  KilnGpu *gpu = instance->device =
      kiln_gpu_allocate(&(KilnGpu){.instance = instance}, 1, sizeof(KilnGpu));
  if (!gpu) return false;
  *gpu = (KilnGpu){.instance = instance, .program = instance->model->functions->device_program};
  bool succeeded = retain_context(gpu) && DRIVER(cuCtxPushCurrent, gpu->context);
  if (succeeded) {
    succeeded = set_up(gpu);
    succeeded &= DRIVER(cuCtxPopCurrent, &(KilnHandle){0});
  }
  if (!succeeded) kiln_gpu_close(instance);
  return succeeded;
}

// It goes on after any failure: there is no one to tell, and the rest may still be released.
static void tear_down(KilnGpu *gpu) {
  const KilnCudaApi *api = &gpu->api;
  const bool is_current = api->cuCtxPushCurrent(gpu->context) == 0;
  api->cuCtxSynchronize();  // The caller may have destroyed the stream that has our work.
  if (gpu->graph) api->cuGraphExecDestroy(gpu->graph);
  kiln_profiler_close(gpu);
  kiln_cudnn_close(gpu);
  kiln_cublas_close(gpu);
  if (gpu->memory) api->cuMemFree(gpu->memory);
  if (gpu->module) api->cuModuleUnload(gpu->module);
  if (gpu->own_stream) api->cuStreamDestroy(gpu->own_stream);
  if (is_current) api->cuCtxPopCurrent(&(KilnHandle){0});
  api->cuDevicePrimaryCtxRelease(gpu->device);
}

void kiln_gpu_close(KilnInstance *instance) {
  KilnGpu *gpu = instance->device;
  if (gpu->context) tear_down(gpu);
  free(gpu->kernels);
  free(gpu);
  instance->device = NULL;
}
