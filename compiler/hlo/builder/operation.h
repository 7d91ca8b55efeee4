// Shorthand for the prototypes that the builder's functions make.
#ifndef KILN_COMPILER_HLO_BUILDER_OPERATION_H_
#define KILN_COMPILER_HLO_BUILDER_OPERATION_H_

#include "compiler/hlo/builder.h"

// BUILD(b, HLO_REVERSE, OPERANDS(x), .dimensions = dimensions)
#define BUILD(b, op, ...) hlo_build(b, &(Hlo){.opcode = (op), __VA_ARGS__})
#define OPERAND_LIST(list, count) .operands = (Hlo **)(list), .operand_count = (count)
#define OPERANDS(...) OPERAND_LIST(((Hlo *[]){__VA_ARGS__}), COUNT_OF(((Hlo *[]){__VA_ARGS__})))
#define CALLEES(...)                            \
  .callees = (HloComputation *[]){__VA_ARGS__}, \
  .callee_count = COUNT_OF(((HloComputation *[]){__VA_ARGS__}))
// A copy of an attribute that outlives the caller's.
#define KEPT(b, attribute) arena_copy((b)->arena, attribute, sizeof *(attribute))

// One operand list from two.
Hlo **hlo_joined_operands(HloBuilder *b, Hlo *const *first, int first_count, Hlo *const *second,
                          int second_count);

bool hlo_any_has_sizes(Hlo *const *operands, int count);

#endif
