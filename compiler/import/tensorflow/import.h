// Turns a TensorFlow graph into HLO.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_IMPORT_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_IMPORT_H_

#include "compiler/hlo/function.h"
#include "compiler/import/sizes/interface.h"
#include "compiler/support/diagnostics.h"
#include "proto/graph.pb-c.h"

typedef struct TfTensorName {
  const char *node;
  int output;
} TfTensorName;

typedef struct TfFeed {
  TfTensorName tensor;
  const char *name;  // "" if it has none.
  Dims dims;
  Kiln__DataType type;        // DT_INVALID leaves it to the graph.
  const GivenShape *varying;  // Null unless some of those dimensions are bounds.
} TfFeed;

typedef struct TfFetch {
  TfTensorName tensor;
  const char *name;
  const Dims *dims;     // Checked, unless null. -1 matches any size.
  Kiln__DataType type;  // Checked, unless DT_INVALID.
} TfFetch;

typedef enum TfVariableMode {
  TF_FROZEN,     // A constant. Assigning it is an error.
  TF_AUTOMATIC,  // A constant unless the graph assigns it: then HLO_STATE.
  TF_FED,        // HLO_VARIABLE, written if the graph assigns it.
  TF_READ_ONLY,  // HLO_VARIABLE that the graph must not assign.
  TF_WRITABLE,   // HLO_VARIABLE that the graph must assign.
} TfVariableMode;

typedef struct TfVariable {
  const char *node;  // A VarHandleOp, VariableV2 or Variable, outside any function.
  const char *name;
  TfVariableMode mode;
  // Borrowed for the call. The last three modes may do without: they then start as zeros of the
  // given type (DT_INVALID: the node's) and dimensions.
  HloLiteral *value;
  Kiln__DataType type;
  Dims dims;
} TfVariable;

// The program points to these strings, so they must last as long as the arena.
typedef struct TfInterface {
  const char *path;  // Where the interface was written down, for messages.
  VECTOR(TfFeed) feeds;
  VECTOR(TfFetch) fetches;
  VECTOR(TfVariable) variables;
  // Nodes that fill lookup tables. Only the parts that a table in use needs are looked at.
  StringVector initializers;
  StringVector bounds;  // Each is "NODE:100".
  StringVector
      shared_state;  // Automatic variables that are state even if nothing here assigns them.
} TfInterface;

// Returns false after reporting an error. If the fetches need ops that kiln lacks, one error lists
// them all, and `unsupported_ops`, unless null, receives their types, sorted.
// `path` names the graph in messages. The graph may be freed once this returns.
bool tf_import_graph(Arena *arena, const char *path, const Kiln__GraphDef *graph,
                     const TfInterface *interface, HloFunction *imported,
                     StringVector *unsupported_ops, Diagnostics *diagnostics);

// Files are text if their names end in .pbtxt, and otherwise binary.
// The graph is on the heap, because it holds the weights: pass it to proto_free.
Kiln__GraphDef *tf_read_graph(const char *path, Diagnostics *diagnostics);
bool tf_read_config(Arena *arena, const char *path, TfInterface *interface,
                    Diagnostics *diagnostics);

// Gives the feeds that `input_shapes` names, by name or by node, those shapes in place of a
// config's.
bool tf_reshape_feeds(Arena *arena, StringVector input_shapes, TfInterface *interface,
                      Diagnostics *diagnostics);

// The fetched nodes, sorted, without repeats and joined by commas.
const char *tf_fetch_nodes(Arena *arena, const TfInterface *interface);

#endif
