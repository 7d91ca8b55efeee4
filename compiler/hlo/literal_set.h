// Finds arrays by their bytes, so that equal weights are known as such in any function.
#ifndef KILN_COMPILER_HLO_LITERAL_SET_H_
#define KILN_COMPILER_HLO_LITERAL_SET_H_

#include "compiler/hlo/literal.h"
#include "compiler/support/map.h"

// Start one as `{.by_sample.arena = arena}`. The caller keeps its members alive.
typedef struct HloLiteralSet {
  Map by_sample;
} HloLiteralSet;

// The member that has the same bytes, whatever its shape. If there is none, this becomes it.
const HloLiteral *hlo_literal_set_add(HloLiteralSet *set, const HloLiteral *literal);

// Reading all of a model's weights many times would be slow, so this reads only some of the bytes.
uint64_t hlo_literal_sample_hash(uint64_t seed, const HloLiteral *literal);

#endif
