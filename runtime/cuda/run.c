// A run: the arguments go to their homes on the device, the work is queued, and the results come
// back. A graph's addresses are fixed, so even buffers that are on the device are copied.
#include <stdio.h>

#include "runtime/cuda.h"
#include "runtime/cuda/libraries.h"
#include "runtime/cuda/lifetime.h"
#include "runtime/cuda/thunks.h"
#include "runtime/device.h"

typedef struct Request {
  KilnHandle stream;
  void *const *args, *const *results;
  bool is_on_host;
} Request;

static bool copy_in(KilnGpu *gpu, size_t home, const void *from, size_t bytes, bool is_on_host) {
  const KilnAddress to = gpu->memory + (KilnAddress)gpu->program->homes[home].offset;
  if (bytes == 0) return true;
  return is_on_host ? DRIVER(cuMemcpyHtoDAsync, to, from, bytes, gpu->stream)
                    : DRIVER(cuMemcpyDtoDAsync, to, (uintptr_t)from, bytes, gpu->stream);
}

static bool copy_out(KilnGpu *gpu, size_t home, void *to, size_t bytes, bool is_on_host) {
  const KilnAddress from = gpu->memory + (KilnAddress)gpu->program->homes[home].offset;
  if (bytes == 0 || !gpu->program->homes[home].is_written) return true;
  return is_on_host ? DRIVER(cuMemcpyDtoHAsync, to, from, bytes, gpu->stream)
                    : DRIVER(cuMemcpyDtoDAsync, (uintptr_t)to, from, bytes, gpu->stream);
}

// State never comes back, so the instance's copy of it keeps the initial values.
static bool send_arguments(KilnGpu *gpu, const Request *request) {
  const KilnInstance *instance = gpu->instance;
  const KilnModel *model = instance->model;
  const size_t count = (size_t)kiln_num_args(instance);
  for (size_t i = 0; i < count; i++) {
    if (!copy_in(gpu, i, request->args[i], kiln_arg(instance, (int)i)->bytes, request->is_on_host))
      return false;
  }
  for (size_t i = 0; !gpu->has_state && i < model->state_count; i++) {
    const size_t bytes = model->variables[model->variable_count + i].bytes;
    if (!copy_in(gpu, count + i, instance->call.arguments[count + i], bytes, true)) return false;
  }
  return gpu->has_state = true;
}

static bool fetch_results(KilnGpu *gpu, const Request *request) {
  const KilnInstance *instance = gpu->instance;
  const int count = kiln_num_args(instance);
  for (int i = 0; i < count; i++) {
    if (!copy_out(gpu, (size_t)i, request->args[i], kiln_arg(instance, i)->bytes,
                  request->is_on_host))
      return false;
  }
  for (int i = 0; i < kiln_num_results(instance); i++) {
    if (!copy_out(gpu, (size_t)(count + i) + instance->model->state_count, request->results[i],
                  kiln_result(instance, i)->bytes, request->is_on_host))
      return false;
  }
  return !request->is_on_host || DRIVER(cuStreamSynchronize, gpu->stream);
}

// Runs share their memory, so one on another stream waits for the last.
static bool use_stream(KilnGpu *gpu, KilnHandle stream) {
  if (stream == gpu->stream) return true;
  if (!kiln_gpu_check(gpu, KILN_DRIVER, "cuCtxSynchronize", gpu->api.cuCtxSynchronize()))
    return false;
  gpu->stream = stream;
  if (gpu->graph || (kiln_cublas_use_stream(gpu) && kiln_cudnn_use_stream(gpu))) return true;
  gpu->stream = gpu;  // No stream is this, so the next run binds both again.
  return false;
}

static bool run(KilnInstance *instance, const Request *request) {
  KilnGpu *gpu = instance->device;
  gpu->instance = instance;
  *instance->device_error = '\0';
  if (!DRIVER(cuCtxPushCurrent, gpu->context)) return false;
  const bool succeeded =
      use_stream(gpu, request->stream) && send_arguments(gpu, request) &&
      (gpu->graph ? DRIVER(cuGraphLaunch, gpu->graph, gpu->stream) : kiln_thunks_run(gpu)) &&
      fetch_results(gpu, request);
  return DRIVER(cuCtxPopCurrent, &(KilnHandle){0}) && succeeded;
}

static bool run_from_host(KilnInstance *instance) {
  const KilnGpu *gpu = instance->device;
  return run(instance,
             &(Request){gpu->own_stream, instance->call.arguments, instance->call.results, true});
}

static void reset(KilnInstance *instance) { ((KilnGpu *)instance->device)->has_state = false; }

const KilnDevice kiln_cuda_device = {kiln_gpu_open, run_from_host, reset, kiln_gpu_close};

static bool has_all_buffers(const KilnInstance *instance, void *const *args, void *const *results) {
  for (int i = 0; i < kiln_num_args(instance); i++) {
    if (!args || (!args[i] && kiln_arg(instance, i)->bytes > 0)) return false;
  }
  for (int i = 0; i < kiln_num_results(instance); i++) {
    if (!results || (!results[i] && kiln_result(instance, i)->bytes > 0)) return false;
  }
  return true;
}

KilnStatus kiln_cuda_run(KilnInstance *instance, struct CUstream_st *stream, void *const *args,
                         void *const *results) {
  if (!instance->model) return KILN_NOT_INITIALIZED;
  if (instance->model->device != &kiln_cuda_device) {
    snprintf(instance->device_error, sizeof(instance->device_error), "%s",
             "kiln_cuda_run failed: the model was not compiled with --device=cuda");
    return KILN_DEVICE_ERROR;
  }
  if (!instance->device) return KILN_DEVICE_ERROR;
  if (!has_all_buffers(instance, args, results)) return KILN_BAD_BUFFER;
  return run(instance, &(Request){stream, args, results, false}) ? KILN_OK : KILN_DEVICE_ERROR;
}
