// A lowering's inputs and outputs.
#include <inttypes.h>
#include <string.h>

#include "compiler/import/tensorflow/scope.h"

const TfValue *tf_node_failure(const TfOp *op, const char *format, ...) {
  Arena *arena = tf_arena(op);
  va_list arguments;
  va_start(arguments, format);
  const char *cause = arena_vprintf(arena, format, arguments);
  va_end(arguments);
  const char *node = tf_graph_describe_node(op->node->activation->graph, op->node->node);
  return tf_failure(arena, (TfFailure){.message = arena_printf(arena, "%s: %s", node, cause)});
}

const TfValue *tf_input_value(TfOp *op, int index) {
  if (index >= 0 && index < op->input_count) return op->node->inputs.at[index];
  return tf_tensor(tf_arena(op), hlo_fail(op->builder, "it has too few inputs"));
}

bool tf_expect_kind(TfOp *op, const TfValue *value, TfValueKind kind) {
  static const char *const names[] = {[TF_TENSOR] = "a tensor",      [TF_LIST] = "a list",
                                      [TF_TABLE] = "a lookup table", [TF_HANDLE] = "a resource",
                                      [TF_REFERENCE] = "a variable", [TF_FAILURE] = "a failure"};
  if (value->kind == kind) return !hlo_failed(op->builder);
  op->node->failure = tf_join_failures(tf_arena(op), op->node->failure, value);
  hlo_fail(op->builder, "it needs %s, but is given %s", names[kind], names[value->kind]);
  return false;
}

static Hlo *harmless(TfOp *op) { return hlo_scalar(op->builder, HLO_F32, 0); }

Hlo *tf_use_part(TfOp *op, const TfValue *value, int part) {
  if (hlo_failed(op->builder)) return harmless(op);
  return import_localize(tf_importer(op)->scope, value->parts[part]);
}

Hlo *tf_use_tensor(TfOp *op, const TfValue *value) {
  value = tf_dereference(value);
  return tf_expect_kind(op, value, TF_TENSOR) ? tf_use_part(op, value, TF_DATA) : harmless(op);
}

Hlo *tf_input(TfOp *op, int index) { return tf_use_tensor(op, tf_input_value(op, index)); }

Hlo **tf_inputs(TfOp *op, int begin, int end) {
  // Never empty, so that the first can be looked at before the count is checked.
  int count = end > begin ? end - begin : 0;
  Hlo **inputs = ARENA_ARRAY(tf_arena(op), Hlo *, count + 1);
  for (int i = 0; i < count; i++) inputs[i] = tf_input(op, begin + i);
  if (count == 0) inputs[0] = harmless(op);
  return inputs;
}

bool tf_output_is_used(const TfOp *op, int index) {
  const TfNode *node = op->node->node;
  return index >= 0 && index < node->is_output_used.count && node->is_output_used.at[index];
}

void tf_set_output_value(TfOp *op, int index, const TfValue *value) {
  if (!tf_output_is_used(op, index)) return;
  TfNodeState *state = op->node;
  while (state->outputs.count <= index) VECTOR_PUSH(tf_arena(op), &state->outputs, (TfOutput){0});
  state->outputs.at[index] = (TfOutput){value, state->guard};
}

void tf_set_output(TfOp *op, int index, Hlo *value) {
  tf_set_output_value(op, index, tf_tensor(tf_arena(op), value));
}

static bool is_run_time_input(const TfImporter *importer, const Hlo *x) {
  return x->opcode == HLO_PARAMETER && import_scope_holds(importer->entry, x);
}

static const char *describe_obstacle(const TfImporter *importer, const Hlo *obstacle) {
  const char *node = obstacle->source ? obstacle->source->node : "";
  if (hlo_is_given_size(obstacle))
    return arena_printf(importer->arena, "on the size '%s'. Give that one value, not a bound",
                        node);
  if (obstacle->opcode != HLO_WHILE && import_is_too_costly_to_fold(obstacle)) {
    return arena_printf(importer->arena,
                        "on the result of '%s', which is too large to compute when compiling. "
                        "Replace that by a constant",
                        node);
  }
  if (obstacle->opcode != HLO_PARAMETER) {
    return arena_printf(importer->arena,
                        "on the result of '%s', which is only computed at run time. Replace that "
                        "by a constant",
                        node);
  }
  if (!is_run_time_input(importer, obstacle)) {
    return arena_printf(
        importer->arena,
        "on a value that changes in the loop '%s'. Fix the shapes and list sizes in "
        "the loop, or give it a constant number of iterations",
        node);
  }
  return arena_printf(importer->arena,
                      "on the data in '%s'. Make that a constant, or move this node out of the "
                      "compiled part: fetch its inputs, or feed its result",
                      node);
}

