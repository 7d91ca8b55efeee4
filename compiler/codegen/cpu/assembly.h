// Lets the assembly of several modules be joined, though LLVM writes each as a whole file.
#ifndef KILN_COMPILER_CODEGEN_CPU_ASSEMBLY_H_
#define KILN_COMPILER_CODEGEN_CPU_ASSEMBLY_H_

#include "compiler/support/file.h"

// Drops what a file may say only once. Appends .sNUMBER to every label that the text defines,
// wherever it is named, except for the functions, which other modules call.
Bytes assembly_make_joinable(Bytes assembly, const StringVector *functions, int number,
                             Arena *arena);

#endif
