#include "compiler/device/attention_costs.h"

#include "compiler/support/integer.h"

enum {
  // So that no small loop, whose dots are unrolled, holds fused attention.
  LEAST_PRODUCTS = 1024,
  // Wider heads leave shared memory no room for enough queries.
  MOST_GPU_FEATURES = 128,
  // A block walks through all the keys, so with few queries most of a GPU would wait for long.
  QUERIES_OF_A_SMALL_BLOCK = 8,
  LEAST_BLOCKS_FOR_MANY_KEYS = 32,
  MANY_KEYS = 512,
};

static bool pays_on_gpu(const AttentionSizes *s) {
  const int64_t blocks = s->heads * ceil_div(s->queries, QUERIES_OF_A_SMALL_BLOCK);
  return max_int(s->depth, s->width) <= MOST_GPU_FEATURES &&
         (s->keys <= MANY_KEYS || blocks >= LEAST_BLOCKS_FOR_MANY_KEYS);
}

bool fused_attention_pays(const Device *device, const AttentionSizes *sizes) {
  const double scores = (double)sizes->heads * (double)sizes->queries * (double)sizes->keys;
  if (scores * (double)(sizes->depth + sizes->width) < LEAST_PRODUCTS) return false;
  return device->kind == DEVICE_GPU && pays_on_gpu(sizes);
}
