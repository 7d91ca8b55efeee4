// The part of an array that a slice names, by the rules that TensorFlow and TFLite share.
#ifndef KILN_COMPILER_IMPORT_REGION_H_
#define KILN_COMPILER_IMPORT_REGION_H_

#include "compiler/import/index_term.h"

// Evenly spaced elements of an array. All but `result` have one entry a dimension of the array.
typedef struct Region {
  Dims starts;                        // The lowest index, also for a reversed dimension.
  Hlo *dynamic_starts[HLO_MAX_RANK];  // In place of `starts`, where that depends on data.
  Dims counts, strides;
  Dims reversed;  // Dimension numbers.
  Dims result;    // The counts, after new axes and shrunk ones.
  // The bounds that depend on data, if that leaves the size unknown. The caller must then fail.
  const Hlo *unknown_bounds;
} Region;

// `begin` is an integer vector. It and `sizes` have an entry for each dimension of `shape`, and a
// size of -1 takes the rest.
Region region_of_slice(HloBuilder *b, ImportConstants *constants, Dims shape, Hlo *begin,
                       Dims sizes);

// NumPy's indexing. Bit i of each mask is about entry i of the lists.
typedef struct StridedSlice {
  Hlo *begin, *end;  // Integer vectors.
  Dims strides;
  int64_t begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask;
} StridedSlice;

Region region_of_strided_slice(HloBuilder *b, ImportConstants *constants, Dims shape,
                               const StridedSlice *slice);

// For an array whose sizes vary, or bounds that leave the size unknown.
Hlo *sized_strided_slice(HloBuilder *b, Hlo *x, const StridedSlice *slice);

Hlo *region_read(HloBuilder *b, Hlo *x, const Region *region);
Hlo *region_write(HloBuilder *b, Hlo *x, const Region *region, Hlo *values);
// An array of that shape, which is zero outside the region.
Hlo *region_among_zeros(HloBuilder *b, Dims shape, const Region *region, Hlo *values);

#endif
