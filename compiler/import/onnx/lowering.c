// A lowering's inputs and outputs.
#include <inttypes.h>

#include "compiler/hlo/widen.h"
#include "compiler/import/onnx/importer.h"

enum { MAX_LIST_LENGTH = 1 << 20 };

const OnnxValue *onnx_input_value(OnnxOp *op, int index) {
  return onnx_has_input(op, index) ? op->node->inputs[index] : NULL;
}

bool onnx_has_input(const OnnxOp *op, int index) {
  return index >= 0 && index < op->input_count && op->node->inputs[index];
}

static bool is_plain(const OnnxValue *value) { return value && value->kind == ONNX_TENSOR; }

const OnnxValue *onnx_plain_tensor(OnnxOp *op, const OnnxValue *value, const char *what) {
  if (!value) {
    hlo_fail(op->builder, "%s is missing", what);
  } else if (value->kind != ONNX_TENSOR) {
    hlo_fail(op->builder, "%s must be a tensor, but is %s", what,
             onnx_value_string(onnx_arena(op), value));
  }
  if (value && !hlo_failed(op->builder)) return value;
  return onnx_tensor_value(onnx_arena(op), hlo_scalar(op->builder, HLO_F32, 0), ONNX_FLOAT);
}

static const OnnxValue *tensor_input(OnnxOp *op, int index) {
  const OnnxValue *value = onnx_input_value(op, index);
  if (is_plain(value) && !hlo_failed(op->builder)) return value;
  return onnx_plain_tensor(op, value, arena_printf(onnx_arena(op), "its input %d", index));
}

const OnnxValue *onnx_sequence_input(OnnxOp *op, int index) {
  const OnnxValue *value = onnx_input_value(op, index);
  if (value && value->kind == ONNX_SEQUENCE) return value;
  hlo_fail(op->builder, "its input %d must be a sequence", index);
  return onnx_container_value(onnx_arena(op), ONNX_SEQUENCE, NULL, 0);
}

Hlo *onnx_scalar_of(OnnxOp *op, const OnnxValue *value, HloKind kind, const char *what) {
  Hlo *x = onnx_plain_tensor(op, value, what)->tensor;
  if (hlo_element_count(x) == 1 && hlo_type_is(hlo_type(x), kind)) {
    return hlo_reshape(op->builder, x, NO_DIMS);
  }
  return hlo_fail(op->builder, "%s must be one %s, but is %s", what,
                  kind == HLO_KIND_PRED ? "bool" : "integer",
                  hlo_shape_string(onnx_arena(op), &x->shape));
}

Hlo *onnx_input(OnnxOp *op, int index) { return tensor_input(op, index)->tensor; }

Hlo *onnx_optional_input(OnnxOp *op, int index) {
  return onnx_has_input(op, index) ? onnx_input(op, index) : NULL;
}

OnnxType onnx_input_type(OnnxOp *op, int index) {
  return onnx_has_input(op, index) ? op->node->inputs[index]->type : ONNX_UNDEFINED;
}

Hlo **onnx_inputs(OnnxOp *op, int begin, int end) {
  // Never empty, so that the first can be looked at before the count is checked.
  const int count = end > begin ? end - begin : 0;
  Hlo **inputs = ARENA_ARRAY(onnx_arena(op), Hlo *, count + 1);
  for (int i = 0; i < count; i++) inputs[i] = onnx_input(op, begin + i);
  if (count == 0) inputs[0] = hlo_scalar(op->builder, HLO_F32, 0);
  return inputs;
}

bool onnx_output_is_used(const OnnxOp *op, int index) {
  return index >= 0 && index < op->output_count && op->node->node->is_output_used[index];
}

void onnx_set_output_value(OnnxOp *op, int index, const OnnxValue *value) {
  if (onnx_output_is_used(op, index)) op->node->outputs[index] = value;
}

void onnx_set_typed_output(OnnxOp *op, int index, Hlo *value, OnnxType type) {
  onnx_set_output_value(op, index, onnx_tensor_value(onnx_arena(op), value, type));
}

