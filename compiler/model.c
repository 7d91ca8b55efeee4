#include "compiler/model.h"

#include <string.h>

#include "compiler/import/hlo/import.h"
#include "compiler/import/jax/exported.h"
#include "compiler/import/mlir/bytecode/reader.h"
#include "compiler/import/onnx/import.h"
#include "compiler/import/saved_model/variables.h"
#include "compiler/import/stablehlo/import.h"
#include "compiler/import/tensorflow/import.h"
#include "compiler/import/tflite/import.h"
#include "compiler/import/weights/bind.h"
#include "compiler/support/file_kind.h"
#include "compiler/support/proto.h"
#include "compiler/support/text_file.h"

// One model on its way in. `unsupported_ops` may be null.
typedef struct Import {
  Arena *arena;
  const ModelOptions *options;
  HloFunction *imported;
  StringVector *unsupported_ops;
  Diagnostics *diagnostics;
} Import;

static bool import_saved_model(const Import *i) {
  return saved_model_import(i->arena, &i->options->saved_model, i->imported, i->unsupported_ops,
                            i->diagnostics);
}

static bool import_graph_def(const Import *i) {
  const ModelOptions *options = i->options;
  const FileKind *kind = options->config ? NULL : file_kind_at(options->graph);
  if (!options->config && !(kind && strcmp(kind->name, "GraphDef") == 0)) {
    // It may be no graph at all, which reading it will say.
    Kiln__GraphDef *graph = tf_read_graph(options->graph, i->diagnostics);
    if (!graph) return false;
    proto_free(graph);
  }
  if (!options->config) {
    return report_error(i->diagnostics,
                        "%s: a graph needs --config, which names its feeds and fetches; `kiln "
                        "inspect --out_config` writes one to start from",
                        options->graph);
  }
  const SavedModelOptions *given = &options->saved_model;
  const FreezeFiles files = {options->graph,        options->config,     given->checkpoint_path,
                             options->freeze_saver, given->input_shapes, given->bounds,
                             given->shared_state};
  return freeze_and_import(i->arena, &files, i->imported, i->unsupported_ops, i->diagnostics);
}

static StablehloCallbacks callbacks_of(const ModelOptions *options) {
  const char *word = options->callbacks ? options->callbacks : "";
  if (strcmp(word, "fail") == 0) return STABLEHLO_FAIL_AT_CALLBACKS;
  return strcmp(word, "drop") == 0 ? STABLEHLO_DROP_CALLBACKS : STABLEHLO_REFUSE_CALLBACKS;
}

static StablehloOptions stablehlo_options(const ModelOptions *given) {
  return (StablehloOptions){.input_shapes = given->saved_model.input_shapes,
                            .dims = given->dims,
                            .batch_size = given->saved_model.batch_size,
                            .callbacks = callbacks_of(given),
                            .symbolic_shapes = given->symbolic_shapes};
}

// Text that did not import may be of another kind, about which the parser's error says nothing.
static void explain_text(const Import *i, Bytes text, const char *own_kind) {
  const FileKind *kind = file_kind_guess(text);
  if (!kind || strcmp(kind->name, own_kind) == 0) return;
  i->diagnostics->errors.count--;
  report_error(i->diagnostics, "%s: %s", i->options->graph, kind->advice);
}

static bool import_stablehlo_text(const Import *i) {
  const char *path = i->options->graph;
  Bytes text;
  if (!text_file_read(path, &text, i->diagnostics)) return false;
  const StablehloOptions options = stablehlo_options(i->options);
  bool ok = stablehlo_import(i->arena, path, text.data, &options, i->imported, i->unsupported_ops,
                             i->diagnostics);
  if (!ok) explain_text(i, text, "MLIR");
  file_free(&text);
  return ok;
}

static bool import_binary_mlir(const Import *i, MlirModule (*read)(Scanner *s, Bytes bytes)) {
  const char *path = i->options->graph;
  Bytes bytes;
  if (!file_read(path, &bytes, i->diagnostics)) return false;
  Scanner s = {.arena = arena_create()};
  const MlirModule source = read(&s, bytes);
  const StablehloOptions options = stablehlo_options(i->options);
  bool ok = stablehlo_import_module(i->arena, path, &s, &source, &options, i->imported,
                                    i->unsupported_ops, i->diagnostics);
  arena_destroy(s.arena);
  file_free(&bytes);
  return ok;
}

