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

static KilnHostBuffer *host_buffer(const KilnGpu *gpu, KilnPart part, size_t home) {
  return &gpu->host_buffers[owner_of(part, home)];
}

static size_t padded(size_t bytes) {
  return (bytes + KILN_CUDA_ALIGNMENT - 1) / KILN_CUDA_ALIGNMENT * KILN_CUDA_ALIGNMENT;
}

// Returns their size. With no memory yet, it only measures them.
static size_t lay_out_locked_buffers(const KilnGpu *gpu) {
  const KilnInstance *instance = gpu->instance;
  if (!instance->allocation) return 0;
  size_t end = 0;
  FOR_EACH_PART(part, instance->model) {
    for (size_t i = 0; i < part_size(part); i++) {
      const size_t bytes = tensor_of(part, i)->bytes;
      const bool is_state = i >= state_begin(part) && i < results_begin(part);
      if (!instance->buffers[part.begin + i] || is_state || !is_owner(part, i) || bytes == 0 ||
          end + bytes > MOST_LOCKED_BYTES) {
        continue;
      }
      if (gpu->locked_memory) host_buffer(gpu, part, i)->locked = (char *)gpu->locked_memory + end;
      end += padded(bytes);
    }
  }
  return end;
}

bool kiln_homes_open(KilnGpu *gpu) {
  const KilnModel *model = gpu->instance->model;
  gpu->host_buffers =
      kiln_gpu_allocate(gpu, part_of(model, model->function_count).begin, sizeof(KilnHostBuffer));
  if (!gpu->host_buffers) return false;
  const size_t bytes = gpu->locked_bytes = lay_out_locked_buffers(gpu);
  if (bytes == 0) return true;
  if (!DRIVER(cuMemAllocHost, &gpu->locked_memory, bytes)) return false;
  memset(gpu->locked_memory, 0, lay_out_locked_buffers(gpu));
  return true;
}

void kiln_homes_adopt(const KilnGpu *gpu) {
  FOR_EACH_PART(part, gpu->instance->model) {
    void **buffers = gpu->instance->buffers + part.begin;
    for (size_t i = 0; i < part_size(part); i++) {
      char *locked = host_buffer(gpu, part, i)->locked;
      if (!locked) continue;
      if (is_owner(part, i)) memcpy(locked, buffers[i], tensor_of(part, i)->bytes);
      buffers[i] = locked;
    }
  }
}

void kiln_homes_close(KilnGpu *gpu) {
  if (gpu->locked_memory) gpu->api.cuMemFreeHost(gpu->locked_memory);
  free(gpu->host_buffers);
}

static bool initialise(KilnGpu *gpu, KilnAddress home, const KilnTensor *t) {
  return t->bytes == 0 ||
         (t->initial ? DRIVER(cuMemcpyHtoDAsync, home, t->initial, t->bytes, gpu->stream)
                     : DRIVER(cuMemsetD8Async, home, 0, t->bytes, gpu->stream));
}

bool kiln_homes_initialise(KilnGpu *gpu, bool includes_feeds) {
  FOR_EACH_PART(part, gpu->instance->model) {
    for (size_t i = 0; i < results_begin(part); i++) {
      if (is_owner(part, i) && (includes_feeds || lasts_between_runs(part, i)) &&
          !initialise(gpu, home_address(gpu, part, i), tensor_of(part, i)))
        return false;
    }
  }
  return true;
}

void kiln_homes_reset_on_host(const KilnGpu *gpu) {
  FOR_EACH_PART(part, gpu->instance->model) {
    for (size_t i = 0; i < results_begin(part); i++) {
      char *locked = gpu->host_buffers[part.begin + i].locked;
      if (locked && lasts_between_runs(part, i) && gpu->instance->buffers[part.begin + i] == locked)
        fill_with_initial_value(locked, tensor_of(part, i));
    }
  }
}

// Copies in one direction. The latest is held back, since the next may be able to join it.
typedef struct Transfer {
  KilnGpu *gpu;
  KilnPart part;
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
  const KilnAddress address = home_address(t->gpu, t->part, home);
  const size_t bytes = tensor_of(t->part, home)->bytes, step = padded(t->bytes);
  const bool is_locked =
      t->is_on_host && buffer && buffer == host_buffer(t->gpu, t->part, home)->locked;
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
  return t->is_on_host && host_buffer(t->gpu, t->part, argument)->is_kept;
}

bool kiln_homes_send(KilnGpu *gpu, const KilnBuffers *buffers) {
  Transfer t = {.gpu = gpu,
                .part = selected_part(gpu->instance),
                .is_on_host = buffers->is_on_host,
                .is_inward = true};
  for (size_t i = 0; i < (size_t)kiln_num_args(gpu->instance); i++) {
    if (!stays(&t, i) && !add_copy(&t, i, buffers->args[i])) return false;
  }
  return flush(&t);
}

bool kiln_homes_fetch(KilnGpu *gpu, const KilnBuffers *buffers) {
  const KilnInstance *instance = gpu->instance;
  Transfer t = {.gpu = gpu, .part = selected_part(instance), .is_on_host = buffers->is_on_host};
  const KilnHome *homes = gpu->program->homes + t.part.begin;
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

// Through any function, as a variable or as the result to which it is donated.
static bool is_changed_by_runs(const KilnGpu *gpu, size_t owner) {
  FOR_EACH_PART(part, gpu->instance->model) {
    for (size_t i = 0; i < part_size(part); i++) {
      if (owner_of(part, i) == owner && gpu->program->homes[part.begin + i].is_written) return true;
    }
  }
  return false;
}

bool kiln_homes_keep(KilnGpu *gpu, int index, bool is_kept) {
  Transfer t = {
      .gpu = gpu, .part = selected_part(gpu->instance), .is_on_host = true, .is_inward = is_kept};
  KilnHostBuffer *host = host_buffer(gpu, t.part, (size_t)index);
  if ((is_kept || (host->is_kept && is_changed_by_runs(gpu, owner_of(t.part, (size_t)index)))) &&
      !(add_copy(&t, (size_t)index, kiln_arg_data(gpu->instance, index)) && flush(&t) &&
        DRIVER(cuStreamSynchronize, gpu->stream))) {
    return false;
  }
  host->is_kept = is_kept;
  return true;
}
