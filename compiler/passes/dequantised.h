// What the passes over quantised models ask about a dequantise.
#ifndef KILN_COMPILER_PASSES_DEQUANTISED_H_
#define KILN_COMPILER_PASSES_DEQUANTISED_H_

#include "compiler/integer/levels.h"
#include "compiler/passes/spread.h"

typedef struct Dequantised {
  Hlo *levels;
  Spread scale;  // f32
  Spread zero;   // In the levels' type.
} Dequantised;

// False unless x is a dequantise, not empty, whose zero points are among its levels.
bool match_dequantised(HloBuilder *b, Hlo *x, Dequantised *found);
Hlo *build_dequantised(HloBuilder *b, Dequantised x);
Hlo *centred_levels(HloBuilder *b, Dequantised x);  // In s32, less the zero point.

bool is_byte_array(const Hlo *x);  // s8 or u8
// The scales are constant, positive and finite, so greater levels stand for greater values.
bool keeps_order(Dequantised x);
// True if it also has one scale and one constant zero point.
bool affine_of(Dequantised x, NnAffine *affine);
bool is_same_affine(NnAffine x, NnAffine y);
// Matches a dequantise of 8 bits that has such parameters.
bool match_bytes(HloBuilder *b, Hlo *x, Dequantised *found, NnAffine *affine);

// Whether x is a reduce or reduce-window of one array by that opcode, from the opcode's identity.
// A maximum or minimum must also never be of nothing.
bool reduces_by(HloBuilder *b, const Hlo *x, HloOpcode opcode);
Hlo *same_reduction_of(HloBuilder *b, const Hlo *x, HloOpcode opcode, Hlo *operand);

// A dot's or convolution's operand: the result's dimension for each of its own that is neither
// summed nor slid over, and otherwise -1.
Dims dimensions_in_result(const Hlo *contraction, int operand);
int64_t contraction_depth(const Hlo *contraction);  // The terms of each sum.

// Null if a dot or convolution of floats can sum integers instead. Otherwise, why not.
const char *why_not_of_integers(HloBuilder *b, const Hlo *contraction, Dequantised operands[2]);

#endif
