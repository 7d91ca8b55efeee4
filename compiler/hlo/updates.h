// Which arrays a computation may update in place.
//
// An update costs only what it changes if nothing reads the old array afterwards. Otherwise the
// planner copies all of it, which makes a loop quadratic. So the scheduler puts reads before the
// update. A small part that is needed afterwards is stored by itself: fusion does not read it late,
// and the planner copies a view of it.
#ifndef KILN_COMPILER_HLO_UPDATES_H_
#define KILN_COMPILER_HLO_UPDATES_H_

#include "compiler/hlo/module.h"

// Whether the body of a loop gives that element of its state back unchanged.
bool hlo_is_loop_invariant(const HloComputation *body, int element);

// By position: the last update, loop or conditional that may overwrite the value, or null. A
// reshape shares that of its operand.
const Hlo **hlo_find_updaters(const HloComputation *computation, Arena *arena);

// Whether x takes a small part of an array that is updated no later than that position.
bool hlo_reads_part_too_late(const Hlo *const *updaters, const Hlo *x, int position);

#endif
