// When attention is faster as one kernel than as its products and its softmax.
#ifndef KILN_COMPILER_DEVICE_ATTENTION_COSTS_H_
#define KILN_COMPILER_DEVICE_ATTENTION_COSTS_H_

#include "compiler/device/device.h"

// Queries that share their keys, as grouped heads do, belong to one head. A query and a key have
// `depth` features, and a value has `width`.
typedef struct AttentionSizes {
  int64_t heads, queries, keys, depth, width;
} AttentionSizes;

// Of the keys and the values.
typedef struct AttentionSource {
  bool is_cache;  // Only a fused kernel can stop at the last place that is in use.
  bool has_features_side_by_side;
} AttentionSource;

bool fused_attention_pays(const Device *device, const AttentionSizes *sizes,
                          AttentionSource source);
// Whether a CPU's vectors run along the queries. Otherwise they run along the features.
bool has_many_queries(const Device *device, const AttentionSizes *sizes);

#endif
