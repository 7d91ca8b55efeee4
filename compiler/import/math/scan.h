// Running sums and their like.
#ifndef KILN_COMPILER_IMPORT_MATH_SCAN_H_
#define KILN_COMPILER_IMPORT_MATH_SCAN_H_

#include "compiler/hlo/builder.h"

typedef struct MathScan {
  HloComputation *reducer;  // Associative and commutative.
  Hlo *identity;
  bool is_reversed;
  bool is_exclusive;  // An element does not count towards its own result.
} MathScan;

typedef enum MathAccumulation { MATH_SUM, MATH_PRODUCT, MATH_LOG_SUM_EXP } MathAccumulation;

// Forward and inclusive.
MathScan math_plain_scan(HloBuilder *b, MathAccumulation accumulation, HloType type);

// Each element combined with all before it along the axis.
Hlo *math_scan(HloBuilder *b, const MathScan *how, Hlo *input, int axis);
Hlo *math_cumulative_sum(HloBuilder *b, Hlo *x, int axis);

#endif
