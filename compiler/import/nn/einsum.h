// Matrix products. Each is an Einstein summation, which for two inputs is one dot.
#ifndef KILN_COMPILER_IMPORT_NN_EINSUM_H_
#define KILN_COMPILER_IMPORT_NN_EINSUM_H_

#include "compiler/hlo/builder.h"

// The equation names its output, as in "...ij,jk->...ik". `y` is null if it has one input.
Hlo *nn_einsum(HloBuilder *b, const char *equation, Hlo *x, Hlo *y);
// As NumPy has it: for any number of inputs, from left to right. The output may be left out, and a
// size of 1 is broadcast whatever its subscript.
Hlo *nn_general_einsum(HloBuilder *b, const char *equation, Hlo *const *inputs, int count);
// Over the last two dimensions. The others are broadcast by NumPy's rules.
Hlo *nn_matrix_product(HloBuilder *b, Hlo *x, bool transpose_x, Hlo *y, bool transpose_y);

#endif
