// How far along its keys the mask of attention shows any query anything.
#ifndef KILN_COMPILER_PASSES_SHOWN_KEYS_H_
#define KILN_COMPILER_PASSES_SHOWN_KEYS_H_

#include "compiler/passes/attention_pattern.h"

// Builds the operand of an HLO_SHOWN_LIMIT, which does not depend on the scores. Gives null where
// nothing but the scores changes from key to key, or where the mask looks at them.
Hlo *count_shown_keys(HloBuilder *b, const AttentionPattern *pattern, Arena *arena);

#endif
