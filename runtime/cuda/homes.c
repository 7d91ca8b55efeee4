#include "runtime/cuda/homes.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/device.h"

// Page-locked memory cannot be swapped out. A tensor that does not fit keeps an ordinary buffer.
enum { MOST_LOCKED_BYTES = 64 << 20 };

typedef struct KilnHostBuffer {
  char *locked;  // Or null. Those of neighbouring homes are as far apart as the homes.
  bool is_kept;
} KilnHostBuffer;

static size_t home_count(const KilnInstance *instance) {
  return home_of_result(instance, kiln_num_results(instance));
}

static const KilnTensor *tensor_at(const KilnInstance *instance, size_t home) {
  const KilnFunction *function = instance->model->functions;
  const size_t first_result = home_of_result(instance, 0);
  if (home < function->feed_count) return &function->feeds[home];
  if (home < first_result) return &instance->model->variables[home - function->feed_count];
  return &function->results[home - first_result];
}

static size_t padded(size_t bytes) {
  return (bytes + KILN_CUDA_ALIGNMENT - 1) / KILN_CUDA_ALIGNMENT * KILN_CUDA_ALIGNMENT;
}

// Returns their size. With no memory yet, it only measures them.
static size_t lay_out_locked_buffers(const KilnGpu *gpu) {
  const KilnInstance *instance = gpu->instance;
  size_t end = 0;
  for (size_t i = 0; instance->allocation && i < home_count(instance); i++) {
    const KilnTensor *tensor = tensor_at(instance, i);
    const bool is_state = i >= (size_t)kiln_num_args(instance) && i < home_of_result(instance, 0);
    if (!instance->buffers[i] || is_state || tensor->donor || tensor->bytes == 0 ||
        end + tensor->bytes > MOST_LOCKED_BYTES) {
      continue;
    }
    if (gpu->locked_memory) gpu->host_buffers[i].locked = (char *)gpu->locked_memory + end;
    end += padded(tensor->bytes);
  }
  return end;
}

bool kiln_homes_open(KilnGpu *gpu) {
  gpu->host_buffers = kiln_gpu_allocate(gpu, home_count(gpu->instance), sizeof(KilnHostBuffer));
  if (!gpu->host_buffers) return false;
  const size_t bytes = gpu->locked_bytes = lay_out_locked_buffers(gpu);
  if (bytes == 0) return true;
  if (!DRIVER(cuMemAllocHost, &gpu->locked_memory, bytes)) return false;
  memset(gpu->locked_memory, 0, lay_out_locked_buffers(gpu));
  return true;
}

void kiln_homes_adopt(const KilnGpu *gpu) {
  void **buffers = gpu->instance->buffers;
  for (size_t i = 0; i < home_count(gpu->instance); i++) {
    const KilnTensor *tensor = tensor_at(gpu->instance, i);
    char *locked = gpu->host_buffers[i].locked;
    if (locked) buffers[i] = memcpy(locked, buffers[i], tensor->bytes);
    if (tensor->donor) buffers[i] = buffers[tensor->donor - 1];
  }
}

void kiln_homes_close(KilnGpu *gpu) {
  if (gpu->locked_memory) gpu->api.cuMemFreeHost(gpu->locked_memory);
  free(gpu->host_buffers);
}

bool kiln_homes_initialise(KilnGpu *gpu, size_t first) {
  for (size_t i = first; i < home_of_result(gpu->instance, 0); i++) {
    const KilnTensor *t = tensor_at(gpu->instance, i);
    const KilnAddress home = home_address(gpu, i);
    if (t->bytes > 0 &&
        !(t->initial ? DRIVER(cuMemcpyHtoDAsync, home, t->initial, t->bytes, gpu->stream)
                     : DRIVER(cuMemsetD8Async, home, 0, t->bytes, gpu->stream))) {
      return false;
    }
  }
  return true;
}

void kiln_homes_reset_on_host(const KilnGpu *gpu) {
  const KilnInstance *instance = gpu->instance;
  for (size_t i = instance->model->functions->feed_count; i < home_of_result(instance, 0); i++) {
    char *locked = gpu->host_buffers[i].locked;
    if (locked && instance->buffers[i] == locked)
      fill_with_initial_value(locked, tensor_at(instance, i));
  }
}

