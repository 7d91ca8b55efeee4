// A run: the arguments go to their homes on the device, the work is queued, and the results come
// back. A graph's addresses are fixed, so even buffers that are on the device are copied, unless
// they are the homes.
//
// All work on an instance shares its memory, so it must be in order. Work on the instance's own
// stream is waited for at once. Work on a caller's stream is followed by an event, for which all
// later work waits. Comparing the streams would not do: a handle may name a new stream, and the
// per-thread default stream has one handle on every thread.
#include <stdio.h>

#include "runtime/cuda.h"
#include "runtime/cuda/homes.h"
#include "runtime/cuda/libraries.h"
#include "runtime/cuda/lifetime.h"
#include "runtime/cuda/thunks.h"
#include "runtime/device.h"

// The instance's owner may have moved it.
static KilnGpu *gpu_of(KilnInstance *instance) {
  KilnGpu *gpu = instance->device;
  gpu->instance = instance;
  *instance->device_error = '\0';
  return gpu;
}

static bool follow_last_run(KilnGpu *gpu, KilnHandle stream) {
  gpu->stream = stream;
  return !gpu->has_queued_run || DRIVER(cuStreamWaitEvent, stream, gpu->last_run, 0);
}

static bool execute_thunks(KilnGpu *gpu) {
  if (gpu->library_stream != gpu->stream) {
    gpu->library_stream = gpu;  // No stream is this, so after a failure both are bound again.
    if (!kiln_cublas_use_stream(gpu) || !kiln_cudnn_use_stream(gpu)) return false;
    gpu->library_stream = gpu->stream;
  }
  return kiln_thunks_run(gpu);
}

static bool queue_run(KilnGpu *gpu, const KilnBuffers *buffers) {
  KilnHandle graph = *selected_graph(gpu);
  return kiln_homes_send(gpu, buffers) &&
         (graph ? DRIVER(cuGraphLaunch, graph, gpu->stream) : execute_thunks(gpu)) &&
         kiln_homes_fetch(gpu, buffers);
}

// Even after a failure, some of the work may have been queued.
static bool wait_for_own_stream(KilnGpu *gpu, bool has_succeeded) {
  if (!DRIVER(cuStreamSynchronize, gpu->own_stream) || !has_succeeded) return false;
  gpu->has_queued_run = false;
  return true;
}

// A reset cannot report a failure, so the next call tries again.
static bool finish_reset(KilnGpu *gpu) {
  if (!gpu->needs_reset) return true;
  gpu->needs_reset = !wait_for_own_stream(
      gpu, follow_last_run(gpu, gpu->own_stream) && kiln_homes_initialise(gpu, false));
  return !gpu->needs_reset;
}

static void reset(KilnInstance *instance) {
  KilnGpu *gpu = gpu_of(instance);
  kiln_homes_reset_on_host(gpu);
  const KilnModel *model = instance->model;
  gpu->needs_reset = model->variable_count + model->state_count > 0 || model->function_count > 1;
  if (gpu->needs_reset && kiln_gpu_enter(gpu)) kiln_gpu_leave(gpu, finish_reset(gpu));
}

static bool run_and_wait(KilnGpu *gpu) {
  const KilnCall *call = &gpu->instance->call;
  const KilnBuffers buffers = {call->arguments, call->results, true};
  return wait_for_own_stream(gpu,
                             follow_last_run(gpu, gpu->own_stream) && queue_run(gpu, &buffers));
}

static bool run_from_host(KilnInstance *instance) {
  KilnGpu *gpu = gpu_of(instance);
  return kiln_gpu_enter(gpu) && kiln_gpu_leave(gpu, finish_reset(gpu) && run_and_wait(gpu));
}

static bool is_locked_buffer(const KilnInstance *instance, const void *buffer) {
  const KilnGpu *gpu = instance->device;
  return (uintptr_t)buffer - (uintptr_t)gpu->locked_memory < gpu->locked_bytes;
}

const KilnDevice kiln_cuda_device = {kiln_gpu_open, run_from_host, reset, kiln_gpu_close,
                                     is_locked_buffer};

// A graph cannot be launched into a capture, so its thunks are captured again. Nothing runs now,
// and the launches of the caller's graph are the caller's to order.
static bool add_to_capture(KilnGpu *gpu, KilnHandle stream, const KilnBuffers *buffers) {
  const KilnThunk *root = selected_root(gpu);
  const bool has_steps = gpu->program->thunks + root->end > root + 1;
  if (!*selected_graph(gpu) && (gpu->profiler || has_steps)) {
    return kiln_gpu_fail(gpu, "kiln_cuda_run", "the stream is being captured",
                         "a graph cannot hold a model that is profiled, has control flow that "
                         "depends on its data, or has too many steps");
  }
  gpu->stream = stream;
  return kiln_homes_send(gpu, buffers) && execute_thunks(gpu) && kiln_homes_fetch(gpu, buffers);
}

