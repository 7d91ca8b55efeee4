#include "compiler/passes/weight_policy.h"

const char *weight_type_name(WeightType type) {
  static const char *const NAMES[WEIGHT_TYPE_COUNT] = {"", "f32", "f16", "bf16", "int8", "int4"};
  return NAMES[type];
}

void weight_policy_attach(WeightPolicy *policy, HloModule *module) {
  module->weight_policy = policy;
  module->widens_weights = policy->type == WEIGHTS_F32;
}

NarrowingLog weight_policy_finish(WeightPolicy *policy) {
  if (policy->narrowed.arena != NULL) arena_destroy(policy->narrowed.arena);
  policy->narrowed = policy->sources.by_sample = (Map){0};
  return policy->log;
}

bool can_multiply_blocks(const Device *device) {
  const WordMultiply *multiply = word_multiply(device->cpu.byte_multiply);
  return multiply != NULL && multiply->lanes > 1;
}
