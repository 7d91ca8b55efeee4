// The families of rules that the simplify pass applies. Each preserves NaNs, infinities and the
// sign of zero, and ignores the opcodes that are not its own.
#ifndef KILN_COMPILER_PASSES_SIMPLIFY_H_
#define KILN_COMPILER_PASSES_SIMPLIFY_H_

#include "compiler/passes/patterns.h"

HloRule simplify_empty;  // Goes first, so that the others never see an empty array.
HloRule simplify_arithmetic;
HloRule simplify_reshaping;
HloRule simplify_slicing;
HloRule simplify_updates;
HloRule simplify_windows;
HloRule sink_reshaping;

// These build the same values as hlo_transpose and hlo_reshape of a broadcast, as a broadcast.
Hlo *transpose_broadcast(HloBuilder *b, const Hlo *broadcast, Dims permutation);
Hlo *reshape_broadcast(HloBuilder *b, const Hlo *broadcast, Dims sizes);
// Whether the reshape keeps the broadcast's repeated and copied dimensions apart, as it must.
bool can_reshape_broadcast(const Hlo *broadcast, Dims sizes);

#endif
