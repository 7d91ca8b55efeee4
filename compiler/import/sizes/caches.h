// A cache is an array that keeps its capacity while it grows, so that it can be updated in place.
// Nothing here reads or writes more of one than its new rows.
#ifndef KILN_COMPILER_IMPORT_SIZES_CACHES_H_
#define KILN_COMPILER_IMPORT_SIZES_CACHES_H_

#include "compiler/import/sizes/sizes.h"

// A length with just that capacity. The run fails if `size` is greater. Equal sizes give one
// length.
SizedLength sized_length_up_to(HloBuilder *b, Hlo *size, int64_t capacity);
// The run fails with KILN_BOUND_EXCEEDED if `size` is greater than `most`.
Hlo *sized_require_room(HloBuilder *b, Hlo *x, Hlo *size, int64_t most);

// Writes rows along a fixed dimension of the buffer. `first` is an s64 scalar, or has an element
// for each index of dimension 0. What does not fit harms no row before `first`.
Hlo *sized_write_rows(HloBuilder *b, Hlo *buffer, Hlo *rows, int axis, Hlo *first);
// A concatenation along a dimension that varies, within the capacity that it has.
Hlo *sized_append(HloBuilder *b, Hlo *cache, Hlo *rows, int axis);
// Gives x the cache's capacities. It varies along the dimensions along which the cache does.
Hlo *sized_store(HloBuilder *b, Hlo *cache, Hlo *x);

#endif
