#include "compiler/import/tflite/lowering.h"

#include <inttypes.h>

static const TfliteTensor NO_TENSOR = {.name = "", .type = {"nothing", HLO_F32, 0}};

bool tflite_has_input(const TfliteOp *op, int index) {
  return index >= 0 && index < op->node->inputs.count &&
         op->node->inputs.at[index] != TFLITE_LEFT_OUT;
}

const TfliteTensor *tflite_input_tensor(const TfliteOp *op, int index) {
  if (!tflite_has_input(op, index)) return &NO_TENSOR;
  return &op->scope->graph->tensors.at[op->node->inputs.at[index]];
}

const TfliteTensor *tflite_output_tensor(const TfliteOp *op, int index) {
  if (index >= op->node->outputs.count) return &NO_TENSOR;
  return &op->scope->graph->tensors.at[op->node->outputs.at[index]];
}

TfliteValue tflite_input_value(TfliteOp *op, int index) {
  if (tflite_has_input(op, index))
    return tflite_tensor_value(op->scope, op->node->inputs.at[index]);
  return (TfliteValue){.array = hlo_fail(op->builder, "input %d is missing", index)};
}

Hlo *tflite_input(TfliteOp *op, int index) {
  return tflite_array(op->builder, tflite_input_value(op, index));
}

Hlo *tflite_optional_input(TfliteOp *op, int index) {
  return tflite_has_input(op, index) ? tflite_input(op, index) : NULL;
}

Hlo *tflite_input_of_rank(TfliteOp *op, int index, int rank) {
  Hlo *x = tflite_input(op, index);
  tflite_check(op, hlo_rank(x) == rank, "input %d must have %d dimensions", index, rank);
  return x;
}

Hlo *tflite_scalar_input(TfliteOp *op, int index) {
  Hlo *x = tflite_input(op, index);
  tflite_check(op, hlo_element_count(x) == 1, "input %d must have one element", index);
  return hlo_reshape(op->builder, x, NO_DIMS);
}

Hlo *tflite_index_input(TfliteOp *op, int index) {
  Hlo *x = tflite_input(op, index);
  tflite_check(op, hlo_type_is(hlo_type(x), HLO_KIND_INTEGER), "input %d must hold integers",
               index);
  return hlo_convert(op->builder, x, hlo_type_bytes(hlo_type(x)) < 8 ? HLO_S32 : HLO_S64);
}

const HloLiteral *tflite_constant_input(TfliteOp *op, int index) {
  Hlo *x = tflite_input(op, index);
  if (hlo_failed(op->builder)) return NULL;
  const HloLiteral *literal = import_constant_value(op->scope->importer->constants, x);
  tflite_check(op, literal != NULL,
               "input %d ('%s') depends on data, but must be known when compiling", index,
               tflite_input_tensor(op, index)->name);
  return literal;
}

double tflite_number_input(TfliteOp *op, int index) {
  tflite_scalar_input(op, index);
  const HloLiteral *literal = tflite_constant_input(op, index);
  return literal ? hlo_literal_get_double(literal, 0) : 0;
}

Dims tflite_dims_input(TfliteOp *op, int index) {
  const int64_t count = hlo_element_count(tflite_index_input(op, index));
  tflite_check(op, count <= HLO_MAX_RANK, "input %d has more than %d entries", index, HLO_MAX_RANK);
  const HloLiteral *literal = tflite_constant_input(op, index);
  Dims dims = NO_DIMS;
  for (int i = 0; literal && i < count; i++) dims_push(&dims, hlo_literal_get_int(literal, i));
  return dims;
}

static int64_t checked_size(TfliteOp *op, int index, int64_t size) {
  return tflite_check(op, size >= 0 && size <= INT32_MAX,
                      "input %d holds %" PRId64 ", which cannot be a size", index, size)
             ? size
             : 0;
}

Dims tflite_sizes_input(TfliteOp *op, int index) {
  Dims sizes = tflite_dims_input(op, index);
  for (int i = 0; i < sizes.count; i++) sizes.at[i] = checked_size(op, index, sizes.at[i]);
  return sizes;
}

int64_t tflite_size_input(TfliteOp *op, int index) {
  tflite_scalar_input(op, index);
  return tflite_sizes_input(op, index).at[0];
}

