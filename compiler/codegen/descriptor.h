// Writes the structures of runtime/abi.h into a module, as constants.
#ifndef KILN_COMPILER_CODEGEN_DESCRIPTOR_H_
#define KILN_COMPILER_CODEGEN_DESCRIPTOR_H_

#include <llvm-c/Core.h>

#include "compiler/hlo/program.h"
#include "compiler/support/file.h"
#include "runtime/abi.h"

// What a function needs besides its arguments and results.
typedef struct EntryPoint {
  int64_t arena_bytes;
  int64_t profile_counter_count;
  LLVMValueRef device, device_program;    // Null for the CPU, whose module defines a function.
  const KilnWeightsHeader *weights_file;  // Null if they are in the object. All have the same.
} EntryPoint;

const char *descriptor_model_symbol(Arena *arena, const char *entry_point);

// Adds the KilnModel, named after the first function, to the module that defines their code.
// There is an entry for each function.
void descriptor_add_model(LLVMModuleRef module, const HloProgram *program,
                          const EntryPoint *entries, Arena *arena);

// Adds the global KilnBytes ENTRY_POINT_PART.
void descriptor_add_bytes(LLVMModuleRef module, const char *entry_point, const char *part,
                          Bytes bytes, Arena *arena);

// What kiln_memory_bytes will return on the target, with the default options.
int64_t descriptor_memory_bytes(const HloProgram *program, const EntryPoint *entries,
                                int pointer_bytes);

#endif
