// The threads of a GPU that share a row, as one of them sees it.
//
// Member m has the row's vectors m, m + size, m + 2 * size and so on, one in each of its slots. No
// thread returns early, since all take part in shuffles and barriers. One that has no row, or no
// vector for a slot, reads the last one instead and is told that it does not count.
#ifndef KILN_COMPILER_CODEGEN_CUDA_ROW_TEAM_H_
#define KILN_COMPILER_CODEGEN_CUDA_ROW_TEAM_H_

#include "compiler/codegen/cuda/threads.h"

typedef struct TeamMember {
  const Ir *ir;
  RowTeam team;
  Thread thread;
  Affine row;
  Value has_row;
  Value number;     // In the team.
  Value neighbour;  // Which of the teams whose members lie between each other.
} TeamMember;

// The caller must wait for earlier kernels.
TeamMember begin_row_teams(GpuCode *code, RowTeam team);

// Where a slot's vector is in the row. `slot` is a constant or a loop's counter.
Affine slot_position(const TeamMember *m, Value slot, Value *exists);

// Folds the other values into the member's own. It must not matter which are which.
typedef void Combiner(const Ir *ir, Value *own, const Value *other, const void *context);

typedef struct Combination {
  int count;
  const HloType *types;
  const Value *neutral;  // What changes nothing when it is folded in.
  Combiner *combine;
  const void *context;
} Combination;

// Gives every member the combination of all their values, in an order that never varies. In a
// loop, `trip` is its counter. Otherwise it is null.
void combine_in_team(const TeamMember *m, const Combination *c, Value *values, Value trip);

#endif
