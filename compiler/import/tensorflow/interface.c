#include "compiler/import/tensorflow/interface.h"

#include <string.h>

#include "compiler/import/tensorflow/output_type.h"
#include "compiler/import/tensorflow/resource.h"
#include "compiler/import/tensorflow/scope.h"
#include "compiler/import/tensorflow/tensor.h"

// `kind` is "feed", "fetch" or "variable".
PRINTF_LIKE(4)
static bool fail(const TfBoundInterface *bound, const char *kind, const char *node,
                 const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *cause = arena_vprintf(bound->diagnostics->arena, format, arguments);
  va_end(arguments);
  const char *path = bound->interface->path ? bound->interface->path : bound->graph_path;
  return report_error(bound->diagnostics, "%s: %s '%s': %s", path, kind, node, cause);
}

static TfNode *find_node(const TfBoundInterface *bound, const char *kind, const char *name) {
  TfNode *node = tf_graph_find(bound->graph, name);
  if (node) return node;
  fail(bound, kind, name, "in %s, %s%s", bound->graph_path,
       tf_graph_describe_missing(bound->graph, name),
       strchr(name, ':') ? " (An output's number goes in output_index.)" : "");
  return NULL;
}

static bool bind_feed(TfBoundInterface *bound, int index) {
  const TfFeed *feed = &bound->interface->feeds.at[index];
  const char *name = feed->tensor.node;
  TfNode *node = find_node(bound, "feed", name);
  if (!node) return false;
  Kiln__DataType type = tf_output_type(node, feed->tensor.output);
  if (node->lowering && type && feed->type && tf_base_type(feed->type) != type) {
    return fail(bound, "feed", name, "its type is %s in the graph, not %s", tf_type_name(type),
                tf_type_name(feed->type));
  }
  if (feed->type) type = tf_base_type(feed->type);
  if (!type) {
    return fail(bound, "feed", name,
                "the graph does not give the type of output %d of this %s: check output_index, or "
                "add one such as `type: DT_FLOAT`",
                feed->tensor.output, node->def->op);
  }
  // For a string, running the graph finds a tensor to suggest.
  if (tf_element_type(type) == HLO_TYPE_COUNT && type != KILN__DATA_TYPE__DT_STRING) {
    return fail(bound, "feed", name, "a tensor of %s cannot be fed%s", tf_type_name(type),
                type == KILN__DATA_TYPE__DT_RESOURCE ? ": list a variable as `variable`" : "");
  }
  if (!dims_are_valid_sizes(feed->dims)) return fail(bound, "feed", name, "its shape is invalid");
  bound->feed_types[index] = type;
  return tf_graph_add_feed(bound->graph, (TfEdge){node, feed->tensor.output}, index) ||
         fail(bound, "feed", name, "output %d is fed twice", feed->tensor.output);
}

static bool is_argument(const TfVariable *variable) {
  return variable->mode != TF_FROZEN && variable->mode != TF_AUTOMATIC;
}

static bool bind_variable(TfBoundInterface *bound, int index, Map *keys) {
  const TfVariable *variable = &bound->interface->variables.at[index];
  const char *name = variable->node;
  const TfNode *node = find_node(bound, "variable", name);
  if (!node) return false;
  const char *op = node->def->op;
  if (strcmp(op, "VarHandleOp") != 0 && strcmp(op, "VariableV2") != 0 &&
      strcmp(op, "Variable") != 0 && strcmp(op, "_XlaAotOnlyVarHandleOp") != 0) {
    return fail(bound, "variable", name, "it is a %s, not a VarHandleOp or a VariableV2", op);
  }
  const char *key = tf_resource_key(bound->graph, node, TF_VARIABLE);
  const TfVariable *same = map_get_string(keys, key);
  if (same && (is_argument(same) || is_argument(variable))) {
    return fail(bound, "variable", name, "it is the same variable as '%s'", same->node);
  }
  map_put_string(keys, key, (void *)variable);

  const Kiln__AttrValue *dtype = tf_node_attribute(node, "dtype");
  bool is_declared = dtype && dtype->value_case == KILN__ATTR_VALUE__VALUE_TYPE;
  Kiln__DataType declared = is_declared ? dtype->type : variable->type;
  HloType type = tf_element_type(variable->type ? variable->type : declared);
  HloShape shape = variable->value ? variable->value->shape : hlo_array_shape(type, variable->dims);
  if (shape.type == HLO_TYPE_COUNT || !dims_are_valid_sizes(shape.dims) ||
      (!variable->value && !is_argument(variable))) {
    return fail(bound, "variable", name, "it needs a numeric type and a valid shape");
  }
  if (is_declared && shape.type != tf_element_type(declared)) {
    return fail(bound, "variable", name, "its type is %s in the graph, not %s",
                tf_type_name(declared), hlo_type_name(shape.type));
  }
  bound->variable_shapes[index] = shape;
  return true;
}

