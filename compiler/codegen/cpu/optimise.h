// Verifies the emitted module, and runs the few LLVM passes that it needs.
#ifndef KILN_COMPILER_CODEGEN_CPU_OPTIMISE_H_
#define KILN_COMPILER_CODEGEN_CPU_OPTIMISE_H_

#include "compiler/codegen/target.h"

// The name of a function of scalar code starts so. It gets more passes.
#define SMALL_LOOP_PREFIX "small_loop."

// The first needs the whole module. The second follows it, on the whole or on any part.
bool optimise_across_functions(const Target *target, LLVMModuleRef module,
                               Diagnostics *diagnostics);
bool optimise_functions(const Target *target, LLVMModuleRef module, Diagnostics *diagnostics);

int count_instructions(LLVMValueRef function);

#endif
