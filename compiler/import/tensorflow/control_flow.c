// Calls, and the loops and branches whose parts are functions.
#include "compiler/import/tensorflow/control_flow.h"

#include "compiler/import/tensorflow/branch.h"
#include "compiler/import/tensorflow/executor.h"
#include "compiler/import/tensorflow/loop.h"
#include "compiler/import/tensorflow/registry.h"
#include "compiler/import/tensorflow/scope.h"

enum { MAX_CALL_DEPTH = 200 };

// Null after failing.
static const TfGraph *callee_graph(TfOp *op, const char *name, int argument_count) {
  TfImporter *importer = tf_importer(op);
  HloBuilder *b = op->builder;
  TfFunction *function = map_get_string(&importer->library->functions, name);
  if (!function) {
    hlo_fail(b, "the graph's library has no function '%s'", name);
    return NULL;
  }
  const TfGraph *graph = tf_function_graph(importer->library, function);
  if (graph->error) hlo_fail(b, "function '%s' is invalid: %s", name, graph->error);
  if (function->def->signature->n_input_arg != (size_t)argument_count) {
    hlo_fail(b, "function '%s' takes %zu arguments, not %d", name,
             function->def->signature->n_input_arg, argument_count);
  }
  for (const TfActivation *caller = op->node->activation; caller; caller = caller->caller) {
    if (caller->graph == graph) hlo_fail(b, "function '%s' is recursive: use a loop", name);
  }
  if (importer->call_depth == MAX_CALL_DEPTH || tf_is_exhausted(importer)) {
    hlo_fail(b, "once its calls are inlined, the graph has more than %d nodes or %d levels",
             TF_MAX_NODES, MAX_CALL_DEPTH);
  }
  return hlo_failed(b) ? NULL : graph;
}

// Inlines the function. Gives no results if the builder has failed.
static TfValues call(TfOp *op, const Kiln__NameAttrList *function, TfValues arguments) {
  const TfGraph *graph =
      hlo_failed(op->builder) ? NULL : callee_graph(op, function->name, arguments.count);
  if (!graph) return (TfValues){0};
  TfImporter *importer = tf_importer(op);
  TfActivation activation = {.importer = importer,
                             .graph = graph,
                             .caller = op->node->activation,
                             .call = function,
                             .arguments = arguments};
  importer->call_depth++;
  TfValues results = tf_run_graph(&activation);
  importer->call_depth--;
  return results;
}

static TfValues arguments_from(TfOp *op, int first) {
  TfValues arguments = {0};
  for (int i = first; i < op->input_count; i++) {
    VECTOR_PUSH(tf_arena(op), &arguments, tf_dereference(tf_input_value(op, i)));
  }
  return arguments;
}

static void set_outputs(TfOp *op, TfValues values) {
  for (int i = 0; i < values.count; i++) tf_set_output_value(op, i, values.at[i]);
}

// Null after failing.
static Kiln__NameAttrList *function_attr(TfOp *op, const char *name) {
  tf_require_attr(op, name);
  const Kiln__AttrValue *value = tf_attr(op, name, KILN__ATTR_VALUE__VALUE_FUNC);
  return value ? value->func : NULL;
}

// Gives the builder of `op` its parameters, and returns the function's result.
static Hlo *call_on_scalars(TfOp *op, const char *attribute, Hlo *const *peers, int count) {
  Arena *arena = tf_arena(op);
  TfValues arguments = {0};
  for (int i = 0; i < count; i++) {
    Hlo *parameter = hlo_parameter(op->builder, hlo_array_shape(hlo_type(peers[i]), NO_DIMS));
    VECTOR_PUSH(arena, &arguments, tf_tensor(arena, parameter));
  }
  TfValues values = call(op, function_attr(op, attribute), arguments);
  Hlo **results = ARENA_ARRAY(arena, Hlo *, values.count);
  for (int i = 0; i < values.count; i++) results[i] = tf_use_tensor(op, values.at[i]);
  return values.count == 1 ? results[0] : hlo_tuple(op->builder, results, values.count);
}

static bool has_control_flow(const HloComputation *computation) {
  for (int i = 0; i < computation->instructions.count; i++) {
    HloOpcode opcode = computation->instructions.at[i]->opcode;
    if (opcode == HLO_WHILE || opcode == HLO_CONDITIONAL) return true;
  }
  return false;
}

HloComputation *tf_scalar_function(TfOp *op, const char *attribute, Hlo *const *peers, int count) {
  if (hlo_failed(op->builder)) return NULL;
  TfImporter *importer = tf_importer(op);
  ImportScope *scope = tf_enter_scope(importer, attribute);
  TfOp inner = *op;
  inner.builder = &scope->builder;
  TfJournal journal;
  tf_open_journal(importer, &journal);
  Hlo *root = call_on_scalars(&inner, attribute, peers, count);
  TfWrites writes = tf_roll_back(importer);
  tf_leave_scope(importer);
  if (writes.count > 0 || scope->captures.count > 0) {
    hlo_fail(inner.builder, "its function '%s' must not use variables or other state", attribute);
  }
  if (has_control_flow(scope->builder.computation)) {
    hlo_fail(inner.builder, "its function '%s' must not loop or branch: use Select", attribute);
  }
  if (hlo_failed(inner.builder)) {
    hlo_fail(op->builder, "%s", inner.builder->error);
    import_discard_scope(scope);
    return NULL;
  }
  HloComputation *computation = hlo_finish(inner.builder, root);
  hlo_computation_sweep(computation);
  return computation;
}

