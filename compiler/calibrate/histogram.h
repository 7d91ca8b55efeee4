// Counts the values that a tensor takes, and chooses the 256 levels that stand for them best.
#ifndef KILN_COMPILER_CALIBRATE_HISTOGRAM_H_
#define KILN_COMPILER_CALIBRATE_HISTOGRAM_H_

#include "compiler/hlo/function.h"

typedef struct Histogram Histogram;

Histogram *histogram_create(Arena *arena);
void histogram_add(Histogram *histogram, const float *values, int64_t count);

// The u8 levels with the least squared error, from rounding and clipping together. Zero is one of
// them. Returns null, or why there are none.
const char *histogram_choose_levels(const Histogram *histogram, HloQuantisation *levels);

#endif
