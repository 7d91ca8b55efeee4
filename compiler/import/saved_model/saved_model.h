// Imports one signature of a SavedModel, from TensorFlow 1 or 2.
#ifndef KILN_COMPILER_IMPORT_SAVED_MODEL_SAVED_MODEL_H_
#define KILN_COMPILER_IMPORT_SAVED_MODEL_SAVED_MODEL_H_

#include "compiler/hlo/function.h"
#include "compiler/support/diagnostics.h"

// All but the directory may be null, empty or 0.
typedef struct SavedModelOptions {
  const char *directory;
  const char *tag_set;            // Joined by commas. By default the only graph's, or "serve".
  const char *signature_def_key;  // By default "serving_default".
  const char *checkpoint_path;    // By default DIRECTORY/variables/variables.
  const char *variables_to_feed;  // "all", or node names joined by commas.
  int64_t batch_size;             // For each unknown leading dimension. By default 1.
  StringVector input_shapes;      // Each is "KEY:1,2,..3".
  StringVector bounds;            // Each is "NODE:100".
  // The identities of variables that another function assigns, and that must not be frozen here.
  StringVector shared_state;
} SavedModelOptions;

// Arguments are named feed_KEY, results fetch_KEY and fed variables param_NODE.
// `unsupported_ops` is as for tf_import_graph.
bool saved_model_import(Arena *arena, const SavedModelOptions *options, HloFunction *imported,
                        StringVector *unsupported_ops, Diagnostics *diagnostics);

// Lists every graph's signatures, and then the variables that the chosen one needs.
bool saved_model_describe(const SavedModelOptions *options, Text *text, Diagnostics *diagnostics);

#endif
