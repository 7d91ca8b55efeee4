// Reads a model, binds it to its interface, runs it, and reports what went wrong.
#include "compiler/import/onnx/import.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/import/onnx/executor.h"
#include "compiler/import/onnx/interface.h"
#include "compiler/import/onnx/registry.h"
#include "compiler/import/onnx/unsupported.h"
#include "compiler/import/sizes/interface.h"
#include "compiler/support/file_kind.h"
#include "compiler/support/mapped_file.h"
#include "compiler/support/proto.h"

enum { MAX_REPORTED = 5 };

// What lasts from one attempt to the next.
typedef struct Import {
  Arena *arena, *scratch;
  const char *path;
  const OnnxOptions *options;
  HloFunction *imported;
  Diagnostics *diagnostics;
  OnnxLibrary *library;
  OnnxGraph *graph;
  OnnxExternalData external;
} Import;

static const char AGAIN[] = "Download or export it again";

// What is wrong with a model as a whole, or null.
static const char *model_problem(const Onnx__ModelProto *model) {
  if (!model->graph) return "it has no graph";
  return model->n_opset_import == 0 ? "it imports no opset, so it may be truncated" : NULL;
}

static Onnx__ModelProto *parse_model(const char *path, Bytes contents, Diagnostics *diagnostics) {
  Diagnostics parsing = {.arena = diagnostics->arena};
  Onnx__ModelProto *model =
      proto_parse_binary(&onnx__model_proto__descriptor, path, contents, &parsing);
  const char *problem = model ? model_problem(model) : NULL;
  if (model && !problem) return model;
  proto_free(model);
  const FileKind *kind = file_kind_guess(contents);
  if (kind && strcmp(kind->name, onnx__model_proto__descriptor.short_name) != 0) {
    report_error(diagnostics, "%s: cannot read it as an ONNX model: %s", path, kind->advice);
  } else if (problem) {
    report_error(diagnostics, "%s: cannot read it as an ONNX model: %s. %s", path,
                 contents.size == 0 ? "it is empty" : problem, AGAIN);
  } else {
    report_error(diagnostics, "%s. %s", parsing.errors.at[0], AGAIN);
  }
  return NULL;
}

// An old opset is refused op by op, because some ops have never changed.
static bool check_opset(const Import *import) {
  const Onnx__OperatorSetIdProto *opset = map_get_string(&import->library->opsets, "");
  return !opset || opset->version <= ONNX_NEWEST_OPSET ||
         report_error(
             import->diagnostics,
             "%s: it has opset %" PRId64
             ", and kiln reads %d to %d. Export it again with one of those: in PyTorch, set "
             "opset_version",
             import->path, opset->version, ONNX_OLDEST_OPSET, ONNX_NEWEST_OPSET);
}

static OnnxFrame *start_attempt(Import *import, bool prefers_unrolling, bool computes_sizes) {
  Arena *scratch = import->scratch;
  HloModule *module = hlo_module_create(import->arena, "onnx");
  module->entry = hlo_computation_create(module, "entry");
  *import->imported = (HloFunction){.module = module};
  ImportScope *entry =
      import_outermost_scope(scratch, import_constants_create(scratch), module->entry);
  sized_begin(scratch, import->imported, entry->constants, import->options->bounds, computes_sizes);
  sized_offer_input_values(import->imported);
  OnnxImporter *importer = ARENA_NEW(scratch, OnnxImporter);
  *importer = (OnnxImporter){.arena = scratch,
                             .library = import->library,
                             .external = &import->external,
                             .imported = import->imported,
                             .entry = entry,
                             .scope = entry,
                             .tensors.arena = scratch,
                             .quantisations.arena = scratch,
                             .prefers_unrolling = prefers_unrolling};
  OnnxFrame *frame = ARENA_NEW(scratch, OnnxFrame);
  *frame = (OnnxFrame){.importer = importer,
                       .graph = import->graph,
                       .scope = entry,
                       .prefix = "",
                       .values.arena = scratch};
  return frame;
}

static StringVector failures_of(Arena *arena, OnnxValues results) {
  StringVector failures = {0};
  for (int i = 0; i < results.count; i++) {
    if (results.at[i]->failure) VECTOR_PUSH(arena, &failures, results.at[i]->failure);
  }
  return failures;
}

