// What is known of a size when compiling: its range, and which other sizes always equal it.
#ifndef KILN_COMPILER_IMPORT_SIZES_ANALYSIS_H_
#define KILN_COMPILER_IMPORT_SIZES_ANALYSIS_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/constants.h"
#include "compiler/import/sizes/interval.h"

typedef struct SizeAnalysis SizeAnalysis;

SizeAnalysis *analysis_create(Arena *arena, ImportConstants *constants);

// Each size is an integer array of one element. After the builder has failed, nothing is known.
Interval analysis_range(SizeAnalysis *a, const HloBuilder *b, Hlo *size);
bool analysis_finds_equal(SizeAnalysis *a, const HloBuilder *b, Hlo *x, Hlo *y);
// The one s64 scalar that stands, in the builder's computation, for every size equal to this.
Hlo *analysis_canonical(SizeAnalysis *a, HloBuilder *b, Hlo *size);

#endif
