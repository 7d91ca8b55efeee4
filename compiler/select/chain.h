// A chain of contractions, as hlo/chain.h describes it, with an ordinary kernel for each stage.
#ifndef KILN_COMPILER_SELECT_CHAIN_H_
#define KILN_COMPILER_SELECT_CHAIN_H_

#include "compiler/hlo/chain.h"
#include "compiler/select/kernel.h"

struct Chain {
  HloChain cut;
  // A contraction is tiled, and its lines are the chain's. Only its last line axis has a window.
  const Kernel *stages[MOST_CHAIN_STAGES];
};

// Returns false, having changed nothing, if the kernel's body is no chain. `operands` are outside
// it.
bool select_chain(Kernel *kernel, Hlo *const *operands, const KernelOptions *options, Arena *arena);
const Chain *retile_chain(const Chain *chain, const Device *level, Arena *arena);

#endif
