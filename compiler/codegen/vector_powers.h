// Powers and cube roots of f32 and f64, inline. A result that the type can hold is exact.
#ifndef KILN_COMPILER_CODEGEN_VECTOR_POWERS_H_
#define KILN_COMPILER_CODEGEN_VECTOR_POWERS_H_

#include "compiler/codegen/ir.h"

// In f64 the CPU must have FMA.
Value emit_power(const Ir *ir, Value x, Value y);
Value emit_cbrt(const Ir *ir, Value x);

#endif
