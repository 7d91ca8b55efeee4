#include "compiler/hlo/builder/operation.h"

HloComputation *hlo_reducer(HloBuilder *b, HloOpcode opcode, HloType type) {
  HloBuilder reducer = hlo_nested_builder(b, hlo_opcode_name(opcode));
  Hlo *x = hlo_parameter(&reducer, hlo_array_shape(type, NO_DIMS));
  Hlo *y = hlo_parameter(&reducer, hlo_array_shape(type, NO_DIMS));
  return hlo_finish(&reducer, hlo_binary(&reducer, opcode, x, y));
}

Hlo *hlo_clone_with_callee(HloBuilder *b, const Hlo *instruction, Hlo *const *operands, int count,
                           HloComputation *callee) {
  return BUILD(b, instruction->opcode, OPERAND_LIST(operands, count), CALLEES(callee),
               .dimensions = instruction->dimensions, .attributes = instruction->attributes);
}

Hlo *hlo_identity_of(HloBuilder *b, HloOpcode opcode, HloType type) {
  switch (opcode) {
    case HLO_ADD:
    case HLO_OR:
    case HLO_XOR:
      return hlo_scalar_int(b, type, 0);
    case HLO_MULTIPLY:
      return hlo_scalar_int(b, type, 1);
    case HLO_AND:
      return hlo_scalar_int(b, type, -1);
    case HLO_MAXIMUM:
      return hlo_lowest(b, type);
    case HLO_MINIMUM:
      return hlo_highest(b, type);
    default:
      return hlo_fail(b, "%s has no identity", hlo_opcode_name(opcode));
  }
}

Hlo *hlo_reduce(HloBuilder *b, Hlo *const *operands, Hlo *const *initial, int count,
                Dims dimensions, HloComputation *reducer) {
  Hlo **all = hlo_joined_operands(b, operands, count, initial, count);
  return BUILD(b, HLO_REDUCE, OPERAND_LIST(all, 2 * count), CALLEES(reducer),
               .dimensions = dimensions);
}

Hlo *hlo_reduce_with(HloBuilder *b, HloOpcode opcode, Hlo *x, Dims dimensions) {
  if (dims_equal(dimensions, NO_DIMS)) return x;
  Hlo *initial = hlo_identity_of(b, opcode, hlo_type(x));
  return hlo_reduce(b, &x, &initial, 1, dimensions, hlo_reducer(b, opcode, hlo_type(x)));
}

Hlo *hlo_reduce_prefix(HloBuilder *b, Hlo *const *operands, Hlo *const *initial, int count,
                       int64_t dimension, HloComputation *reducer) {
  Hlo **all = hlo_joined_operands(b, operands, count, initial, count);
  return BUILD(b, HLO_REDUCE_PREFIX, OPERAND_LIST(all, 2 * count), CALLEES(reducer),
               .dimensions = DIMS(dimension));
}

Hlo *hlo_reduce_window(HloBuilder *b, Hlo *const *operands, Hlo *const *initial, int count,
                       const HloWindow *window, HloComputation *reducer) {
  Hlo **all = hlo_joined_operands(b, operands, count, initial, count);
  return BUILD(b, HLO_REDUCE_WINDOW, OPERAND_LIST(all, 2 * count), CALLEES(reducer),
               .attributes.window = KEPT(b, window));
}

Hlo *hlo_reduce_window_with(HloBuilder *b, HloOpcode opcode, Hlo *x, const HloWindow *window) {
  Hlo *initial = hlo_identity_of(b, opcode, hlo_type(x));
  return hlo_reduce_window(b, &x, &initial, 1, window, hlo_reducer(b, opcode, hlo_type(x)));
}

Hlo *hlo_select_and_scatter(HloBuilder *b, Hlo *x, Hlo *source, Hlo *initial,
                            const HloWindow *window, HloComputation *select,
                            HloComputation *scatter) {
  return BUILD(b, HLO_SELECT_AND_SCATTER, OPERANDS(x, source, initial), CALLEES(select, scatter),
               .attributes.window = KEPT(b, window));
}

Hlo *hlo_sort(HloBuilder *b, Hlo *const *operands, int count, int64_t dimension,
              HloComputation *comparator) {
  return BUILD(b, HLO_SORT, OPERAND_LIST(operands, count), CALLEES(comparator),
               .dimensions = DIMS(dimension));
}