static bool import_bytecode(const Import *i) { return import_binary_mlir(i, mlir_read_bytecode); }

static bool import_jax_export(const Import *i) { return import_binary_mlir(i, jax_read_exported); }

static bool import_hlo_text(const Import *i) {
  const char *path = i->options->graph;
  Bytes text;
  if (!text_file_read(path, &text, i->diagnostics)) return false;
  bool ok = hlo_import(i->arena, path, text.data, i->imported, i->diagnostics);
  if (!ok) explain_text(i, text, "HLO");
  file_free(&text);
  return ok;
}

static bool import_onnx(const Import *i) {
  const ModelOptions *given = i->options;
  const OnnxOptions options = {given->saved_model.batch_size,
                               given->saved_model.input_shapes,
                               given->dims,
                               given->input_values,
                               given->outputs,
                               given->saved_model.bounds,
                               given->caches};
  return onnx_import_file(i->arena, given->graph, &options, i->imported, i->unsupported_ops,
                          i->diagnostics);
}

static bool import_tflite(const Import *i) {
  const SavedModelOptions *given = &i->options->saved_model;
  const TfliteOptions options = {given->signature_def_key, given->batch_size, given->input_shapes,
                                 given->bounds, given->shared_state};
  return tflite_import_file(i->arena, i->options->graph, &options, i->imported, i->unsupported_ops,
                            i->diagnostics);
}

typedef struct Importer {
  const char *suffix;
  bool (*import)(const Import *import);
  bool takes_config;  // Otherwise the file has its own interface.
  bool has_pytrees;   // Its arguments are named as JAX names them.
} Importer;

// The formats of --graph. The last takes any file that is in no other.
static const Importer IMPORTERS[] = {
    {".mlir", import_stablehlo_text, false, true}, {".mlirbc", import_bytecode, false, true},
    {".jax", import_jax_export, false, true},      {".hlo", import_hlo_text, false, true},
    {".onnx", import_onnx, false, false},          {".tflite", import_tflite, false, false},
    {".pb", import_graph_def, true, false},
};

static const Importer *importer_by_suffix(const char *name) {
  for (int i = 0; i < COUNT_OF(IMPORTERS); i++) {
    if (path_has_suffix(name, IMPORTERS[i].suffix)) return &IMPORTERS[i];
  }
  return NULL;
}

static const Importer *importer_by_contents(const char *graph) {
  const FileKind *kind = file_kind_at(graph);
  return kind && kind->suffix ? importer_by_suffix(kind->suffix) : NULL;
}

static const Importer *importer_of(const char *graph) {
  const Importer *importer = importer_by_contents(graph);
  if (!importer) importer = importer_by_suffix(graph);
  return importer ? importer : &IMPORTERS[COUNT_OF(IMPORTERS) - 1];
}

// The importer of SavedModels knows what to say about Keras's files.
void model_set_path(ModelOptions *model, const char *path) {
  const bool is_keras = path_has_suffix(path, ".keras") || path_has_suffix(path, ".h5");
  const bool is_saved_model = path_is_directory(path) || (is_keras && !importer_by_contents(path));
  *(is_saved_model ? &model->saved_model.directory : &model->graph) = path;
}

bool model_is_hlo(const ModelOptions *options) {
  return options->graph && importer_of(options->graph)->import == import_hlo_text;
}

bool model_is_graph_def(const ModelOptions *options) {
  return options->graph && importer_of(options->graph)->import == import_graph_def;
}

bool model_is_tflite(const ModelOptions *options) {
  return options->graph && importer_of(options->graph)->import == import_tflite;
}

bool model_is_stablehlo(const ModelOptions *options) {
  const Importer *importer = options->graph ? importer_of(options->graph) : NULL;
  return importer && importer->has_pytrees && importer->import != import_hlo_text;
}

