// From sm_90 on, a kernel may start while the one before it runs (programmatic dependent launch),
// which hides the time of its launch. Its own code then waits before it touches what that one
// writes. Older GPUs lack those instructions, so they are comments until they are enabled here.
#include "runtime/cuda/kernels.h"

#include <stdlib.h>
#include <string.h>

// An older driver cannot capture such launches in a graph.
enum { OVERLAP_DRIVER_VERSION = 12030, OVERLAP_COMPUTE_CAPABILITY = 9 };

#define OVERLAP_LINE "\n\t" KILN_PTX_OVERLAP_PREFIX

// A profile times each kernel by itself.
static bool choose_overlap(KilnGpu *gpu) {
  int version = 0, capability = 0;
  if (!DRIVER(cuDriverGetVersion, &version) ||
      !DRIVER(cuDeviceGetAttribute, &capability, KILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
              gpu->device)) {
    return false;
  }
  gpu->overlaps_kernels =
      version >= OVERLAP_DRIVER_VERSION && capability >= OVERLAP_COMPUTE_CAPABILITY &&
      !kiln_profile_counters(gpu->instance) && strstr(gpu->program->ptx, OVERLAP_LINE);
  return true;
}

static void overwrite(char *ptx, const char *start, const char *text) {
  for (char *to = strstr(ptx, start); to && *text; text++) *to++ = *text;
}

static void uncomment(char *ptx, const char *start) {
  for (char *line = ptx; (line = strstr(line, start)); line++)
    memset(line + 1, ' ', strlen(start) - 1);
}

// PTX for an earlier GPU means the same on a later one.
static void enable_overlap(char *ptx) {
  overwrite(ptx, "\n.version 7.", "\n.version 8.0");
  overwrite(ptx, "\n.target sm_7", "\n.target sm_90");
  overwrite(ptx, "\n.target sm_8", "\n.target sm_90");
  uncomment(ptx, OVERLAP_LINE);
}

static bool load_ptx(KilnGpu *gpu, const char *ptx) {
  char log[sizeof(gpu->instance->device_error)] = "";
  int options[] = {KILN_CU_JIT_ERROR_LOG_BUFFER, KILN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)(uintptr_t)(sizeof(log) - 1)};
  const int status = gpu->api.cuModuleLoadDataEx(&gpu->module, ptx, 2, options, values);
  if (status == 0) return true;
  const char *cause = NULL;
  gpu->api.cuGetErrorName(status, &cause);
  return kiln_gpu_fail(gpu, "cuModuleLoadDataEx", cause ? cause : "an unknown error", log);
}

static bool load_module(KilnGpu *gpu) {
  if (!gpu->overlaps_kernels) return load_ptx(gpu, gpu->program->ptx);
  const size_t bytes = strlen(gpu->program->ptx) + 1;
  char *ptx = kiln_gpu_allocate(gpu, bytes, 1);
  if (!ptx) return false;
  enable_overlap(memcpy(ptx, gpu->program->ptx, bytes));
  const bool succeeded = load_ptx(gpu, ptx);
  free(ptx);
  return succeeded;
}

bool kiln_kernels_load(KilnGpu *gpu) {
  const KilnCudaProgram *program = gpu->program;
  if (program->kernel_count == 0) return true;
  gpu->kernels = kiln_gpu_allocate(gpu, program->kernel_count, sizeof(KilnHandle));
  if (!gpu->kernels || !choose_overlap(gpu) || !load_module(gpu)) return false;
  const char *name = program->kernel_names;
  for (size_t i = 0; i < program->kernel_count; i++, name += strlen(name) + 1) {
    if (!DRIVER(cuModuleGetFunction, &gpu->kernels[i], gpu->module, name)) return false;
  }
  return true;
}

bool kiln_kernel_run(KilnGpu *gpu, const KilnThunk *thunk) {
  const KilnLaunch *launch = &thunk->as.launch;
  uint64_t values[KILN_CUDA_MOST_BUFFERS + 1];
  void *parameters[KILN_CUDA_MOST_BUFFERS + 1];
  for (int i = 0; i <= thunk->buffer_count; i++) {
    values[i] = i < thunk->buffer_count ? thunk_address(gpu, thunk, i) : (uint64_t)launch->argument;
    parameters[i] = &values[i];
  }
  KilnHandle kernel = gpu->kernels[launch->kernel];
  const unsigned blocks = (unsigned)launch->blocks;
  const unsigned threads = (unsigned)launch->threads;
  const bool overlaps = gpu->overlaps_kernels && gpu->follows_kernel;
  gpu->follows_kernel = true;
  if (!overlaps) {
    return DRIVER(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0, gpu->stream, parameters,
                  NULL);
  }
  KilnLaunchAttribute overlap = {KILN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
  const KilnLaunchConfig config = {{blocks, 1, 1}, {threads, 1, 1}, 0, gpu->stream, &overlap, 1};
  return DRIVER(cuLaunchKernelEx, &config, kernel, parameters, NULL);
}
