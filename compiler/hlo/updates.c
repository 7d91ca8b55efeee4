#include "compiler/hlo/updates.h"

#include "compiler/hlo/view.h"

enum {
  LEAST_UPDATED_BYTES = 1024,  // A smaller array is as cheap to copy as to keep in order.
  LEAST_RATIO_TO_PART = 4,
};

bool hlo_is_loop_invariant(const HloComputation *body, int element) {
  const Hlo *next = body->root->opcode == HLO_TUPLE_OP ? body->root->operands[element] : NULL;
  return next != NULL && next->opcode == HLO_GET_TUPLE_ELEMENT &&
         next->operands[0]->opcode == HLO_PARAMETER && next->attributes.number == element;
}

static void mark(const Hlo **updaters, const Hlo *array, const Hlo *updater) {
  while (array->opcode == HLO_RESHAPE) array = array->operands[0];
  if (array->opcode != HLO_CONSTANT && hlo_array_bytes(&array->shape) >= LEAST_UPDATED_BYTES) {
    updaters[array->position] = updater;
  }
}

static void mark_conditional(const Hlo **updaters, const Hlo *conditional, Arena *arena) {
  Map result_sizes = {.arena = arena};
  for (int i = 0; i < conditional->shape.element_count; i++) {
    const int64_t bytes = hlo_array_bytes(&conditional->shape.elements[i]);
    map_put(&result_sizes, &bytes, sizeof bytes, &result_sizes);
  }
  for (int k = 1; k < conditional->operand_count; k++) {
    const Hlo *arguments = conditional->operands[k];
    for (int i = 0; i < arguments->operand_count; i++) {
      const int64_t bytes = hlo_array_bytes(&arguments->operands[i]->shape);
      if (map_get(&result_sizes, &bytes, sizeof bytes))
        mark(updaters, arguments->operands[i], conditional);
    }
  }
}

static void mark_operands(const Hlo **updaters, const Hlo *x, Arena *arena) {
  const Hlo *fused_root = x->opcode == HLO_FUSION ? x->callees[0]->root : NULL;
  if (hlo_updates_in_place(x)) {
    mark(updaters, x->operands[0], x);
  } else if (fused_root != NULL && hlo_updates_in_place(fused_root)) {
    mark(updaters, x->operands[fused_root->operands[0]->attributes.number], x);
  } else if (x->opcode == HLO_CONDITIONAL) {
    mark_conditional(updaters, x, arena);
  } else if (x->opcode == HLO_WHILE) {
    for (int i = 0; i < x->operands[0]->operand_count; i++) {
      if (!hlo_is_loop_invariant(x->callees[1], i)) mark(updaters, x->operands[0]->operands[i], x);
    }
  }
}

const Hlo **hlo_find_updaters(const HloComputation *computation, Arena *arena) {
  const HloVector instructions = computation->instructions;
  const Hlo **updaters = ARENA_ARRAY(arena, const Hlo *, instructions.count);
  for (int i = 0; i < instructions.count; i++) mark_operands(updaters, instructions.at[i], arena);
  for (int i = 0; i < instructions.count; i++) {
    const Hlo *x = instructions.at[i];
    if (x->opcode == HLO_RESHAPE) updaters[i] = updaters[x->operands[0]->position];
  }
  return updaters;
}

bool hlo_reads_part_too_late(const Hlo *const *updaters, const Hlo *x, int position) {
  if (x->opcode != HLO_SLICE && x->opcode != HLO_DYNAMIC_SLICE && x->opcode != HLO_GATHER)
    return false;
  const Hlo *array = x->operands[0], *updater = updaters[array->position];
  return updater != NULL && updater->position <= position &&
         LEAST_RATIO_TO_PART * hlo_element_count(x) <= hlo_element_count(array);
}
