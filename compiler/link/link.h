// Links objects into an ELF shared library for x86-64 or AArch64, so that users need no linker.
//
// It is only for kiln's own objects, and trusts them to be well-formed. They must be
// position-independent, and may call what glibc 2.28 has. Anything else is an error.
#ifndef KILN_COMPILER_LINK_LINK_H_
#define KILN_COMPILER_LINK_LINK_H_

#include "compiler/support/file.h"

typedef struct LinkExport {
  const char *name;    // In the library.
  const char *symbol;  // The function, in the objects.
} LinkExport;

typedef struct LinkInputs {
  VECTOR(Bytes) objects;
  VECTOR(LinkExport) exports;  // Nothing else is visible, or can be replaced by another library.
} LinkInputs;

// Adds all of its objects.
void link_add_archive(LinkInputs *inputs, Bytes archive, Arena *arena);

// The library is in the diagnostics' arena.
bool link_shared_library(const LinkInputs *inputs, Bytes *library, Diagnostics *diagnostics);

#endif
