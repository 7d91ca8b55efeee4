#include "compiler/import/saved_model/saved_model.h"

#include <string.h>

#include "compiler/import/saved_model/meta_graph.h"
#include "compiler/import/saved_model/nodes.h"
#include "compiler/import/saved_model/signature.h"
#include "compiler/import/saved_model/variables.h"
#include "compiler/support/proto.h"

static const char *or_default(const char *option, const char *fallback) {
  return option && *option ? option : fallback;
}

static StringVector split_list(Arena *arena, const char *list) {
  StringVector items = {0};
  while (*(list += strspn(list, ", "))) {
    size_t length = strcspn(list, ", ");
    VECTOR_PUSH(arena, &items, arena_strndup(arena, list, length));
    list += length;
  }
  return items;
}

static StringVector needed_variables(Arena *arena, const Kiln__GraphDef *graph,
                                     const TfInterface *interface) {
  NodeVector needed = nodes_needed(arena, graph, interface);
  StringVector names = {0};
  for (int i = 0; i < needed.count; i++) {
    if (!node_is_variable(needed.at[i])) continue;
    VECTOR_PUSH(arena, &names, arena_strdup(arena, needed.at[i]->name));
  }
  return names;
}

static bool add_fed_variables(Arena *arena, const Kiln__GraphDef *graph, const char *list,
                              TfInterface *interface, Diagnostics *diagnostics) {
  StringVector fed = strcmp(list, "all") == 0 ? needed_variables(arena, graph, interface)
                                              : split_list(arena, list);
  Map nodes = nodes_by_name(arena, graph->node, graph->n_node), names = {.arena = arena};
  for (int i = 0; i < fed.count; i++) {
    const Kiln__NodeDef *node = map_get_string(&nodes, fed.at[i]);
    if (!node || !node_is_variable(node)) {
      return report_error(diagnostics,
                          "%s: --variables_to_feed names '%s', which is not a variable; "
                          "`kiln inspect` lists them",
                          interface->path, fed.at[i]);
    }
    TfVariable variable = {
        .node = fed.at[i], .name = accessor_name(&names, "param_", fed.at[i]), .mode = TF_FED};
    VECTOR_PUSH(arena, &interface->variables, variable);
  }
  return true;
}

typedef struct Choice {
  const char *path;
  const Kiln__MetaGraphDef *meta_graph;
  const char *key;
  const Kiln__SignatureDef *signature;
} Choice;

static bool choose(const Kiln__SavedModel *model, const SavedModelOptions *options, Choice *choice,
                   Diagnostics *diagnostics) {
  const char *tags = or_default(options->tag_set, model->n_meta_graphs > 1 ? "serve" : NULL);
  choice->meta_graph =
      tags ? find_meta_graph(model, split_list(diagnostics->arena, tags), choice->path, diagnostics)
           : model->meta_graphs[0];
  if (!choice->meta_graph) return false;
  choice->key = or_default(options->signature_def_key, "serving_default");
  choice->signature = find_signature(choice->meta_graph, choice->key, choice->path, diagnostics);
  return choice->signature != NULL;
}

static bool import_signature(Arena *arena, const Choice *choice, const SavedModelOptions *options,
                             HloFunction *imported, StringVector *unsupported_ops,
                             Diagnostics *diagnostics) {
  const Kiln__MetaGraphDef *meta_graph = choice->meta_graph;
  const char *own_checkpoint = arena_printf(arena, "%s/variables/variables", options->directory);
  CheckpointedGraph source = {
      .path = choice->path,
      .graph = meta_graph->graph_def,
      .checkpoint_path = or_default(options->checkpoint_path, own_checkpoint),
      .restore_op = meta_graph->saver_def ? meta_graph->saver_def->restore_op_name : NULL};
  TfInterface interface = signature_interface(arena, choice->signature);
  interface.path = choice->path;
  interface.shared_state = options->shared_state;
  interface.initializers = meta_graph_initializers(arena, meta_graph);
  return signature_resolve_shapes(choice->signature, options, &interface, diagnostics) &&
         add_fed_variables(arena, source.graph, or_default(options->variables_to_feed, ""),
                           &interface, diagnostics) &&
         import_with_checkpoint(arena, &source, &interface, imported, unsupported_ops, diagnostics);
}

bool saved_model_import(Arena *arena, const SavedModelOptions *options, HloFunction *imported,
                        StringVector *unsupported_ops, Diagnostics *diagnostics) {
  Choice choice = {0};
  Kiln__SavedModel *model = saved_model_read(options->directory, &choice.path, diagnostics);
  bool ok = model && choose(model, options, &choice, diagnostics) &&
            import_signature(arena, &choice, options, imported, unsupported_ops, diagnostics);
  proto_free(model);
  return ok;
}

bool saved_model_describe(const SavedModelOptions *options, Text *text, Diagnostics *diagnostics) {
  Choice choice = {0};
  Kiln__SavedModel *model = saved_model_read(options->directory, &choice.path, diagnostics);
  if (!model) return false;
  for (size_t i = 0; i < model->n_meta_graphs; i++)
    meta_graph_describe(model->meta_graphs[i], text);
  bool ok = choose(model, options, &choice, diagnostics);
  if (ok) {
    text_printf(text, "\nThe rest is about the signature %s.\n", choice.key);
    TfInterface interface = signature_interface(text->arena, choice.signature);
    describe_variables(choice.meta_graph->graph_def, &interface, text);
  }
  proto_free(model);
  return ok;
}
