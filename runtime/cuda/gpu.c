#include "runtime/cuda/gpu.h"

#include <stdio.h>
#include <stdlib.h>

bool kiln_gpu_fail(KilnGpu *gpu, const char *call, const char *cause, const char *detail) {
  char *error = gpu->instance->device_error;
  if (!*error) {
    snprintf(error, sizeof(gpu->instance->device_error), "%s failed: %s%s%s", call, cause,
             *detail ? ": " : "", detail);
  }
  return false;
}

bool kiln_gpu_check(KilnGpu *gpu, KilnCudaLibrary library, const char *call, int status) {
  if (status == 0) return true;
  const char *cause = NULL;
  char detail[sizeof(gpu->instance->device_error)] = "";
  if (library == KILN_DRIVER) {
    gpu->api.cuGetErrorName(status, &cause);
  } else if (library == KILN_CUBLAS) {
    cause = gpu->api.cublasGetStatusName(status);
  } else {
    cause = gpu->api.cudnnGetErrorString(status);
    gpu->api.cudnnGetLastErrorString(detail, sizeof(detail));
  }
  char number[32];
  snprintf(number, sizeof(number), "error %d", status);
  return kiln_gpu_fail(gpu, call, cause ? cause : number, detail);
}

void *kiln_gpu_allocate(KilnGpu *gpu, size_t count, size_t item_bytes) {
  void *memory = calloc(count > 0 ? count : 1, item_bytes);
  if (!memory) kiln_gpu_fail(gpu, "calloc", kiln_status_message(KILN_OUT_OF_MEMORY), "");
  return memory;
}

bool kiln_gpu_load(KilnGpu *gpu, KilnCudaLibrary library) {
  const char *cause = kiln_cuda_load(library, &gpu->api);
  return !cause || kiln_gpu_fail(gpu, "dlopen", cause, "");
}

// In any but the relaxed mode, an allocation or a wait would fail while the program captures a
// graph on some other stream, and ruin that graph.
bool kiln_gpu_enter(KilnGpu *gpu) {
  if (!DRIVER(cuCtxPushCurrent, gpu->context)) return false;
  gpu->callers_capture_mode = KILN_CU_STREAM_CAPTURE_MODE_RELAXED;
  if (DRIVER(cuThreadExchangeStreamCaptureMode, &gpu->callers_capture_mode)) return true;
  gpu->api.cuCtxPopCurrent(&(KilnHandle){0});
  return false;
}

bool kiln_gpu_leave(KilnGpu *gpu, bool has_succeeded) {
  const bool is_restored = DRIVER(cuThreadExchangeStreamCaptureMode, &gpu->callers_capture_mode);
  return DRIVER(cuCtxPopCurrent, &(KilnHandle){0}) && is_restored && has_succeeded;
}
