#include "compiler/plan/reads_first.h"

#include "compiler/hlo/updates.h"
#include "compiler/plan/liveness.h"

// How many instructions are looked at to move one reader, so that the work stays linear.
enum { MOST_VISITS = 64 };

typedef struct Mover {
  Arena *arena;
  HloVector *reads_before;  // By an updater's position.
  HloVector order;
  bool *is_placed, *is_waiting;  // An updater waits while its array's readers are placed.
  int visits_left;
} Mover;

static bool can_place(Mover *m, const Hlo *x) {
  if (m->is_placed[x->position]) return true;
  if (m->is_waiting[x->position] || m->visits_left-- <= 0) return false;
  for (int k = 0; k < x->operand_count; k++) {
    if (!can_place(m, x->operands[k])) return false;
  }
  return true;
}

static void place(Mover *m, Hlo *x, int depth) {
  if (m->is_placed[x->position]) return;
  m->is_waiting[x->position] = true;
  for (int k = 0; k < x->operand_count; k++) place(m, x->operands[k], depth + 1);
  const HloVector readers = m->reads_before[x->position];
  for (int i = 0; i < readers.count && depth < MOST_VISITS; i++) {
    m->visits_left = MOST_VISITS;
    if (can_place(m, readers.at[i])) place(m, readers.at[i], depth + 1);
  }
  m->is_placed[x->position] = true;
  VECTOR_PUSH(m->arena, &m->order, x);
}

static void note_reads(Mover *m, const Hlo *const *updaters, Hlo *reader, const Hlo *user) {
  for (int k = 0; k < user->operand_count; k++) {
    const Hlo *operand = user->operands[k], *updater = updaters[operand->position];
    if (updater == NULL) updater = updaters[viewed_value(operand)->position];
    if (updater != NULL && updater != reader)
      VECTOR_PUSH(m->arena, &m->reads_before[updater->position], reader);
    if (operand->opcode == HLO_TUPLE_OP && user == reader) note_reads(m, updaters, reader, operand);
  }
}

void put_reads_before_updates(HloComputation *computation) {
  const HloVector instructions = computation->instructions;
  Arena *arena = arena_create();
  Mover m = {.arena = arena,
             .reads_before = ARENA_ARRAY(arena, HloVector, instructions.count),
             .is_placed = ARENA_ARRAY(arena, bool, instructions.count),
             .is_waiting = ARENA_ARRAY(arena, bool, instructions.count)};
  const Hlo **updaters = hlo_find_updaters(computation, arena);
  for (int i = 0; i < instructions.count; i++) {
    Hlo *x = instructions.at[i];
    if (x->opcode != HLO_TUPLE_OP) note_reads(&m, updaters, x, x);
  }
  for (int i = 0; i < instructions.count; i++) place(&m, instructions.at[i], 0);
  hlo_computation_reorder(computation, m.order);
  arena_destroy(arena);
}
