// The formulas in which JAX states symbolic dimensions, such as "2*b + floordiv(n, 3) - 1".
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_SIZE_FORMULA_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_SIZE_FORMULA_H_

#include "compiler/support/map.h"
#include "compiler/support/vector.h"

// `values` has an int64_t for each variable that is known, by name. Returns -1 if a variable is
// not, or if the formula is unreadable or gives no size. Appends those variables to `unknown`,
// unless they are in it already.
int64_t size_formula_value(const char *formula, const Map *values, StringVector *unknown);

// If the formula has one unknown variable, and is linear in it, gives it the value that makes the
// formula `size`.
void size_formula_solve(const char *formula, int64_t size, Map *values);

#endif