// The flags that only ONNX and StableHLO take.
static bool check_format_flags(const ModelOptions *options, bool is_onnx,
                               Diagnostics *diagnostics) {
  const char *path = options->graph ? options->graph : options->saved_model.directory;
  const bool is_stablehlo = model_is_stablehlo(options);
  if (options->callbacks && callbacks_of(options) == STABLEHLO_REFUSE_CALLBACKS)
    return report_error(diagnostics, "--callbacks=%s: expected fail or drop", options->callbacks);
  if (!path) return true;
  if (options->callbacks && !is_stablehlo)
    return report_error(diagnostics, "%s: --callbacks is for a StableHLO program", path);
  if (options->saved_model.bounds.count > 0 && is_stablehlo)
    return report_error(diagnostics, "%s: no size in it depends on data, so it takes no --bound",
                        path);
  return is_onnx ||
         !((options->dims.count > 0 && !is_stablehlo) || options->input_values.count > 0 ||
           options->outputs) ||
         report_error(diagnostics,
                      "%s: --dim, --input_value and --outputs are for an ONNX model; StableHLO "
                      "takes only --dim",
                      path);
}

bool model_check_options(const ModelOptions *options, Diagnostics *diagnostics) {
  const SavedModelOptions *saved = &options->saved_model;
  for (int i = 0; i < saved->bounds.count; i++) {
    if (sized_parse_bound(diagnostics->arena, saved->bounds.at[i], NULL, &(int64_t){0})) continue;
    return report_error(diagnostics,
                        "--bound=%s: expected a tensor and its greatest size, as in boxes:100",
                        saved->bounds.at[i]);
  }
  const bool is_onnx = options->graph && importer_of(options->graph)->import == import_onnx;
  if (!check_format_flags(options, is_onnx, diagnostics)) return false;
  if (saved->directory) {
    return !(options->graph || options->config || options->freeze_saver) ||
           report_error(diagnostics,
                        "%s: a SavedModel takes no --graph, --config or --freeze_saver",
                        saved->directory);
  }
  const char *graph = options->graph;
  if (!graph)
    return report_error(diagnostics, "no model was given: --graph or --saved_model is required");
  if (path_is_directory(graph))
    return report_error(diagnostics, "%s: it is a directory: give a SavedModel with --saved_model",
                        graph);
  bool config_is_guessed = model_is_graph_def(options) && !options->config;
  const bool is_tflite = model_is_tflite(options);
  if (saved->tag_set || (saved->signature_def_key && !is_tflite) || saved->variables_to_feed) {
    return report_error(diagnostics,
                        "%s: --tag_set, --signature_def_key and --variables_to_feed are for a "
                        "SavedModel; a TFLite model takes only --signature_def_key",
                        graph);
  }
  const bool has_open_shapes = is_onnx || is_tflite || model_is_stablehlo(options);
  if (!has_open_shapes && saved->batch_size && !config_is_guessed) {
    return report_error(
        diagnostics, "%s: --batch_size is for a SavedModel, or an ONNX, TFLite or StableHLO model",
        graph);
  }
  if (!has_open_shapes && !options->config && saved->input_shapes.count + saved->bounds.count > 0) {
    return report_error(diagnostics,
                        "%s: --input_shape and --bound are for a SavedModel, a graph with a "
                        "config, or an ONNX or TFLite model; StableHLO takes only --input_shape",
                        graph);
  }
  if (saved->checkpoint_path && !model_is_graph_def(options)) {
    return report_error(diagnostics, "%s: it has no variables for --checkpoint_path", graph);
  }
  return !options->freeze_saver || saved->checkpoint_path ||
         report_error(diagnostics, "%s: --freeze_saver needs --checkpoint_path",
                      options->freeze_saver);
}

bool model_import(Arena *arena, const ModelOptions *options, HloFunction *imported,
                  StringVector *unsupported_ops, Diagnostics *diagnostics) {
  if (!model_check_options(options, diagnostics)) return false;
  const Import import = {arena, options, imported, unsupported_ops, diagnostics};
  if (options->saved_model.directory)
    return import_saved_model(&import) &&
           weights_bind(imported, false, options->weights, diagnostics);
  const Importer *importer = importer_of(options->graph);
  if (options->config && !importer->takes_config) {
    return report_error(diagnostics,
                        "%s: it is a %s file, which has its own interface, and takes no --config",
                        options->graph, importer->suffix);
  }
  return importer->import(&import) &&
         weights_bind(imported, importer->has_pytrees, options->weights, diagnostics);
}

const char *model_interface_path(const ModelOptions *options) {
  if (options->saved_model.directory) return options->saved_model.directory;
  return options->config ? options->config : options->graph;
}
