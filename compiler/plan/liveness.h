// A quick estimate of the memory that an order of instructions needs. Unlike a plan, it knows
// nothing of working in place, of scratch space or of gaps.
#ifndef KILN_COMPILER_PLAN_LIVENESS_H_
#define KILN_COMPILER_PLAN_LIVENESS_H_

#include "compiler/hlo/module.h"

// Whether x is only another name for the memory of its operands.
bool is_alias(const Hlo *x);
// What x is a view of, or x itself.
const Hlo *viewed_value(const Hlo *x);

// By position: the bytes that each instruction takes in the arena.
int64_t *allocated_bytes(Arena *arena, const HloComputation *computation, int pointer_bytes);

// By position, through aliases too. A time is an index into the order.
int *last_uses(Arena *arena, HloVector order);

typedef struct Liveness {
  int *last_use;        // By position.
  int64_t *live_bytes;  // By time.
  int64_t peak_bytes;
} Liveness;

Liveness liveness_of(Arena *arena, HloVector order, const int64_t *bytes);

#endif