bool tflite_is_computed(TfliteOp *op, int index) {
  const Hlo *x = tflite_input(op, index);
  return sized_may_be_computed(op->builder) && !hlo_failed(op->builder) &&
         !import_constant_value(op->scope->importer->constants, x);
}

SizedLength tflite_length_input(TfliteOp *op, int index) {
  if (tflite_is_computed(op, index)) return sized_length(op->builder, tflite_input(op, index));
  return (SizedLength){.capacity = tflite_size_input(op, index)};
}

int tflite_axis(TfliteOp *op, int64_t axis, int rank) {
  if (!tflite_check(op, axis >= -rank && axis < rank,
                    "axis %" PRId64 " is out of range for %d dimensions", axis, rank)) {
    return 0;
  }
  return (int)(axis < 0 ? axis + rank : axis);
}

int tflite_axis_input(TfliteOp *op, int index, int rank) {
  tflite_scalar_input(op, index);
  return tflite_axis(op, tflite_dims_input(op, index).at[0], rank);
}

Dims tflite_axes_input(TfliteOp *op, int index, int rank) {
  Dims axes = tflite_dims_input(op, index);
  for (int i = 0; i < axes.count; i++) axes.at[i] = tflite_axis(op, axes.at[i], rank);
  return dims_complement(rank, dims_complement(rank, axes));
}

void tflite_margins_input(TfliteOp *op, int index, int count, Dims *before, Dims *after) {
  nn_check_dims(op->builder, "the margins", tflite_index_input(op, index), DIMS(count, 2));
  const HloLiteral *literal = tflite_constant_input(op, index);
  *before = *after = dims_filled(count, 0);
  for (int64_t d = 0; literal && d < count; d++) {
    before->at[d] = checked_size(op, index, hlo_literal_get_int(literal, 2 * d));
    after->at[d] = checked_size(op, index, hlo_literal_get_int(literal, 2 * d + 1));
  }
}

void tflite_set_output_value(TfliteOp *op, int index, TfliteValue value) {
  const TfliteTensor *tensor = tflite_output_tensor(op, index);
  tflite_check(op, index < op->node->outputs.count, "output %d is missing", index);
  if (value.array && tflite_check_tensor(op->builder, tensor)) {
    tflite_check(op, hlo_type(value.array) == tensor->type.held_as,
                 "output %d is declared as %s, which is not supported for these inputs", index,
                 tensor->type.name);
  }
  if (hlo_failed(op->builder)) return;
  TfliteVariable *variable = map_get_pointer(&op->scope->importer->variables_by_tensor, tensor);
  if (variable) tflite_assign_variable(op->scope, variable, tflite_array(op->builder, value));
  op->scope->values[op->node->outputs.at[index]] = value;
}

void tflite_set_output(TfliteOp *op, int index, Hlo *value) {
  tflite_set_output_value(op, index, (TfliteValue){.array = value});
}

void tflite_set_converted_output(TfliteOp *op, int index, Hlo *value) {
  const TfliteTensor *tensor = tflite_output_tensor(op, index);
  if (tflite_check_tensor(op->builder, tensor))
    tflite_set_output(op, index, hlo_convert(op->builder, value, tensor->type.held_as));
}

void tflite_update_input(TfliteOp *op, int index, Hlo *value) {
  TfliteVariable *variable =
      map_get_pointer(&op->scope->importer->variables_by_tensor, tflite_input_tensor(op, index));
  if (!variable) hlo_fail(op->builder, "input %d must be a variable tensor", index);
  if (variable) tflite_assign_variable(op->scope, variable, value);
}

int tflite_byte_option(const TfliteOp *op, int field) {
  return (int)flat_int(op->options, field, 1, 0);
}

int64_t tflite_int_option(const TfliteOp *op, int field) {
  return flat_int(op->options, field, 4, 0);
}

bool tflite_check_callees(TfliteOp *op, int count) {
  return tflite_check(op, op->options.start && op->node->callees.count == count,
                      "its options are missing");
}

Dims tflite_dims_of(TfliteOp *op, FlatVector list) {
  Dims dims = NO_DIMS;
  if (tflite_check(op, list.count <= HLO_MAX_RANK, "an option lists too many dimensions")) {
    for (int i = 0; i < list.count; i++) dims_push(&dims, flat_int_at(list, i));
  }
  return dims;
}
