// Ties a header to its own objects. Two models may have the same entry point, class and interface,
// so the header reaches each descriptor by a name that holds a hash of the objects:
//
//   entry_3f9c0a51d27be846_model   is what the header uses, and
//   entry_model                    is the same thing, for programs that name it.
#ifndef KILN_COMPILER_CODEGEN_FINGERPRINT_H_
#define KILN_COMPILER_CODEGEN_FINGERPRINT_H_

#include <llvm-c/Core.h>

#include "compiler/codegen/target.h"

// Adds a constant under both names. The hash is a blank until fingerprint_stamp fills it in.
void fingerprint_add_global(LLVMModuleRef module, const char *entry_point, const char *part,
                            LLVMValueRef value, Arena *arena);

// Hashes the objects and `options`, writes the hash into their symbols' names, and returns it.
const char *fingerprint_stamp(const char *entry_point, const ObjectFile *objects, int count,
                              const char *options, Arena *arena);

#endif
