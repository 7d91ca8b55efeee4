// Runs a model that was compiled with --device=cuda on buffers that are already on the GPU.
#ifndef KILN_RUNTIME_CUDA_H_
#define KILN_RUNTIME_CUDA_H_

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;  // What a CUstream or a cudaStream_t points to.

// `args` has a device address for each feed and variable, and `results` one for each result. The
// work is queued on the stream, and is waited for only by a model that is profiled or whose control
// flow depends on its data.
KilnStatus kiln_cuda_run(KilnInstance *instance, struct CUstream_st *stream, void *const *args,
                         void *const *results);

#ifdef __cplusplus
}
#endif

#endif
