#include "compiler/hlo/builder/operation.h"

// Where sizes conflict this picks one, and broadcasting the other fails.
static Dims common_dims(Hlo *const *operands, int count) {
  Dims dims = NO_DIMS;
  for (int i = 0; i < count; ++i) {
    while (dims.count < hlo_rank(operands[i])) dims = dims_insert(dims, 0, 1);
    for (int back = 1; back <= hlo_rank(operands[i]); ++back) {
      if (dims.at[dims.count - back] == 1) dims.at[dims.count - back] = hlo_dim(operands[i], -back);
    }
  }
  return dims;
}

static Hlo *build_broadcasting(HloBuilder *b, HloOpcode opcode, HloAttributes attributes,
                               Hlo **operands, int count) {
  if (hlo_any_has_sizes(operands, count))
    b->computation->module->size_rules->align(b, operands, count);
  const Dims dims = common_dims(operands, count);
  for (int i = 0; i < count; ++i) operands[i] = hlo_broadcast_to(b, operands[i], dims);
  return BUILD(b, opcode, OPERAND_LIST(operands, count), .attributes = attributes);
}

static const HloAttributes NO_ATTRIBUTES;

Hlo *hlo_unary(HloBuilder *b, HloOpcode opcode, Hlo *x) { return BUILD(b, opcode, OPERANDS(x)); }

Hlo *hlo_binary(HloBuilder *b, HloOpcode opcode, Hlo *x, Hlo *y) {
  return build_broadcasting(b, opcode, NO_ATTRIBUTES, HLO_LIST(x, y));
}

Hlo *hlo_ternary(HloBuilder *b, HloOpcode opcode, Hlo *x, Hlo *y, Hlo *z) {
  return build_broadcasting(b, opcode, NO_ATTRIBUTES, HLO_LIST(x, y, z));
}

Hlo *hlo_quantise(HloBuilder *b, Hlo *x, Hlo *scale, Hlo *zero_point, HloType type) {
  scale = hlo_broadcast_to(b, scale, hlo_dims(x));
  zero_point = hlo_broadcast_to(b, zero_point, hlo_dims(x));
  return BUILD(b, HLO_QUANTISE, OPERANDS(x, scale, zero_point), .shape.type = type);
}

Hlo *hlo_compare(HloBuilder *b, HloDirection direction, Hlo *x, Hlo *y) {
  const HloAttributes attributes = {.comparison = {direction, false}};
  return build_broadcasting(b, HLO_COMPARE, attributes, HLO_LIST(x, y));
}

Hlo *hlo_compare_total(HloBuilder *b, HloDirection direction, Hlo *x, Hlo *y) {
  const HloAttributes attributes = {
      .comparison = {direction, hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)}};
  return build_broadcasting(b, HLO_COMPARE, attributes, HLO_LIST(x, y));
}

Hlo *hlo_select(HloBuilder *b, Hlo *predicate, Hlo *on_true, Hlo *on_false) {
  return build_broadcasting(b, HLO_SELECT, NO_ATTRIBUTES, HLO_LIST(predicate, on_true, on_false));
}

Hlo *hlo_clamp(HloBuilder *b, Hlo *low, Hlo *x, Hlo *high) {
  return build_broadcasting(b, HLO_CLAMP, NO_ATTRIBUTES, HLO_LIST(low, x, high));
}

Hlo *hlo_convert(HloBuilder *b, Hlo *x, HloType type) {
  return hlo_type(x) == type ? x : BUILD(b, HLO_CONVERT, OPERANDS(x), .shape.type = type);
}

Hlo *hlo_bitcast_convert(HloBuilder *b, Hlo *x, HloType type) {
  return hlo_type(x) == type ? x : BUILD(b, HLO_BITCAST_CONVERT, OPERANDS(x), .shape.type = type);
}

Hlo *hlo_add(HloBuilder *b, Hlo *x, Hlo *y) { return hlo_binary(b, HLO_ADD, x, y); }
Hlo *hlo_sub(HloBuilder *b, Hlo *x, Hlo *y) { return hlo_binary(b, HLO_SUBTRACT, x, y); }
Hlo *hlo_mul(HloBuilder *b, Hlo *x, Hlo *y) { return hlo_binary(b, HLO_MULTIPLY, x, y); }
Hlo *hlo_div(HloBuilder *b, Hlo *x, Hlo *y) { return hlo_binary(b, HLO_DIVIDE, x, y); }
Hlo *hlo_max(HloBuilder *b, Hlo *x, Hlo *y) { return hlo_binary(b, HLO_MAXIMUM, x, y); }
Hlo *hlo_min(HloBuilder *b, Hlo *x, Hlo *y) { return hlo_binary(b, HLO_MINIMUM, x, y); }
Hlo *hlo_and(HloBuilder *b, Hlo *x, Hlo *y) { return hlo_binary(b, HLO_AND, x, y); }
Hlo *hlo_or(HloBuilder *b, Hlo *x, Hlo *y) { return hlo_binary(b, HLO_OR, x, y); }
Hlo *hlo_not(HloBuilder *b, Hlo *x) { return hlo_unary(b, HLO_NOT, x); }
Hlo *hlo_neg(HloBuilder *b, Hlo *x) { return hlo_unary(b, HLO_NEGATE, x); }
Hlo *hlo_abs(HloBuilder *b, Hlo *x) { return hlo_unary(b, HLO_ABS, x); }
Hlo *hlo_exp(HloBuilder *b, Hlo *x) { return hlo_unary(b, HLO_EXP, x); }
Hlo *hlo_log(HloBuilder *b, Hlo *x) { return hlo_unary(b, HLO_LOG, x); }
Hlo *hlo_sqrt(HloBuilder *b, Hlo *x) { return hlo_unary(b, HLO_SQRT, x); }

Hlo *hlo_widen_levels(HloBuilder *b, Hlo *const *operands, int count) {
  return BUILD(b, HLO_WIDEN, OPERAND_LIST(operands, count));
}
