// Transcendental functions of f32 and f64. docs/numerics.md gives the error bounds.
#ifndef KILN_COMPILER_CODEGEN_VECTOR_MATH_H_
#define KILN_COMPILER_CODEGEN_VECTOR_MATH_H_

#include "compiler/codegen/ir.h"
#include "compiler/hlo/module.h"

// Whether the instruction is a polynomial, rather than a call of libm or no function at all.
bool has_inline_math(const Ir *ir, const Hlo *x);

// `y` is null for a function of one number.
Value emit_transcendental(const Ir *ir, HloOpcode opcode, Value x, Value y);

// The f32 exp(x) for x <= 0 or NaN, in half the instructions. Its relative error is below
// (3 - x) * 2^-23, so it suits a softmax. It is exactly 1 at 0, and 0 where it would be below
// 2^-126.5.
Value emit_exp_at_most_one(const Ir *ir, Value x);

#endif
