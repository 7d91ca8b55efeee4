// Makes a model's inputs into arguments or constants, as the flags say, and its outputs into
// results.
#ifndef KILN_COMPILER_IMPORT_ONNX_INTERFACE_H_
#define KILN_COMPILER_IMPORT_ONNX_INTERFACE_H_

#include "compiler/import/onnx/import.h"
#include "compiler/import/onnx/importer.h"

// In inputs.c. Gives the main graph's frame the values of its inputs.
bool onnx_bind_inputs(OnnxFrame *frame, const char *path, const OnnxOptions *options,
                      Diagnostics *diagnostics);

// In outputs.c. The names in --outputs, which may be null.
StringVector onnx_split_outputs(Arena *arena, const char *outputs);
bool onnx_check_outputs(const OnnxGraph *graph, const char *path, const OnnxOptions *options,
                        Diagnostics *diagnostics);
// Completes the function. None of the values has failed.
bool onnx_add_results(const OnnxFrame *frame, OnnxValues values, const char *path,
                      Diagnostics *diagnostics);

#endif
