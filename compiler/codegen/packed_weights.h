// Reads weights that codegen/packing.c has written.
#ifndef KILN_COMPILER_CODEGEN_PACKED_WEIGHTS_H_
#define KILN_COMPILER_CODEGEN_PACKED_WEIGHTS_H_

#include "compiler/codegen/elemental.h"
#include "compiler/select/weight_layout.h"

// One weight of each word as it is stored, in 32 bits. `parts` has the words' type.
Value emit_word_parts(const Ir *ir, const WeightLayout *layout, Value words, Value parts);

// As load_elements, from an array that is stored in panels. Each lane is a load of its own.
Value load_packed_elements(Emitter *e, const WeightLayout *layout, Value base,
                           const Affine *offset);

#endif
