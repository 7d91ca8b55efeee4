// Where reshapes and transposes have put the elements of an array.
#ifndef KILN_COMPILER_PASSES_ELEMENT_ORDER_H_
#define KILN_COMPILER_PASSES_ELEMENT_ORDER_H_

#include "compiler/hlo/builder.h"

// The row-major position of an element is a number with digits of these sizes, the last of which
// changes fastest. A digit's pitch is how far it moves in the original array. No digit has size 1,
// and none continues the next, so equal orders have equal digits. A reshape changes nothing.
typedef struct ElementOrder {
  Dims sizes, pitches;
} ElementOrder;

ElementOrder order_of_run(int64_t size, int64_t pitch);
bool orders_equal(const ElementOrder *a, const ElementOrder *b);

// The digits of each dimension. Returns false if a boundary cuts a digit unevenly.
bool order_split(ElementOrder order, Dims dims, ElementOrder *parts);
// Moves the order of the operand on to the result. Returns false if it cannot be followed.
bool order_transpose(ElementOrder *order, const Hlo *transpose);

// These turn an array in the original order into a vector in that one, and back.
Hlo *order_apply(HloBuilder *b, const ElementOrder *order, Hlo *x);
Hlo *order_undo(HloBuilder *b, const ElementOrder *order, Hlo *x);

#endif
