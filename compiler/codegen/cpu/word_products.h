// The instructions of device/word_multiply.h. Words and sums are i32, in any number of lanes up to
// the row's.
#ifndef KILN_COMPILER_CODEGEN_CPU_WORD_PRODUCTS_H_
#define KILN_COMPILER_CODEGEN_CPU_WORD_PRODUCTS_H_

#include "compiler/codegen/ir.h"
#include "compiler/select/contraction.h"

// A factor of a tile's term, in the form that the multiply takes. It is made once and used often.
typedef struct Factor {
  Value parts[2];
} Factor;

Factor prepare_words(const Ir *ir, const Contraction *c, Value words, HloType bytes);
// Of those that this one of byte_passes takes.
Value add_word_products(const Ir *ir, const Contraction *c, int pass, Factor inputs, Factor weights,
                        Value sum);

#endif
