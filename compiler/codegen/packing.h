// Constant weights in the order, and the form, in which a kernel reads them.
#ifndef KILN_COMPILER_CODEGEN_PACKING_H_
#define KILN_COMPILER_CODEGEN_PACKING_H_

#include "compiler/hlo/literal.h"
#include "compiler/select/weight_layout.h"

// Writes weight_layout_bytes bytes over zeros.
void pack_weights(const WeightLayout *layout, const void *values, void *packed);

// For weights that are stored as they are.
void copy_weights(const HloLiteral *literal, char *to);

#endif
