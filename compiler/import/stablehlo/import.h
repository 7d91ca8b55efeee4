// A module of StableHLO as a program.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_IMPORT_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_IMPORT_H_

#include "compiler/hlo/function.h"
#include "compiler/import/mlir/module.h"
#include "compiler/support/diagnostics.h"

typedef enum StablehloCallbacks {
  STABLEHLO_REFUSE_CALLBACKS,
  STABLEHLO_FAIL_AT_CALLBACKS,
  STABLEHLO_DROP_CALLBACKS,  // One whose results are read fails the run all the same.
} StablehloCallbacks;

// The fields have the names of the command's flags.
typedef struct StablehloOptions {
  StringVector input_shapes, dims;
  int64_t batch_size;  // Or 0.
  StablehloCallbacks callbacks;
  Text *symbolic_shapes;  // Null, or a report in which to list them.
} StablehloOptions;

// `options` and `unsupported_ops` may be null.
bool stablehlo_import(Arena *arena, const char *path, const char *text,
                      const StablehloOptions *options, HloFunction *imported,
                      StringVector *unsupported_ops, Diagnostics *diagnostics);
// The same for a module that has been read with `s`. An error that is already there is reported.
bool stablehlo_import_module(Arena *arena, const char *path, Scanner *s, const MlirModule *source,
                             const StablehloOptions *options, HloFunction *imported,
                             StringVector *unsupported_ops, Diagnostics *diagnostics);

#endif
