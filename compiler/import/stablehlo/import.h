// StableHLO text, as JAX prints it, as a program.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_IMPORT_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_IMPORT_H_

#include "compiler/hlo/function.h"
#include "compiler/support/diagnostics.h"

// `unsupported_ops` may be null.
bool stablehlo_import(Arena *arena, const char *path, const char *text, HloFunction *imported,
                      StringVector *unsupported_ops, Diagnostics *diagnostics);

#endif
