// The instructions with which a kernel starts while earlier ones still run. They are comments until
// the runtime finds a GPU that has them.
#ifndef KILN_COMPILER_CODEGEN_CUDA_OVERLAP_H_
#define KILN_COMPILER_CODEGEN_CUDA_OVERLAP_H_

#include "compiler/codegen/cuda/threads.h"

// Lets the next kernel start, and fetches this one's constants into the cache.
void begin_overlap(const GpuCode *code, const Thread *thread);

#endif
