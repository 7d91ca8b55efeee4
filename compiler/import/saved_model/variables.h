// Imports a graph whose variables take their values from a checkpoint.
#ifndef KILN_COMPILER_IMPORT_SAVED_MODEL_VARIABLES_H_
#define KILN_COMPILER_IMPORT_SAVED_MODEL_VARIABLES_H_

#include "compiler/import/tensorflow/import.h"

typedef struct CheckpointedGraph {
  const char *path;
  const Kiln__GraphDef *graph;
  const char *checkpoint_path;  // Opened only if a variable is needed.
  const char *restore_op;       // Null if each variable is stored under its node's name.
} CheckpointedGraph;

// The interface, with every other variable that its fetches need after its own. Each gets its saved
// value, which belongs to `value_arena`.
bool read_variables(Arena *arena, Arena *value_arena, const CheckpointedGraph *source,
                    const TfInterface *interface, TfInterface *complete, Diagnostics *diagnostics);

// As tf_import_graph. The interface's variables start at their saved values. Any other that the
// fetches need is frozen or, if the graph assigns it, becomes state.
bool import_with_checkpoint(Arena *arena, const CheckpointedGraph *source,
                            const TfInterface *interface, HloFunction *imported,
                            StringVector *unsupported_ops, Diagnostics *diagnostics);

// Reads the restore op from a SaverDef file. Does nothing if `path` is null.
bool read_saver(Arena *arena, const char *path, const char **restore_op, Diagnostics *diagnostics);

typedef struct FreezeFiles {
  const char *graph, *config, *checkpoint;
  const char *saver;  // A SaverDef, or null.
  StringVector input_shapes, bounds, shared_state;
} FreezeFiles;

// The caller frees the graph.
bool read_freeze_files(Arena *arena, const FreezeFiles *files, CheckpointedGraph *source,
                       TfInterface *interface, Diagnostics *diagnostics);

// As import_with_checkpoint, from files.
bool freeze_and_import(Arena *arena, const FreezeFiles *files, HloFunction *imported,
                       StringVector *unsupported_ops, Diagnostics *diagnostics);

// Lists the variables that the fetches need, if there are any.
void describe_variables(const Kiln__GraphDef *graph, const TfInterface *interface, Text *text);

#endif
