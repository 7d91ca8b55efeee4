// Division that rounds down, where HLO's rounds toward zero.
#ifndef KILN_COMPILER_IMPORT_MATH_DIVISION_H_
#define KILN_COMPILER_IMPORT_MATH_DIVISION_H_

#include "compiler/hlo/builder.h"

Hlo *math_floor_div(HloBuilder *b, Hlo *x, Hlo *y);
Hlo *math_floor_mod(HloBuilder *b, Hlo *x, Hlo *y);  // Unless it is zero, it has the sign of y.

#endif
