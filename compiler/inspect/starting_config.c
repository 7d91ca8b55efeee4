#include "compiler/inspect/starting_config.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/import/saved_model/nodes.h"
#include "compiler/import/tensorflow/tensor.h"

static bool is_input(const Kiln__NodeDef *node) {
  return (strcmp(node->op, "Placeholder") == 0 || strcmp(node->op, "PlaceholderV2") == 0);
}

// Ops that train, save, check or log end a graph too, but nobody serves their results.
static bool is_housekeeping(const Kiln__NodeDef *node) {
  static const char *const PARTS[] = {"NoOp",  "Assert",  "Assign",  "Apply",
                                      "Save",  "Restore", "Summary", "Initialize",
                                      "Print", "Switch",  "Exit"};
  for (int i = 0; i < COUNT_OF(PARTS); i++) {
    if (strstr(node->op, PARTS[i])) return true;
  }
  return strstr(node->name, "gradients/") != NULL;
}

static bool is_numeric_input(const Kiln__NodeDef *node) {
  return is_input(node) && tf_element_type(node_declared_type(node)) != HLO_TYPE_COUNT;
}

// From a node's name to the NodeVector of those that list it as an input.
static Map readers_by_node(Arena *arena, const Kiln__GraphDef *graph) {
  Map readers = {.arena = arena};
  for (size_t n = 0; n < graph->n_node; n++) {
    const Kiln__NodeDef *node = graph->node[n];
    for (size_t i = 0; i < node->n_input; i++) {
      const char *name = split_tensor_name(arena, node->input[i]).node;
      if (!map_get_string(&readers, name))
        map_put_string(&readers, name, ARENA_NEW(arena, NodeVector));
      NodeVector *list = map_get_string(&readers, name);
      VECTOR_PUSH(arena, list, node);
    }
  }
  return readers;
}

// The set of nodes that the inputs reach. In a graph without inputs, constants and variables count.
static Map downstream_nodes(Arena *arena, const Kiln__GraphDef *graph, const Map *readers) {
  NodeVector pending = {0}, leaves = {0};
  for (size_t i = 0; i < graph->n_node; i++) {
    const Kiln__NodeDef *node = graph->node[i];
    if (is_numeric_input(node)) VECTOR_PUSH(arena, &pending, node);
    if (node->n_input == 0) VECTOR_PUSH(arena, &leaves, node);
  }
  if (pending.count == 0) pending = leaves;
  Map reached = {.arena = arena};
  while (pending.count > 0) {
    NodeVector *list = map_get_string(readers, pending.at[--pending.count]->name);
    for (int i = 0; list && i < list->count; i++) {
      if (map_get_pointer(&reached, list->at[i])) continue;
      map_put_pointer(&reached, list->at[i], list);
      VECTOR_PUSH(arena, &pending, list->at[i]);
    }
  }
  return reached;
}

static void add_fetches(Arena *arena, const Kiln__GraphDef *graph, Map *names,
                        TfInterface *interface) {
  Map readers = readers_by_node(arena, graph);
  Map reached = downstream_nodes(arena, graph, &readers);
  for (size_t i = 0; i < graph->n_node; i++) {
    const Kiln__NodeDef *node = graph->node[i];
    if (!map_get_pointer(&reached, node) || map_get_string(&readers, node->name) ||
        is_housekeeping(node))
      continue;
    TfFetch fetch = {.tensor = {arena_strdup(arena, node->name), 0},
                     .name = accessor_name(names, "", node->name)};
    VECTOR_PUSH(arena, &interface->fetches, fetch);
  }
}

