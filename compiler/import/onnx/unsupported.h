// Finds all the ops that a model needs and kiln lacks, without lowering anything.
#ifndef KILN_COMPILER_IMPORT_ONNX_UNSUPPORTED_H_
#define KILN_COMPILER_IMPORT_ONNX_UNSUPPORTED_H_

#include "compiler/import/onnx/graph.h"
#include "compiler/support/diagnostics.h"

// Reports them in one error, if there are any. Returns their types, sorted, in `arena`.
StringVector onnx_report_unsupported(Arena *arena, OnnxLibrary *library, OnnxGraph *main_graph,
                                     const char *path, Diagnostics *diagnostics);

#endif
