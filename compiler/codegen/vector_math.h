// Transcendental functions without calls. docs/numerics.md gives the error bounds.
#ifndef KILN_COMPILER_CODEGEN_VECTOR_MATH_H_
#define KILN_COMPILER_CODEGEN_VECTOR_MATH_H_

#include "compiler/codegen/ir.h"
#include "compiler/hlo/module.h"

bool has_inline_math(const Hlo *x);

// The f32 function as an inline polynomial, or null if it has none.
Value emit_inline_math(const Ir *ir, HloOpcode opcode, Value x);

// exp(x) for x <= 0 or NaN, in half the instructions. Its relative error is below (3 - x) * 2^-23,
// so it suits a softmax. It is exactly 1 at 0, and 0 where it would be below 2^-126.5.
Value emit_exp_at_most_one(const Ir *ir, Value x);

#endif
