// Exponentials, logarithms and error functions of f32 and f64, inline.
#ifndef KILN_COMPILER_CODEGEN_VECTOR_EXPONENTIALS_H_
#define KILN_COMPILER_CODEGEN_VECTOR_EXPONENTIALS_H_

#include "compiler/codegen/ir.h"

Value emit_exp(const Ir *ir, Value x);
Value emit_exp2(const Ir *ir, Value x);
Value emit_expm1(const Ir *ir, Value x);
Value emit_tanh(const Ir *ir, Value x);
Value emit_logistic(const Ir *ir, Value x);
Value emit_log(const Ir *ir, Value x);
Value emit_log2(const Ir *ir, Value x);
Value emit_log1p(const Ir *ir, Value x);
Value emit_erf(const Ir *ir, Value x);
Value emit_erfc(const Ir *ir, Value x);
Value emit_erf_plus_one(const Ir *ir, Value x);
// The f32 2^x for x <= 0 or NaN, roughly.
Value emit_exp2_at_most_one(const Ir *ir, Value x);

#endif
