// How far a narrowed model's result is from that of the f32 model.
#ifndef KILN_COMPILER_CALIBRATE_COMPARISON_H_
#define KILN_COMPILER_CALIBRATE_COMPARISON_H_

#include "compiler/calibrate/findings.h"
#include "compiler/calibrate/loss.h"
#include "compiler/hlo/function.h"

// Starts as zeros.
typedef struct Comparison {
  Energy energy;
  double greatest_difference;
  double compared, agreed;
} Comparison;

void comparison_add(Comparison *c, const HloLiteral *reference, const HloLiteral *values);
ResultFinding comparison_finding(const Comparison *c, const HloResult *result);

#endif
