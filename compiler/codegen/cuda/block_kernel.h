// What the files that emit a loop as one kernel share. block_loop/block_loop.h has the idea.
#ifndef KILN_COMPILER_CODEGEN_CUDA_BLOCK_KERNEL_H_
#define KILN_COMPILER_CODEGEN_CUDA_BLOCK_KERNEL_H_

#include "compiler/block_loop/block_loop.h"
#include "compiler/codegen/cuda/threads.h"

// Where a stage is.
typedef struct StageCode {
  // An address in shared memory, or a single element itself. A state has this trip's value, and the
  // next's.
  Value now, next;
  Value storage;  // The shared array, or the variable of a state's single element.
  Value *held;    // A thread's weights, or the variables of what it has fetched.
  Value shared_weights;
} StageCode;

typedef struct BlockKernel {
  const BlockLoop *loop;
  Thread thread;  // Its emitter computes the first state.
  Emitter body;
  Map stages;
  const Hlo *computed;  // The value whose home is being filled.
  // If not null, no stage is read, and these are the counters, by element of the tuple.
  const Value *counters;
} BlockKernel;

StageCode *stage_code(const BlockKernel *k, const Stage *stage);
// Where the body reads a value that has a home.
Value value_in_home(const BlockKernel *k, const Hlo *x);

// For the emitter of the body: stages, state, and the instructions that elsewhere are only roots.
Value intercept_in_block(Emitter *e, const Hlo *x, Index *index);

// The position in an array with that pitch of an element of the block's part of it.
Index *index_of_own(const BlockKernel *k, const Hlo *x, int64_t pitch, Affine element);

// Before the first trip, and in each. `counters` are those of the trip.
void load_product_weights(BlockKernel *k, const Stage *stage);
void emit_block_product(BlockKernel *k, const Stage *stage, const Value *counters);

#endif
