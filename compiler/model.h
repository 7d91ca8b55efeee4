// Chooses the importer for a user's model.
#ifndef KILN_COMPILER_MODEL_H_
#define KILN_COMPILER_MODEL_H_

#include "compiler/hlo/function.h"
#include "compiler/import/saved_model/saved_model.h"
#include "compiler/support/diagnostics.h"

// The fields have the names of the command's flags. Null means "not given".
typedef struct ModelOptions {
  const char *graph;
  const char *config;
  const char *freeze_saver;
  // Its checkpoint_path serves a GraphDef too, and its batch_size and input_shapes serve ONNX.
  // Those two serve StableHLO, and with its signature_def_key TFLite.
  SavedModelOptions saved_model;
  StringVector dims, input_values;  // For ONNX, as `outputs` is. The first serves StableHLO too.
  const char *outputs;
  StringVector caches;    // For ONNX.
  StringVector weights;   // Files whose tensors take the place of arguments.
  const char *callbacks;  // For StableHLO.
  Text *symbolic_shapes;  // No flag: null, or a report in which to list them.
} ModelOptions;

// As its graph, or as its SavedModel.
void model_set_path(ModelOptions *model, const char *path);

// Reports flags that do not go together. model_import does so too.
bool model_check_options(const ModelOptions *options, Diagnostics *diagnostics);
bool model_is_graph_def(const ModelOptions *options);
bool model_is_hlo(const ModelOptions *options);
bool model_is_tflite(const ModelOptions *options);
bool model_is_stablehlo(const ModelOptions *options);

// `unsupported_ops` may be null.
bool model_import(Arena *arena, const ModelOptions *options, HloFunction *imported,
                  StringVector *unsupported_ops, Diagnostics *diagnostics);

// The file that names the model's arguments and results, for messages.
const char *model_interface_path(const ModelOptions *options);

#endif
