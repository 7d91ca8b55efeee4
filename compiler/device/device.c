#include "compiler/device/device.h"

const Device TYPICAL_CPU = {.kind = DEVICE_CPU,
                            .pointer_bytes = 8,
                            .cpu = {.vector_bytes = 32,
                                    .vector_registers = 16,
                                    .has_fma = true,
                                    .has_vector_rounding = true,
                                    .l1_bytes = 32 << 10,
                                    .l1_ways = 8,
                                    .l2_bytes = 512 << 10,
                                    .byte_multiply = BYTES_AVX2,
                                    .converts_f16 = true}};

const Device TYPICAL_MICROCONTROLLER = {.kind = DEVICE_CPU,
                                        .pointer_bytes = 4,
                                        .cpu = {.vector_bytes = 4,
                                                .vector_registers = 32,
                                                .l1_bytes = 32 << 10,
                                                .l1_ways = 8,
                                                .l2_bytes = 256 << 10,
                                                .byte_multiply = BYTES_ARM_DSP}};

// The limit on indices leaves room for idle threads, and for terms that cancel.
const Device CUDA_GPU = {.kind = DEVICE_GPU,
                         .pointer_bytes = 8,
                         .gpu = {.most_narrow_index = 1 << 29,
                                 .least_vector_threads = 1 << 14,
                                 .multiprocessors = 132,
                                 .architecture = 75}};

int device_lanes(const Device *device, int64_t element_bytes) {
  if (device->kind == DEVICE_GPU || device->cpu.vector_bytes < element_bytes) return 1;
  return (int)(device->cpu.vector_bytes / element_bytes);
}

bool device_has_fma(const Device *device) {
  return device->kind == DEVICE_GPU || device->cpu.has_fma;
}

bool device_has_rounding_instructions(const Device *device) {
  return device->kind == DEVICE_GPU || device->cpu.has_vector_rounding;
}

bool device_has_ieee_extremes(const Device *device) {
  return device->kind == DEVICE_CPU && device->cpu.has_ieee_extremes;
}

bool device_converts_f16(const Device *device) {
  return device->kind == DEVICE_CPU && device->cpu.converts_f16;
}

bool device_multiplies_bf16(const Device *device) {
  return device->kind == DEVICE_GPU ? device->gpu.architecture >= 80
                                    : device->cpu.bf16_multiply != NO_WORD_MULTIPLY;
}

bool device_multiplies_f16(const Device *device) {
  return device->kind == DEVICE_GPU || device->cpu.f16_multiply != NO_WORD_MULTIPLY;
}

bool device_is_microcontroller(const Device *device) {
  return device->kind == DEVICE_CPU && device->cpu.vector_bytes <= (int)sizeof(float);
}
