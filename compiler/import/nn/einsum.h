// Matrix products. Each is an Einstein summation, which comes down to one dot.
#ifndef KILN_COMPILER_IMPORT_NN_EINSUM_H_
#define KILN_COMPILER_IMPORT_NN_EINSUM_H_

#include "compiler/hlo/builder.h"

// The equation names its output, as in "...ij,jk->...ik". `y` is null if it has one input.
Hlo *nn_einsum(HloBuilder *b, const char *equation, Hlo *x, Hlo *y);
// Over the last two dimensions. The others are broadcast by NumPy's rules.
Hlo *nn_matrix_product(HloBuilder *b, Hlo *x, bool transpose_x, Hlo *y, bool transpose_y);

#endif
