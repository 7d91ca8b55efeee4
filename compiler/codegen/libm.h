// Calls of the C library's functions, one lane at a time.
#ifndef KILN_COMPILER_CODEGEN_LIBM_H_
#define KILN_COMPILER_CODEGEN_LIBM_H_

#include "compiler/codegen/ir.h"

// `name` is that of the f64 function, and the operands are f32 or f64.
Value emit_libm_call(const Ir *ir, const char *name, const Value *operands, int count);

// `result`, with libm's value in just those lanes where `is_rare` holds.
Value emit_libm_where(const Ir *ir, Value is_rare, Value result, const char *name,
                      const Value *operands, int count);

#endif
