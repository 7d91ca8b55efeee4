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
  // The kernel for few queries sums across lanes, which short rows of features do not repay. With
  // more queries than this, two ordinary products are as fast.
  MOST_FEW_QUERIES = 8,
  LEAST_FEATURES_OF_FEW = 16,
  MOST_FEATURES_OF_FEW = 512,
};

static bool pays_on_gpu(const AttentionSizes *s) {
  const int64_t blocks = s->heads * ceil_div(s->queries, QUERIES_OF_A_SMALL_BLOCK);
  return s->keys <= (blocks >= LEAST_BLOCKS_FOR_MANY_KEYS ? MOST_GPU_KEYS : MANY_KEYS);
}

bool has_many_queries(const Device *device, const AttentionSizes *s) {
  return !device_is_microcontroller(device) &&
         device->cpu.vector_registers >= LEAST_CPU_REGISTERS && s->queries >= LEAST_CPU_QUERIES &&
         s->keys >= LEAST_CPU_KEYS && s->keys <= MOST_CPU_KEYS &&
         max_int(s->depth, s->width) <= MOST_FEATURES;
}

static bool pays_for_few_queries(const Device *device, const AttentionSizes *s) {
  return !device_is_microcontroller(device) && s->queries <= MOST_FEW_QUERIES &&
         s->keys >= LEAST_CPU_KEYS && s->keys <= MOST_CPU_KEYS &&
         min_int(s->depth, s->width) >= LEAST_FEATURES_OF_FEW;
}

bool fused_attention_pays(const Device *device, const AttentionSizes *sizes,
                          AttentionSource source) {
  const double scores = (double)sizes->heads * (double)sizes->queries * (double)sizes->keys;
  const int64_t features = max_int(sizes->depth, sizes->width);
  if (scores * (double)(sizes->depth + sizes->width) < LEAST_PRODUCTS) return false;
  if (device->kind == DEVICE_GPU) return features <= MOST_FEATURES && pays_on_gpu(sizes);
  if (has_many_queries(device, sizes)) return true;
  return features <= MOST_FEATURES_OF_FEW &&
         (source.is_cache ||
          (source.has_features_side_by_side && pays_for_few_queries(device, sizes)));
}
