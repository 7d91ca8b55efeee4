// Checks and dumps of a whole LLVM module, with their failures as diagnostics.
#ifndef KILN_COMPILER_CODEGEN_MODULE_H_
#define KILN_COMPILER_CODEGEN_MODULE_H_

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>

#include "compiler/support/diagnostics.h"

bool module_verify(LLVMModuleRef module, Diagnostics *diagnostics);
// Takes what running passes returned.
bool module_passes_succeeded(LLVMErrorRef error, Diagnostics *diagnostics);
// Writes module.ll, unless the directory is null.
bool module_dump(LLVMModuleRef module, const char *directory, Diagnostics *diagnostics);

// Moves a message of LLVM's into the arena.
const char *take_llvm_message(Arena *arena, char *message);

#endif
