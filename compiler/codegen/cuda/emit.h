// The CUDA back end's entry.
#ifndef KILN_COMPILER_CODEGEN_CUDA_EMIT_H_
#define KILN_COMPILER_CODEGEN_CUDA_EMIT_H_

#include "compiler/codegen/cuda/ptx.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/profile_layout.h"

#define CUDA_DEVICE_SYMBOL "kiln_cuda_device"

typedef struct CudaEmitOptions {
  CudaOptions cuda;
  const ProfileLayout *const *profiles;  // One for each function, or null for no counters.
  const char *dump_directory;            // Null, or where the LLVM IR and the PTX go.
  bool has_weights_file;
} CudaEmitOptions;

typedef struct CudaProgram {
  LLVMValueRef device, program;  // The KilnDevice and the KilnCudaProgram.
  int64_t ptx_bytes, weight_bytes, device_bytes;
} CudaProgram;

// Adds one program, which holds all of the plan's functions, to the host's module.
// weights_emit_object then makes the object.
bool cuda_emit(const Target *gpu, const Plan *plan, const CudaEmitOptions *options,
               LLVMModuleRef host, CudaProgram *emitted, Diagnostics *diagnostics);

#endif
