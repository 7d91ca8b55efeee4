// What a model runs on, as data. Passes, kernels and code are chosen from these numbers alone.
#ifndef KILN_COMPILER_DEVICE_DEVICE_H_
#define KILN_COMPILER_DEVICE_DEVICE_H_

#include <stdbool.h>
#include <stdint.h>

#include "compiler/device/word_multiply.h"

typedef struct Cpu {
  int vector_bytes;      // 4 where there is no vector unit.
  int vector_registers;  // Floating-point ones, where there is no vector unit.
  bool has_fma;
  bool has_vector_rounding;  // floor, ceil and rint are instructions.
  int64_t l1_bytes;          // Data cache.
  int l1_ways;
  int64_t l2_bytes;
  bool has_ieee_extremes;  // Its maximum and minimum propagate NaN, and put -0 below 0.
  WordMultiplyName byte_multiply, bf16_multiply, f16_multiply;
  bool converts_f16;  // To and from f32, with an instruction.
} Cpu;

typedef struct Gpu {
  int64_t most_narrow_index;     // Larger arrays need 64-bit indices.
  int64_t least_vector_threads;  // A kernel that would be left with fewer takes shorter vectors.
  int multiprocessors;           // Of a large one. A smaller GPU takes the blocks in more turns.
  bool prefers_libraries;        // To kiln's own kernels, even where those are faster.
  int architecture;              // The oldest that is to run the model: 75 for sm_75.
  bool times_each_instruction;   // For a profile. No loop then becomes one kernel.
} Gpu;

typedef enum DeviceKind { DEVICE_CPU, DEVICE_GPU } DeviceKind;

typedef struct Device {
  DeviceKind kind;
  int pointer_bytes;
  union {
    Cpu cpu;
    Gpu gpu;
  };
} Device;

extern const Device TYPICAL_CPU;  // For estimates that have no target.
extern const Device TYPICAL_MICROCONTROLLER;
extern const Device CUDA_GPU;

// How many elements of that size one instruction works on. On a GPU it is one.
int device_lanes(const Device *device, int64_t element_bytes);
bool device_has_fma(const Device *device);
bool device_has_rounding_instructions(const Device *device);
bool device_has_ieee_extremes(const Device *device);
// Whether the CPU does so with an instruction.
bool device_converts_f16(const Device *device);
// Whether it multiplies 16-bit floats into f32 sums, with no need to widen them first.
bool device_multiplies_bf16(const Device *device);
bool device_multiplies_f16(const Device *device);
// A CPU without a vector unit, which is taken to have little memory too.
bool device_is_microcontroller(const Device *device);

#endif
