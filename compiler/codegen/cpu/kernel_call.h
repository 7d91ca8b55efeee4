// Kernels as functions: emitted once for all steps that are alike, and called directly or through
// the caller's threads.
#ifndef KILN_COMPILER_CODEGEN_CPU_KERNEL_CALL_H_
#define KILN_COMPILER_CODEGEN_CPU_KERNEL_CALL_H_

#include "compiler/codegen/ir.h"
#include "compiler/plan/plan.h"

typedef struct KernelLibrary {
  const Ir *ir;
  int level_count;       // 1 for a single CPU.
  int64_t weight_bytes;  // Of the whole program.
  Map functions;
} KernelLibrary;

// `addresses` has the step's inputs, then its outputs. `call` points to the KilnCall.
void emit_kernel_call(KernelLibrary *library, const Step *step, const Value *addresses, Value call);
// In place of a call, for a step of a small loop.
void emit_unrolled_kernel(const Ir *ir, const Step *step, const Value *addresses);

// The pointer at that position in a table, or in a struct of pointers.
Value load_pointer(const Ir *ir, Value table, size_t position);
#define CALL_FIELD(field) (offsetof(KilnCall, field) / sizeof(void *))

#endif
