#include "compiler/import/saved_model/variables.h"

#include <string.h>

#include "compiler/import/checkpoint/checkpoint.h"
#include "compiler/import/saved_model/restore.h"
#include "compiler/import/tensorflow/tensor.h"
#include "compiler/support/proto.h"
#include "proto/saved_model.pb-c.h"

// A variable of strings is left for the importer to refuse, with the op that reads it.
static bool is_numeric_variable(const Kiln__NodeDef *node) {
  return node_is_variable(node) && tf_element_type(node_declared_type(node)) != HLO_TYPE_COUNT;
}

static TfInterface with_needed_variables(Arena *arena, const Kiln__GraphDef *graph,
                                         const TfInterface *interface) {
  TfInterface complete = *interface;
  complete.variables.at = NULL;
  complete.variables.count = complete.variables.capacity = 0;
  Map listed = {.arena = arena};
  for (int i = 0; i < interface->variables.count; i++) {
    map_put_string(&listed, interface->variables.at[i].node, &interface->variables.at[i]);
    VECTOR_PUSH(arena, &complete.variables, interface->variables.at[i]);
  }
  NodeVector needed = nodes_needed(arena, graph, interface);
  for (int i = 0; i < needed.count; i++) {
    const Kiln__NodeDef *node = needed.at[i];
    if (!is_numeric_variable(node) || map_get_string(&listed, node->name)) continue;
    TfVariable variable = {
        .node = arena_strdup(arena, node->name), .name = "", .mode = TF_AUTOMATIC};
    VECTOR_PUSH(arena, &complete.variables, variable);
  }
  return complete;
}

// The importer checks the value against the node. Here it is checked against the user's config.
static bool check_declaration(const TfVariable *variable, const char *path,
                              Diagnostics *diagnostics) {
  bool is_declared = variable->mode == TF_READ_ONLY || variable->mode == TF_WRITABLE;
  Arena *arena = diagnostics->arena;
  const HloShape *saved = &variable->value->shape;
  HloShape declared = hlo_array_shape(
      variable->type ? tf_element_type(tf_base_type(variable->type)) : saved->type, variable->dims);
  if (!is_declared || hlo_shape_equal(&declared, saved)) return true;
  return report_error(diagnostics, "%s: variable '%s' is declared as %s %s, but was saved as %s",
                      path, variable->node, tf_type_name(variable->type),
                      dims_string(arena, variable->dims), hlo_shape_string(arena, saved));
}

// The values belong to `scratch`. A variable that the user sets need not have been saved.
static bool load_values(Arena *scratch, const CheckpointedGraph *source, TfInterface *interface,
                        Diagnostics *diagnostics) {
  if (interface->variables.count == 0) return true;
  const Checkpoint *checkpoint = checkpoint_open(scratch, source->checkpoint_path, diagnostics);
  if (!checkpoint) return false;
  Map sources =
      restore_sources(scratch, source->graph, source->restore_op ? source->restore_op : "");
  for (int i = 0; i < interface->variables.count; i++) {
    TfVariable *variable = &interface->variables.at[i];
    RestoreSource by_name = {variable->node, ""};
    const RestoreSource *saved = map_get_string(&sources, variable->node);
    if (!source->restore_op && checkpoint_has(checkpoint, variable->node)) saved = &by_name;
    if (!saved && (variable->mode == TF_READ_ONLY || variable->mode == TF_WRITABLE)) continue;
    if (!saved) {
      return report_error(diagnostics, "%s: variable '%s' has no value: %s %s", source->path,
                          variable->node,
                          source->restore_op ? "the graph's saver does not restore it from"
                                             : "no tensor has its name in",
                          source->checkpoint_path);
    }
    variable->value = checkpoint_read(checkpoint, saved->key, saved->slice);
    if (!variable->value) return false;
    hlo_literal_release_with(scratch, variable->value);
    if (!check_declaration(variable, interface->path, diagnostics)) return false;
  }
  return true;
}

