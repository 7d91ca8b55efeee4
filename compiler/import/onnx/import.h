// Imports an ONNX model.
#ifndef KILN_COMPILER_IMPORT_ONNX_IMPORT_H_
#define KILN_COMPILER_IMPORT_ONNX_IMPORT_H_

#include "compiler/hlo/function.h"
#include "compiler/support/file.h"

// The fields have the names of the command's flags. All may be null, empty or 0.
typedef struct OnnxOptions {
  int64_t batch_size;         // For each unknown leading dimension. By default 1.
  StringVector input_shapes;  // Each is "NAME:1,2,..3".
  StringVector dims;          // Each is "NAME:4" or "NAME:..4".
  StringVector input_values;  // Each is "NAME:VALUE".
  const char *outputs;        // Names joined by commas.
  StringVector bounds;        // Each is "TENSOR:100".
  StringVector caches;        // Each is "INPUT:OUTPUT".
} OnnxOptions;

// `unsupported_ops` may be null.
bool onnx_import_file(Arena *arena, const char *path, const OnnxOptions *options,
                      HloFunction *imported, StringVector *unsupported_ops,
                      Diagnostics *diagnostics);
// The same for a file that has been read. External data is still looked for beside `path`.
bool onnx_import(Arena *arena, const char *path, Bytes contents, const OnnxOptions *options,
                 HloFunction *imported, StringVector *unsupported_ops, Diagnostics *diagnostics);

#endif
