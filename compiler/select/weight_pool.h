// The constants of a whole program, known by their bytes, and the layouts that all their users
// take.
//
// Kernels are first chosen each by itself, and offer the layouts that they would like. The smallest
// for each matrix wins, so no function makes the object larger than another would alone.
#ifndef KILN_COMPILER_SELECT_WEIGHT_POOL_H_
#define KILN_COMPILER_SELECT_WEIGHT_POOL_H_

#include "compiler/hlo/literal_set.h"
#include "compiler/select/weight_layout.h"

typedef struct WeightPool {
  HloLiteralSet literals;
  Map layouts;
} WeightPool;

WeightPool *weight_pool_create(Arena *arena);
void weight_pool_offer(WeightPool *pool, const HloLiteral *literal, const WeightLayout *layout);

// The layout for those who see the literal as the same matrix as `like` does, or null. If `like` is
// null, it is any in which single elements can be found. The pool may be null.
const WeightLayout *weight_pool_layout(WeightPool *pool, const HloLiteral *literal,
                                       const WeightLayout *like);

#endif
