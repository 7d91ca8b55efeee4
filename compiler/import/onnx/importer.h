// The importer's own state, which ops about the graph itself see too.
//
// Graphs are lowered by running them over values that are made of instructions. Functions and the
// chosen branches of constant conditions are thereby inlined. A node that cannot be lowered gives
// failed values, which spread to all that reads them and become an error only at a result.
#ifndef KILN_COMPILER_IMPORT_ONNX_IMPORTER_H_
#define KILN_COMPILER_IMPORT_ONNX_IMPORTER_H_

#include "compiler/hlo/function.h"
#include "compiler/import/onnx/graph.h"
#include "compiler/import/onnx/tensor.h"
#include "compiler/import/scope.h"

typedef struct OnnxImporter {
  Arena *arena;  // Lasts only as long as the import.
  OnnxLibrary *library;
  OnnxExternalData *external;
  HloFunction *imported;
  ImportScope *entry, *scope;
  Map tensors;        // From a dense or sparse tensor's proto to its OnnxTensor.
  Map quantisations;  // From an instruction to its HloQuantisation.
  // For caches.h. The first three lead to an OnnxCache, and the last is a set of instructions.
  Map caches_by_input, caches_by_output, cache_updaters, appended;
  HloVector trips;  // The trip numbers of the loops around the current node.
  Hlo *run_count;   // Null until a random op needs it.
  StringVector warnings;
  int64_t work;  // Nodes, trips and instructions so far.
  bool prefers_unrolling;
  bool has_rolled_loop, has_lacked_constant, has_met_unsupported_op;
} OnnxImporter;

// With any reference to an attribute of the enclosing function followed.
typedef struct OnnxAttribute {
  const char *name;
  const Onnx__AttributeProto *def;
  struct OnnxFrame *frame;  // Whose names it sees, if it is a graph.
} OnnxAttribute;

typedef VECTOR(OnnxAttribute) OnnxAttributes;

// One run of a graph.
typedef struct OnnxFrame {
  OnnxImporter *importer;
  OnnxGraph *graph;
  ImportScope *scope;        // Of all its values.
  struct OnnxFrame *outer;   // Whose names it sees. Null for the main graph and a function.
  struct OnnxFrame *caller;  // Whose node runs it.
  int depth;                 // Of callers.
  const Map *parameters;     // From a name to an OnnxAttribute, inside a function.
  const char *prefix;        // For its nodes' names: that of the call, inside a function.
  uint64_t hash;             // Of the nodes that led to it.
  Map values;
} OnnxFrame;

typedef struct OnnxNodeState {
  OnnxFrame *frame;
  const OnnxNode *node;
  OnnxAttributes attributes;
  const OnnxValue **inputs, **outputs;
} OnnxNodeState;

// The numbers of AttributeProto.AttributeType.
typedef enum OnnxAttributeKind {
  ONNX_FLOAT_ATTRIBUTE = 1,
  ONNX_INT_ATTRIBUTE = 2,
  ONNX_STRING_ATTRIBUTE = 3,
  ONNX_TENSOR_ATTRIBUTE = 4,
  ONNX_GRAPH_ATTRIBUTE = 5,
  ONNX_FLOATS_ATTRIBUTE = 6,
  ONNX_INTS_ATTRIBUTE = 7,
  ONNX_STRINGS_ATTRIBUTE = 8,
  ONNX_SPARSE_TENSOR_ATTRIBUTE = 11,
} OnnxAttributeKind;

static inline OnnxImporter *onnx_importer(const OnnxOp *op) { return op->node->frame->importer; }
static inline Arena *onnx_arena(const OnnxOp *op) { return onnx_importer(op)->arena; }

// In attributes.c.
OnnxAttributes onnx_resolve_attributes(OnnxFrame *frame, const Onnx__NodeProto *def);
void onnx_check_attributes(OnnxOp *op);
// Null if it is absent. Fails if it is of another kind.
const OnnxAttribute *onnx_find_attribute(OnnxOp *op, const char *name, OnnxAttributeKind kind);
// One of `dense` and `sparse` is null. A problem goes to the builder.
const OnnxValue *onnx_embed_tensor(OnnxImporter *importer, HloBuilder *b,
                                   const Onnx__TensorProto *dense,
                                   const Onnx__SparseTensorProto *sparse);

// In scales.c. A scale of 0 says that the levels have no one scale, as two that differ do.
void onnx_record_quantisation(OnnxImporter *importer, const Hlo *levels,
                              HloQuantisation quantisation);
HloQuantisation onnx_quantisation_of(const OnnxImporter *importer, const Hlo *levels);

// In lowering.c. These fail for anything else, and then give a harmless value.
const OnnxValue *onnx_plain_tensor(OnnxOp *op, const OnnxValue *value, const char *what);
const OnnxValue *onnx_sequence_input(OnnxOp *op, int index);
Hlo *onnx_scalar_of(OnnxOp *op, const OnnxValue *value, HloKind kind, const char *what);
// For a value that is not constant: "on the input 'x'", and what to do about it.
const char *onnx_describe_dependence(OnnxOp *op, const Hlo *x);

#endif
