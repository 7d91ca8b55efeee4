// The thunks that call cuBLAS and cuDNN. A library is loaded only if a thunk needs it.
#ifndef KILN_RUNTIME_CUDA_LIBRARIES_H_
#define KILN_RUNTIME_CUDA_LIBRARIES_H_

#include "runtime/cuda/gpu.h"

// Each does all the set-up of one thunk, and raises workspace_bytes to what it needs.
bool kiln_gemm_prepare(KilnGpu *gpu);
bool kiln_convolution_prepare(KilnGpu *gpu, const KilnThunk *thunk);
bool kiln_batch_norm_prepare(KilnGpu *gpu, const KilnThunk *thunk);

// Each makes one call.
bool kiln_gemm_run(KilnGpu *gpu, const KilnThunk *thunk);
bool kiln_convolution_run(KilnGpu *gpu, const KilnThunk *thunk);
bool kiln_batch_norm_run(KilnGpu *gpu, const KilnThunk *thunk);

// Binds a library that is in use to the GPU's stream.
bool kiln_cublas_use_stream(KilnGpu *gpu);
bool kiln_cudnn_use_stream(KilnGpu *gpu);

void kiln_cudnn_close(KilnGpu *gpu);

#endif
