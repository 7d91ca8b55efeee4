// Lets a program's kernels agree on one layout for each array of weights, before any is planned.
#ifndef KILN_COMPILER_PLAN_SHARED_WEIGHTS_H_
#define KILN_COMPILER_PLAN_SHARED_WEIGHTS_H_

#include "compiler/hlo/program.h"
#include "compiler/select/kernel.h"
#include "compiler/select/weight_pool.h"

WeightPool *pool_weights(const HloProgram *program, const KernelOptions *options, Arena *arena);

#endif
