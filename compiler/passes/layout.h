// Where an array's elements lie in another one's memory, after any number of reshapes, transposes
// and broadcasts.
//
// An element's row-major position is written as digits, in the bases `sizes`. Its offset is the
// sum of each digit times its pitch. So NCHW [1,8,4,4], stored channels-last, is sizes (8, 16)
// with pitches (1, 8), and so is every reshape of it. A repeated digit has a pitch of 0.
#ifndef KILN_COMPILER_PASSES_LAYOUT_H_
#define KILN_COMPILER_PASSES_LAYOUT_H_

#include "compiler/hlo/shape.h"

// No size is 1. It is merged, which makes it unique, unless it comes from layout_cut.
typedef struct Layout {
  Dims sizes, pitches;
} Layout;

Layout layout_row_major(Dims dims);
// Of an array whose memory has its dimensions in that order, the outermost first.
Layout layout_in_order(Dims dims, Dims order);

bool layout_equal(const Layout *a, const Layout *b);
bool layout_is_row_major(const Layout *layout);
bool layout_repeats(const Layout *layout);

// Splits digits until none spans two of `dims`. Returns false, and changes nothing, if it cannot.
bool layout_cut(Layout *layout, Dims dims);

// These take a layout that is cut at `dims`.
Dims layout_digits_of(const Layout *layout, Dims dims, Dims dimensions);
// The order of the dimensions that is nearest to the memory's. Its last is the innermost.
Dims layout_dimension_order(const Layout *layout, Dims dims);
// Of the result of a broadcast. Its sizes may overflow.
Layout layout_broadcast(const Layout *layout, Dims dims, Dims result, Dims dimensions);

// Those digits alone, in that order.
Layout layout_select(const Layout *layout, Dims digits);
// The digits from the outermost in memory to the innermost. Repeated ones keep their place, but
// are last only if the others are in order.
Dims layout_digit_order(const Layout *layout);
// Of a copy that has each element once, and keeps the order of the digits.
Layout layout_dense(const Layout *layout);

// What one meets in `layout` by walking through the memory of `dense`, which has the same elements.
// Returns false if their digits do not fit each other.
bool layout_seen_from(Layout layout, Layout dense, Layout *seen);

#endif
