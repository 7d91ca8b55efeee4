// A model's graphs and functions, checked and put in order. Each is prepared once, however often it
// is then lowered.
#ifndef KILN_COMPILER_IMPORT_ONNX_GRAPH_H_
#define KILN_COMPILER_IMPORT_ONNX_GRAPH_H_

#include "compiler/import/onnx/lowering.h"
#include "proto/onnx.pb-c.h"

typedef struct OnnxLibrary {
  Arena *arena;
  Map lowerings;  // As onnx_lowerings_by_name gives them.
  Map functions;  // From a domain, name and overload to a FunctionProto.
  Map opsets;     // From a domain to the model's OperatorSetIdProto.
  Map graphs;     // From a GraphProto or FunctionProto to its OnnxGraph.
} OnnxLibrary;

typedef struct OnnxNode {
  const Onnx__NodeProto *def;
  int index;         // In the file.
  const char *type;  // With its domain, unless that is ONNX's own.
  int opset;         // 0 if its domain is not imported.
  // If it has neither, it is unsupported.
  const OnnxLowering *lowering;
  const Onnx__FunctionProto *function;
  StringVector reads;  // Its inputs, and what its subgraphs take from around them.
  bool *is_output_used;
} OnnxNode;

// Where a name of a graph gets its value: from one of these, or else from an input.
typedef struct OnnxDefinition {
  OnnxNode *node;
  int output;
  const Onnx__TensorProto *dense;
  const Onnx__SparseTensorProto *sparse;
} OnnxDefinition;

typedef struct OnnxGraph {
  const Onnx__GraphProto *def;  // Null for a function.
  const Map *opsets;
  StringVector inputs;  // Without those that have an initialiser.
  StringVector outputs;
  Map definitions;
  VECTOR(OnnxNode *) nodes;  // Those that the outputs need, each after those that it reads.
  StringVector free_names;   // That it reads and does not define.
  bool was_lowered;
  bool was_passed_over;  // It is a branch that a constant condition did not choose.
  const char *error;
} OnnxGraph;

// Protobuf leaves out a string that is not set.
static inline const char *onnx_text(const char *text) { return text ? text : ""; }

OnnxLibrary *onnx_library_create(Arena *arena, const Onnx__ModelProto *model);

// With `outputs` in place of its own, unless there are none.
OnnxGraph *onnx_main_graph(OnnxLibrary *library, const Onnx__GraphProto *def, StringVector outputs);
OnnxGraph *onnx_function_graph(OnnxLibrary *library, const Onnx__FunctionProto *def);
// Of an attribute of a node that is in some graph's `nodes`.
OnnxGraph *onnx_subgraph(const OnnxLibrary *library, const Onnx__GraphProto *def);

// Its name, or else its first output's, after the path of the PyTorch module that it came from.
const char *onnx_node_name(Arena *arena, const Onnx__NodeProto *def);

#endif