static OnnxType output_type(OnnxOp *op, const Hlo *value) {
  const OnnxType first = onnx_input_type(op, 0);
  const bool is_moved = op->node->node->lowering->narrow == ONNX_MOVES_NARROW &&
                        onnx_type_is_narrow(first) && onnx_type_storage(first) == hlo_type(value);
  return is_moved ? first : onnx_type_of(hlo_type(value));
}

void onnx_set_output(OnnxOp *op, int index, Hlo *value) {
  onnx_set_typed_output(op, index, value, output_type(op, value));
}

void onnx_set_leading_output(OnnxOp *op, int index, Hlo *value, int axis, Hlo *length) {
  if (onnx_output_is_used(op, index))
    onnx_set_output(op, index, sized_prefix(op->builder, value, axis, length));
}

const char *onnx_describe_dependence(OnnxOp *op, const Hlo *x) {
  OnnxImporter *importer = onnx_importer(op);
  importer->has_lacked_constant = true;
  const Hlo *obstacle = import_constant_obstacle(importer->entry->constants, x);
  Arena *arena = importer->arena;
  const char *node = obstacle->source ? obstacle->source->node : "";
  if (obstacle == importer->run_count) return "on random numbers";
  if (hlo_is_given_size(obstacle))
    return arena_printf(arena, "on the size '%s'. Give that one value, not a bound", node);
  if (obstacle->opcode != HLO_PARAMETER) {
    const bool is_large = obstacle->opcode != HLO_WHILE && import_is_too_costly_to_fold(obstacle);
    return arena_printf(
        arena, "on the result of '%s', which is %s. Replace that by a constant", node,
        is_large ? "too large to compute when compiling" : "only computed at run time");
  }
  if (!import_scope_holds(importer->entry, obstacle)) {
    return arena_printf(arena,
                        "on a value that changes in the loop '%s'. Give that loop a constant "
                        "number of trips",
                        node);
  }
  if (hlo_element_count(obstacle) == 1) {
    return arena_printf(arena, "on the input '%s'. Fix that with --input_value=%s:VALUE", node,
                        node);
  }
  return arena_printf(arena,
                      "on the data in the input '%s'. Make that an initialiser, or cut the graph "
                      "before this node with --outputs",
                      node);
}

static const HloLiteral *harmless_literal(OnnxOp *op) {
  return hlo_literal_release_with(onnx_arena(op), hlo_literal_new(HLO_S64, NO_DIMS));
}

bool onnx_is_weights(OnnxOp *op, const Hlo *value) {
  if (hlo_element_count(value) < HLO_LEAST_NARROW_WEIGHTS) return false;
  const Hlo *obstacle = import_constant_obstacle(onnx_importer(op)->scope->constants, value);
  return !obstacle || import_is_too_costly_to_fold(obstacle);
}

const HloLiteral *onnx_try_constant(OnnxOp *op, Hlo *value) {
  if (hlo_failed(op->builder)) return NULL;
  return import_constant_value(onnx_importer(op)->entry->constants, value);
}

const HloLiteral *onnx_try_constant_input(OnnxOp *op, int index) {
  const OnnxValue *value = onnx_input_value(op, index);
  return is_plain(value) ? onnx_try_constant(op, value->tensor) : NULL;
}

const HloLiteral *onnx_constant_input(OnnxOp *op, int index) {
  Hlo *x = onnx_input(op, index);
  const HloLiteral *literal = onnx_try_constant(op, x);
  if (literal) return literal;
  if (hlo_failed(op->builder)) return harmless_literal(op);
  hlo_fail(op->builder, "its input %d ('%s') must be known when compiling, but it depends %s",
           index, op->node->node->def->input[index], onnx_describe_dependence(op, x));
  return harmless_literal(op);
}

