// A plan as text, for people and for golden tests.
#ifndef KILN_COMPILER_PLAN_PRINTER_H_
#define KILN_COMPILER_PLAN_PRINTER_H_

#include "compiler/plan/plan.h"

// One line for each step: what it computes and, for a contraction, its algorithm, tile, blocks and
// weight layout. Then the sizes of the weights and the arena.
void plan_print(Text *text, const Plan *plan);

#endif
