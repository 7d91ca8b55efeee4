// Arrays that vary along few of their dimensions, as scales, zero points and biases do. These
// functions serve passes that run before anything is simplified or folded.
#ifndef KILN_COMPILER_PASSES_SPREAD_H_
#define KILN_COMPILER_PASSES_SPREAD_H_

#include "compiler/hlo/builder.h"

// The broadcast of `values` along `axes`, none of which has size 1. Without values it is nothing.
typedef struct Spread {
  Hlo *values;
  Dims axes;
} Spread;

#define NO_SPREAD ((Spread){.values = NULL})

// Whether a short expression over constants gives x.
bool is_constant_expression(const Hlo *x);
HloLiteral *value_of_constants(Arena *arena, const Hlo *x);  // Of any expression over constants.
Hlo *evaluated(HloBuilder *b, Hlo *x);                       // That value as a constant.
Hlo *folded(HloBuilder *b, Hlo *x);  // A constant if x is such an expression, and otherwise x.

Spread spread_of(HloBuilder *b, Hlo *x);  // Its values are folded, unless they are many.
Spread scalar_spread(HloBuilder *b, HloType type, double value);
Hlo *spread_over(HloBuilder *b, Spread spread, Dims dims);
// Elementwise, and folded.
Spread spread_binary(HloBuilder *b, HloOpcode opcode, Spread x, Spread y);
Spread spread_convert(HloBuilder *b, Spread x, HloType type);
// Axis d becomes to[d]. Nothing, if that is negative or the axes change their order.
Spread spread_renumbered(Spread spread, Dims to);

// Whether each element of x is one of its first operand's.
bool only_moves_elements(const Hlo *x);
// What such an instruction makes of a spread in place of that operand, or nothing.
Spread spread_moved(Spread spread, const Hlo *movement);
Hlo *with_first_operand(HloBuilder *b, const Hlo *x, Hlo *operand);  // It may have another type.

// Whether the values are constants between the bounds, which are included.
bool spread_is_within(Spread spread, double low, double high);
bool spread_is_scalar(Spread spread, double *value);  // And constant.
// The values in an integer type, or nothing unless they are sure to fit it exactly.
Spread spread_as_levels(HloBuilder *b, Spread spread, HloType type);

#endif
