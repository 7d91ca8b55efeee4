#include "compiler/import/tensorflow/resource.h"

#include <string.h>

#include "compiler/import/tensorflow/scope.h"

// TensorFlow gives every node with this shared_name a resource of its own.
static const char anonymous_name[] = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

const char *tf_resource_key(const TfGraph *graph, const TfNode *node, TfResourceKind kind) {
  Arena *arena = graph->library->arena;
  const char *name = tf_node_string(arena, node, "shared_name"), *function = NULL;
  if (!name[0] || strcmp(name, anonymous_name) == 0) {
    name = node->def->name;
    function = graph->function_name;
  }
  return arena_printf(arena, "%d %s %s %s", kind, tf_node_string(arena, node, "container"),
                      function ? function : "", name);
}

TfResource *tf_shared_resource(TfImporter *importer, const char *key, TfResourceKind kind) {
  TfResource *resource = map_get_string(&importer->resources, key);
  if (resource) return resource;
  resource = ARENA_NEW(importer->arena, TfResource);
  resource->kind = kind;
  map_put_string(&importer->resources, key, resource);
  return resource;
}

TfResource *tf_local_resource(TfOp *op, TfResourceKind kind, const TfValue *value) {
  TfResource resource = {.kind = kind, .value = value, .birth = tf_importer(op)->journal_count};
  return arena_copy(tf_arena(op), &resource, sizeof resource);
}

void tf_set_output_handle(TfOp *op, int index, TfResource *resource) {
  TfValue handle = {.kind = TF_HANDLE, .resource = resource};
  tf_set_output_value(op, index, tf_value(tf_arena(op), handle));
}

TfResource *tf_resource_input(TfOp *op, int index, TfResourceKind kind) {
  const TfValue *value = tf_input_value(op, index);
  if (value->kind != TF_REFERENCE && !tf_expect_kind(op, value, TF_HANDLE)) return NULL;
  TfResourceKind actual = value->resource->kind;
  if ((actual == TF_GRADIENT_ARRAY ? TF_TENSOR_ARRAY : actual) == kind) return value->resource;
  hlo_fail(op->builder, "input %d is another kind of resource", index);
  return NULL;
}

const TfValue *tf_add_argument(TfImporter *importer, HloArgument argument) {
  HloBuilder b = hlo_builder(importer->entry->builder.computation);
  HloSource source = {argument.node, argument.kind == HLO_FEED ? "Placeholder" : "VarHandleOp"};
  b.source = arena_copy(b.arena, &source, sizeof source);
  VECTOR_PUSH(b.arena, &importer->imported->arguments, argument);
  return tf_tensor(importer->arena, hlo_parameter(&b, argument.shape));
}

static TfResource *random_counter(TfOp *op) {
  TfImporter *importer = tf_importer(op);
  const char *key = arena_printf(importer->arena, "counter %p", (void *)op->node->node);
  TfResource *counter = tf_shared_resource(importer, key, TF_RANDOM_COUNTER);
  if (counter->value) return counter;
  int position = importer->imported->arguments.count;
  counter->value = tf_add_argument(importer, (HloArgument){.kind = HLO_STATE,
                                                           .name = "",
                                                           .node = op->node->node->source->node,
                                                           .shape = {.type = HLO_U64}});
  VECTOR_PUSH(importer->arena, &importer->bindings,
              (TfBinding){.resource = counter, .initial = counter->value, .argument = position});
  return counter;
}

Hlo *tf_next_random_counter(TfOp *op) {
  HloBuilder *b = op->builder;
  if (tf_importer(op)->is_initializing) return hlo_fail(b, "a table cannot be filled at random");
  TfResource *counter = random_counter(op);
  Hlo *count = tf_use_tensor(op, counter->value);
  Hlo *next = hlo_add(b, count, hlo_scalar_int(b, HLO_U64, 1));
  if (!hlo_failed(b)) tf_store(tf_importer(op), counter, tf_tensor(tf_arena(op), next));
  return count;
}
