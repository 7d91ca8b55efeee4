// The bodies of kernels, by family. Each emits into the current function.
#ifndef KILN_COMPILER_CODEGEN_CPU_KERNELS_H_
#define KILN_COMPILER_CODEGEN_CPU_KERNELS_H_

#include "compiler/codegen/loop_nest.h"
#include "compiler/select/kernel.h"

typedef struct KernelCall {
  const Kernel *kernel;
  Emitter *emitter;
  const Value *outputs;  // The results, then any scratch.
  TaskRange tasks;
} KernelCall;

// These return the number of tasks.
int64_t emit_loop_kernel(const KernelCall *call);
int64_t emit_prefix_kernel(const KernelCall *call);
int64_t emit_contraction_kernel(const KernelCall *call);
int64_t emit_winograd_kernel(const KernelCall *call);

// These are one task.
void emit_concatenate_kernel(const KernelCall *call);
void emit_pad_kernel(const KernelCall *call);
void emit_update_slice_kernel(const KernelCall *call);
void emit_scatter_kernel(const KernelCall *call);
void emit_sort_kernel(const KernelCall *call);

#endif
