// How a device computes one instruction.
#ifndef KILN_COMPILER_SELECT_KERNEL_H_
#define KILN_COMPILER_SELECT_KERNEL_H_

#include "compiler/hlo/module.h"
#include "compiler/select/contraction.h"
#include "compiler/select/cpu.h"
#include "compiler/select/winograd.h"

enum { NO_OPERAND = -1 };

typedef struct Kernel {
  // The instruction as a function of its operands: a fusion's own, or one made around it.
  const HloComputation *body;
  // What decides the loops: a dot, convolution or reduce-prefix, and otherwise the root.
  const Hlo *hero;
  const Contraction *contraction;  // For a dot or convolution.
  const Winograd *winograd;        // If it replaces the contraction's loops.
  int packed_operand;              // The constant that is stored in panels.
  int updated_operand;             // What the result must hold before the kernel runs.
  int64_t scratch_bytes;
  const struct GpuKernel *gpu;  // Null on a CPU.
  int alignment;                // Of all its buffers, if they need more than their elements'.
} Kernel;

// In a small loop, even a dot is computed element by element.
const Kernel *select_kernel(const Hlo *instruction, bool is_unrolled, const Cpu *cpu, Arena *arena);
// For another level of the same CPU: the algorithm, weights and scratch stay as they are.
const Kernel *retile_kernel(const Kernel *kernel, const Cpu *cpu, Arena *arena);

int64_t kernel_packed_bytes(const Kernel *kernel);

typedef enum OperandUse {
  OPERAND_UNREAD,
  OPERAND_READ_IN_STEP,  // Each element only for the same one of the result, which may replace it.
  OPERAND_READ_FREELY,
} OperandUse;

// One for each operand.
const OperandUse *kernel_operand_uses(const Kernel *kernel, Arena *arena);

#endif
