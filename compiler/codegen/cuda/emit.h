// The CUDA back end's entry.
#ifndef KILN_COMPILER_CODEGEN_CUDA_EMIT_H_
#define KILN_COMPILER_CODEGEN_CUDA_EMIT_H_

#include "compiler/codegen/cuda/ptx.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/profile_layout.h"

#define CUDA_DEVICE_SYMBOL "kiln_cuda_device"

typedef struct CudaEmitOptions {
  CudaOptions cuda;
  const ProfileLayout *profile;  // Null for thunks without counters.
  const char *dump_directory;    // Null, or where the LLVM IR and the PTX go.
} CudaEmitOptions;

typedef struct CudaProgram {
  LLVMValueRef device, program;  // The KilnDevice and the KilnCudaProgram.
  int64_t ptx_bytes, weight_bytes, device_bytes;
} CudaProgram;

// Adds the plan's one function to the host's module: the GPU's runtime has a home for each variable
// of one function alone. weights_emit_object then makes the object.
bool cuda_emit(const Target *gpu, const Plan *plan, const CudaEmitOptions *options,
               LLVMModuleRef host, CudaProgram *emitted, Diagnostics *diagnostics);

#endif
