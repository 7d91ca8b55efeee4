// A CPU, as data. Kernels are chosen and emitted from these numbers alone.
#ifndef KILN_COMPILER_SELECT_CPU_H_
#define KILN_COMPILER_SELECT_CPU_H_

#include <stdbool.h>
#include <stdint.h>

typedef struct Cpu {
  int pointer_bytes;
  int vector_bytes;      // 4 where there is no vector unit.
  int vector_registers;  // Floating-point ones, where there is no vector unit.
  bool has_fma;
  bool has_vector_rounding;  // floor, ceil and rint are instructions.
  int64_t l1_bytes;          // Data cache.
  int l1_ways;
  int64_t l2_bytes;
  bool no_winograd;           // The user wants 3x3 convolutions computed directly.
  bool is_gpu_thread;         // Then select/gpu.h chooses the kernels.
  int64_t most_narrow_index;  // On a GPU, larger arrays need 64-bit indices.
  bool has_ieee_extremes;     // Maximum and minimum instructions keep NaN and order zeros.
} Cpu;

#endif
