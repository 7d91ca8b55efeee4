// A plan's steps as the runtime's thunks, and the kernels that they launch.
#ifndef KILN_COMPILER_CODEGEN_CUDA_THUNK_TABLE_H_
#define KILN_COMPILER_CODEGEN_CUDA_THUNK_TABLE_H_

#include <llvm-c/Core.h>

#include "compiler/codegen/cuda/memory_map.h"
#include "compiler/plan/profile_layout.h"
#include "compiler/support/diagnostics.h"

typedef struct ThunkTable {
  VECTOR(KilnThunk) thunks;
  VECTOR(int64_t) offsets;
  StringVector kernel_names;
} ThunkTable;

// Adds the kernels to the module. `profiles` has one for each function, or is null. Fails on a step
// too large to launch.
bool thunk_table_create(const Plan *plan, const MemoryMap *map,
                        const ProfileLayout *const *profiles, LLVMModuleRef module, Arena *arena,
                        ThunkTable *table, Diagnostics *diagnostics);

#endif
