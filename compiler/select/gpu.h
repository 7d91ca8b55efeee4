// How a GPU computes one instruction.
#ifndef KILN_COMPILER_SELECT_GPU_H_
#define KILN_COMPILER_SELECT_GPU_H_

#include "compiler/select/kernel.h"
#include "runtime/cuda/program.h"

enum { WARP_THREADS = 32, BLOCK_THREADS = KILN_CUDA_BLOCK_THREADS, MOST_BLOCK_THREADS = 1024 };
enum { VECTOR_BYTES = 16 };  // The most that a thread loads or stores at once.

// Gives the kernel one of a GPU's own kinds, where that suits it.
void select_gpu_kernel(Kernel *kernel, const Device *device, Arena *arena);

// The room for the partial results of each of a reduction's arrays.
int64_t partial_result_bytes(const TeamReduction *teams);

bool row_fits_registers(RowTeam team);

static inline int64_t power_of_two_from(int64_t value) {
  int64_t power = 1;
  while (power < value) power *= 2;
  return power;
}

#endif
