// Bounds the stack that an entry point needs, from the frames that LLVM lays out.
#ifndef KILN_COMPILER_CODEGEN_CPU_STACK_H_
#define KILN_COMPILER_CODEGEN_CPU_STACK_H_

#include "compiler/codegen/target.h"

typedef struct StackMeter StackMeter;

// Call this on a module that has its descriptor and no shards, just before its object is emitted.
StackMeter *stack_meter_begin(LLVMModuleRef module, Arena *arena);

// And this just after. The bound includes kiln_run, and what the code calls in the C library.
bool stack_meter_end(StackMeter *meter, const char *entry_point, int64_t *bytes,
                     Diagnostics *diagnostics);

#endif
