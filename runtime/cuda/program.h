// What an object for a GPU holds: PTX, weights and thunks. KILN_GPU_ABI_VERSION covers it.
// Both sides are 64-bit and little-endian, so the compiler writes the tables as they are in memory.
#ifndef KILN_RUNTIME_CUDA_PROGRAM_H_
#define KILN_RUNTIME_CUDA_PROGRAM_H_

#include <stddef.h>
#include <stdint.h>

enum {
  KILN_CUDA_BLOCK_THREADS = 256,
  KILN_CUDA_MOST_BUFFERS = 500,  // A kernel's parameters must fit in 4 KiB.
  KILN_CUDA_ALIGNMENT = 256,
};

// Starts each line of the LLVM IR that the PTX may carry in its comments.
#define KILN_PTX_IR_PREFIX "//IR "

// Starts each line of the PTX that lets kernels overlap, which is a comment until the runtime finds
// that the GPU can. A program that has such lines has them in every kernel.
#define KILN_PTX_OVERLAP_PREFIX "//sm_90 "

// The comments list each kind's buffers, and then its children.
typedef enum KilnThunkKind {
  KILN_THUNK_KERNEL,                // Its parameters.
  KILN_THUNK_COPY,                  // From, to.
  KILN_THUNK_MEMSET,                // To.
  KILN_THUNK_GEMM,                  // Left, right, product.
  KILN_THUNK_CONVOLUTION,           // Input, filter, output.
  KILN_THUNK_BATCH_NORM_INFERENCE,  // x, scale, offset, mean, variance, y.
  KILN_THUNK_BATCH_NORM_TRAINING,   // x, scale, offset, y, mean, inverse deviation.
  KILN_THUNK_BATCH_NORM_BACKWARD,   // x, scale, mean, inverse deviation, dy, dx, dscale, doffset.
  KILN_THUNK_SEQUENTIAL,            // None. The thunks of one computation.
  KILN_THUNK_CONDITIONAL,           // The selector. A sequence for each branch.
  KILN_THUNK_WHILE,                 // The condition's result. Its sequence, and the body's.
  KILN_THUNK_FOR,                   // None. The body's sequence.
} KilnThunkKind;

typedef struct KilnLaunch {
  int64_t kernel, blocks;
  int64_t argument;  // The parameter after the buffers.
  int64_t threads;   // Of a block.
} KilnLaunch;

// Of a batch of matrices, in elements.
typedef struct KilnMatrixLayout {
  int64_t is_column_major, line_step, batch_step;
} KilnMatrixLayout;

// The type of a product's operands. Its sums and its result are f32, or f64 for the last.
typedef enum KilnFactors {
  KILN_FACTORS_F32,
  KILN_FACTORS_TF32,  // Stored as f32.
  KILN_FACTORS_BF16,
  KILN_FACTORS_F16,
  KILN_FACTORS_F64,
} KilnFactors;

// The product is dense and row-major.
typedef struct KilnGemm {
  int64_t factors, batches, rows, depth, columns;
  KilnMatrixLayout left, right;
} KilnGemm;

// f32, with the channels innermost. Sizes are in cuDNN's order: batch or output channels, channels,
// then two or three spatial dimensions.
typedef struct KilnConvolution {
  int32_t rank, groups, allows_tf32;
  int32_t input[5], filter[5], output[5];
  int32_t padding[3], strides[3], dilations[3];
} KilnConvolution;

typedef struct KilnBatchNorm {
  int32_t is_double, has_channels_last, batch, channels, pixels;
  float epsilon;
} KilnBatchNorm;

// The table has a tree for each function, in pre-order, which starts with its entry's sequence.
typedef struct KilnThunk {
  int32_t kind;
  int32_t end;   // The thunk after its last descendant.
  int32_t slot;  // Its instruction's profile counter, or a sequence's computation's.
  int32_t buffer_count;
  int64_t first_buffer;  // In the program's offsets.
  union {
    KilnLaunch launch;
    struct {
      int64_t bytes, value;
    } fill;  // A copy or a memset.
    KilnGemm gemm;
    KilnConvolution convolution;
    KilnBatchNorm batch_norm;
    int64_t trips;
    int64_t selector_bytes;  // A predicate has 1, and a branch's number 4.
  } as;
} KilnThunk;

// Where the thunks expect an argument or a result.
typedef struct KilnHome {
  int64_t offset, is_written;
} KilnHome;

// All of a model's functions have the same one. Its offsets are in one allocation on the device,
// which starts with the weights.
typedef struct KilnCudaProgram {
  const char *ptx;
  const char *kernel_names;  // One after another, each with its terminator.
  size_t kernel_count;
  const KilnThunk *thunks;
  const int64_t *offsets;
  const KilnHome *homes;  // Of each function's feeds, variables, state and results.
  const void *weights;    // Null if they are in a file.
  size_t weight_bytes;
  size_t memory_bytes;
} KilnCudaProgram;

extern const struct KilnDevice kiln_cuda_device;

#endif
