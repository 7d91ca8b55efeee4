// Where a model's buffers are in an instance's table.
//
// The table has a part for each function: its feeds, all variables, all state, and its results.
// That is what the function's code is given. So a buffer may be at several positions, of which the
// first owns it and the others are copies of its pointer.
#ifndef KILN_RUNTIME_LAYOUT_H_
#define KILN_RUNTIME_LAYOUT_H_

#include "runtime.h"

// One function's part. Indices count from its beginning, and positions from the table's.
typedef struct KilnPart {
  const KilnModel *model;
  const KilnFunction *function;
  size_t number;
  size_t begin;
  size_t counters_begin;  // In bytes, from the first function's.
} KilnPart;

static inline size_t padded_bytes(size_t bytes) {
  return (bytes + KILN_ALIGNMENT - 1) / KILN_ALIGNMENT * KILN_ALIGNMENT;
}

static inline size_t state_begin(KilnPart part) {
  return part.function->feed_count + part.model->variable_count;
}

static inline size_t results_begin(KilnPart part) {
  return state_begin(part) + part.model->state_count;
}

static inline size_t part_size(KilnPart part) {
  return results_begin(part) + part.function->result_count;
}

static inline KilnPart first_part(const KilnModel *model) {
  return (KilnPart){.model = model, .function = model->functions};
}

static inline bool is_a_part(KilnPart part) { return part.number < part.model->function_count; }

static inline KilnPart next_part(KilnPart part) {
  const size_t counter_bytes = part.function->profile_counter_count * sizeof(int64_t);
  return (KilnPart){part.model, part.function + 1, part.number + 1, part.begin + part_size(part),
                    part.counters_begin + padded_bytes(counter_bytes)};
}

#define FOR_EACH_PART(part, model) \
  for (KilnPart part = first_part(model); is_a_part(part); (part) = next_part(part))

// The number may be the count of functions, which gives the sizes of the whole.
static inline KilnPart part_of(const KilnModel *model, size_t number) {
  KilnPart part = first_part(model);
  while (part.number < number) part = next_part(part);
  return part;
}

static inline KilnPart selected_part(const KilnInstance *instance) {
  return part_of(instance->model, (size_t)(instance->function - instance->model->functions));
}

static inline const KilnTensor *tensor_of(KilnPart part, size_t index) {
  const KilnFunction *function = part.function;
  if (index < function->feed_count) return &function->feeds[index];
  if (index < results_begin(part)) return &part.model->variables[index - function->feed_count];
  return &function->results[index - results_begin(part)];
}

// The position that owns the buffer.
static inline size_t owner_of(KilnPart part, size_t index) {
  if (index >= results_begin(part) && tensor_of(part, index)->donor)
    index = tensor_of(part, index)->donor - 1;
  const size_t feeds = part.function->feed_count;
  if (index >= feeds && index < results_begin(part))
    return part.model->functions->feed_count + index - feeds;
  const size_t donor = tensor_of(part, index)->donor;
  return donor ? donor - 1 : part.begin + index;
}

static inline bool is_owner(KilnPart part, size_t index) {
  return owner_of(part, index) == part.begin + index;
}

// Variables, state, and the feeds that functions share.
static inline bool lasts_between_runs(KilnPart part, size_t index) {
  return index < results_begin(part) &&
         (index >= part.function->feed_count || tensor_of(part, index)->donor);
}

static inline const KilnExtendedModel *extension_of(const KilnModel *model) {
  return model->abi_version == KILN_EXTENDED_ABI_VERSION ? (const KilnExtendedModel *)model : NULL;
}

// Null if the model's only function has no name.
static inline const KilnNamedFunction *naming_of(KilnPart part) {
  const KilnExtendedModel *extension = extension_of(part.model);
  return extension && extension->named ? &extension->named[part.number] : NULL;
}

static inline bool has_function(const KilnInstance *instance, int function) {
  return function >= 0 && function < kiln_num_functions(instance);
}

// Whether the buffer is in the instance's memory, and so not the caller's.
static inline bool owns(const KilnInstance *instance, const void *buffer) {
  return (uintptr_t)buffer > (uintptr_t)instance->buffers &&
         (uintptr_t)buffer < (uintptr_t)instance->call.arena;
}

#endif
