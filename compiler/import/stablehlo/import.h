// A module of StableHLO as a program.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_IMPORT_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_IMPORT_H_

#include "compiler/hlo/function.h"
#include "compiler/import/mlir/module.h"
#include "compiler/support/diagnostics.h"

// `unsupported_ops` may be null.
bool stablehlo_import(Arena *arena, const char *path, const char *text, HloFunction *imported,
                      StringVector *unsupported_ops, Diagnostics *diagnostics);
// The same for a module that has been read with `s`. An error that is already there is reported.
bool stablehlo_import_module(Arena *arena, const char *path, Scanner *s, const MlirModule *source,
                             HloFunction *imported, StringVector *unsupported_ops,
                             Diagnostics *diagnostics);

#endif