static bool run_on_stream(KilnGpu *gpu, KilnHandle stream, const KilnBuffers *buffers) {
  int capture = 0;
  if (!DRIVER(cuStreamIsCapturing, stream, &capture)) return false;
  if (capture != KILN_CU_STREAM_CAPTURE_STATUS_NONE) return add_to_capture(gpu, stream, buffers);
  if (!follow_last_run(gpu, stream)) return false;
  const bool succeeded = queue_run(gpu, buffers);
  if (!DRIVER(cuEventRecord, gpu->last_run, stream)) {
    gpu->api.cuStreamSynchronize(stream);  // Nothing else could wait for this run.
    return false;
  }
  gpu->has_queued_run = true;
  return succeeded;
}

static KilnStatus check_instance(KilnInstance *instance, const char *call) {
  if (!instance->model) return KILN_NOT_INITIALIZED;
  if (instance->model->device != &kiln_cuda_device) {
    snprintf(instance->device_error, sizeof(instance->device_error),
             "%s failed: the model was not compiled with --device=cuda", call);
    return KILN_DEVICE_ERROR;
  }
  return instance->device ? KILN_OK : KILN_DEVICE_ERROR;
}

// Another's home could be overwritten before it is read.
static KilnStatus check_buffer(KilnGpu *gpu, size_t home, const void *buffer, size_t bytes) {
  const KilnAddress address = (uintptr_t)buffer;
  if (bytes == 0 || address == home_address(gpu, selected_part(gpu->instance), home))
    return KILN_OK;
  if (!buffer) return KILN_BAD_BUFFER;
  if (address - gpu->memory >= gpu->program->memory_bytes) return KILN_OK;
  kiln_gpu_fail(gpu, "kiln_cuda_run", "a buffer is in the instance's memory, but not its own home",
                "");
  return KILN_DEVICE_ERROR;
}

static KilnStatus check_buffers(KilnGpu *gpu, void *const *args, void *const *results) {
  const KilnInstance *instance = gpu->instance;
  KilnStatus status = KILN_OK;
  for (int i = 0; status == KILN_OK && i < kiln_num_args(instance); i++) {
    if (!args) return KILN_BAD_BUFFER;
    status = check_buffer(gpu, (size_t)i, args[i], kiln_arg(instance, i)->bytes);
  }
  for (int i = 0; status == KILN_OK && i < kiln_num_results(instance); i++) {
    if (!results) return KILN_BAD_BUFFER;
    status =
        check_buffer(gpu, home_of_result(instance, i), results[i], kiln_result(instance, i)->bytes);
  }
  return status;
}

KilnStatus kiln_cuda_run(KilnInstance *instance, struct CUstream_st *stream, void *const *args,
                         void *const *results) {
  KilnStatus status = check_instance(instance, "kiln_cuda_run");
  if (status != KILN_OK) return status;
  KilnGpu *gpu = gpu_of(instance);
  status = check_buffers(gpu, args, results);
  if (status != KILN_OK) return status;
  const KilnBuffers buffers = {args, results, false};
  const bool succeeded =
      kiln_gpu_enter(gpu) &&
      kiln_gpu_leave(gpu, finish_reset(gpu) && run_on_stream(gpu, stream, &buffers));
  return succeeded ? KILN_OK : KILN_DEVICE_ERROR;
}

static void *home_pointer(const KilnInstance *instance, size_t home) {
  if (instance->model->device != &kiln_cuda_device || !instance->device) return NULL;
  return (void *)(uintptr_t)home_address(instance->device, selected_part(instance), home);
}

void *kiln_cuda_arg_data(const KilnInstance *instance, int index) {
  return kiln_arg(instance, index) ? home_pointer(instance, (size_t)index) : NULL;
}

void *kiln_cuda_result_data(const KilnInstance *instance, int index) {
  return kiln_result(instance, index) ? home_pointer(instance, home_of_result(instance, index))
                                      : NULL;
}

static KilnStatus set_kept(KilnInstance *instance, const char *call, int index, bool is_kept) {
  const KilnStatus status = check_instance(instance, call);
  if (status != KILN_OK) return status;
  const KilnTensor *tensor = kiln_arg(instance, index);
  if (!tensor) return KILN_NO_SUCH_ARGUMENT;
  if (tensor->bytes > 0 && !kiln_arg_data(instance, index)) return KILN_BAD_BUFFER;
  KilnGpu *gpu = gpu_of(instance);
  const bool succeeded =
      kiln_gpu_enter(gpu) &&
      kiln_gpu_leave(gpu, finish_reset(gpu) && follow_last_run(gpu, gpu->own_stream) &&
                              kiln_homes_keep(gpu, index, is_kept));
  return succeeded ? KILN_OK : KILN_DEVICE_ERROR;
}

KilnStatus kiln_cuda_keep_arg(KilnInstance *instance, int index) {
  return set_kept(instance, "kiln_cuda_keep_arg", index, true);
}

KilnStatus kiln_cuda_release_arg(KilnInstance *instance, int index) {
  return set_kept(instance, "kiln_cuda_release_arg", index, false);
}