static bool *find_shared_state(Arena *arena, const TfInterface *interface) {
  Map shared = {.arena = arena};
  for (int i = 0; i < interface->shared_state.count; i++)
    map_put_string(&shared, interface->shared_state.at[i], arena);
  bool *is_state = ARENA_ARRAY(arena, bool, interface->variables.count);
  for (int i = 0; i < interface->variables.count; i++) {
    const TfVariable *variable = &interface->variables.at[i];
    is_state[i] = variable->mode == TF_AUTOMATIC && map_get_string(&shared, variable->node);
  }
  return is_state;
}

bool tf_bind_interface(TfBoundInterface *bound) {
  Arena *arena = bound->graph->library->arena;
  const TfInterface *interface = bound->interface;
  bound->feed_types = ARENA_ARRAY(arena, Kiln__DataType, interface->feeds.count);
  bound->variable_shapes = ARENA_ARRAY(arena, HloShape, interface->variables.count);
  bound->is_state = find_shared_state(arena, interface);
  for (int i = 0; i < interface->feeds.count; i++) {
    if (!bind_feed(bound, i)) return false;
  }
  for (int i = 0; i < interface->fetches.count; i++) {
    TfTensorName tensor = interface->fetches.at[i].tensor;
    TfNode *node = find_node(bound, "fetch", tensor.node);
    if (!node) return false;
    tf_graph_add_result(bound->graph, (TfEdge){node, tensor.output});
  }
  Map keys = {.arena = arena};
  for (int i = 0; i < interface->variables.count; i++) {
    if (!bind_variable(bound, i, &keys)) return false;
  }
  return true;
}

static const TfValue *add_feed(const TfBoundInterface *bound, TfImporter *importer, int index) {
  const TfFeed *feed = &bound->interface->feeds.at[index];
  if (bound->feed_types[index] == KILN__DATA_TYPE__DT_STRING) {
    const char *message = arena_printf(
        importer->arena, "feed '%s' holds strings, which cannot be compiled", feed->tensor.node);
    return tf_failure(importer->arena, (TfFailure){.message = message, .is_string = true});
  }
  HloShape shape = hlo_array_shape(tf_element_type(bound->feed_types[index]), feed->dims);
  const TfValue *value = tf_add_argument(
      importer,
      (HloArgument){
          .kind = HLO_FEED, .name = feed->name, .node = feed->tensor.node, .shape = shape});
  if (!feed->varying) return value;
  HloBuilder b = hlo_builder(importer->entry->builder.computation);
  b.source = value->parts[TF_DATA]->source;
  Hlo *x = sized_feed(&b, value->parts[TF_DATA], feed->varying);
  return hlo_failed(&b) ? tf_failure(importer->arena, (TfFailure){.message = b.error})
                        : tf_tensor(importer->arena, x);
}

static const TfValue *add_constant(TfImporter *importer, const TfVariable *variable) {
  HloBuilder b = hlo_builder(importer->entry->builder.computation);
  b.source = arena_copy(b.arena, &(HloSource){variable->node, "Const"}, sizeof(HloSource));
  return tf_tensor(importer->arena, hlo_constant(&b, hlo_literal_retain(variable->value)));
}

static void add_variable(const TfBoundInterface *bound, TfImporter *importer, int index) {
  const TfVariable *variable = &bound->interface->variables.at[index];
  const TfNode *node = tf_graph_find(bound->graph, variable->node);
  TfResource *resource =
      tf_shared_resource(importer, tf_resource_key(bound->graph, node, TF_VARIABLE), TF_VARIABLE);
  if (resource->value) return;  // Another node of the same shared_name has bound it.
  TfBinding binding = {.resource = resource, .variable = variable, .argument = -1};
  if (is_argument(variable) || bound->is_state[index]) {
    HloArgument argument = {.kind = is_argument(variable) ? HLO_VARIABLE : HLO_STATE,
                            .name = variable->name ? variable->name : "",
                            .node = variable->node,
                            .shape = bound->variable_shapes[index],
                            .identity = is_argument(variable) ? NULL : variable->node};
    if (variable->value) {
      argument.initial = hlo_literal_release_with(importer->imported->module->arena,
                                                  hlo_literal_retain(variable->value));
    }
    binding.argument = importer->imported->arguments.count;
    binding.initial = tf_add_argument(importer, argument);
  } else {
    binding.initial = add_constant(importer, variable);
  }
  resource->value = binding.initial;
  VECTOR_PUSH(importer->arena, &importer->bindings, binding);
}

TfValues tf_add_inputs(const TfBoundInterface *bound, TfImporter *importer) {
  const TfInterface *interface = bound->interface;
  TfValues feeds = {0};
  for (int i = 0; i < interface->feeds.count; i++) {
    VECTOR_PUSH(importer->arena, &feeds, add_feed(bound, importer, i));
  }
  for (int i = 0; i < interface->variables.count; i++) {
    if (is_argument(&interface->variables.at[i])) add_variable(bound, importer, i);
  }
  for (int i = 0; i < interface->variables.count; i++) {
    if (!is_argument(&interface->variables.at[i])) add_variable(bound, importer, i);
  }
  return feeds;
}

