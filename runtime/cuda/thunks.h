// Executes a program's thunks on the GPU's stream.
#ifndef KILN_RUNTIME_CUDA_THUNKS_H_
#define KILN_RUNTIME_CUDA_THUNKS_H_

#include "runtime/cuda/gpu.h"

bool kiln_thunks_prepare(KilnGpu *gpu);

// These are about the selected function.
bool kiln_thunks_run(KilnGpu *gpu);
// Whether every run queues the same work, and little enough of it for one graph.
bool kiln_thunks_fit_a_graph(const KilnGpu *gpu);

#endif