static void add_feed(Arena *arena, const Kiln__NodeDef *node, int64_t batch_size, Map *names,
                     StartingConfig *config) {
  TfFeed feed = {.tensor = {arena_strdup(arena, node->name), 0},
                 .name = accessor_name(names, "", node->name)};
  const Kiln__TensorShapeProto *shape = node_declared_shape(node);
  bool has_rank = shape && tf_shape_dims(shape, &feed.dims);
  if (!has_rank) feed.dims = NO_DIMS;
  if (feed.dims.count > 0 && feed.dims.at[0] < 0) feed.dims.at[0] = batch_size ? batch_size : 1;
  VECTOR_PUSH(arena, &config->feed_shapes, (DeclaredShape){has_rank, feed.dims});
  config->has_unknown_shapes |= !has_rank;
  for (int i = 0; i < feed.dims.count; i++) {
    if (feed.dims.at[i] >= 0) continue;
    feed.dims.at[i] = 1;
    config->has_unknown_shapes = true;
  }
  VECTOR_PUSH(arena, &config->interface.feeds, feed);
}

static void add_variable(Arena *arena, const Kiln__NodeDef *node, Map *names,
                         TfInterface *interface) {
  TfVariable variable = {.node = arena_strdup(arena, node->name),
                         .name = accessor_name(names, "", node->name),
                         .mode = TF_FED,
                         .type = node_declared_type(node)};
  if (tf_shape_dims(node_declared_shape(node), &variable.dims) &&
      dims_are_valid_sizes(variable.dims)) {
    VECTOR_PUSH(arena, &interface->variables, variable);
  }
}

StartingConfig starting_config(Arena *arena, const Kiln__GraphDef *graph, int64_t batch_size,
                               bool with_variables) {
  StartingConfig config = {0};
  Map names = {.arena = arena};
  add_fetches(arena, graph, &names, &config.interface);
  NodeVector needed = nodes_needed(arena, graph, &config.interface);
  for (int i = 0; i < needed.count; i++) {
    const Kiln__NodeDef *node = needed.at[i];
    if (is_input(node)) add_feed(arena, node, batch_size, &names, &config);
    if (with_variables && node_is_variable(node))
      add_variable(arena, node, &names, &config.interface);
  }
  return config;
}

static void print_names(const char *opening, const char *node, const char *closing,
                        const char *name, Text *text) {
  text_printf(text, "%snode_name: \"", opening);
  for (const char *c = node; *c; c++) {
    bool is_plain = *c >= ' ' && *c != '"' && *c != '\\';
    text_printf(text, is_plain ? "%c" : "\\%03o", (unsigned char)*c);
  }
  text_printf(text, "\"%s\n  name: \"%s\"\n", closing, name);
}

static void print_shape(Dims dims, Text *text) {
  text_append(text, "  shape {");
  for (int i = 0; i < dims.count; i++) text_printf(text, " dim { size: %" PRId64 " }", dims.at[i]);
  text_append(text, dims_find(dims, -1) < 0 ? " }\n" : " }  # Replace each -1.\n");
}

void starting_config_print(const StartingConfig *config, const HloFunction *imported, Text *text) {
  const TfInterface *interface = &config->interface;
  for (int i = 0; i < interface->feeds.count; i++) {
    const TfFeed *feed = &interface->feeds.at[i];
    print_names("feed {\n  id { ", feed->tensor.node, " }", feed->name, text);
    if (config->feed_shapes.at[i].has_rank) {
      print_shape(config->feed_shapes.at[i].dims, text);
    } else {
      text_append(
          text,
          "  shape { unknown_rank: true }  # Replace by a dim { size: N } for each dimension.\n");
    }
    text_append(text, "}\n");
  }
  for (int i = 0; i < interface->fetches.count; i++) {
    const TfFetch *fetch = &interface->fetches.at[i];
    print_names("fetch {\n  id { ", fetch->tensor.node, " }", fetch->name, text);
    text_append(text, "}\n");
  }
  for (int i = 0; i < interface->variables.count; i++) {
    const TfVariable *variable = &interface->variables.at[i];
    bool is_written = imported && imported->arguments.at[interface->feeds.count + i].is_written;
    print_names("variable {\n  ", variable->node, "", variable->name, text);
    print_shape(variable->dims, text);
    text_printf(text, "  type: %s\n%s}\n", tf_type_name(variable->type),
                is_written ? "" : "  readonly: true\n");
  }
}
