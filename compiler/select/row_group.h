// The fusions of passes/group_rows.c: reductions of rows, which are broadcast back over them.
#ifndef KILN_COMPILER_SELECT_ROW_GROUP_H_
#define KILN_COMPILER_SELECT_ROW_GROUP_H_

#include "compiler/hlo/rows.h"

typedef struct RowGroup {
  HloRows rows;
  const Hlo *reduce;  // The last.
  const int *stages;  // For each instruction, how many reductions lead up to it, itself included.
} RowGroup;

// Null for any other body.
const RowGroup *find_row_group(const HloComputation *body, Arena *arena);

// Whether it is a broadcast that gives each row what was reduced from it.
static inline bool row_group_spreads(const RowGroup *group, const Hlo *x) {
  return x->opcode == HLO_BROADCAST && group->stages[x->position] > 0;
}

#endif
