// Comparators that are an order on keys, which a sort can then take apart into digits.
#ifndef KILN_COMPILER_SELECT_SORT_KEYS_H_
#define KILN_COMPILER_SELECT_SORT_KEYS_H_

#include "compiler/hlo/module.h"

enum { MOST_SORT_KEYS = 8 };

// An integer, a pred, or a float in its total order.
typedef struct SortKey {
  const Hlo *value;  // In the comparator. It reads only the first of each pair of parameters.
  bool descends;
} SortKey;

// Each key decides where all those before it are equal.
typedef struct SortKeys {
  SortKey at[MOST_SORT_KEYS];
  int count;
} SortKeys;

// There are none unless the comparator is f(a) < f(b), or f(a) < f(b) || (f(a) == f(b) && more).
SortKeys find_sort_keys(const HloComputation *comparator, Arena *arena);

#endif
