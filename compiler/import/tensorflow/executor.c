#include "compiler/import/tensorflow/executor.h"

#include <string.h>

#include "compiler/import/sizes/op.h"
#include "compiler/import/tensorflow/branch.h"
#include "compiler/import/tensorflow/guard.h"
#include "compiler/import/tensorflow/output_type.h"
#include "compiler/import/tensorflow/registry.h"
#include "compiler/import/tensorflow/scope.h"
#include "compiler/import/tensorflow/sized_ops.h"
#include "compiler/import/tensorflow/tensor.h"

enum { MAX_DESCRIBED_INPUTS = 8 };

bool tf_is_exhausted(const TfImporter *importer) { return importer->nodes_run > TF_MAX_NODES; }

static const TfValue *edge_failure(const TfActivation *activation, TfEdge edge, const char *cause) {
  Arena *arena = activation->importer->arena;
  const char *node = tf_graph_describe_node(activation->graph, edge.node);
  return tf_failure(arena, (TfFailure){.message = arena_printf(arena, "%s: output %d %s", node,
                                                               edge.index, cause)});
}

TfOutput tf_edge_output(const TfActivation *activation, TfEdge edge) {
  if (!edge.node) return (TfOutput){.value = activation->arguments.at[edge.index]};
  const TfNodeState *state = &activation->states[edge.node->index];
  if (state->guard == &tf_never) return (TfOutput){.guard = &tf_never};
  if (state->failure) return (TfOutput){state->failure, state->guard};
  if (edge.index < state->outputs.count) {
    TfOutput output = state->outputs.at[edge.index];
    if (output.value || output.guard == &tf_never) return output;
  }
  return (TfOutput){edge_failure(activation, edge, "does not exist"), state->guard};
}

const TfValue *tf_edge_value(const TfActivation *activation, TfEdge edge) {
  TfOutput output = tf_edge_output(activation, edge);
  if (output.guard != &tf_never) return output.value;
  return edge_failure(activation, edge, "is in a branch that is never taken");
}

// A node runs if all its inputs are alive. A Merge needs only one, and sees to that itself.
// A ControlTrigger needs none.
static void gather_inputs(TfNodeState *state) {
  TfActivation *activation = state->activation;
  TfImporter *importer = activation->importer;
  const TfNode *node = state->node;
  if (node->role == TF_MERGE || strcmp(node->def->op, "ControlTrigger") == 0) return;
  for (int i = 0; i < node->inputs.count; i++) {
    TfOutput input = tf_edge_output(activation, node->inputs.at[i]);
    state->guard = tf_guard_both(importer, state->guard, input.guard);
    VECTOR_PUSH(importer->arena, &state->inputs, input.value);
  }
  for (int i = 0; i < node->controls.count; i++) {
    const TfGuard *guard = activation->states[node->controls.at[i]->index].guard;
    state->guard = tf_guard_both(importer, state->guard, guard);
  }
}

static const TfValue *failed_inputs(const TfOp *op) {
  const TfValue *failure = NULL;
  for (int i = 0; i < op->input_count; i++) {
    failure = tf_join_failures(tf_arena(op), failure, op->node->inputs.at[i]);
  }
  return failure;
}

static const char *describe_inputs(const TfOp *op) {
  Text text = {.arena = tf_arena(op)};
  for (int i = 0; i < op->input_count && i < MAX_DESCRIBED_INPUTS; i++) {
    text_printf(&text, "%s%s", i == 0 ? " (inputs: " : ", ",
                tf_describe_value(text.arena, op->node->inputs.at[i]));
  }
  if (op->input_count > 0)
    text_append(&text, op->input_count > MAX_DESCRIBED_INPUTS ? ", ...)" : ")");
  return text_string(&text);
}

// Where strings turn into numbers is where the user can start instead.
static const TfValue *past_strings(const TfOp *op, const TfValue *strings) {
  const TfNode *node = op->node->node;
  int output = 0;
  while (output < node->is_output_used.count && !node->is_output_used.at[output]) output++;
  Kiln__DataType type = tf_output_type(node, output);
  if (tf_element_type(type) == HLO_TYPE_COUNT) return strings;
  const char *remedy =
      op->node->activation->graph->function_name ? "export a signature whose input is" : "feed";
  return tf_node_failure(op,
                         "it computes on strings, which cannot be compiled: %s its result '%s:%d' "
                         "(%s) instead",
                         remedy, node->def->name, output, tf_type_name(type));
}

static const TfValue *explain_failure(const TfOp *op) {
  const TfValue *cause = op->node->failure;
  if (cause && cause->failure.is_string) return past_strings(op, cause);
  if (!op->node->node->lowering) {
    const char *node = tf_graph_describe_node(op->node->activation->graph, op->node->node);
    return tf_failure(tf_arena(op),
                      (TfFailure){.message = node, .unsupported_op = op->type, .causes = {cause}});
  }
  if (cause) return cause;
  TfValue own = *tf_node_failure(op, "%s%s", op->builder->error, describe_inputs(op));
  own.failure.loop = op->node->blamed_loop;
  return tf_value(tf_arena(op), own);
}

