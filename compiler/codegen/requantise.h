// The arithmetic that takes a quantised layer's sums back to a few bits.
#ifndef KILN_COMPILER_CODEGEN_REQUANTISE_H_
#define KILN_COMPILER_CODEGEN_REQUANTISE_H_

#include "compiler/codegen/ir.h"
#include "compiler/hlo/opcode.h"

// For rescale, rescale-once and round-into.
Value emit_requantisation(const Ir *ir, HloOpcode opcode, const Value *operands);

#endif
