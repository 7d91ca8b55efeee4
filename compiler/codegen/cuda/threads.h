// A kernel's function, as one of its threads sees it.
#ifndef KILN_COMPILER_CODEGEN_CUDA_THREADS_H_
#define KILN_COMPILER_CODEGEN_CUDA_THREADS_H_

#include "compiler/codegen/elemental.h"
#include "compiler/codegen/kernel_form.h"
#include "compiler/select/gpu.h"

typedef VECTOR(KilnLaunch) LaunchVector;

// The launches that do the steps of one form, while they are being emitted.
typedef struct GpuCode {
  const Ir *ir;
  const KernelForm *form;
  const Kernel *kernel;
  StringVector *names;  // Of all the module's kernels, in the arena of the launches.
  Arena *arena;
  LaunchVector launches;
} GpuCode;

typedef struct Thread {
  Emitter emitter;
  const Value *outputs;  // The results, then any scratch.
  Value number;          // In the launch. The last block may have some beyond the count.
  Value block, in_block;
  Value argument;
  KilnLaunch launch;
} Thread;

// Its parameters are the form's buffers, and then the launch's argument. Each buffer carries its
// alignment, which `access_alignment` reads.
Thread begin_blocks(GpuCode *code, int64_t blocks, int block_threads);
// As that, in blocks of BLOCK_THREADS.
Thread begin_kernel(GpuCode *code, int64_t thread_count);
// As that, but spare threads return at once, and the others have an element of such an array.
Thread begin_kernel_over(GpuCode *code, Dims dims, Index **index);
// From sm_90 on, a kernel starts while those before it still run, and the functions above first
// wait for them. This one does not: until its own wait, a thread may touch only shared memory and
// constant inputs. At least one thread must wait, or the next kernel would not wait for the last.
Thread begin_blocks_early(GpuCode *code, int64_t blocks, int block_threads);
bool is_constant_input(const GpuCode *code, int input);
void wait_for_earlier_kernels(const GpuCode *code, const Thread *thread);
// Ends the function, and adds one launch of it.
void end_kernel(GpuCode *code, const Thread *thread);

Index *index_at_offset(const Emitter *e, Dims dims, Affine offset);
// That many positions from `first` on, which is a multiple of their count, as `limit` is.
Affine lanes_from(const Ir *ir, Value first, int lanes, int64_t limit);
// Keeps LLVM and ptxas from unrolling a loop that has ended.
void keep_rolled(const Ir *ir, Loop loop);
Value is_below(const Ir *ir, Value x, int64_t limit);  // Unsigned.
void return_unless(const Ir *ir, Value condition);

// It is aligned to 16 bytes. A kernel's arrays may take 48 KiB in all.
Value declare_shared_elements(const Ir *ir, HloType type, int64_t count);
// An element for each of BLOCK_THREADS.
Value declare_shared_array(const Ir *ir, HloType type);
// All threads of the block must reach it.
void emit_barrier(const Ir *ir);
// The value of the thread that many further on in the warp, all of which must reach it.
Value emit_shuffle_down(const Ir *ir, Value value, int distance);
// The same from the thread whose number in the warp differs by those bits.
Value emit_shuffle_xor(const Ir *ir, Value value, int mask);

#endif
