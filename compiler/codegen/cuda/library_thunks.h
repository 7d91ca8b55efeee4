// A library call as the runtime describes it to cuBLAS or cuDNN.
#ifndef KILN_COMPILER_CODEGEN_CUDA_LIBRARY_THUNKS_H_
#define KILN_COMPILER_CODEGEN_CUDA_LIBRARY_THUNKS_H_

#include "compiler/plan/plan.h"
#include "runtime/cuda/program.h"

// Sets the thunk's kind and details. Returns its buffers, as positions among the step's places.
Dims describe_library_call(const Step *step, KilnThunk *thunk);

#endif