static const HloLiteral *harmless_literal(TfOp *op) {
  return hlo_literal_release_with(tf_arena(op), hlo_literal_new(HLO_S32, NO_DIMS));
}

const HloLiteral *tf_require_constant(TfOp *op, const Hlo *x, const char *what) {
  if (hlo_failed(op->builder)) return harmless_literal(op);
  TfImporter *importer = tf_importer(op);
  const HloLiteral *literal = import_constant_value(importer->constants, x);
  if (literal) return literal;
  const Hlo *obstacle = import_constant_obstacle(importer->constants, x);
  if (!is_run_time_input(importer, obstacle)) op->node->blamed_loop = obstacle->source;
  hlo_fail(op->builder, "%s must be known when compiling, but it depends %s", what,
           describe_obstacle(importer, obstacle));
  return harmless_literal(op);
}

ImportConstants *tf_constants(TfOp *op) { return tf_importer(op)->constants; }

const HloLiteral *tf_try_constant(TfOp *op, Hlo *value) {
  return hlo_failed(op->builder) ? NULL : import_constant_value(tf_importer(op)->constants, value);
}

const HloLiteral *tf_try_constant_input(TfOp *op, int index) {
  const TfValue *value = tf_dereference(tf_input_value(op, index));
  return value->kind == TF_TENSOR ? tf_try_constant(op, value->parts[TF_DATA]) : NULL;
}

const HloLiteral *tf_constant_input(TfOp *op, int index) {
  const HloLiteral *literal = tf_try_constant_input(op, index);
  if (literal) return literal;
  const TfValue *value = tf_dereference(tf_input_value(op, index));
  if (!tf_expect_kind(op, value, TF_TENSOR)) return harmless_literal(op);
  const char *what =
      arena_printf(tf_arena(op), "input %d ('%s')", index, op->node->node->def->input[index]);
  return tf_require_constant(op, value->parts[TF_DATA], what);
}

static const HloLiteral *single_input(TfOp *op, int index) {
  const HloLiteral *literal = tf_constant_input(op, index);
  if (dims_product(literal->shape.dims) == 1) return literal;
  hlo_fail(op->builder, "input %d must have one element", index);
  return harmless_literal(op);
}

int64_t tf_int_input(TfOp *op, int index) {
  return hlo_literal_get_int(single_input(op, index), 0);
}

double tf_float_input(TfOp *op, int index) {
  return hlo_literal_get_double(single_input(op, index), 0);
}

Dims tf_dims_input(TfOp *op, int index) {
  const HloLiteral *literal = tf_constant_input(op, index);
  int64_t count = dims_product(literal->shape.dims);
  if (count > HLO_MAX_RANK) {
    hlo_fail(op->builder, "input %d has more than %d elements", index, HLO_MAX_RANK);
  }
  Dims dims = NO_DIMS;
  for (int64_t i = 0; i < count && !hlo_failed(op->builder); i++) {
    dims_push(&dims, hlo_literal_get_int(literal, i));
  }
  return dims;
}

int tf_axis(TfOp *op, int64_t axis, int rank) {
  if (axis >= -rank && axis < rank) return (int)(axis < 0 ? axis + rank : axis);
  hlo_fail(op->builder, "axis %" PRId64 " is out of range for %d dimensions", axis, rank);
  return 0;
}

uint64_t tf_node_hash(const TfOp *op) {
  const char *function = op->node->activation->graph->function_name;
  const char *name = op->node->node->def->name;
  return hash_bytes(function ? hash_bytes(0, function, strlen(function)) : 0, name, strlen(name));
}
