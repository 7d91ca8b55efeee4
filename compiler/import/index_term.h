// What is known, when compiling, of one element of an integer array. This is how x[i:i + 1] and
// range(i, i + 3) get a static shape although i is only known when running.
#ifndef KILN_COMPILER_IMPORT_INDEX_TERM_H_
#define KILN_COMPILER_IMPORT_INDEX_TERM_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/constants.h"

// The element's value is array[position] + offset.
typedef struct IndexTerm {
  Hlo *array;  // Null if the value is the offset alone.
  int64_t position;
  int64_t offset;
} IndexTerm;

// The array is a scalar or a vector that has an element at `position`.
IndexTerm index_term(ImportConstants *constants, Hlo *array, int64_t position);
// Stores `to` - `from` and returns true if that is constant.
bool index_term_distance(IndexTerm from, IndexTerm to, int64_t *distance);
// An s64 scalar.
Hlo *index_term_value(HloBuilder *b, IndexTerm term);

#endif
