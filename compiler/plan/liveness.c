#include "compiler/plan/liveness.h"

#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

static bool is_view(const Hlo *x) { return hlo_is_view(x, &(int64_t){0}); }

bool is_alias(const Hlo *x) {
  return x->opcode == HLO_TUPLE_OP || x->opcode == HLO_GET_TUPLE_ELEMENT || is_view(x);
}

const Hlo *viewed_value(const Hlo *x) {
  while (is_view(x)) x = x->operands[0];
  return x;
}

static int64_t data_bytes(const HloShape *shape, int pointer_bytes) {
  int64_t bytes = hlo_shape_bytes(shape, pointer_bytes);
  for (int i = 0; i < shape->element_count; i++) {
    bytes += data_bytes(&shape->elements[i], pointer_bytes);
  }
  return bytes;
}

int64_t *allocated_bytes(Arena *arena, const HloComputation *computation, int pointer_bytes) {
  int64_t *bytes = ARENA_ARRAY(arena, int64_t, computation->instructions.count);
  for (int i = 0; i < computation->instructions.count; i++) {
    const Hlo *x = computation->instructions.at[i];
    if (is_alias(x) || x->opcode == HLO_PARAMETER || x->opcode == HLO_CONSTANT) continue;
    bytes[i] = data_bytes(&x->shape, pointer_bytes);
  }
  const Hlo *root = computation->root;
  if (computation == computation->module->entry && root->opcode == HLO_TUPLE_OP) {
    // Results are written to the caller's memory.
    for (int k = 0; k < root->operand_count; k++) bytes[root->operands[k]->position] = 0;
  }
  return bytes;
}

int *last_uses(Arena *arena, HloVector order) {
  int *last_use = ARENA_ARRAY(arena, int, order.count);
  for (int time = order.count - 1; time >= 0; time--) {
    const Hlo *x = order.at[time];
    int last = last_use[x->position] = (int)max_int(last_use[x->position], time);
    for (int k = 0; k < x->operand_count; k++) {
      int *operand_last = &last_use[x->operands[k]->position];
      *operand_last = (int)max_int(*operand_last, is_alias(x) ? last : time);
    }
  }
  return last_use;
}

Liveness liveness_of(Arena *arena, HloVector order, const int64_t *bytes) {
  Liveness liveness = {.last_use = last_uses(arena, order),
                       .live_bytes = ARENA_ARRAY(arena, int64_t, order.count + 1)};
  for (int time = 0; time < order.count; time++) {
    const int position = order.at[time]->position;
    liveness.live_bytes[time] += bytes[position];
    liveness.live_bytes[liveness.last_use[position] + 1] -= bytes[position];
  }
  for (int time = 0; time < order.count; time++) {
    if (time > 0) liveness.live_bytes[time] += liveness.live_bytes[time - 1];
    liveness.peak_bytes = max_int(liveness.peak_bytes, liveness.live_bytes[time]);
  }
  return liveness;
}
