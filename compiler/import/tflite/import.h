// Imports a TFLite model.
#ifndef KILN_COMPILER_IMPORT_TFLITE_IMPORT_H_
#define KILN_COMPILER_IMPORT_TFLITE_IMPORT_H_

#include "compiler/hlo/function.h"
#include "compiler/support/file.h"

// The fields have the names of the command's flags. All may be null, empty or 0.
typedef struct TfliteOptions {
  const char *signature_def_key;  // By default the first subgraph is taken.
  int64_t batch_size;             // For each leading dimension that may vary.
  StringVector input_shapes;      // Each is "NAME:1,2,3".
  StringVector bounds;            // Each is "TENSOR:100".
  StringVector shared_state;      // The identities of variables that another signature assigns.
} TfliteOptions;

// `unsupported_ops` may be null.
bool tflite_import_file(Arena *arena, const char *path, const TfliteOptions *options,
                        HloFunction *imported, StringVector *unsupported_ops,
                        Diagnostics *diagnostics);
// The same for a file that has been read.
bool tflite_import(Arena *arena, const char *path, Bytes contents, const TfliteOptions *options,
                   HloFunction *imported, StringVector *unsupported_ops, Diagnostics *diagnostics);

// Lists the model's signatures, if it has any.
bool tflite_describe(const char *path, Text *text, Diagnostics *diagnostics);

#endif
