#include "compiler/import/onnx/unsupported.h"

#include "compiler/import/onnx/registry.h"
#include "compiler/support/sort.h"

typedef struct Search {
  OnnxLibrary *library;
  VECTOR(OnnxGraph *) graphs;
  Map is_listed;
  StringVector types;
  Map examples;  // From a type to its first node.
} Search;

static void add_graph(Search *search, OnnxGraph *graph) {
  if (graph->was_passed_over && !graph->was_lowered) return;
  if (map_get_pointer(&search->is_listed, graph)) return;
  map_put_pointer(&search->is_listed, graph, graph);
  VECTOR_PUSH(search->library->arena, &search->graphs, graph);
}

static void add_subgraphs(Search *search, Onnx__AttributeProto *const *attributes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (attributes[i]->g) add_graph(search, onnx_subgraph(search->library, attributes[i]->g));
  }
}

static void look_at(Search *search, OnnxNode *node) {
  add_subgraphs(search, node->def->attribute, node->def->n_attribute);
  if (node->function) {
    add_graph(search, onnx_function_graph(search->library, node->function));
    add_subgraphs(search, node->function->attribute_proto, node->function->n_attribute_proto);
  } else if (!node->lowering && !map_get_string(&search->examples, node->type)) {
    map_put_string(&search->examples, node->type, node);
    VECTOR_PUSH(search->library->arena, &search->types, node->type);
  }
}

// For an op that kiln has in other opsets.
static const char *opset_advice(const OnnxLibrary *library, const OnnxNode *node) {
  if (!map_get_string(&library->lowerings, node->type)) return "";
  if (node->opset == 0) return ": the model does not import its domain";
  if (node->opset < ONNX_OLDEST_OPSET || node->opset > ONNX_NEWEST_OPSET) {
    return arena_printf(library->arena,
                        ": the model has opset %d, and kiln reads %d to %d. Export it again with "
                        "one of those, or convert it with onnx.version_converter",
                        node->opset, ONNX_OLDEST_OPSET, ONNX_NEWEST_OPSET);
  }
  return arena_printf(library->arena, ": it is not in the model's opset, %d", node->opset);
}

StringVector onnx_report_unsupported(Arena *arena, OnnxLibrary *library, OnnxGraph *main_graph,
                                     const char *path, Diagnostics *diagnostics) {
  Search search = {
      .library = library, .is_listed.arena = library->arena, .examples.arena = library->arena};
  add_graph(&search, main_graph);
  for (int g = 0; g < search.graphs.count; g++) {
    const OnnxGraph *graph = search.graphs.at[g];
    for (int i = 0; i < graph->nodes.count; i++) look_at(&search, graph->nodes.at[i]);
  }
  strings_sort(&search.types);
  StringVector types = {0};
  Text text = {.arena = library->arena};
  for (int i = 0; i < search.types.count; i++) {
    const OnnxNode *node = map_get_string(&search.examples, search.types.at[i]);
    VECTOR_PUSH(arena, &types, arena_strdup(arena, node->type));
    text_printf(&text, "\n  %s, as in node '%s'%s", node->type,
                onnx_node_name(library->arena, node->def), opset_advice(library, node));
  }
  if (types.count == 0) return types;
  report_error(diagnostics,
               "%s: the outputs need %d unsupported op%s (`kiln ops --format=onnx` lists the "
               "supported ones; "
               "--outputs cuts the graph before a node):%s",
               path, types.count, types.count == 1 ? "" : "s", text_string(&text));
  return types;
}