static const HloLiteral *short_input(OnnxOp *op, int index, int least, int most) {
  const int64_t count = hlo_element_count(onnx_input(op, index));
  if (count < least || count > most) {
    hlo_fail(op->builder, "its input %d has %" PRId64 " elements, but must have %s%d", index, count,
             least == most ? "" : "at most ", most);
  }
  return onnx_constant_input(op, index);
}

int64_t onnx_int_input(OnnxOp *op, int index) {
  return hlo_literal_get_int(short_input(op, index, 1, 1), 0);
}

double onnx_float_input(OnnxOp *op, int index) {
  return hlo_literal_get_double(short_input(op, index, 1, 1), 0);
}

Dims onnx_dims_input(OnnxOp *op, int index) {
  const HloLiteral *literal = short_input(op, index, 0, HLO_MAX_RANK);
  Dims dims = NO_DIMS;
  for (int64_t i = 0; i < dims_product(literal->shape.dims) && !hlo_failed(op->builder); i++) {
    dims_push(&dims, hlo_literal_get_int(literal, i));
  }
  return dims;
}

int onnx_int_list_input(OnnxOp *op, int index, const int64_t **values) {
  const HloLiteral *literal = short_input(op, index, 0, MAX_LIST_LENGTH);
  const int count = hlo_failed(op->builder) ? 0 : (int)dims_product(literal->shape.dims);
  int64_t *list = ARENA_ARRAY(onnx_arena(op), int64_t, count + 1);
  for (int i = 0; i < count; i++) list[i] = hlo_literal_get_int(literal, i);
  *values = list;
  return count;
}

int onnx_axis(OnnxOp *op, int64_t axis, int rank) {
  if (axis >= -rank && axis < rank) return (int)(axis < 0 ? axis + rank : axis);
  hlo_fail(op->builder, "axis %" PRId64 " is out of range for %d dimensions", axis, rank);
  return 0;
}

Dims onnx_axes(OnnxOp *op, Dims axes, int rank) {
  Dims distinct = NO_DIMS;
  for (int i = 0; i < axes.count; i++) {
    const int axis = onnx_axis(op, axes.at[i], rank);
    if (dims_find(distinct, axis) >= 0) hlo_fail(op->builder, "axis %d is given twice", axis);
    dims_push(&distinct, axis);
  }
  return hlo_failed(op->builder) ? NO_DIMS : distinct;
}

void onnx_warn(OnnxOp *op, const char *format, ...) {
  Arena *arena = onnx_arena(op);
  va_list arguments;
  va_start(arguments, format);
  const char *text = arena_vprintf(arena, format, arguments);
  va_end(arguments);
  VECTOR_PUSH(arena, &onnx_importer(op)->warnings,
              arena_printf(arena, "node '%s' (%s): %s", op->builder->source->node, op->type, text));
}

// The count of runs is state, which is added to the arguments when it is first needed.
static Hlo *run_count(OnnxImporter *importer) {
  if (importer->run_count) return importer->run_count;
  const HloArgument argument = {.kind = HLO_STATE,
                                .name = "",
                                .node = "random numbers",
                                .shape = {.type = HLO_U64},
                                .is_written = true};
  VECTOR_PUSH(importer->imported->module->arena, &importer->imported->arguments, argument);
  return importer->run_count = hlo_parameter(&importer->entry->builder, argument.shape);
}

Hlo *onnx_next_random_counter(OnnxOp *op) {
  const int64_t large_odd_number = 0x1e3779b97f4a7c15;
  HloBuilder *b = op->builder;
  OnnxImporter *importer = onnx_importer(op);
  Hlo *counter = import_localize(importer->scope, run_count(importer));
  for (int i = 0; i < importer->trips.count; i++) {
    Hlo *trip = hlo_convert(b, import_localize(importer->scope, importer->trips.at[i]), HLO_U64);
    counter = hlo_add(b, hlo_mul(b, counter, hlo_scalar_int(b, HLO_U64, large_odd_number)), trip);
  }
  return counter;
}

uint64_t onnx_node_hash(const OnnxOp *op) {
  return hash_bytes(op->node->frame->hash, &op->node->node->index, sizeof op->node->node->index);
}
