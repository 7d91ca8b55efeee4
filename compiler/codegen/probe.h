// Learns what a CPU can do by compiling a tiny function for it. LLVM's C API cannot expand a CPU's
// name into its features, and some unknown names end the process, so this happens in a child.
#ifndef KILN_COMPILER_CODEGEN_PROBE_H_
#define KILN_COMPILER_CODEGEN_PROBE_H_

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>

#include "compiler/support/text.h"

typedef LLVMTargetMachineRef MachineFactory(const void *context);

// The probe adds and fuses a multiply-add over 16 floats, and takes their floor. With narrow types
// it also sums products of bytes, and widens f16. If LLVM has no complaint, returns true with the
// probe's assembly in `output`; otherwise, with what LLVM said.
bool probe_machine(MachineFactory *create_machine, const void *context, bool with_narrow,
                   Text *output);

// Whether the CPU has an intrinsic that adds products of two vectors of `half` or `bfloat` to half
// as many floats.
bool probe_multiply(MachineFactory *create_machine, const void *context, const char *intrinsic,
                    const char *element, int floats, Arena *arena);

#endif
