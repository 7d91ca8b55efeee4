// Brings a tile's operands to shared memory, a stage at a time. A stage waits in registers between
// its loads and its stores, so that the products of the stage before hide the loads' latency.
//
// Terms past the last, and a convolution's padding, are zeros. A line past the last repeats that
// one, and its sums are never stored.
#ifndef KILN_COMPILER_CODEGEN_CUDA_STAGING_H_
#define KILN_COMPILER_CODEGEN_CUDA_STAGING_H_

#include "compiler/codegen/cuda/threads.h"

// One thread's share of one operand.
typedef struct Stager {
  Thread *thread;
  const GpuTiling *tiling;
  FactorSide side;
  Affine group;
  Value first_line;
  int count;
  Value *held;  // A variable for each load.
} Stager;

Stager stager_create(Thread *thread, const GpuTiling *tiling, FactorSide side, Affine group,
                     Value first_line);
void load_stage(const Stager *stager, Value first_term);
void store_stage(const Stager *stager, Value shared);

// Of shared memory, at an address that is aligned to all the lanes.
Value load_shared(const Ir *ir, HloType type, int lanes, Value base, Value offset);
void store_shared(const Ir *ir, HloType type, Value value, Value base, Value offset);

#endif
