#include "compiler/device/costs.h"

static const CostModel CPU_COSTS = {
    .core = {.multiplies_per_cycle = 2,
             .loads_per_cycle = 2,
             .multiply_latency = 4,
             .load_overhead = 0.15,
             .term_overhead = 0.3,
             .widening = 0.25,
             .l2_bytes_per_cycle = 24,
             .transcendental = 16,
             .strided_lane = 1.5,
             .irregular_lane = 4},
    .layer = {.lanes = 8,
              .cached_weight_bytes = 1 << 20,
              .cached_bytes_per_cycle = 12,
              .memory_bytes_per_cycle = 4.5,
              .transformed_vector = 3.5,
              .terms_to_start_a_product = 4},
    .fusion = {.flops_per_byte = 0.5, .transcendental = 20},
    .kernel = {.transcendental = 64,
               .byte = 2,
               .call = 256,
               .wider_vectors = 512,
               .waking_threads = 1 << 20,
               .most_cached_weight_bytes = 16 << 20,
               .distant_byte = 16},
};

static const CostModel GPU_COSTS = {
    .fusion = {.flops_per_byte = 8, .transcendental = 20},
    .block = {.launch = 2500,
              .read_back = 15000,
              .phase = 100,
              .operation = 3,
              .lanes = 128,
              .bytes_per_cycle = 56,
              .blocks_at_once = 80},
    .threads_to_fill = 1 << 16,
};

const CostModel *device_costs(const Device *device) {
  return device->kind == DEVICE_GPU ? &GPU_COSTS : &CPU_COSTS;
}

double cycles_to_multiply(const CostModel *costs, double products) {
  return products / (costs->core.multiplies_per_cycle * costs->layer.lanes);
}

double cycles_to_read_weights(const CostModel *costs, int64_t bytes) {
  const LayerCosts *layer = &costs->layer;
  return (double)bytes / (bytes > layer->cached_weight_bytes ? layer->memory_bytes_per_cycle
                                                             : layer->cached_bytes_per_cycle);
}
