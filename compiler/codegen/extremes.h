// IEEE 754's maximum and minimum: NaN if either operand is, and -0 is less than +0.
#ifndef KILN_COMPILER_CODEGEN_EXTREMES_H_
#define KILN_COMPILER_CODEGEN_EXTREMES_H_

#include "compiler/codegen/ir.h"

// Of f32 or f64.
Value emit_maximum(const Ir *ir, Value x, Value y);
Value emit_minimum(const Ir *ir, Value x, Value y);
Value emit_clamp(const Ir *ir, Value low, Value x, Value high);

// The maximum of many values, as in pooling. Its NaNs and its sign are kept apart from the greatest
// number until the end, which takes fewer instructions than mending each step does.
typedef struct RunningMaximum {
  Value greatest, nans, signs;  // Variables. All are null where there is nothing to gain.
} RunningMaximum;

// `accumulator` is a variable that holds the first value, and after the end the result.
RunningMaximum running_maximum_begin(const Ir *ir, HloType type, Value accumulator);
void running_maximum_add(const Ir *ir, const RunningMaximum *maximum, Value x);
void running_maximum_end(const Ir *ir, const RunningMaximum *maximum);

#endif
