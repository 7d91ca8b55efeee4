// The state of an import, and what the importer's own lowerings see beyond lowering.h.
//
// Importing runs the graph on symbolic values. Calls are inlined; a loop or a branch opens a scope,
// which becomes an HLO computation.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_IMPORTER_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_IMPORTER_H_

#include "compiler/import/scope.h"
#include "compiler/import/tensorflow/graph.h"
#include "compiler/import/tensorflow/value.h"

// A variable or a random counter whose value outlives a run.
typedef struct TfBinding {
  TfResource *resource;
  const TfValue *initial;
  const struct TfVariable *variable;  // Null for a counter.
  int argument;                       // -1 for a constant.
} TfBinding;

typedef struct TfImporter {
  Arena *arena;  // Freed when the import ends. What the program keeps is in its module's.
  TfLibrary *library;
  int producer;
  struct HloFunction *imported;
  ImportConstants *constants;
  Map *literals;              // By TensorProto.
  const Map *unrolled_loops;  // A set of their nodes' sources.
  Map resources;              // Those that outlive a call, by a name that says their kind.
  VECTOR(TfBinding) bindings;
  bool is_initializing;  // Running the initializers of tables.

  ImportScope *entry, *scope;
  struct TfJournal *journal;
  int journal_count;
  const struct TfGuard *guard;  // What must hold for the current node to run at all.
  Map guards;
  int loop_depth, call_depth;
  int64_t nodes_run;
} TfImporter;

// One run of a graph or a function.
typedef struct TfActivation {
  TfImporter *importer;
  const TfGraph *graph;
  const struct TfActivation *caller;
  const Kiln__NameAttrList *call;  // The function's name and attributes.
  TfValues arguments;
  struct TfNodeState *states;  // By the nodes' index.
  bool loop_continues;         // What LoopCond gives in the frame that is running.
} TfActivation;

typedef struct TfOutput {
  const TfValue *value;
  const struct TfGuard *guard;
} TfOutput;

typedef struct TfNodeState {
  TfActivation *activation;
  TfNode *node;
  const struct TfGuard *guard;
  TfValues inputs;
  VECTOR(TfOutput) outputs;
  const TfValue *failure;  // While the node runs, of values that it tried to use. Then its own.
  const HloSource *blamed_loop;  // The one that keeps an input from being known.
} TfNodeState;

static inline TfImporter *tf_importer(const TfOp *op) { return op->node->activation->importer; }
static inline Arena *tf_arena(const TfOp *op) { return tf_importer(op)->arena; }

const TfValue *tf_input_value(TfOp *op, int index);
void tf_set_output_value(TfOp *op, int index, const TfValue *value);
// Fails unless the value is of that kind. If it is a failure, the node's error is that one.
bool tf_expect_kind(TfOp *op, const TfValue *value, TfValueKind kind);
// A tensor, or a reference's value, in the current computation.
Hlo *tf_use_tensor(TfOp *op, const TfValue *value);
Hlo *tf_use_part(TfOp *op, const TfValue *value, int part);
// Fails, saying what it depends on, unless `x` is known. `what` names it in that message.
const HloLiteral *tf_require_constant(TfOp *op, const Hlo *x, const char *what);
// A failure whose message names this node.
const TfValue *tf_node_failure(const TfOp *op, const char *format, ...) PRINTF_LIKE(2);

// Null if it is absent, or after failing if it is of another kind.
const Kiln__AttrValue *tf_attr(TfOp *op, const char *name, Kiln__AttrValue__ValueCase kind);

#endif
