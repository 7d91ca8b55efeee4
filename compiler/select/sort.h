// How a CPU sorts rows, or finds the first elements of each.
#ifndef KILN_COMPILER_SELECT_SORT_H_
#define KILN_COMPILER_SELECT_SORT_H_

#include "compiler/device/device.h"
#include "compiler/select/sort_keys.h"

typedef enum SortMethod {
  SORT_BY_MERGING,    // It takes any comparator, and the least memory.
  SORT_BY_DIGITS,     // Of the keys.
  SORT_BY_SELECTION,  // Only the elements that may be among the first are sorted by their digits.
} SortMethod;

enum {
  SORT_ITEM_BYTES = 8,   // A position, and then 32 bits of its keys.
  SORT_MOST_LANES = 32,  // That are read or written at once, which may be past the last item.
  SORT_NARROW_DIGIT_BITS = 8,
  SORT_WIDE_DIGIT_BITS = 11,
  SORT_LEAST_FOR_WIDE_DIGITS = 4096,
};

typedef struct Sort {
  const Hlo *instruction;
  SortMethod method;
  SortKeys keys;
  int dimension;
  int64_t rows, length;
  int64_t count;     // Of each row's elements that are stored.
  int64_t groups;    // Selection deals a row out to these. The number is a multiple of 16.
  int64_t capacity;  // In items.
  // Each task has `task_bytes` of scratch. It starts with the items, and these are offsets in it.
  int64_t tasks, task_bytes;
  int64_t spare_items, counts, group_keys;
} Sort;

// Up to so many items, comparing all the pairs costs less than their digits do. It never falls as
// vectors get wider, so scratch that suits one level of CPU suits the higher ones.
int64_t sort_most_ranked(const Device *device);

// The body's root is the sort, a slice of it, or a tuple of slices of its arrays.
const Sort *select_cpu_sort(const HloComputation *body, const Hlo *sort, const Device *device,
                            Arena *arena);

#endif
