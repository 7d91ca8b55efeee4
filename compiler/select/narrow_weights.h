// How weights that a kernel widens, as hlo/widen.h has them, are stored and scaled.
#ifndef KILN_COMPILER_SELECT_NARROW_WEIGHTS_H_
#define KILN_COMPILER_SELECT_NARROW_WEIGHTS_H_

#include "compiler/select/contraction.h"

// For a contraction whose axes are described.
void describe_narrow_weights(Contraction *c, const HloLiteral *levels, const Device *device);
// Joins neighbouring terms, as many as a word of its weights holds.
void make_terms_words(Contraction *c);

// For a table that only look-ups read: rows of nibbles, or null if it is best as it is.
const WeightLayout *select_table_layout(const HloLiteral *table, Arena *arena);

#endif