// A loader runs the initializers after it has restored the variables, so what they assign wins.
static bool check_initializers(Arena *arena, const CheckpointedGraph *source,
                               const TfInterface *interface, Diagnostics *diagnostics) {
  TfInterface initializing = {0};
  for (int i = 0; i < interface->initializers.count; i++) {
    VECTOR_PUSH(arena, &initializing.fetches,
                (TfFetch){.tensor = {interface->initializers.at[i], 0}});
  }
  Map variables = {.arena = arena};
  for (int i = 0; i < interface->variables.count; i++) {
    map_put_string(&variables, interface->variables.at[i].node, &interface->variables.at[i]);
  }
  NodeVector nodes = nodes_needed(arena, source->graph, &initializing);
  for (int i = 0; i < nodes.count; i++) {
    const Kiln__NodeDef *node = nodes.at[i];
    if (!strstr(node->op, "Assign") || node->n_input == 0) continue;
    const char *target = split_tensor_name(arena, node->input[0]).node;
    if (!map_get_string(&variables, target)) continue;
    return report_error(diagnostics,
                        "%s: variable '%s' is set by node '%s' when the model is loaded, and kiln "
                        "reads only the checkpoint: save its value there instead",
                        source->path, target, node->name);
  }
  return true;
}

bool read_variables(Arena *arena, Arena *value_arena, const CheckpointedGraph *source,
                    const TfInterface *interface, TfInterface *complete, Diagnostics *diagnostics) {
  *complete = with_needed_variables(arena, source->graph, interface);
  return check_initializers(value_arena, source, complete, diagnostics) &&
         load_values(value_arena, source, complete, diagnostics);
}

bool import_with_checkpoint(Arena *arena, const CheckpointedGraph *source,
                            const TfInterface *interface, HloFunction *imported,
                            StringVector *unsupported_ops, Diagnostics *diagnostics) {
  TfInterface complete = {0};
  Arena *scratch = arena_create();
  bool ok = read_variables(arena, scratch, source, interface, &complete, diagnostics) &&
            tf_import_graph(arena, source->path, source->graph, &complete, imported,
                            unsupported_ops, diagnostics);
  arena_destroy(scratch);
  return ok;
}

bool read_saver(Arena *arena, const char *path, const char **restore_op, Diagnostics *diagnostics) {
  if (!path) return true;
  Kiln__SaverDef *saver = proto_read_file(&kiln__saver_def__descriptor, path, diagnostics);
  if (!saver) return false;
  arena_defer(arena, proto_free, saver);
  *restore_op = saver->restore_op_name;
  return **restore_op ||
         report_error(diagnostics, "%s: not a SaverDef: it names no restore op", path);
}

bool read_freeze_files(Arena *arena, const FreezeFiles *files, CheckpointedGraph *source,
                       TfInterface *interface, Diagnostics *diagnostics) {
  *source = (CheckpointedGraph){.path = files->graph, .checkpoint_path = files->checkpoint};
  if (!tf_read_config(arena, files->config, interface, diagnostics) ||
      !tf_reshape_feeds(arena, files->input_shapes, interface, diagnostics) ||
      !read_saver(arena, files->saver, &source->restore_op, diagnostics)) {
    return false;
  }
  interface->bounds = files->bounds;
  interface->shared_state = files->shared_state;
  source->graph = tf_read_graph(files->graph, diagnostics);
  return source->graph != NULL;
}

bool freeze_and_import(Arena *arena, const FreezeFiles *files, HloFunction *imported,
                       StringVector *unsupported_ops, Diagnostics *diagnostics) {
  CheckpointedGraph source = {0};
  TfInterface interface = {0};
  bool ok = read_freeze_files(arena, files, &source, &interface, diagnostics) &&
            (files->checkpoint ? import_with_checkpoint(arena, &source, &interface, imported,
                                                        unsupported_ops, diagnostics)
                               : tf_import_graph(arena, files->graph, source.graph, &interface,
                                                 imported, unsupported_ops, diagnostics));
  proto_free((void *)source.graph);
  return ok;
}

void describe_variables(const Kiln__GraphDef *graph, const TfInterface *interface, Text *text) {
  NodeVector needed = nodes_needed(text->arena, graph, interface);
  const char *heading = "\nLive variables\n";
  for (int i = 0; i < needed.count; i++) {
    const Kiln__NodeDef *node = needed.at[i];
    if (!node_is_variable(node)) continue;
    text_printf(text, "%s  %s: %s %s\n", heading, node->name,
                tf_type_name(node_declared_type(node)),
                declared_shape_string(text->arena, node_declared_shape(node)));
    heading = "";
  }
}
