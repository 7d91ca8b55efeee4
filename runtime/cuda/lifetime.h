// All that is done once for an instance: its context, code, memory and graph.
#ifndef KILN_RUNTIME_CUDA_LIFETIME_H_
#define KILN_RUNTIME_CUDA_LIFETIME_H_

#include "runtime/cuda/gpu.h"

bool kiln_gpu_open(KilnInstance *instance);
void kiln_gpu_close(KilnInstance *instance);

#endif
