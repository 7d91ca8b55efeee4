// Generates the machine code of a large module on several threads.
#ifndef KILN_COMPILER_CODEGEN_CPU_SHARDS_H_
#define KILN_COMPILER_CODEGEN_CPU_SHARDS_H_

#include "compiler/codegen/target.h"

// Optimises the functions of a module that has been through optimise_across_functions. In a large
// one, the internal functions are also compiled, and become its inline assembly. The result does
// not depend on `jobs`, which is as for run_in_parallel.
bool compile_in_shards(const Target *target, LLVMModuleRef module, int64_t jobs,
                       Diagnostics *diagnostics);

#endif
