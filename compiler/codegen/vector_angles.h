// The trigonometric functions of f32 and f64, inline.
#ifndef KILN_COMPILER_CODEGEN_VECTOR_ANGLES_H_
#define KILN_COMPILER_CODEGEN_VECTOR_ANGLES_H_

#include "compiler/codegen/ir.h"

Value emit_sine(const Ir *ir, Value x);
Value emit_cosine(const Ir *ir, Value x);
Value emit_tangent(const Ir *ir, Value x);
Value emit_atan2(const Ir *ir, Value y, Value x);

#endif