static void lower_call(TfOp *op) {
  set_outputs(op, call(op, function_attr(op, "f"), arguments_from(op, 0)));
}

static void lower_direct_call(TfOp *op) {
  const Kiln__NodeDef *def = op->node->node->def;
  Kiln__NameAttrList function = {.name = def->op, .n_attr = def->n_attr, .attr = def->attr};
  set_outputs(op, call(op, &function, arguments_from(op, 0)));
}

// A scalar is true unless it is zero, and any other tensor unless it is empty.
static const TfValue *truth_of(TfOp *op, const TfValue *value) {
  value = tf_dereference(value);
  if (tf_is_failure(value)) return value;
  HloBuilder *b = op->builder;
  Hlo *x = tf_use_tensor(op, value);
  return tf_tensor(tf_arena(op), hlo_rank(x) == 0
                                     ? hlo_convert(b, x, HLO_PRED)
                                     : hlo_scalar_int(b, HLO_PRED, hlo_element_count(x) > 0));
}

static void lower_to_bool(TfOp *op) {
  tf_set_output_value(op, 0, truth_of(op, tf_input_value(op, 0)));
}

static TfValues call_branch(TfOp *op, int index, const void *context) {
  Kiln__NameAttrList *const *branches = context;
  return call(op, branches[index], arguments_from(op, 1));
}

static void lower_if(TfOp *op) {
  Kiln__NameAttrList *branches[] = {function_attr(op, "then_branch"),
                                    function_attr(op, "else_branch")};
  const TfValue *predicate = truth_of(op, tf_input_value(op, 0));
  set_outputs(op, tf_build_branches(op, predicate, 2, call_branch, branches));
}

static void lower_case(TfOp *op) {
  const Kiln__AttrValue *branches = tf_attr(op, "branches", KILN__ATTR_VALUE__VALUE_LIST);
  if (!branches || branches->list->n_func == 0) {
    hlo_fail(op->builder, "it has no branches");
    return;
  }
  const TfValue *index = tf_dereference(tf_input_value(op, 0));
  if (!tf_is_failure(index)) {
    const Hlo *x = tf_use_tensor(op, index);
    if (hlo_type(x) != HLO_S32 || hlo_rank(x) != 0) {
      hlo_fail(op->builder, "the branch index must be a scalar int32");
    }
  }
  set_outputs(op, tf_build_branches(op, index, (int)branches->list->n_func, call_branch,
                                    branches->list->func));
}

typedef struct WhileFunctions {
  const Kiln__NameAttrList *condition, *body;
} WhileFunctions;

static const TfValue *test_while(TfOp *op, TfValues values, const void *context) {
  const WhileFunctions *functions = context;
  TfValues results = call(op, functions->condition, values);
  if (results.count == 1) return truth_of(op, results.at[0]);
  return tf_tensor(tf_arena(op), hlo_fail(op->builder, "its condition must have one result"));
}

// HLO's condition cannot write, so the body repeats the test for its side effects.
static TfValues step_while(TfOp *op, TfValues values, const void *context) {
  const WhileFunctions *functions = context;
  test_while(op, values, context);
  TfValues results = call(op, functions->body, values);
  if (results.count != values.count) {
    hlo_fail(op->builder, "its body must have as many results as arguments");
  }
  return results;
}

static void lower_while(TfOp *op) {
  WhileFunctions functions = {function_attr(op, "cond"), function_attr(op, "body")};
  TfValues values =
      tf_build_loop(op, &(TfLoop){test_while, step_while, &functions}, arguments_from(op, 0));
  test_while(op, values, &functions);  // The side effects of the test that ended the loop.
  set_outputs(op, values);
}

// What a branch gives for an intermediate result that only another branch computes.
static void lower_fake_param(TfOp *op) {
  Dims dims;
  tf_attr_shape(op, "shape", &dims);
  tf_set_output(op, 0, hlo_full(op->builder, tf_attr_type(op, "dtype", HLO_F32), dims, 0));
}

const TfLowering tf_direct_call = {"", lower_direct_call, 0, NULL};

static const TfLowering lowerings[] = {
    {"Case", lower_case, 0, NULL},
    {"FakeParam", lower_fake_param, 0, NULL},
    {"If", lower_if, 0, NULL},
    {"PartitionedCall", lower_call, 0, NULL},
    {"StatefulPartitionedCall", lower_call, 0, NULL},
    {"StatelessCase", lower_case, 0, NULL},
    {"StatelessIf", lower_if, 0, NULL},
    {"StatelessWhile", lower_while, 0, NULL},
    {"ToBool", lower_to_bool, 0, NULL},
    {"While", lower_while, 0, NULL},
    {"XlaIf", lower_if, 0, NULL},
    {"XlaWhile", lower_while, 0, NULL},
};

const TfFamily tf_control_flow_family = {"Functions and control flow", lowerings,
                                         COUNT_OF(lowerings)};
