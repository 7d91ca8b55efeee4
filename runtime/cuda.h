// For a model that was compiled with --device=cuda: buffers that are on the GPU, and stay there.
// Each argument and result has a place in the instance's memory on the GPU, which is its home.
// Of a model with several functions, these calls are about the selected one.
#ifndef KILN_RUNTIME_CUDA_H_
#define KILN_RUNTIME_CUDA_H_

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;  // What a CUstream or a cudaStream_t points to.

// `args` has a device address for each feed and variable, and `results` one for each result. Each
// is either its own home, which needs no copy, or outside the instance's memory. The work is queued
// on the stream, and is waited for only by a model that is profiled or whose control flow depends
// on its data. Other models may be run on a stream that is being captured.
KilnStatus kiln_cuda_run(KilnInstance *instance, struct CUstream_st *stream, void *const *args,
                         void *const *results);

// The device address of a home, which never moves. A donated feed shares its result's. Feeds start
// as zeros, and variables at their initial values. Null for a bad index, or a model for the CPU.
void *kiln_cuda_arg_data(const KilnInstance *instance, int index);
void *kiln_cuda_result_data(const KilnInstance *instance, int index);

// Copies an argument from its buffer on the host to its home, where it then stays: kiln_run copies
// neither it nor a result to which it is donated. A second call copies it again.
KilnStatus kiln_cuda_keep_arg(KilnInstance *instance, int index);
// Undoes that. If runs write the argument, it is first copied back to the host.
KilnStatus kiln_cuda_release_arg(KilnInstance *instance, int index);

#ifdef __cplusplus
}
#endif

#endif
