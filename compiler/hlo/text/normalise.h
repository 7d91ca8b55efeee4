// Builds an instruction as XLA's text or StableHLO gives it, spelling out what this IR does not
// allow.
#ifndef KILN_COMPILER_HLO_TEXT_NORMALISE_H_
#define KILN_COMPILER_HLO_TEXT_NORMALISE_H_

#include "compiler/hlo/builder.h"
#include "compiler/hlo/text/syntax.h"

// The prototype has the opcode, the declared shape and the operands, whose list may be changed.
Hlo *build_normalised(HloBuilder *b, Hlo prototype, const AttributeValues *values);

// In spell_out.c.
// The prototype's operands are the arrays, the indices and the updates. Returns a tuple.
Hlo *scatter_several(HloBuilder *b, const Hlo *prototype);
// A bitcast between elements that may have fewer bits than their types: 1 for a pred, or the low
// bits of a byte. The first element is the least significant. Narrow results have zeros above.
Hlo *repack_bits(HloBuilder *b, Hlo *x, int from_bits, HloType type, int to_bits);
int bits_of_type(HloType type);
Hlo *complex_cube_root(HloBuilder *b, Hlo *z);  // The principal one.

#endif
