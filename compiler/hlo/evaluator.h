// The plain interpreter: it folds constants, answers the importers' questions about shape operands
// and is the oracle for generated code, with which it shares nothing.
//
// Where XLA leaves a value open, both give these:
// - x / 0 is -1 (all ones), x % 0 is x, INT_MIN / -1 is INT_MIN and INT_MIN % -1 is 0.
// - A shift by the width or more, or by a negative amount, shifts every bit out.
// - An integer to a negative power is 0, unless the base is 1 or -1.
// - Float to integer saturates, and NaN gives 0. Anything to pred is x != 0.
// - Complex to any other type, pred too, ignores the imaginary part.
// - f16 and bf16 operations and conversions are done in f32, then rounded.
// - maximum and minimum return NaN if either operand is NaN, and take -0 as less than +0.
// - On pred, add is or and multiply is and.
// - Sums of floats are kept in double and rounded once.
// - The padding of a reduce-window holds the initial value.
#ifndef KILN_COMPILER_HLO_EVALUATOR_H_
#define KILN_COMPILER_HLO_EVALUATOR_H_

#include "compiler/hlo/module.h"

// These return one reference, and leave the caller's references to the inputs alone. They return
// null for an opcode that only exists expanded: see hlo_can_evaluate.
HloLiteral *hlo_evaluate(const HloComputation *computation, HloLiteral *const *arguments);
HloLiteral *hlo_evaluate_instruction(const Hlo *instruction, HloLiteral *const *operands);

// False for fft, cholesky and triangular-solve, and for what calls them.
bool hlo_can_evaluate(const Hlo *instruction);

// In steps of a few nanoseconds each. Infinite for a loop of unknown length.
double hlo_evaluation_work(const Hlo *instruction);
double hlo_shape_elements(const HloShape *shape);  // Of all of a tuple's arrays.

// The compiler makes no larger array out of smaller ones, so a short file cannot fill the memory.
enum { HLO_MOST_GROWN_ELEMENTS = 1 << 24 };

#endif