// Copies in one direction. The latest is held back, since the next may be able to join it.
typedef struct Transfer {
  KilnGpu *gpu;
  bool is_on_host, is_inward;
  KilnAddress home;
  char *buffer;
  size_t bytes;
  bool is_locked;
} Transfer;

static bool flush(const Transfer *t) {
  KilnGpu *gpu = t->gpu;
  if (t->bytes == 0) return true;
  if (t->is_on_host) {
    return t->is_inward ? DRIVER(cuMemcpyHtoDAsync, t->home, t->buffer, t->bytes, gpu->stream)
                        : DRIVER(cuMemcpyDtoHAsync, t->buffer, t->home, t->bytes, gpu->stream);
  }
  const KilnAddress other = (uintptr_t)t->buffer;
  return other == t->home || DRIVER(cuMemcpyDtoDAsync, t->is_inward ? t->home : other,
                                    t->is_inward ? other : t->home, t->bytes, gpu->stream);
}

static bool add_copy(Transfer *t, size_t home, char *buffer) {
  const KilnAddress address = home_address(t->gpu, home);
  const size_t bytes = tensor_at(t->gpu->instance, home)->bytes, step = padded(t->bytes);
  const bool is_locked = t->is_on_host && buffer && buffer == t->gpu->host_buffers[home].locked;
  if (is_locked && t->is_locked && address == t->home + step && buffer == t->buffer + step) {
    t->bytes = step + bytes;
    return true;
  }
  const bool succeeded = flush(t);
  t->home = address;
  t->buffer = buffer;
  t->bytes = bytes;
  t->is_locked = is_locked;
  return succeeded;
}

static bool stays(const Transfer *t, size_t argument) {
  return t->is_on_host && t->gpu->host_buffers[argument].is_kept;
}

bool kiln_homes_send(KilnGpu *gpu, const KilnBuffers *buffers) {
  Transfer t = {.gpu = gpu, .is_on_host = buffers->is_on_host, .is_inward = true};
  for (size_t i = 0; i < (size_t)kiln_num_args(gpu->instance); i++) {
    if (!stays(&t, i) && !add_copy(&t, i, buffers->args[i])) return false;
  }
  return flush(&t);
}

bool kiln_homes_fetch(KilnGpu *gpu, const KilnBuffers *buffers) {
  const KilnInstance *instance = gpu->instance;
  const KilnHome *homes = gpu->program->homes;
  Transfer t = {.gpu = gpu, .is_on_host = buffers->is_on_host};
  for (size_t i = 0; i < (size_t)kiln_num_args(instance); i++) {
    if (homes[i].is_written && !stays(&t, i) && !add_copy(&t, i, buffers->args[i])) return false;
  }
  for (int i = 0; i < kiln_num_results(instance); i++) {
    const size_t donor = kiln_result(instance, i)->donor;
    if (donor && stays(&t, donor - 1)) continue;
    if (!add_copy(&t, home_of_result(instance, i), buffers->results[i])) return false;
  }
  return flush(&t);
}

static bool is_changed_by_runs(const KilnGpu *gpu, int index) {
  for (int i = 0; i < kiln_num_results(gpu->instance); i++) {
    if (kiln_result(gpu->instance, i)->donor == (size_t)index + 1) return true;
  }
  return gpu->program->homes[index].is_written;
}

bool kiln_homes_keep(KilnGpu *gpu, int index, bool is_kept) {
  KilnHostBuffer *host = &gpu->host_buffers[index];
  Transfer t = {.gpu = gpu, .is_on_host = true, .is_inward = is_kept};
  if ((is_kept || (host->is_kept && is_changed_by_runs(gpu, index))) &&
      !(add_copy(&t, (size_t)index, kiln_arg_data(gpu->instance, index)) && flush(&t) &&
        DRIVER(cuStreamSynchronize, gpu->stream))) {
    return false;
  }
  host->is_kept = is_kept;
  return true;
}
