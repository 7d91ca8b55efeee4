#ifndef KILN_COMPILER_CODEGEN_REDUCTION_H_
#define KILN_COMPILER_CODEGEN_REDUCTION_H_

#include "compiler/codegen/elemental.h"
#include "compiler/codegen/long_sum.h"

// Independent accumulators that keep the adders busy.
enum { REDUCTION_INTERLEAVE = 4 };

// One element of a reduce or reduce-window: a value for each array that it reduces.
void emit_reduction(Emitter *e, const Hlo *reduction, const Index *index, Value *results);

// Walks one row of a reduce-prefix in order, and hands each position's results to the visitor.
typedef void PrefixVisitor(Emitter *e, Index *index, const Value *results, const void *context);
void emit_prefixes(Emitter *e, const Hlo *prefix, const Index *row, PrefixVisitor *visit,
                   const void *context);

// For an accumulator that takes that many of the reduction's terms.
LongSum begin_runs_if_sum(const Ir *ir, const Hlo *reduction, const Value *accumulator,
                          int64_t terms);

// Of a reduce's operand, in its own order.
Dims reduced_sizes(const Hlo *reduce);
// In the operand, given the positions in the result and in the reduced sizes.
Index *reduced_element_index(const Emitter *e, const Hlo *reduce, const Index *result,
                             const Index *reduced);
// What a commutative opcode may combine in any number of times.
Value neutral_value(const Ir *ir, HloOpcode opcode, HloType type, Value initial);

#endif
