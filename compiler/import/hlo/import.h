// HLO text, as XLA and JAX print it, as a program.
#ifndef KILN_COMPILER_IMPORT_HLO_IMPORT_H_
#define KILN_COMPILER_IMPORT_HLO_IMPORT_H_

#include "compiler/hlo/function.h"
#include "compiler/support/diagnostics.h"

bool hlo_import(Arena *arena, const char *path, const char *text, HloFunction *imported,
                Diagnostics *diagnostics);

#endif
