// Ops whose operands decide the shape of their result, for when those are not constant or the array
// is sized. A vector has an integer for each dimension, and every other count is one integer.
#ifndef KILN_COMPILER_IMPORT_SIZES_SHAPES_H_
#define KILN_COMPILER_IMPORT_SIZES_SHAPES_H_

#include "compiler/import/sizes/sizes.h"

Hlo *sized_shape(HloBuilder *b, const Hlo *x);  // An s64 vector.
// Element i of an array, in row-major order, as an s64 scalar.
Hlo *sized_entry(HloBuilder *b, Hlo *vector, int64_t i);
// Fails unless it is a fixed vector of integers. Returns its length.
int sized_check_vector(HloBuilder *b, const Hlo *vector);

// A size of -1 is what is left. With `copies_zeros`, one of 0 is that of the same dimension of x.
Hlo *sized_reshape(HloBuilder *b, Hlo *x, Hlo *shape, bool copies_zeros);
// With `is_mutual`, a size of 1 in the shape gives way to that of x.
Hlo *sized_broadcast(HloBuilder *b, Hlo *x, Hlo *shape, bool is_mutual);
Hlo *sized_broadcast_shapes(HloBuilder *b, Hlo *first, Hlo *second);  // What both broadcast to.
Hlo *sized_tile(HloBuilder *b, Hlo *x, Hlo *multiples);
Hlo *sized_range(HloBuilder *b, Hlo *start, Hlo *limit, Hlo *step);

// x[begin:end:step] along a dimension, by Python's rules.
Hlo *sized_slice(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *begin, Hlo *end, int64_t step);
// x[index] along a dimension, which stays with a size of 1.
Hlo *sized_index(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *index);
// Fixes a dimension at 1. The run fails if it has another size.
Hlo *sized_as_single(HloBuilder *b, Hlo *x, int64_t dimension);
// From a corner, with a count of -1 for the rest.
Hlo *sized_box(HloBuilder *b, Hlo *x, Hlo *corner, Hlo *counts);

typedef enum SizedPadding {
  SIZED_PAD_CONSTANT,
  SIZED_PAD_REFLECT,
  SIZED_PAD_EDGE,
  SIZED_PAD_WRAP,
  SIZED_PAD_SYMMETRIC,
} SizedPadding;

// A negative margin crops. Only a constant padding reads `value`.
Hlo *sized_pad(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *before, Hlo *after, SizedPadding mode,
               Hlo *value);
// By a matrix with a row for each dimension.
Hlo *sized_pad_by(HloBuilder *b, Hlo *x, Hlo *margins, SizedPadding mode, Hlo *value);

// TensorFlow's ops of those names. The margins are a matrix with a row for each size of the block.
Hlo *sized_space_to_batch(HloBuilder *b, Hlo *x, Dims block, Hlo *margins, Hlo *value);
Hlo *sized_batch_to_space(HloBuilder *b, Hlo *x, Dims block, Hlo *margins);

#endif
