// NVIDIA's math functions, which stand in for libm's.
#ifndef KILN_COMPILER_CODEGEN_CUDA_LIBDEVICE_H_
#define KILN_COMPILER_CODEGEN_CUDA_LIBDEVICE_H_

#include <llvm-c/Core.h>

#include "compiler/support/diagnostics.h"

// The name of a function of libm that the module calls, or null.
const char *first_math_call(LLVMModuleRef module);

// Defines those functions. Without a path, it looks in the CUDA Toolkit's usual places. The path
// "none" is from a build system that has looked there itself, so that it can declare the file.
bool libdevice_link(LLVMModuleRef module, const char *path, Diagnostics *diagnostics);

#endif