static void report_distinct(const Import *import, StringVector messages, bool are_errors) {
  Map reported = {.arena = import->scratch};
  for (int i = 0; i < messages.count && reported.count < MAX_REPORTED; i++) {
    if (map_get_string(&reported, messages.at[i])) continue;
    map_put_string(&reported, messages.at[i], (void *)messages.at[i]);
    if (are_errors) {
      report_error(import->diagnostics, "%s: %s", import->path, messages.at[i]);
    } else {
      report_warning(import->diagnostics, "%s: %s", import->path, messages.at[i]);
    }
  }
}

static void discard(const HloModule *module) {
  for (int i = 0; i < module->computations.count; i++) {
    hlo_computation_reorder(module->computations.at[i], (HloVector){0});
  }
}

// A shape may depend on what a loop counts, which is a constant only if the loop is unrolled. So an
// attempt that lacked a constant is followed by one that unrolls all that it can. Only then
// are shapes left to be computed at run time.
static bool lower(Import *import, bool prefers_unrolling, bool computes_sizes) {
  OnnxFrame *frame = start_attempt(import, prefers_unrolling, computes_sizes);
  if (!onnx_bind_inputs(frame, import->path, import->options, import->diagnostics)) return false;
  const OnnxValues results = onnx_run_frame(frame);
  const OnnxImporter *importer = frame->importer;
  const StringVector failures = failures_of(import->scratch, results);
  if (failures.count == 0) {
    report_distinct(import, importer->warnings, false);
    return onnx_add_results(frame, results, import->path, import->diagnostics);
  }
  if (importer->has_met_unsupported_op) return false;
  if (!prefers_unrolling && importer->has_rolled_loop && importer->has_lacked_constant) {
    discard(import->imported->module);
    return lower(import, true, computes_sizes);
  }
  if (!computes_sizes && importer->has_lacked_constant) {
    discard(import->imported->module);
    return lower(import, false, true);
  }
  report_distinct(import, failures, true);
  return false;
}

static bool import_model(Import *import, const Onnx__ModelProto *model,
                         StringVector *unsupported_ops) {
  import->library = onnx_library_create(import->scratch, model);
  if (!check_opset(import)) return false;
  import->graph = onnx_main_graph(import->library, model->graph,
                                  onnx_split_outputs(import->scratch, import->options->outputs));
  if (import->graph->error) {
    return report_error(import->diagnostics, "%s: the graph is damaged: %s", import->path,
                        import->graph->error);
  }
  if (!onnx_check_outputs(import->graph, import->path, import->options, import->diagnostics)) {
    return false;
  }
  const OnnxOptions *options = import->options;
  const bool has_bounds = options->bounds.count > 0 || sized_any_varies(options->input_shapes) ||
                          sized_any_varies(options->dims);
  if (lower(import, false, has_bounds)) return true;
  const StringVector unsupported = onnx_report_unsupported(
      import->arena, import->library, import->graph, import->path, import->diagnostics);
  if (unsupported_ops) *unsupported_ops = unsupported;
  return false;
}

bool onnx_import(Arena *arena, const char *path, Bytes contents, const OnnxOptions *options,
                 HloFunction *imported, StringVector *unsupported_ops, Diagnostics *diagnostics) {
  Onnx__ModelProto *model = parse_model(path, contents, diagnostics);
  if (!model) return false;
  Arena *scratch = arena_create();
  Import import = {.arena = arena,
                   .scratch = scratch,
                   .path = path,
                   .options = options,
                   .imported = imported,
                   .diagnostics = diagnostics,
                   .external = {path, diagnostics, .files.arena = scratch}};
  const bool ok = import_model(&import, model, unsupported_ops);
  arena_destroy(scratch);
  proto_free(model);
  return ok;
}

bool onnx_import_file(Arena *arena, const char *path, const OnnxOptions *options,
                      HloFunction *imported, StringVector *unsupported_ops,
                      Diagnostics *diagnostics) {
  Bytes contents;
  const bool is_mapped =
      mapped_file_open(path, (int64_t)MAX_FILE_MIB << 20, &contents, diagnostics);
  if (!is_mapped && !file_read(path, &contents, diagnostics)) return false;
  const bool ok =
      onnx_import(arena, path, contents, options, imported, unsupported_ops, diagnostics);
  if (!is_mapped) file_free(&contents);
  return ok;
}
