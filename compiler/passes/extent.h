// How far along a dimension an array is read, in terms of sizes that are known at run time. Every
// operation may overstate it, and none understates it.
#ifndef KILN_COMPILER_PASSES_EXTENT_H_
#define KILN_COMPILER_PASSES_EXTENT_H_

#include "compiler/hlo/builder.h"

enum { MOST_EXTENT_TERMS = 4 };

// (scale * max(size, 0) + offset) / divisor, rounded up. A null size stands for 0.
typedef struct ExtentTerm {
  Hlo *size;  // A signed integer with one element.
  int64_t scale, offset, divisor;
} ExtentTerm;

// Index i is read if i % period is less than some term. A period of 0 is the whole dimension.
typedef struct Extent {
  int64_t period;
  int count;
  ExtentTerm terms[MOST_EXTENT_TERMS];
} Extent;

#define WHOLE_EXTENT ((Extent){0})

Extent extent_of(int64_t period, Hlo *size, int64_t offset);
Extent extent_union(Extent a, Extent b);
// Each term becomes (term * scale + offset) / divisor, rounded up.
Extent extent_map(Extent extent, int64_t period, int64_t scale, int64_t offset, int64_t divisor);
bool extent_varies(const Extent *extent);

// An s32 scalar from 0 to the period, or null if 32 bits cannot compute it.
Hlo *extent_build(HloBuilder *b, const Extent *extent);

#endif
