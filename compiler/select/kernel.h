// How a device computes one instruction.
#ifndef KILN_COMPILER_SELECT_KERNEL_H_
#define KILN_COMPILER_SELECT_KERNEL_H_

#include "compiler/device/device.h"
#include "compiler/hlo/module.h"
#include "compiler/select/attention.h"
#include "compiler/select/contraction.h"
#include "compiler/select/gpu_tiling.h"
#include "compiler/select/sort.h"
#include "compiler/select/winograd.h"

// What kernels are chosen for.
typedef struct KernelOptions {
  const Device *device;
  bool no_winograd;         // The user wants 3x3 convolutions computed directly.
  struct WeightPool *pool;  // Null while contractions choose the layouts that they would like.
} KernelOptions;

// Each kind names the member of Kernel.as that it has, if any. The others work on the body's root.
typedef enum KernelKind {
  // On any device:
  KERNEL_ELEMENTS,   // Each element of the result by itself, even if that takes a reduction.
  KERNEL_PREFIXES,   // instruction: a reduce-prefix, which is walked row by row.
  KERNEL_ATTENTION,  // attention
  KERNEL_CONCATENATION,
  KERNEL_PAD,
  KERNEL_UPDATE,
  KERNEL_ORDERED_SCATTER,
  KERNEL_ROW_GROUP,  // rows
  // On a CPU:
  KERNEL_TILED_CONTRACTION,  // contraction
  KERNEL_WINOGRAD,           // winograd
  KERNEL_CHAIN,              // chain
  KERNEL_BUTTERFLIES,        // A step of a Fourier transform.
  KERNEL_TILED_TRANSPOSE,    // instruction: the transpose.
  KERNEL_ROUTINE,            // matrices_in_a_task
  KERNEL_SORT,               // sort
  // On a GPU:
  KERNEL_MEMSET,             // fill_byte
  KERNEL_LIBRARY_CALL,       // instruction: what cuBLAS or cuDNN computes.
  KERNEL_PLAIN_CONTRACTION,  // instruction: a dot or convolution, with a thread for each sum.
  KERNEL_BLOCK_TILES,        // gpu_tiling
  KERNEL_DEPTHWISE,          // depthwise
  KERNEL_TEAM_REDUCTION,     // teams
  KERNEL_ATOMIC_SCATTER,     // The combiner is commutative.
  KERNEL_LAST_WINS_SCATTER,  // The scratch finds each element's last update.
  KERNEL_BITONIC_SORT,       // padded_length: a power of two.
  KERNEL_BLOCK_LOOP,         // loop: a whole while.
  KERNEL_TOP_K,              // top
  KERNEL_KIND_COUNT,
} KernelKind;

// The threads of a GPU's block that reduce one output. Both numbers are powers of two.
typedef struct Team {
  int size;
  int spacing;  // Between members. The threads between them have the next outputs.
} Team;

// With several parts, each has a team, and a final one then reduces their results.
typedef struct TeamReduction {
  const Hlo *reduce;
  Team team, final_team;
  int64_t parts;
} TeamReduction;

enum { MOST_STRIP_PIXELS = 7, MOST_UNROLLED_TAPS = 49 };

// A GPU's thread takes `lanes` channels of a strip of pixels. Both numbers divide their dimension.
typedef struct Depthwise {
  const Hlo *convolution;
  int lanes, strip;
} Depthwise;

// The threads of a GPU that share each row. With those between them, their number is a power of
// two or that of whole warps.
typedef struct RowTeam {
  int64_t rows, length;
  int lanes;  // Of each vector. It divides the length.
  int size;
  int spacing;    // Between members. The threads between them have the next rows.
  int64_t slots;  // The most vectors that a member has.
} RowTeam;

typedef struct RowKernel {
  const struct RowGroup *group;
  RowTeam team;  // On a GPU.
} RowKernel;

typedef struct TopK {
  const Hlo *sort;
  int64_t count;
  RowTeam team;
} TopK;

typedef struct Chain Chain;  // In chain.h, since it holds kernels.

enum { NO_OPERAND = -1 };

typedef struct Kernel {
  // The instruction as a function of its operands: a fusion's own, or one made around it.
  const HloComputation *body;
  const Hlo *limited;  // The fusion, if it has the limits that hlo/limits.h describes.
  // For each operand, the layout in which the object must store that constant. Null leaves it be.
  const WeightLayout **operand_layouts;
  int updated_operand;  // What the result must hold before the kernel runs.
  int64_t scratch_bytes;
  int alignment;  // Of all its buffers, if they need more than their elements'.
  int index_bytes;
  int lanes;  // Of each of a GPU's threads, in elements, a concatenation, a pad or an update.
  KernelKind kind;
  union {
    const Hlo *instruction;
    const Attention *attention;
    const Contraction *contraction;
    const Winograd *winograd;
    const Chain *chain;
    const Sort *sort;
    const GpuTiling *gpu_tiling;
    Depthwise depthwise;
    TeamReduction teams;
    const struct BlockLoop *loop;
    RowKernel rows;
    TopK top;
    int64_t padded_length;
    int64_t matrices_in_a_task;
    uint8_t fill_byte;
  } as;
} Kernel;

// In a small loop, even a dot is computed element by element.
const Kernel *select_kernel(const Hlo *instruction, bool is_unrolled, const KernelOptions *options,
                            Arena *arena);
// For another level of the same CPU: the algorithm, weights and scratch stay as they are.
const Kernel *retile_kernel(const Kernel *kernel, const Device *level, Arena *arena);

// The instruction after which profilers and debuggers name it.
const Hlo *kernel_namesake(const Kernel *kernel);

typedef enum OperandUse {
  OPERAND_UNREAD,
  OPERAND_READ_IN_PLACE,  // Each element only for the same one of the result, which may replace it.
  OPERAND_READ_FREELY,
} OperandUse;

// One for each operand.
const OperandUse *kernel_operand_uses(const Kernel *kernel, Arena *arena);

#endif
