// Links an object file into this process, so that what runs is what a user would link.
#ifndef KILN_COMPILER_CODEGEN_LOADER_H_
#define KILN_COMPILER_CODEGEN_LOADER_H_

#include "compiler/support/file.h"

typedef struct Loader Loader;

// The arena unloads them, and they must last until then. Returns null with an error.
Loader *loader_create(Arena *arena, const Bytes *objects, int count, Diagnostics *diagnostics);
// Gives the objects something of this program's. Call it before the first look-up.
bool loader_define(Loader *loader, const char *symbol, const void *address,
                   Diagnostics *diagnostics);
// The address of a global symbol, or null with an error.
void *loader_find(Loader *loader, const char *symbol, Diagnostics *diagnostics);

#endif
