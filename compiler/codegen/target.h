// The machine that code is made for, and the way from an LLVM module to its object file.
#ifndef KILN_COMPILER_CODEGEN_TARGET_H_
#define KILN_COMPILER_CODEGEN_TARGET_H_

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#include "compiler/device/device.h"
#include "compiler/support/file.h"

typedef struct Target {
  const char *triple;  // Normalised.
  const char *cpu_name;
  const char *features;
  Device device;
  bool has_levels;  // It is any x86-64, so the code finds out which when it runs.
  LLVMContextRef context;
  LLVMTargetMachineRef machine;
} Target;

// Unlike Bytes it can be written, since an object is stamped with its hash after it is made.
typedef struct ObjectFile {
  char *data;
  size_t size;
} ObjectFile;

static inline Bytes object_bytes(ObjectFile object) {
  const Bytes bytes = {object.data, object.size};
  return bytes;
}

// A null or empty triple is the host's, and the CPU may be "native". Returns null, with an error,
// for what LLVM does not know and for big-endian targets. The arena releases the target.
Target *target_create(Arena *arena, const char *triple, const char *cpu_name, const char *features,
                      Diagnostics *diagnostics);

// The same target for another thread, with a context and a machine of its own.
Target *target_copy(const Target *target, Arena *arena);

// An empty module with the target's triple and data layout. The caller disposes of it.
LLVMModuleRef target_create_module(const Target *target, const char *name);

bool target_has_elf_objects(const Target *target, LLVMModuleRef module);

// The object is in memory that the arena releases. It is position-independent, except for
// WebAssembly and Arm firmware. Runs no IR optimisation.
bool target_emit_object(const Target *target, LLVMModuleRef module, Arena *arena,
                        ObjectFile *object, Diagnostics *diagnostics);
// The same as text.
bool target_emit_assembly(const Target *target, LLVMModuleRef module, Arena *arena, Bytes *assembly,
                          Diagnostics *diagnostics);

#endif
