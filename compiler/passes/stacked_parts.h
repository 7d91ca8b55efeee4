// An array as a stack of equal parts that follow one another in memory, such as the layers of a
// cache, and the instructions that read or replace one whole part.
#ifndef KILN_COMPILER_PASSES_STACKED_PARTS_H_
#define KILN_COMPILER_PASSES_STACKED_PARTS_H_

#include "compiler/hlo/module.h"

typedef struct StackedPart {
  Hlo *stack;  // Before any reshapes. Null if the instruction is of no such kind.
  Hlo *index;  // A scalar that is clamped to the stack, or null where `number` says which.
  int64_t number;
} StackedPart;

// Of an update in place whose array is one part of a stack.
StackedPart part_updated_by(const Hlo *update);
// Of an instruction that replaces one part. `value` gets the new part, before any reshapes.
StackedPart part_replaced_by(const Hlo *x, Hlo **value);

#endif
