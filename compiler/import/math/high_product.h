#ifndef KILN_COMPILER_IMPORT_MATH_HIGH_PRODUCT_H_
#define KILN_COMPILER_IMPORT_MATH_HIGH_PRODUCT_H_

#include "compiler/hlo/builder.h"

// The upper half of the full product of two integers of one type.
Hlo *math_high_product(HloBuilder *b, Hlo *x, Hlo *y);

#endif
