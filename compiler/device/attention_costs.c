#include "compiler/device/attention_costs.h"
#include "compiler/support/integer.h"

enum {
  // So that no small loop, whose dots are unrolled, holds fused attention.
  LEAST_PRODUCTS = 1024,
  // Wider heads leave no room for enough queries, in shared memory or on the stack.
  MOST_FEATURES = 128,
  // These bound the chain of an f32 sum. A GPU's takes a key at a time, and a CPU's a whole step.
  MOST_GPU_KEYS = 1 << 14,
  MOST_CPU_KEYS = 1 << 18,
  // A block walks through all the keys, so with few queries most of a GPU would wait for long.
  QUERIES_OF_A_SMALL_BLOCK = 8,
  LEAST_BLOCKS_FOR_MANY_KEYS = 32,
  MANY_KEYS = 512,
  // With fewer, lanes are idle, and turning the queries and the results costs more than is saved.
  LEAST_CPU_QUERIES = 32,
  LEAST_CPU_KEYS = 32,
  LEAST_CPU_REGISTERS = 16,
};

static bool pays_on_gpu(const AttentionSizes *s) {
  const int64_t blocks = s->heads * ceil_div(s->queries, QUERIES_OF_A_SMALL_BLOCK);
  return s->keys <= (blocks >= LEAST_BLOCKS_FOR_MANY_KEYS ? MOST_GPU_KEYS : MANY_KEYS);
}

static bool pays_on_cpu(const Device *device, const AttentionSizes *s) {
  return !device_is_microcontroller(device) &&
         device->cpu.vector_registers >= LEAST_CPU_REGISTERS && s->queries >= LEAST_CPU_QUERIES &&
         s->keys >= LEAST_CPU_KEYS && s->keys <= MOST_CPU_KEYS;
}

bool fused_attention_pays(const Device *device, const AttentionSizes *sizes) {
  const double scores = (double)sizes->heads * (double)sizes->queries * (double)sizes->keys;
  if (scores * (double)(sizes->depth + sizes->width) < LEAST_PRODUCTS ||
      max_int(sizes->depth, sizes->width) > MOST_FEATURES) {
    return false;
  }
  return device->kind == DEVICE_GPU ? pays_on_gpu(sizes) : pays_on_cpu(device, sizes);
}
