// Finds the sizes at which masks and clamped indices stop reading an array. It looks into fusions,
// and out of them through their parameters.
#ifndef KILN_COMPILER_PASSES_MASKS_H_
#define KILN_COMPILER_PASSES_MASKS_H_

#include "compiler/passes/extent.h"

// An instruction, and the fusion whose body holds it, if one does.
typedef struct Site {
  Hlo *x;
  const Hlo *fusion;
} Site;

static inline Site site_operand(Site site, int operand) {
  return (Site){site.x->operands[operand], site.fusion};
}

// A predicate that holds only where position / stride % length is less than the size.
typedef struct Mask {
  Hlo *size;  // Null if it is not of that kind. It is in no fusion.
  int64_t stride, length;
  bool is_importers;  // It hides spare elements, and is not a model's own.
} Mask;

Mask find_mask(Site predicate);
// Of a select that fills the end of that dimension with the least value of its type, or the
// greatest.
Mask find_mask_with_extreme(Site select, Dims dims, int dimension, HloOpcode extreme);

// How far windows of that size reach along a dimension, when they start at those indices.
Extent extent_of_windows(Site starts, int64_t window, int64_t dimension_size);

#endif
