// Destroying a handle of cuBLAS or cuDNN waits for the whole device, and ruins any graph that
// another thread is capturing. So a handle outlives its instance, and serves a later one.
#ifndef KILN_RUNTIME_CUDA_HANDLES_H_
#define KILN_RUNTIME_CUDA_HANDLES_H_

#include "runtime/cuda/gpu.h"

// Loads the library, and sets the GPU's handle for it.
bool kiln_handle_take(KilnGpu *gpu, KilnCudaLibrary library);
// Their work must be done.
void kiln_handles_return(KilnGpu *gpu);

#endif
