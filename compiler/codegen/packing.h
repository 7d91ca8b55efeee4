// Constant weights in the order, and the form, in which a kernel reads them.
#ifndef KILN_COMPILER_CODEGEN_PACKING_H_
#define KILN_COMPILER_CODEGEN_PACKING_H_

#include "compiler/select/kernel.h"

// Writes kernel_packed_bytes bytes over zeros.
void pack_weights(const Kernel *kernel, const void *values, void *packed);

// For weights that are stored as they are.
void copy_weights(const HloLiteral *literal, char *to);

#endif
