#include <string.h>

#include "compiler/import/onnx/caches.h"
#include "compiler/import/onnx/interface.h"
#include "compiler/import/sizes/interface.h"
#include "compiler/support/spelling.h"

StringVector onnx_split_outputs(Arena *arena, const char *outputs) {
  StringVector names = {0};
  for (const char *name = outputs; name;) {
    const size_t length = strcspn(name, ",");
    VECTOR_PUSH(arena, &names, arena_strndup(arena, name, length));
    name = name[length] ? name + length + 1 : NULL;
  }
  return names;
}

static bool report_unknown_output(const OnnxGraph *graph, const char *path, const char *name,
                                  Diagnostics *diagnostics) {
  Spelling spelling = {.typed = name};
  for (size_t i = 0; i < graph->def->n_node; i++) {
    const Onnx__NodeProto *node = graph->def->node[i];
    if (*name && node->n_output > 0 && strcmp(onnx_text(node->name), name) == 0) {
      return report_error(diagnostics,
                          "%s: --outputs names '%s', which is a node; its tensor is '%s'", path,
                          name, node->output[0]);
    }
    for (size_t k = 0; k < node->n_output; k++) spelling_consider(&spelling, node->output[k]);
  }
  return report_error(
      diagnostics, "%s: --outputs names '%s', but the graph has no such tensor%s", path, name,
      spelling.nearest ? arena_printf(diagnostics->arena, "; the nearest is '%s'", spelling.nearest)
                       : "");
}

bool onnx_check_outputs(const OnnxGraph *graph, const char *path, const OnnxOptions *options,
                        Diagnostics *diagnostics) {
  if (graph->outputs.count == 0) {
    return report_error(diagnostics, "%s: the graph has no outputs: name some with --outputs",
                        path);
  }
  bool ok = true;
  for (int i = 0; options->outputs && i < graph->outputs.count; i++) {
    if (map_get_string(&graph->definitions, graph->outputs.at[i])) continue;
    ok = report_unknown_output(graph, path, graph->outputs.at[i], diagnostics);
  }
  return ok;
}

// A sequence is a result for each element, and an optional is its element or nothing.
static void add_result(HloFunction *imported, const char *name, const OnnxValue *value,
                       HloVector *roots) {
  Arena *arena = imported->module->arena;
  for (int i = 0; i < value->count; i++) {
    add_result(imported,
               value->kind == ONNX_SEQUENCE ? arena_printf(arena, "%s[%d]", name, i) : name,
               value->elements[i], roots);
  }
  if (value->kind != ONNX_TENSOR) return;
  name = arena_strdup(arena, name);
  VECTOR_PUSH(arena, &imported->results,
              (HloResult){.name = name, .node = name, .shape = value->tensor->shape});
  VECTOR_PUSH(arena, roots, value->tensor);
}

// Declared shapes are often stale, as after an input is resized, but a declared type never is.
static bool check_declared_types(const OnnxGraph *graph, OnnxValues values, const char *path,
                                 Diagnostics *diagnostics) {
  for (int i = 0; i < values.count && i < (int)graph->def->n_output; i++) {
    const Onnx__ValueInfoProto *info = graph->def->output[i];
    if (strcmp(onnx_text(info->name), graph->outputs.at[i]) != 0) continue;
    const int declared =
        info->type && info->type->tensor_type ? info->type->tensor_type->elem_type : 0;
    if (onnx_type_problem(declared) || values.at[i]->kind != ONNX_TENSOR) continue;
    if (values.at[i]->type == (OnnxType)declared) continue;
    return report_error(diagnostics, "%s: output '%s' is declared as %s, but the graph gives %s",
                        path, graph->outputs.at[i], onnx_type_name((OnnxType)declared),
                        onnx_type_name(values.at[i]->type));
  }
  return true;
}

bool onnx_add_results(const OnnxFrame *frame, OnnxValues values, const char *path,
                      Diagnostics *diagnostics) {
  if (!check_declared_types(frame->graph, values, path, diagnostics)) return false;
  OnnxImporter *importer = frame->importer;
  HloBuilder *b = &importer->entry->builder;
  HloVector roots = {0};
  for (int i = 0; i < values.count; i++) {
    const int before = roots.count;
    if (values.at[i]->kind != ONNX_TENSOR &&
        map_get_string(&importer->caches_by_output, frame->graph->outputs.at[i])) {
      return report_error(diagnostics, "%s: output '%s' is not a tensor, so it cannot be a cache's",
                          path, frame->graph->outputs.at[i]);
    }
    add_result(importer->imported, frame->graph->outputs.at[i], values.at[i], &roots);
    if (roots.count > before) continue;
    report_warning(diagnostics, "%s: output '%s' is always empty, so it has no result", path,
                   frame->graph->outputs.at[i]);
  }
  HloFunction *imported = importer->imported;
  for (int i = 0; i < roots.count; i++)
    imported->results.at[i].quantisation = onnx_quantisation_of(importer, roots.at[i]);
  for (int i = 0; i < imported->arguments.count; i++)
    imported->arguments.at[i].quantisation =
        onnx_quantisation_of(importer, b->computation->parameters.at[i]);
  onnx_donate_caches(importer, roots.at);
  if (importer->run_count) {
    VECTOR_PUSH(b->arena, &roots, hlo_add(b, importer->run_count, hlo_scalar_int(b, HLO_U64, 1)));
  }
  sized_close_results(b, &roots);
  hlo_computation_sweep(hlo_finish(b, hlo_tuple(b, roots.at, roots.count)));
  const char *fault = b->error ? b->error : hlo_function_finish_interface(imported);
  if (!fault) fault = sized_end(imported);
  return !fault || report_error(diagnostics, "%s: %s", path, fault);
}
