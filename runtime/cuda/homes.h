// Moves arguments and results to and from their homes, on the GPU's stream. Homes are numbered as
// a function's buffers are: feeds, variables, state, then results. Buffers that functions share
// have one home. Runs and kept arguments are the selected function's.
#ifndef KILN_RUNTIME_CUDA_HOMES_H_
#define KILN_RUNTIME_CUDA_HOMES_H_

#include "runtime/cuda/gpu.h"
#include "runtime/layout.h"

// Where a run's caller has them.
typedef struct KilnBuffers {
  void *const *args, *const *results;
  bool is_on_host;
} KilnBuffers;

static inline KilnAddress home_address(const KilnGpu *gpu, KilnPart part, size_t home) {
  return gpu->memory + (KilnAddress)gpu->program->homes[part.begin + home].offset;
}

static inline size_t home_of_result(const KilnInstance *instance, int index) {
  return (size_t)(kiln_num_args(instance) + index) + instance->model->state_count;
}

// The device reads and writes page-locked memory directly, with no copy by the driver and no wait.
// So an instance that allocated its own buffers gets such ones in their place: `open` allocates
// them, and `adopt` switches to them once nothing can fail.
bool kiln_homes_open(KilnGpu *gpu);
void kiln_homes_adopt(const KilnGpu *gpu);
void kiln_homes_close(KilnGpu *gpu);

// Gives what lasts between runs its initial value, and perhaps the other feeds too.
bool kiln_homes_initialise(KilnGpu *gpu, bool includes_feeds);
// Does the first for the page-locked buffers.
void kiln_homes_reset_on_host(const KilnGpu *gpu);

bool kiln_homes_send(KilnGpu *gpu, const KilnBuffers *buffers);
bool kiln_homes_fetch(KilnGpu *gpu, const KilnBuffers *buffers);

// Copies an argument from or to the host, and sets whether it stays at its home.
bool kiln_homes_keep(KilnGpu *gpu, int index, bool is_kept);

#endif
