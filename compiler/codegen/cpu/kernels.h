// The bodies of kernels, by family. Each emits into the current function.
#ifndef KILN_COMPILER_CODEGEN_CPU_KERNELS_H_
#define KILN_COMPILER_CODEGEN_CPU_KERNELS_H_

#include "compiler/codegen/cpu/limits.h"
#include "compiler/select/kernel.h"

typedef struct KernelCall {
  const Kernel *kernel;
  Emitter *emitter;
  const Value *outputs;  // The results, then any scratch.
  TaskRange tasks;
  Limits limits;
} KernelCall;

// Such as kernel.convolution.1x56x56x64.tile6x64, for profilers and debuggers.
const char *kernel_name(const Kernel *kernel, Arena *arena);

// Whether the last task must wait for all the others.
static inline bool has_final_task(const Kernel *kernel) {
  return kernel->kind == KERNEL_ATTENTION && kernel->as.attention->few.parts > 1;
}

// Each returns the number of its tasks.
typedef int64_t KernelEmitter(const KernelCall *call);

KernelEmitter emit_loop_kernel, emit_prefix_kernel, emit_contraction_kernel, emit_winograd_kernel;
KernelEmitter emit_fft_kernel, emit_fft_untangling_kernel;
KernelEmitter emit_concatenate_kernel, emit_pad_kernel, emit_update_slice_kernel;
KernelEmitter emit_scatter_kernel, emit_sort_kernel, emit_transpose_kernel;
KernelEmitter emit_attention_kernel, emit_chain_kernel, emit_row_group_kernel;
KernelEmitter emit_routine_kernel;
KernelEmitter emit_few_query_kernel;

// One line of a tiled contraction whose weights need no packing. Tile has the last argument's
// meaning.
void emit_contraction_line(const KernelCall *call, Value line, Value lines_before_wrap);
// One line of a kernel of elements, whose result is a series of matrices of those dimensions.
void emit_elements_line(const KernelCall *call, Value line, Dims dims);

#endif