static void record_failure(TfOp *op) {
  const TfValue *failure = op->node->failure = explain_failure(op);
  op->builder->error = NULL;
  // It might have written to these, so their values are lost too.
  for (int i = 0; i < op->input_count; i++) {
    const TfValue *input = op->node->inputs.at[i];
    if (!tf_is_resource(input)) continue;
    tf_store(tf_importer(op), input->resource,
             tf_join_failures(tf_arena(op), input->resource->value, failure));
  }
}

static const TfLowering *choose_lowering(const TfOp *op) {
  bool is_on_list = op->input_count > 0 && op->node->inputs.at[0]->kind == TF_LIST;
  const TfLowering *overload = is_on_list ? tf_list_overload(op->type) : NULL;
  return overload ? overload : op->node->node->lowering;
}

static void lower(TfOp *op) {
  const TfNode *node = op->node->node;
  if (!node->sees_failures) op->node->failure = failed_inputs(op);
  if (node->lowering && !op->node->failure) {
    const SizedNames outer =
        sized_name_op(op->builder, (SizedNames){node->def->name, node->def->name});
    const TfLowering *lowering = choose_lowering(op);
    if (!tf_lower_sized(op, lowering)) lowering->lower(op);
    sized_name_op(op->builder, outer);
  }
  if (!node->lowering || op->node->failure || hlo_failed(op->builder)) record_failure(op);
}

static void lower_guarded(TfOp *op) {
  TfImporter *importer = tf_importer(op);
  const TfGuard *guard = op->node->guard, *outer = importer->guard;
  importer->guard = tf_guard_both(importer, outer, guard);
  TfJournal journal;
  tf_open_journal(importer, &journal);
  if (importer->guard == &tf_never) {
    op->node->guard = &tf_never;
  } else {
    lower(op);
  }
  TfWrites writes = tf_roll_back(importer);
  importer->guard = outer;
  for (int i = 0; i < writes.count; i++) {
    TfResource *resource = writes.at[i].resource;
    const TfValue *holds = tf_guard_holds(op, guard, NULL);
    tf_store(importer, resource, tf_select_value(op, holds, writes.at[i].value, resource->value));
  }
}

static const HloSource *source_of(Arena *arena, TfNode *node) {
  if (!node->source) {
    HloSource source = {arena_strdup(arena, node->def->name), arena_strdup(arena, node->def->op)};
    node->source = arena_copy(arena, &source, sizeof source);
  }
  return node->source;
}

static void run_node(TfActivation *activation, TfNode *node) {
  TfImporter *importer = activation->importer;
  TfNodeState *state = &activation->states[node->index];
  *state = (TfNodeState){.activation = activation, .node = node};
  importer->nodes_run++;
  gather_inputs(state);
  if (state->guard == &tf_never) return;

  HloBuilder *b = &importer->scope->builder;
  const HloSource *outer_source = b->source;
  b->source = source_of(b->arena, node);
  TfOp op = {.builder = b,
             .type = node->def->op,
             .variant = node->lowering ? node->lowering->variant : 0,
             .input_count = state->inputs.count,
             .producer = importer->producer,
             .node = state};
  if (state->guard) {
    lower_guarded(&op);
  } else {
    lower(&op);
  }
  b->source = outer_source;
}

// Gives the loop's exits the guard, and any failure, of the loop as a whole.
static void finish_loop(TfActivation *activation, const TfFrame *loop) {
  const TfNodeState *head = &activation->states[loop->head->index];
  for (int i = 0; i < loop->exits.count; i++) {
    TfNodeState *exit = &activation->states[loop->exits.at[i]->index];
    if (head->failure || head->guard == &tf_never) {
      *exit = (TfNodeState){.failure = head->failure};
    }
    exit->guard = tf_guard_both(activation->importer, head->guard, exit->guard);
    for (int o = 0; o < exit->outputs.count; o++) exit->outputs.at[o].guard = exit->guard;
  }
}

void tf_run_frame(TfActivation *activation, const TfFrame *frame) {
  for (int i = 0; i < frame->order.count; i++) {
    TfNode *node = frame->order.at[i];
    run_node(activation, node);
    if (node->role == TF_LOOP_HEAD) finish_loop(activation, node->loop);
  }
}

TfValues tf_run_graph(TfActivation *activation) {
  Arena *arena = activation->importer->arena;
  const TfGraph *graph = activation->graph;
  activation->states = ARENA_ARRAY(arena, TfNodeState, graph->needed_count);
  tf_run_frame(activation, &graph->top);
  TfValues results = {0};
  for (int i = 0; i < graph->results.count; i++) {
    VECTOR_PUSH(arena, &results, tf_dereference(tf_edge_value(activation, graph->results.at[i])));
  }
  return results;
}
