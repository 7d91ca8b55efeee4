// Checks of operands. Each fails the builder unless its condition holds, and returns whether all is
// well so far.
#ifndef KILN_COMPILER_IMPORT_NN_CHECK_H_
#define KILN_COMPILER_IMPORT_NN_CHECK_H_

#include "compiler/hlo/builder.h"

bool nn_check(HloBuilder *b, bool condition, const char *format, ...) PRINTF_LIKE(3);
bool nn_check_dims(HloBuilder *b, const char *what, const Hlo *x, Dims expected);
// That the dimensions of x start with `prefix`.
bool nn_check_leading_dims(HloBuilder *b, const char *what, const Hlo *x, Dims prefix);
// That a gradient, with its channels last, has the dimensions of the forward op's output.
bool nn_check_gradient(HloBuilder *b, const Hlo *gradient, Dims output);

#endif