static bool is_assigned(const TfBinding *binding) {
  return binding->resource->value != binding->initial && !tf_is_failure(binding->resource->value);
}

bool tf_thaw_assigned(TfBoundInterface *bound, const TfImporter *importer) {
  bool has_thawed = false;
  for (int i = 0; i < importer->bindings.count; i++) {
    const TfBinding *binding = &importer->bindings.at[i];
    if (binding->argument >= 0 || binding->variable->mode != TF_AUTOMATIC) continue;
    if (!is_assigned(binding)) continue;
    has_thawed = bound->is_state[binding->variable - bound->interface->variables.at] = true;
  }
  return has_thawed;
}

static bool check_fetch(const TfBoundInterface *bound, const TfFetch *fetch, const TfValue *value) {
  Arena *arena = bound->graph->library->arena;
  const char *name = fetch->tensor.node, *actual = tf_describe_value(arena, value);
  if (value->kind != TF_TENSOR) return fail(bound, "fetch", name, "it is %s, not a tensor", actual);
  const Hlo *x = value->parts[TF_DATA];
  if (fetch->type && tf_element_type(fetch->type) != hlo_type(x)) {
    return fail(bound, "fetch", name, "it is %s, not of %s", actual, tf_type_name(fetch->type));
  }
  Dims expected = fetch->dims ? *fetch->dims : NO_DIMS;
  for (int d = 0; d < expected.count; d++) {
    if (sized_dimension(x, d) && expected.at[d] <= hlo_dim(x, d)) expected.at[d] = -1;
  }
  return !fetch->dims || tf_dims_match(expected, hlo_dims(x)) ||
         fail(bound, "fetch", name, "it is %s, not of shape %s", actual,
              dims_string(arena, *fetch->dims));
}

static bool check_assignment(const TfBoundInterface *bound, const TfBinding *binding) {
  const TfVariable *variable = binding->variable;
  const char *cause = NULL;
  if (is_assigned(binding) && variable->mode == TF_FROZEN) {
    cause = "it is frozen, but the graph assigns it";
  } else if (is_assigned(binding) && variable->mode == TF_READ_ONLY) {
    cause = "it is readonly, but the graph assigns it";
  } else if (!is_assigned(binding) && variable->mode == TF_WRITABLE) {
    cause = "nothing that the fetches depend on assigns it, so it needs `readonly: true`";
  }
  return !cause || fail(bound, "variable", variable->node, "%s", cause);
}

// Nothing else would show that a feed names an output that its node does not have.
static void warn_of_idle_feeds(const TfBoundInterface *bound, const TfImporter *importer) {
  const HloComputation *entry = importer->imported->module->entry;
  const HloVector *users = hlo_computation_users(entry, importer->arena);
  for (int i = 0; i < bound->interface->feeds.count; i++) {
    TfTensorName tensor = bound->interface->feeds.at[i].tensor;
    if (tensor.output == 0 || users[entry->parameters.at[i]->position].count > 0) continue;
    report_warning(bound->diagnostics, "%s: no fetch depends on the feed '%s:%d'",
                   bound->graph_path, tensor.node, tensor.output);
  }
}

bool tf_add_outputs(const TfBoundInterface *bound, TfImporter *importer, TfValues results) {
  const TfInterface *interface = bound->interface;
  HloFunction *imported = importer->imported;
  for (int i = 0; i < interface->feeds.count; i++) {
    if (bound->feed_types[i] != KILN__DATA_TYPE__DT_STRING) continue;
    return fail(bound, "feed", interface->feeds.at[i].tensor.node,
                "strings cannot be fed, and the fetches do not need these: remove the feed");
  }
  HloVector outputs = {0};
  for (int i = 0; i < results.count; i++) {
    const TfFetch *fetch = &interface->fetches.at[i];
    if (!check_fetch(bound, fetch, results.at[i])) return false;
    Hlo *x = import_localize(importer->entry, results.at[i]->parts[TF_DATA]);
    VECTOR_PUSH(importer->arena, &outputs, x);
    VECTOR_PUSH(imported->module->arena, &imported->results,
                (HloResult){.name = fetch->name, .node = fetch->tensor.node, .shape = x->shape});
  }
  for (int i = 0; i < importer->bindings.count; i++) {
    const TfBinding *binding = &importer->bindings.at[i];
    if (binding->variable && !check_assignment(bound, binding)) return false;
    if (!is_assigned(binding)) continue;
    imported->arguments.at[binding->argument].is_written = true;
    VECTOR_PUSH(importer->arena, &outputs,
                import_localize(importer->entry, binding->resource->value->parts[TF_DATA]));
  }
  HloBuilder *b = &importer->entry->builder;
  sized_close_results(b, &outputs);
  hlo_computation_sweep(hlo_finish(b, hlo_tuple(b, outputs.at, outputs.count)));
  const char *fault = hlo_failed(b) ? b->error : sized_end(imported);
  if (fault) return report_error(bound->diagnostics, "%s: %s", bound->graph_path, fault);
  warn_of_idle_feeds(bound, importer);
  return true;
}
