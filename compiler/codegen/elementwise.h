// Arithmetic on values in registers, with the edge cases that hlo/evaluator.h lists.
#ifndef KILN_COMPILER_CODEGEN_ELEMENTWISE_H_
#define KILN_COMPILER_CODEGEN_ELEMENTWISE_H_

#include "compiler/codegen/ir.h"
#include "compiler/hlo/module.h"

// An elementwise instruction, over operands that all have the same lanes.
Value emit_elementwise(const Ir *ir, const Hlo *instruction, const Value *operands);

// An opcode whose result has its operands' type. `y` is null for a unary one.
Value emit_arithmetic(const Ir *ir, HloOpcode opcode, HloType type, Value x, Value y);

// x * y + sum, in one rounding where the CPU can. The type is not f16 or bf16. `sum` may be null.
Value emit_multiply_add(const Ir *ir, HloType type, Value x, Value y, Value sum);

// A signed integer that orders as the float does in the total order.
Value emit_total_order_key(const Ir *ir, Value x, HloType type);

// The first element of a literal.
Value emit_scalar_constant(const Ir *ir, const HloLiteral *literal);

// Applies a reducer, combiner or comparator lane by lane. A tuple fills several results.
void emit_scalar_computation(const Ir *ir, const HloComputation *computation,
                             const Value *arguments, Value *results);

#endif
