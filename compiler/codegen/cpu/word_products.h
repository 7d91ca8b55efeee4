// The instructions of device/word_multiply.h. Words are i32 and sums i32 or float, in any number of
// lanes up to the row's.
#ifndef KILN_COMPILER_CODEGEN_CPU_WORD_PRODUCTS_H_
#define KILN_COMPILER_CODEGEN_CPU_WORD_PRODUCTS_H_

#include "compiler/codegen/ir.h"
#include "compiler/select/contraction.h"

// A factor of a tile's term, in the form that the multiply takes. It is made once and used often.
typedef struct Factor {
  Value parts[2];
} Factor;

typedef enum FactorSide { INPUTS, WEIGHTS } FactorSide;

// Inputs have the same word in every lane.
Factor prepare_words(const Ir *ir, const Contraction *c, Value words, FactorSide side);
// Of those that this one of word_passes takes.
Value add_word_products(const Ir *ir, const Contraction *c, int pass, Factor inputs, Factor weights,
                        Value sum);

// Where the multiply has a twin, that sums pairs of products in 16 bits. A null sum is zero.
Value add_pair_sums(const Ir *ir, const WordMultiply *multiply, Value unsigned_words,
                    Value signed_words, Value sum);
// Adds those to a sum of s32.
Value widen_pair_sums(const Ir *ir, const WordMultiply *multiply, Value pair_sums, Value sum);

#endif
