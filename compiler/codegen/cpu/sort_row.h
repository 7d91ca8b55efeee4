// One row of a sort, and the ways to find its order. All of them are stable.
#ifndef KILN_COMPILER_CODEGEN_CPU_SORT_ROW_H_
#define KILN_COMPILER_CODEGEN_CPU_SORT_ROW_H_

#include "compiler/codegen/elemental.h"
#include "compiler/select/sort.h"

typedef struct SortRow {
  const Ir *ir;
  Emitter *emitter;
  const Sort *sort;
  const Index *start;
  Value length;   // How many are ordered. The rest are in their places already.
  Value scratch;  // The task's own.
} SortRow;

// Of `lanes` elements from that position on.
Index *sort_row_index(const SortRow *row, Value position, int lanes);
// The comparator's arguments, for the elements at two indices.
Value *sort_row_pairs(const SortRow *row, Index *first, Index *second);

// Returns an array of positions, of the index type.
Value order_by_merging(const SortRow *row);

// These leave the order in the items at the start of the scratch, which sort_items.h describes.
void order_by_digits(const SortRow *row);
void order_by_selection(const SortRow *row);

#endif
