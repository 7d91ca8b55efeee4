// Runs graphs, in the sense of importer.h.
#ifndef KILN_COMPILER_IMPORT_ONNX_EXECUTOR_H_
#define KILN_COMPILER_IMPORT_ONNX_EXECUTOR_H_

#include "compiler/import/onnx/importer.h"

// The frame's inputs must be among its values. Returns its outputs, of which some may have failed.
OnnxValues onnx_run_frame(OnnxFrame *frame);

// The graph in an attribute. Null, with an error, unless it has that many inputs and outputs.
OnnxGraph *onnx_graph_attribute(OnnxOp *op, const char *name, int inputs, int outputs);
// Runs such a graph, which has been checked, in the importer's current scope.
OnnxValues onnx_run_attribute(OnnxOp *op, const char *name, const OnnxValue *const *arguments);
// Fails with the first failure among them. Returns whether all is well.
bool onnx_expect_success(OnnxOp *op, OnnxValues values);

// The value in the importer's current scope.
const OnnxValue *onnx_localize(OnnxImporter *importer, const OnnxValue *value);

// Counts work, so that a short file cannot ask for a huge module. Fails if there has been too much.
bool onnx_spend(OnnxOp *op, int64_t work);

#endif
