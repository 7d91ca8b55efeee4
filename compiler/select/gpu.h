// How a GPU computes one instruction.
#ifndef KILN_COMPILER_SELECT_GPU_H_
#define KILN_COMPILER_SELECT_GPU_H_

#include "compiler/select/kernel.h"
#include "runtime/cuda/program.h"

enum { WARP_THREADS = 32, BLOCK_THREADS = KILN_CUDA_BLOCK_THREADS };

// What the planner and the elemental emitter see of a GPU.
extern const Cpu GPU_THREAD;

typedef enum GpuMethod {
  GPU_ELEMENTS,  // A thread for each element of the result, or of the update.
  GPU_MEMSET,
  GPU_LIBRARY,
  GPU_TEAM_REDUCTION,
  GPU_SCATTER_IN_ORDER,   // A thread for each set of updates that may meet.
  GPU_SCATTER_ATOMIC,     // The combiner is commutative.
  GPU_SCATTER_LAST_WINS,  // The scratch finds each element's last update.
  GPU_SORT,
} GpuMethod;

// The threads of a block that reduce one output. Both numbers are powers of two.
typedef struct Team {
  int size;
  int spacing;  // Between members. The threads between them have the next outputs.
} Team;

typedef struct GpuKernel {
  GpuMethod method;
  int index_bytes;
  // Of a reduction. With several parts, each has a team, and another then reduces their results.
  Team team, final_team;
  int64_t parts;
  int64_t padded_length;  // Of a sort: a power of two.
} GpuKernel;

// Completes a kernel whose body and hero are known. A reduction becomes its hero.
void select_gpu_kernel(Kernel *kernel, const Cpu *thread, Arena *arena);

// The room for the partial results of each of a reduction's arrays.
int64_t partial_result_bytes(const Kernel *kernel);

#endif
