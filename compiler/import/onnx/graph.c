#include "compiler/import/onnx/graph.h"

#include <string.h>

#include "compiler/import/onnx/registry.h"
#include "compiler/support/integer.h"

enum { MAX_NAME_BYTES = 500 };

static const char *plain_domain(const char *domain) {
  return !domain || strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

static void add_opsets(Map *opsets, Onnx__OperatorSetIdProto *const *imports, size_t count) {
  for (size_t i = 0; i < count; i++) {
    map_put_string(opsets, plain_domain(imports[i]->domain), imports[i]);
  }
}

static const char *function_key(Arena *arena, const char *domain, const char *name,
                                const char *overload) {
  return arena_printf(arena, "%s\n%s\n%s", plain_domain(domain), onnx_text(name),
                      onnx_text(overload));
}

OnnxLibrary *onnx_library_create(Arena *arena, const Onnx__ModelProto *model) {
  OnnxLibrary *library = ARENA_NEW(arena, OnnxLibrary);
  *library = (OnnxLibrary){.arena = arena,
                           .lowerings = onnx_lowerings_by_name(arena),
                           .functions.arena = arena,
                           .opsets.arena = arena,
                           .graphs.arena = arena};
  add_opsets(&library->opsets, model->opset_import, model->n_opset_import);
  for (size_t i = 0; i < model->n_functions; i++) {
    Onnx__FunctionProto *function = model->functions[i];
    map_put_string(&library->functions,
                   function_key(arena, function->domain, function->name, function->overload),
                   function);
  }
  return library;
}

// PyTorch lists the modules around a node, and then the op that it traced, in Python's notation:
// ['', 'layer1', 'layer1.0', 'layer1.0.conv1', 'conv2d'].
static const char *torch_module(Arena *arena, const Onnx__NodeProto *def) {
  for (size_t i = 0; i < def->n_metadata_props; i++) {
    const Onnx__StringStringEntryProto *entry = def->metadata_props[i];
    if (strcmp(onnx_text(entry->key), "pkg.torch.onnx.name_scopes") != 0) continue;
    const char *quotes[4] = {0};
    for (const char *c = onnx_text(entry->value); (c = strchr(c, '\'')); c++) {
      memmove((void *)quotes, (const void *)(quotes + 1), 3 * sizeof *quotes);
      quotes[3] = c;
    }
    if (quotes[0]) return arena_strndup(arena, quotes[0] + 1, (size_t)(quotes[1] - quotes[0] - 1));
  }
  return "";
}

const char *onnx_node_name(Arena *arena, const Onnx__NodeProto *def) {
  const char *name = onnx_text(def->name), *module = torch_module(arena, def);
  for (size_t i = 0; i < def->n_output && !*name; i++) name = def->output[i];
  return arena_printf(arena, "%.*s%s%.*s", MAX_NAME_BYTES, module, *module ? "/" : "",
                      MAX_NAME_BYTES, name);
}

static OnnxGraph *create_graph(OnnxLibrary *library, const void *key, const Map *opsets) {
  OnnxGraph *graph = ARENA_NEW(library->arena, OnnxGraph);
  *graph = (OnnxGraph){.opsets = opsets, .definitions.arena = library->arena};
  map_put_pointer(&library->graphs, key, graph);
  return graph;
}

static void set_definition(OnnxGraph *graph, const char *name, OnnxDefinition definition) {
  map_put_string(&graph->definitions, onnx_text(name),
                 arena_copy(graph->definitions.arena, &definition, sizeof definition));
}

static void define(OnnxGraph *graph, const char *name, OnnxDefinition definition) {
  if (map_get_string(&graph->definitions, name) && !graph->error) {
    graph->error = arena_printf(graph->definitions.arena, "two tensors are named '%s'", name);
  }
  set_definition(graph, name, definition);
}

static void add_input(OnnxGraph *graph, const char *name) {
  const OnnxDefinition *earlier = map_get_string(&graph->definitions, name);
  if (earlier && (earlier->dense || earlier->sparse)) return;
  define(graph, name, (OnnxDefinition){0});
  VECTOR_PUSH(graph->definitions.arena, &graph->inputs, name);
}

static OnnxGraph *prepare_graph(OnnxLibrary *library, const Onnx__GraphProto *def,
                                const Map *opsets, StringVector outputs);

// Finds what the node is, and what it reads.
static void resolve(OnnxLibrary *library, const OnnxGraph *graph, OnnxNode *node) {
  Arena *arena = library->arena;
  const Onnx__NodeProto *def = node->def;
  const char *domain = plain_domain(def->domain);
  const Onnx__OperatorSetIdProto *opset = map_get_string(graph->opsets, domain);
  if (!opset) opset = map_get_string(&library->opsets, domain);
  node->opset = opset ? (int)clamp_int(opset->version, 0, INT_MAX) : 0;
  node->type = onnx_qualified_name(arena, domain, onnx_text(def->op_type));
  if (library->functions.count > 0) {
    node->function = map_get_string(&library->functions,
                                    function_key(arena, domain, def->op_type, def->overload));
  }
  if (!node->function) {
    node->lowering = onnx_find_lowering(&library->lowerings, node->type, node->opset);
  }
  for (size_t i = 0; i < def->n_input; i++) {
    if (*def->input[i]) VECTOR_PUSH(arena, &node->reads, def->input[i]);
  }
  for (size_t i = 0; i < def->n_attribute; i++) {
    if (!def->attribute[i]->g) continue;
    const StringVector names =
        prepare_graph(library, def->attribute[i]->g, graph->opsets, (StringVector){0})->free_names;
    for (int k = 0; k < names.count; k++) VECTOR_PUSH(arena, &node->reads, names.at[k]);
  }
}

typedef enum Mark { UNNEEDED, NEEDED, OPEN, PLACED } Mark;

typedef struct Scheduler {
  OnnxLibrary *library;
  OnnxGraph *graph;
  Mark *marks;  // By a node's index.
  Map is_free;
  VECTOR(OnnxNode *) unresolved;
} Scheduler;

static void need(Scheduler *s, const char *name) {
  Arena *arena = s->library->arena;
  const OnnxDefinition *definition = map_get_string(&s->graph->definitions, name);
  if (!definition && !map_get_string(&s->is_free, name)) {
    map_put_string(&s->is_free, name, s);
    VECTOR_PUSH(arena, &s->graph->free_names, name);
  }
  OnnxNode *node = definition ? definition->node : NULL;
  if (!node) return;
  node->is_output_used[definition->output] = true;
  if (s->marks[node->index] == UNNEEDED) VECTOR_PUSH(arena, &s->unresolved, node);
  s->marks[node->index] = NEEDED;
}

typedef struct Visit {
  OnnxNode *node;
  int next_read;
} Visit;

// Keeps the file's order if that is a valid one.
static void place_nodes(Scheduler *s, OnnxNode *nodes, int count) {
  Arena *arena = s->library->arena;
  Visit *stack = ARENA_ARRAY(arena, Visit, count);
  for (int i = 0, depth = 0; i < count; i++) {
    if (s->marks[i] == NEEDED) stack[depth++] = (Visit){&nodes[i], 0};
    while (depth > 0) {
      Visit *top = &stack[depth - 1];
      s->marks[top->node->index] = OPEN;
      if (top->next_read == top->node->reads.count) {
        s->marks[top->node->index] = PLACED;
        VECTOR_PUSH(arena, &s->graph->nodes, top->node);
        depth--;
        continue;
      }
      const char *name = top->node->reads.at[top->next_read++];
      const OnnxDefinition *definition = map_get_string(&s->graph->definitions, name);
      if (!definition || !definition->node) continue;
      const Mark mark = s->marks[definition->node->index];
      if (mark == NEEDED) stack[depth++] = (Visit){definition->node, 0};
      if (mark == OPEN && !s->graph->error) {
        s->graph->error = arena_printf(arena, "it has a cycle: '%s' depends on itself", name);
      }
    }
  }
}

static void add_nodes(OnnxLibrary *library, OnnxGraph *graph, Onnx__NodeProto *const *defs,
                      int count) {
  Arena *arena = library->arena;
  OnnxNode *nodes = ARENA_ARRAY(arena, OnnxNode, count);
  for (int i = 0; i < count; i++) {
    const Onnx__NodeProto *def = defs[i];
    nodes[i] = (OnnxNode){
        .def = def, .index = i, .is_output_used = ARENA_ARRAY(arena, bool, def->n_output)};
    for (int k = 0; k < (int)def->n_output; k++) {
      if (!*def->output[k]) continue;
      define(graph, def->output[k], (OnnxDefinition){.node = &nodes[i], .output = k});
    }
  }
  Scheduler s = {.library = library,
                 .graph = graph,
                 .marks = ARENA_ARRAY(arena, Mark, count),
                 .is_free.arena = arena};
  for (int i = 0; i < graph->outputs.count; i++) need(&s, graph->outputs.at[i]);
  while (s.unresolved.count > 0) {
    OnnxNode *node = s.unresolved.at[--s.unresolved.count];
    resolve(library, graph, node);
    for (int i = 0; i < node->reads.count; i++) need(&s, node->reads.at[i]);
  }
  place_nodes(&s, nodes, count);
}

// It recurses only as deeply as the file's messages are nested, which the parser limits.
static OnnxGraph *prepare_graph(OnnxLibrary *library, const Onnx__GraphProto *def,
                                const Map *opsets, StringVector outputs) {
  OnnxGraph *graph = create_graph(library, def, opsets);
  graph->def = def;
  // Of two initialisers with one name, ONNX Runtime takes the later.
  for (size_t i = 0; i < def->n_initializer; i++) {
    const Onnx__TensorProto *dense = def->initializer[i];
    set_definition(graph, dense->name, (OnnxDefinition){.dense = dense});
  }
  for (size_t i = 0; i < def->n_sparse_initializer; i++) {
    const Onnx__SparseTensorProto *sparse = def->sparse_initializer[i];
    if (!sparse->values) continue;
    set_definition(graph, sparse->values->name, (OnnxDefinition){.sparse = sparse});
  }
  for (size_t i = 0; i < def->n_input; i++) add_input(graph, onnx_text(def->input[i]->name));
  graph->outputs = outputs;
  for (size_t i = 0; i < def->n_output && outputs.count == 0; i++) {
    VECTOR_PUSH(library->arena, &graph->outputs, onnx_text(def->output[i]->name));
  }
  add_nodes(library, graph, def->node, (int)def->n_node);
  return graph;
}

OnnxGraph *onnx_main_graph(OnnxLibrary *library, const Onnx__GraphProto *def,
                           StringVector outputs) {
  return prepare_graph(library, def, &library->opsets, outputs);
}

OnnxGraph *onnx_function_graph(OnnxLibrary *library, const Onnx__FunctionProto *def) {
  OnnxGraph *graph = map_get_pointer(&library->graphs, def);
  if (graph) return graph;
  Arena *arena = library->arena;
  Map *opsets = ARENA_NEW(arena, Map);
  opsets->arena = arena;
  add_opsets(opsets, def->opset_import, def->n_opset_import);
  graph = create_graph(library, def, opsets);
  for (size_t i = 0; i < def->n_input; i++) add_input(graph, def->input[i]);
  for (size_t i = 0; i < def->n_output; i++) VECTOR_PUSH(arena, &graph->outputs, def->output[i]);
  add_nodes(library, graph, def->node, (int)def->n_node);
  for (size_t i = 0; i < def->n_attribute_proto; i++) {
    const Onnx__GraphProto *fallback = def->attribute_proto[i]->g;
    if (fallback) prepare_graph(library, fallback, opsets, (StringVector){0});
  }
  return graph;
}

OnnxGraph *onnx_subgraph(const OnnxLibrary *library, const Onnx__GraphProto *def) {
  return map_get_pointer(&library->graphs, def);
}
