// Decides whether any count of items can be cut into the batch sizes of one model.
#ifndef KILN_COMPILER_HLO_BATCHES_H_
#define KILN_COMPILER_HLO_BATCHES_H_

#include "compiler/hlo/function.h"

// The functions are one model at two or more sizes. Marks the first's feeds that have the batch,
// and returns whether there is one.
bool hlo_mark_batched_feeds(HloFunction *const *functions, int count);

// Null, or why a batch cannot be run in pieces. It goes by the interface, so it cannot tell whether
// one item's result depends on another item.
const char *hlo_why_batches_cannot_be_cut(HloFunction *const *functions, int count);

#endif
