// When attention is faster as one kernel than as its products and its softmax.
#ifndef KILN_COMPILER_DEVICE_ATTENTION_COSTS_H_
#define KILN_COMPILER_DEVICE_ATTENTION_COSTS_H_

#include "compiler/device/device.h"

// Queries that share their keys, as grouped heads do, belong to one head. A query and a key have
// `depth` features, and a value has `width`.
typedef struct AttentionSizes {
  int64_t heads, queries, keys, depth, width;
} AttentionSizes;

bool fused_attention_pays(const Device *device, const AttentionSizes *sizes);

#endif
