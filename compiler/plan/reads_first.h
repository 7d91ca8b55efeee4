#ifndef KILN_COMPILER_PLAN_READS_FIRST_H_
#define KILN_COMPILER_PLAN_READS_FIRST_H_

#include "compiler/hlo/module.h"

// Moves the readers of each array that is updated in place to before the update, where they do not
// depend on it. Everything else keeps its order.
void put_reads_before_updates(HloComputation *computation);

#endif
