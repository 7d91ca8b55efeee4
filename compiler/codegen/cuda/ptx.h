// The way from a module of kernels to PTX.
#ifndef KILN_COMPILER_CODEGEN_CUDA_PTX_H_
#define KILN_COMPILER_CODEGEN_CUDA_PTX_H_

#include "compiler/codegen/target.h"

typedef struct CudaOptions {
  const char *arch;       // Null for the oldest.
  const char *libdevice;  // Null to look for it.
  bool allows_tf32;
  bool prefers_libraries;
  // Appends the kernels' LLVM IR, as it is before libdevice is linked, to the PTX. Each of its
  // lines is a comment that starts with KILN_PTX_IR_PREFIX.
  bool embeds_ir;
} CudaOptions;

// It shares the host's context, and the arena releases it. Returns null with an error.
Target *ptx_target_create(const Target *host, const char *arch, Arena *arena,
                          Diagnostics *diagnostics);

// Optimises the module. Given a directory, it writes the IR and the PTX there too.
const char *ptx_emit(const Target *gpu, LLVMModuleRef module, const CudaOptions *options,
                     const char *dump_directory, Arena *arena, Diagnostics *diagnostics);

#endif
