#include "compiler/passes/limit_operands.h"

void add_fusion_operand(Hlo *fusion, Hlo *operand) {
  HloComputation *body = fusion->callees[0];
  hlo_computation_append(body, &(Hlo){.opcode = HLO_PARAMETER,
                                      .shape = operand->shape,
                                      .attributes.number = fusion->operand_count});
  Hlo **operands = ARENA_ARRAY(body->module->arena, Hlo *, fusion->operand_count + 1);
  for (int k = 0; k < fusion->operand_count; ++k) operands[k] = fusion->operands[k];
  operands[fusion->operand_count++] = operand;
  fusion->operands = operands;
}

void add_limit_operand(Hlo *fusion, Hlo *limit, int dimension, int64_t period) {
  add_fusion_operand(fusion, limit);
  fusion->dimensions = dims_concat(fusion->dimensions, DIMS(dimension, period));
}

static void place_after_operands(Hlo *x, bool *is_placed, HloVector *order, Arena *arena) {
  if (is_placed[x->position]) return;
  is_placed[x->position] = true;
  for (int k = 0; k < x->operand_count; ++k)
    place_after_operands(x->operands[k], is_placed, order, arena);
  VECTOR_PUSH(arena, order, x);
}

void restore_order(HloComputation *computation, Arena *arena) {
  const HloVector instructions = computation->instructions;
  bool *is_placed = ARENA_ARRAY(arena, bool, instructions.count);
  HloVector order = {0};
  for (int i = 0; i < instructions.count; ++i)
    place_after_operands(instructions.at[i], is_placed, &order, arena);
  hlo_computation_reorder(computation, order);
}
