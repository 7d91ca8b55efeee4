#include "compiler/select/row_group.h"

#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

const RowGroup *find_row_group(const HloComputation *body, Arena *arena) {
  int *stages = ARENA_ARRAY(arena, int, body->instructions.count);
  RowGroup group = {.stages = stages};
  bool spreads = false;
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (hlo_is_contraction(x)) return NULL;
    for (int k = 0; k < x->operand_count; ++k)
      stages[i] = (int)max_int(stages[i], stages[x->operands[k]->position]);
    spreads |= row_group_spreads(&group, x);
    if (x->opcode != HLO_REDUCE) continue;
    group.reduce = x;
    stages[i]++;
  }
  if (group.reduce == NULL || !spreads) return NULL;
  group.rows = hlo_reduced_rows(group.reduce);
  return arena_copy(arena, &group, sizeof group);
}
