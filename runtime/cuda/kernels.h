// Loads and launches the program's own kernels.
#ifndef KILN_RUNTIME_CUDA_KERNELS_H_
#define KILN_RUNTIME_CUDA_KERNELS_H_

#include "runtime/cuda/gpu.h"

bool kiln_kernels_load(KilnGpu *gpu);
bool kiln_kernel_run(KilnGpu *gpu, const KilnThunk *thunk);

#endif
