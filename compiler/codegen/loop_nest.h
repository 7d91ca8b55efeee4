// Vectorised loops over the elements of an array.
#ifndef KILN_COMPILER_CODEGEN_LOOP_NEST_H_
#define KILN_COMPILER_CODEGEN_LOOP_NEST_H_

#include "compiler/codegen/elemental.h"

typedef void LoopBody(Emitter *e, Index *index, const void *context);

// For each dimension, where a loop may stop early, or null.
typedef struct LoopEnds {
  Value at[HLO_MAX_RANK];
} LoopEnds;

// One loop for each outer dimension, around one vector loop over all of the rest.
typedef struct LoopNest {
  Dims dims;
  int outer_rank;
  int lanes;             // What is left over at the end is one narrower vector.
  const LoopEnds *ends;  // May be null.
} LoopNest;

// A share of a kernel's tasks, which are independent.
typedef struct TaskRange {
  Value begin, end;
} TaskRange;

// A share of `count` tasks, as a like share of the first `needed` of them. Null is all of them.
TaskRange share_needed_tasks(const Ir *ir, TaskRange tasks, int64_t count, Value needed);

// Tries the body out on each way to nest the loops, and returns the cheapest. Leaves no code.
// A long loop takes `interleave` vectors at a time, to hide the latency of an accumulation.
LoopNest choose_loop_nest(Emitter *e, Dims dims, int interleave, LoopBody *body,
                          const void *context);
LoopNest choose_loop_nest_to(Emitter *e, Dims dims, const LoopEnds *ends, int interleave,
                             LoopBody *body, const void *context);
LoopNest scalar_loop_nest(Dims dims);

// The iterations of the outermost loop.
int64_t loop_nest_tasks(const LoopNest *nest);

// Visits the elements in row-major order: those of `tasks`, or all if it is null.
void emit_loop_nest(Emitter *e, const LoopNest *nest, const TaskRange *tasks, LoopBody *body,
                    const void *context);

// Visits each element of an array that is not empty, with code of its own.
void emit_unrolled(Emitter *e, Dims dims, LoopBody *body, const void *context);

// Chooses a nest and emits all of it.
void emit_for_each(Emitter *e, Dims dims, LoopBody *body, const void *context);

#endif
