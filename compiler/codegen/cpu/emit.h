// The CPU back end's entry.
#ifndef KILN_COMPILER_CODEGEN_CPU_EMIT_H_
#define KILN_COMPILER_CODEGEN_CPU_EMIT_H_

#include "compiler/codegen/target.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/profile_layout.h"

typedef struct CpuEmitOptions {
  const ProfileLayout *const *profiles;  // One for each function, or null for no counters.
  const char *dump_directory;            // Null, or where the optimised LLVM IR goes.
  int64_t jobs;                          // The most threads to use; 0 for one for each CPU.
  bool has_weights_file;                 // The code finds them through its KilnCall.
} CpuEmitOptions;

// Adds a KilnEntry for each function, and their kernels, to `module`, optimised, and stores the
// weights' size. weights_emit_object then makes the object.
bool cpu_emit(const Target *target, const Plan *plan, const CpuEmitOptions *options,
              LLVMModuleRef module, int64_t *weight_bytes, Diagnostics *diagnostics);

#endif
