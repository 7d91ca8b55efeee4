// Operations that compute each element by itself.
#include "compiler/hlo/evaluator_internal.h"

// The arithmetic that folds a model's weights, at memory speed. Returns false for other opcodes.
static bool f32_binary(HloOpcode opcode, float *restrict result, const float *x, const float *y,
                       int64_t size) {
  switch (opcode) {
    case HLO_ADD:
      for (int64_t i = 0; i < size; i++) result[i] = x[i] + y[i];
      return true;
    case HLO_SUBTRACT:
      for (int64_t i = 0; i < size; i++) result[i] = x[i] - y[i];
      return true;
    case HLO_MULTIPLY:
      for (int64_t i = 0; i < size; i++) result[i] = x[i] * y[i];
      return true;
    case HLO_DIVIDE:
      for (int64_t i = 0; i < size; i++) result[i] = x[i] / y[i];
      return true;
    default:
      return false;
  }
}

// The same for quantised weights. Returns false for other types.
static bool convert_bytes(HloLiteral *result, const HloLiteral *x) {
  const int64_t size = literal_size(x);
  const HloType from = x->shape.type, to = result->shape.type;
  if (to == HLO_S32 && (from == HLO_S8 || from == HLO_U8)) {
    const uint8_t *bytes = x->data, sign = from == HLO_S8 ? 0x80 : 0;
    int32_t *words = result->data;
    for (int64_t i = 0; i < size; i++) words[i] = (bytes[i] ^ sign) - sign;
    return true;
  }
  if (from != HLO_S32 || (to != HLO_S8 && to != HLO_U8)) return false;
  const int32_t *words = x->data;
  uint8_t *bytes = result->data;
  for (int64_t i = 0; i < size; i++) bytes[i] = (uint8_t)words[i];
  return true;
}

HloLiteral *literal_convert(HloLiteral *x, HloType type) {
  if (x->shape.type == type) return hlo_literal_retain(x);
  HloLiteral *result = hlo_literal_new(type, x->shape.dims);
  if (convert_bytes(result, x)) return result;
  for (int64_t i = 0, size = literal_size(x); i < size; i++) {
    scalar_store(result, i, scalar_convert(scalar_load(x, i), x->shape.type, type));
  }
  return result;
}

static Scalar element_at(const Hlo *instruction, HloLiteral *const *operands, int64_t position) {
  HloType type = operands[0]->shape.type;
  Scalar x = scalar_load(operands[0], position);
  if (instruction->operand_count == 1) return scalar_unary(instruction->opcode, type, x);
  Scalar y = scalar_load(operands[1], position);
  if (hlo_opcode_is(instruction->opcode, HLO_QUANTISED))
    return scalar_quantised(instruction, x, y, scalar_load(operands[2], position));
  switch (instruction->opcode) {
    case HLO_COMPARE:
      return (Scalar){.as_signed = scalar_compare(instruction->attributes.comparison, type, x, y)};
    case HLO_CLAMP:
      return scalar_binary(HLO_MINIMUM, type, scalar_binary(HLO_MAXIMUM, type, y, x),
                           scalar_load(operands[2], position));
    case HLO_FMA:
      return scalar_multiply_add(type, x, y, scalar_load(operands[2], position));
    default:
      return scalar_binary(instruction->opcode, type, x, y);
  }
}

HloLiteral *evaluate_elementwise(const Hlo *instruction, HloLiteral *const *operands) {
  if (instruction->opcode == HLO_CONVERT)
    return literal_convert(operands[0], hlo_type(instruction));
  HloLiteral *result = literal_of_shape(&instruction->shape);
  int64_t size = literal_size(result);
  if (hlo_type(instruction) == HLO_F32 && instruction->operand_count == 2 &&
      f32_binary(instruction->opcode, result->data, operands[0]->data, operands[1]->data, size)) {
    return result;
  }
  for (int64_t i = 0; i < size; i++) {
    if (instruction->opcode == HLO_SELECT) {
      copy_element(result, i, operands[hlo_literal_get_int(operands[0], i) ? 1 : 2], i);
    } else {
      scalar_store(result, i, element_at(instruction, operands, i));
    }
  }
  return result;
}

HloLiteral *evaluate_iota(const Hlo *iota, HloLiteral *const *operands) {
  (void)operands;
  HloLiteral *result = literal_of_shape(&iota->shape);
  int64_t dimension = iota->dimensions.at[0];
  int64_t stride = dims_strides(hlo_dims(iota)).at[dimension];
  for (int64_t i = 0, size = literal_size(result); i < size; i++) {
    Scalar index = {.as_signed = i / stride % hlo_dim(iota, dimension)};
    scalar_store(result, i, scalar_convert(index, HLO_S64, hlo_type(iota)));
  }
  return result;
}

HloLiteral *evaluate_map(const Hlo *map, HloLiteral *const *operands) {
  HloLiteral *result = literal_of_shape(&map->shape);
  HloLiteral **arguments = HEAP_ARRAY(HloLiteral *, map->operand_count);
  for (int64_t i = 0, size = literal_size(result); i < size; i++) {
    for (int k = 0; k < map->operand_count; k++) arguments[k] = literal_element(operands[k], i);
    HloLiteral *element = apply_computation(map->callees[0], arguments);
    copy_element(result, i, element, 0);
    hlo_literal_release(element);
  }
  free(arguments);
  return result;
}
