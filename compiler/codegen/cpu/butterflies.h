// Short forward transforms, lane by lane.
#ifndef KILN_COMPILER_CODEGEN_CPU_BUTTERFLIES_H_
#define KILN_COMPILER_CODEGEN_CPU_BUTTERFLIES_H_

#include "compiler/codegen/cpu/complex_vectors.h"

enum { MOST_UNROLLED_RADIX = 13 };

// Where a butterfly's points come from and go, by their numbers. It loads all before it stores any.
typedef struct ButterflyPoints {
  ComplexVector (*load)(const void *context, Value point);
  void (*store)(const void *context, Value point, ComplexVector x);
  const void *context;
} ButterflyPoints;

// A radix that is not unrolled must be prime.
void emit_butterfly(const ComplexLanes *v, int radix, const ButterflyPoints *points);

// Between points k and half - k of the two transforms that hlo/fft_step.h relates for RFFT, given
// the root of order 2 half to the power k.
void emit_real_butterfly(const Ir *ir, bool is_inverse, ComplexVector root, ComplexVector *low,
                         ComplexVector *high);
// The same for k = 0, where the shorter transform has only `low`.
void emit_real_ends(const Ir *ir, bool is_inverse, ComplexVector *low, ComplexVector *high);

#endif
