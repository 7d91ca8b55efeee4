#include "runtime.h"

#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "layout.h"

// Firmware with no heap defines this, so that it links no allocator.
#ifdef KILN_NO_HEAP
#define malloc(bytes) NULL
#define free(memory) ((void)(memory))
#endif

const char *kiln_status_message(KilnStatus status) {
  switch (status) {
    case KILN_OK:
      return "";
    case KILN_ABI_MISMATCH:
      return "the model was compiled for another version of the runtime";
    case KILN_OUT_OF_MEMORY:
      return "out of memory";
    case KILN_MEMORY_TOO_SMALL:
      return "the memory given is too small for the model";
    case KILN_NOT_INITIALIZED:
      return "the instance is not initialised";
    case KILN_NO_SUCH_ARGUMENT:
      return "the model has no argument with that index";
    case KILN_BAD_BUFFER:
      return "an argument has no buffer, or one that is not aligned to its elements";
    case KILN_RUN_FAILED:
      return "the compiled code could not run";
    case KILN_DEVICE_ERROR:
      return "the device failed";
    case KILN_BOUND_EXCEEDED:
      return "a size is past the bound that the model was compiled for";
    case KILN_SIZE_MISMATCH:
      return "the sizes of an op's operands do not fit it";
    case KILN_NO_SUCH_SIZE:
      return "the model takes no such size";
    case KILN_NO_SUCH_FUNCTION:
      return "the model has no such function";
    case KILN_WEIGHTS_MISSING:
      return "the model's file of weights is missing";
    case KILN_WEIGHTS_MISALIGNED:
      return "the weights are not aligned to 64 bytes";
    case KILN_WEIGHTS_BAD_FORMAT:
      return "the file is not one of kiln's files of weights";
    case KILN_WEIGHTS_UNKNOWN_VERSION:
      return "the file of weights has a version that this runtime does not know";
    case KILN_WEIGHTS_TRUNCATED:
      return "the file of weights is truncated";
    case KILN_WEIGHTS_MISMATCH:
      return "the file of weights belongs to another object";
    case KILN_CALLBACK_REACHED:
      return "the run reached a host callback, as a check in the model does when it fails";
  }
  return "unknown status";
}

const char *kiln_error_message(const KilnInstance *instance, KilnStatus status) {
  return status == KILN_DEVICE_ERROR && *instance->device_error ? instance->device_error
                                                                : kiln_status_message(status);
}

static bool has_known_abi(const KilnModel *model) {
  if (model->abi_version == KILN_GPU_ABI_VERSION) return model->device != NULL;
  if (model->abi_version == KILN_ABI_VERSION || model->abi_version == KILN_SIZED_ABI_VERSION)
    return model->device == NULL;
  return extension_of(model) != NULL;
}

static KilnPart whole_of(const KilnModel *model) { return part_of(model, model->function_count); }

static size_t table_bytes(const KilnModel *model) {
  return padded_bytes(whole_of(model).begin * sizeof(void *));
}

static size_t counter_bytes(const KilnModel *model) { return whole_of(model).counters_begin; }

static bool is_external(KilnPart part, size_t index, const KilnOptions *options) {
  return options && options->external_args && index < state_begin(part);
}

size_t kiln_memory_bytes(const KilnModel *model, const KilnOptions *options) {
  if (!has_known_abi(model)) return 0;
  size_t bytes = KILN_ALIGNMENT + table_bytes(model) + counter_bytes(model), arena_bytes = 0;
  FOR_EACH_PART(part, model) {
    if (part.function->arena_bytes > arena_bytes) arena_bytes = part.function->arena_bytes;
    for (size_t i = 0; i < part_size(part); i++) {
      if (is_owner(part, i) && !is_external(part, i, options))
        bytes += padded_bytes(tensor_of(part, i)->bytes);
    }
  }
  return bytes + padded_bytes(arena_bytes);
}

static bool is_bad_buffer(const void *data, const KilnTensor *tensor) {
  return tensor->bytes > 0 && (!data || (uintptr_t)data % tensor->alignment != 0);
}

// The counters of all functions lie just before the arena.
static char *all_counters(const KilnInstance *instance) {
  return (char *)instance->call.arena - counter_bytes(instance->model);
}

static void select_part(KilnInstance *instance, KilnPart part) {
  void **buffers = instance->buffers + part.begin;
  instance->function = part.function;
  instance->call.arguments = buffers;
  instance->call.results = buffers + results_begin(part);
  if (part.function->profile_counter_count > 0)
    instance->call.profile_counters = (void *)(all_counters(instance) + part.counters_begin);
  instance->bad_buffers = 0;
  for (size_t i = 0; i < state_begin(part); i++)
    instance->bad_buffers += is_bad_buffer(buffers[i], tensor_of(part, i));
}

static void lay_out(KilnInstance *instance, char *memory, const KilnOptions *options) {
  const KilnModel *model = instance->model;
  char *next = memory + (KILN_ALIGNMENT - (uintptr_t)memory % KILN_ALIGNMENT) % KILN_ALIGNMENT;
  void **buffers = instance->buffers = (void **)(void *)next;
  next += table_bytes(model);
  FOR_EACH_PART(part, model) {
    for (size_t i = 0; i < part_size(part); i++) {
      if (!is_owner(part, i)) {
        buffers[part.begin + i] = buffers[owner_of(part, i)];
      } else if (is_external(part, i, options)) {
        buffers[part.begin + i] = NULL;
      } else {
        fill_with_initial_value(buffers[part.begin + i] = next, tensor_of(part, i));
        next += padded_bytes(tensor_of(part, i)->bytes);
      }
    }
  }
  instance->call.arena = next + counter_bytes(model);
  kiln_reset_profile_counters(instance);
  select_part(instance, first_part(model));
}

// The hash stands for the weights, so they are not read, and a mapped file stays on its disk.
static KilnStatus check_weights(const KilnWeightsHeader *expected, KilnBytes file) {
  const KilnWeightsHeader *header = file.data;
  if (!header) return KILN_WEIGHTS_MISSING;
  if ((uintptr_t)header % KILN_ALIGNMENT != 0) return KILN_WEIGHTS_MISALIGNED;
  const size_t magic_bytes = file.size < sizeof header->magic ? file.size : sizeof header->magic;
  if (memcmp(header->magic, expected->magic, magic_bytes) != 0) return KILN_WEIGHTS_BAD_FORMAT;
  if (file.size < sizeof *header) return KILN_WEIGHTS_TRUNCATED;
  if (header->version != KILN_WEIGHTS_VERSION) return KILN_WEIGHTS_UNKNOWN_VERSION;
  if (memcmp(header, expected, sizeof *header) != 0) return KILN_WEIGHTS_MISMATCH;
  return file.size - sizeof *header < header->weight_bytes ? KILN_WEIGHTS_TRUNCATED : KILN_OK;
}

KilnStatus kiln_init_with_weights(KilnInstance *instance, const KilnModel *model, KilnBytes weights,
                                  const KilnOptions *options) {
  *instance = (KilnInstance){0};
  if (!has_known_abi(model)) return KILN_ABI_MISMATCH;
  if (extension_of(model) && extension_of(model)->weights) {
    const KilnStatus status = check_weights(extension_of(model)->weights, weights);
    if (status != KILN_OK) return status;
    instance->call.weights = (const KilnWeightsHeader *)weights.data + 1;
  }
  size_t bytes = kiln_memory_bytes(model, options);
  void *memory = options ? options->memory : NULL;
  if (memory && options->memory_bytes < bytes) return KILN_MEMORY_TOO_SMALL;
  if (!memory) memory = instance->allocation = malloc(bytes);
  if (!memory) return KILN_OUT_OF_MEMORY;
  instance->model = model;
  lay_out(instance, memory, options);
  return !model->device || model->device->open(instance) ? KILN_OK : KILN_DEVICE_ERROR;
}

KilnStatus kiln_init(KilnInstance *instance, const KilnModel *model, const KilnOptions *options) {
  return kiln_init_with_weights(instance, model, (KilnBytes){0}, options);
}

// Returns whether the function has slots.
static bool find_slots(KilnPart part, size_t *index) {
  const KilnExtendedModel *extension = extension_of(part.model);
  const KilnNamedFunction *naming = naming_of(part);
  if (naming) {
    *index = part.function->feed_count + naming->sizes_state - 1;
    return naming->sizes_state > 0;
  }
  *index = results_begin(part) - 1;
  return extension ? extension->sizes != NULL : part.model->abi_version == KILN_SIZED_ABI_VERSION;
}

// A function's sizes. Both are null if all are fixed.
typedef struct Sizes {
  const KilnSizes *table;
  int32_t *slots;
} Sizes;

static Sizes sizes_of(const KilnInstance *instance, KilnPart part) {
  size_t index = 0;
  if (!find_slots(part, &index)) return (Sizes){0};
  const KilnExtendedModel *extension = extension_of(part.model);
  const KilnSizes *all = extension ? extension->sizes : ((const KilnSizedModel *)part.model)->sizes;
  return (Sizes){&all[part.number], instance->buffers[part.begin + index]};
}

static Sizes selected_sizes(const KilnInstance *instance) {
  return sizes_of(instance, selected_part(instance));
}

static KilnStatus run_entry(KilnInstance *instance) {
  return instance->function->entry(&instance->call) == 0 ? KILN_OK : KILN_RUN_FAILED;
}

static KilnStatus run_with_sizes(KilnInstance *instance, Sizes sizes) {
  for (size_t i = 0; i < sizes.table->given_count; i++) {
    if ((size_t)sizes.slots[KILN_FIRST_GIVEN_SIZE + i] > sizes.table->given[i].bound)
      return KILN_BOUND_EXCEEDED;
  }
  const KilnStatus status = run_entry(instance);
  if (status != KILN_OK || sizes.slots[0] == 0) return status;
  if (sizes.slots[0] == KILN_REACHED_A_CALLBACK) return KILN_CALLBACK_REACHED;
  return sizes.slots[0] == KILN_SIZE_IS_PAST_BOUND ? KILN_BOUND_EXCEEDED : KILN_SIZE_MISMATCH;
}

KilnStatus kiln_run(KilnInstance *instance) {
  if (!instance->model) return KILN_NOT_INITIALIZED;
  if (instance->bad_buffers > 0) return KILN_BAD_BUFFER;
  if (instance->model->device) {
    return instance->device && instance->model->device->run(instance) ? KILN_OK : KILN_DEVICE_ERROR;
  }
  if (instance->model->abi_version == KILN_ABI_VERSION) return run_entry(instance);
  const Sizes sizes = selected_sizes(instance);
  return sizes.table ? run_with_sizes(instance, sizes) : run_entry(instance);
}

static bool holds_sizes(const KilnInstance *instance, const void *buffer) {
  FOR_EACH_PART(part, instance->model) {
    if (sizes_of(instance, part).slots == buffer) return true;
  }
  return false;
}

void kiln_reset(KilnInstance *instance) {
  if (!instance->model) return;
  FOR_EACH_PART(part, instance->model) {
    for (size_t i = 0; i < results_begin(part); i++) {
      void *buffer = instance->buffers[part.begin + i];
      if (lasts_between_runs(part, i) && is_owner(part, i) && owns(instance, buffer) &&
          !holds_sizes(instance, buffer)) {
        fill_with_initial_value(buffer, tensor_of(part, i));
      }
    }
  }
  if (instance->device) instance->model->device->reset(instance);
}

void kiln_destroy(KilnInstance *instance) {
  if (instance->device) instance->model->device->close(instance);
  free(instance->allocation);
  *instance = (KilnInstance){0};
}

int kiln_num_functions(const KilnInstance *instance) {
  return instance->model ? (int)instance->model->function_count : 0;
}

const char *kiln_function_name(const KilnInstance *instance, int function) {
  if (!has_function(instance, function)) return NULL;
  const KilnNamedFunction *naming = naming_of(part_of(instance->model, (size_t)function));
  return naming ? naming->name : "";
}

int kiln_find_function(const KilnInstance *instance, const char *name) {
  for (int i = 0; *name && i < kiln_num_functions(instance); i++) {
    if (strcmp(kiln_function_name(instance, i), name) == 0) return i;
  }
  return -1;
}

int kiln_selected_function(const KilnInstance *instance) {
  return instance->model ? (int)(instance->function - instance->model->functions) : 0;
}

KilnStatus kiln_select_function(KilnInstance *instance, int function) {
  if (!instance->model) return KILN_NOT_INITIALIZED;
  if (!has_function(instance, function)) return KILN_NO_SUCH_FUNCTION;
  if (function != kiln_selected_function(instance))
    select_part(instance, part_of(instance->model, (size_t)function));
  return KILN_OK;
}

KilnStatus kiln_run_function(KilnInstance *instance, int function) {
  const KilnStatus status = kiln_select_function(instance, function);
  return status == KILN_OK ? kiln_run(instance) : status;
}

int kiln_num_args(const KilnInstance *instance) {
  return instance->model ? (int)instance->function->feed_count + kiln_num_variables(instance) : 0;
}

int kiln_num_variables(const KilnInstance *instance) {
  return instance->model ? (int)instance->model->variable_count : 0;
}

int kiln_num_results(const KilnInstance *instance) {
  return instance->model ? (int)instance->function->result_count : 0;
}

const KilnTensor *kiln_arg(const KilnInstance *instance, int index) {
  if (index < 0 || index >= kiln_num_args(instance)) return NULL;
  return tensor_of(selected_part(instance), (size_t)index);
}

const KilnTensor *kiln_result(const KilnInstance *instance, int index) {
  if (index < 0 || index >= kiln_num_results(instance)) return NULL;
  return &instance->function->results[index];
}

void *kiln_arg_data(const KilnInstance *instance, int index) {
  return kiln_arg(instance, index) ? instance->call.arguments[index] : NULL;
}

void *kiln_result_data(const KilnInstance *instance, int index) {
  return kiln_result(instance, index) ? instance->call.results[index] : NULL;
}

static bool has_argument(const KilnInstance *instance, int function, int index) {
  return has_function(instance, function) && index >= 0 &&
         (size_t)index < state_begin(part_of(instance->model, (size_t)function));
}

void *kiln_function_arg_data(const KilnInstance *instance, int function, int index) {
  if (!has_argument(instance, function, index)) return NULL;
  return instance->buffers[part_of(instance->model, (size_t)function).begin + (size_t)index];
}

void *kiln_function_result_data(const KilnInstance *instance, int function, int index) {
  if (!has_function(instance, function)) return NULL;
  const KilnPart part = part_of(instance->model, (size_t)function);
  if (index < 0 || (size_t)index >= part.function->result_count) return NULL;
  return instance->buffers[part.begin + results_begin(part) + (size_t)index];
}

typedef const KilnTensor *TensorGetter(const KilnInstance *instance, int index);

static int find(const KilnInstance *instance, TensorGetter *get, int begin, int end,
                const char *name) {
  for (int i = begin; *name && i < end; i++) {
    if (strcmp(get(instance, i)->name, name) == 0) return i;
  }
  return -1;
}

static int num_feeds(const KilnInstance *instance) {
  return kiln_num_args(instance) - kiln_num_variables(instance);
}

int kiln_find_feed(const KilnInstance *instance, const char *name) {
  return find(instance, kiln_arg, 0, num_feeds(instance), name);
}

int kiln_find_variable(const KilnInstance *instance, const char *name) {
  return find(instance, kiln_arg, num_feeds(instance), kiln_num_args(instance), name);
}

int kiln_find_result(const KilnInstance *instance, const char *name) {
  return find(instance, kiln_result, 0, kiln_num_results(instance), name);
}

static void replace_buffer(KilnInstance *instance, KilnPart part, size_t index, const void *data) {
  void **buffer = &instance->buffers[part.begin + index];
  if (part.function == instance->function && index < state_begin(part)) {
    instance->bad_buffers -= is_bad_buffer(*buffer, tensor_of(part, index));
    instance->bad_buffers += is_bad_buffer(data, tensor_of(part, index));
  }
  *buffer = (void *)data;
}

KilnStatus kiln_function_set_arg_data(KilnInstance *instance, int function, int index,
                                      const void *data) {
  if (!has_argument(instance, function, index)) return KILN_NO_SUCH_ARGUMENT;
  const KilnPart own = part_of(instance->model, (size_t)function);
  const size_t owner = owner_of(own, (size_t)index);
  const bool is_shared = lasts_between_runs(own, (size_t)index);
  replace_buffer(instance, own, (size_t)index, data);
  FOR_EACH_PART(part, instance->model) {
    if (part.number != own.number && !is_shared) continue;
    for (size_t i = part.number == own.number ? results_begin(part) : 0; i < part_size(part); i++) {
      if (owner_of(part, i) == owner) replace_buffer(instance, part, i, data);
    }
  }
  return is_bad_buffer(data, tensor_of(own, (size_t)index)) ? KILN_BAD_BUFFER : KILN_OK;
}

KilnStatus kiln_set_arg_data(KilnInstance *instance, int index, const void *data) {
  return kiln_function_set_arg_data(instance, kiln_selected_function(instance), index, data);
}

KilnStatus kiln_set_size(KilnInstance *instance, const char *name, size_t size) {
  KilnStatus status = KILN_NO_SUCH_SIZE;
  if (!instance->model) return status;
  FOR_EACH_PART(part, instance->model) {
    const Sizes sizes = sizes_of(instance, part);
    for (size_t i = 0; sizes.table && i < sizes.table->given_count; i++) {
      if (strcmp(sizes.table->given[i].name, name) != 0) continue;
      sizes.slots[KILN_FIRST_GIVEN_SIZE + i] = size < INT32_MAX ? (int32_t)size : INT32_MAX;
      if (status != KILN_OK)
        status = size > sizes.table->given[i].bound ? KILN_BOUND_EXCEEDED : KILN_OK;
    }
  }
  return status;
}

static bool has_dimension(const KilnTensor *tensor, int dimension) {
  return tensor && dimension >= 0 && (size_t)dimension < tensor->rank;
}

// 0 for a fixed dimension.
static size_t arg_slot(const KilnInstance *instance, int index, int dimension) {
  const KilnSizes *sizes = selected_sizes(instance).table;
  const size_t *slots = sizes && index < num_feeds(instance) ? sizes->feed_slots[index] : NULL;
  return slots ? slots[dimension] : 0;
}

KilnStatus kiln_set_arg_dim(KilnInstance *instance, int index, int dimension, size_t size) {
  const KilnTensor *tensor = kiln_arg(instance, index);
  if (!tensor) return KILN_NO_SUCH_ARGUMENT;
  if (!has_dimension(tensor, dimension)) return KILN_NO_SUCH_SIZE;
  const size_t slot = arg_slot(instance, index, dimension);
  if (slot == 0) return size == tensor->dims[dimension] ? KILN_OK : KILN_NO_SUCH_SIZE;
  const KilnGivenSize *given = &selected_sizes(instance).table->given[slot - KILN_FIRST_GIVEN_SIZE];
  kiln_set_size(instance, given->name, size);
  return size > given->bound ? KILN_BOUND_EXCEEDED : KILN_OK;
}

size_t kiln_arg_dim(const KilnInstance *instance, int index, int dimension) {
  const KilnTensor *tensor = kiln_arg(instance, index);
  if (!has_dimension(tensor, dimension)) return 0;
  const size_t slot = arg_slot(instance, index, dimension);
  return slot > 0 ? (size_t)selected_sizes(instance).slots[slot] : tensor->dims[dimension];
}

size_t kiln_result_dim(const KilnInstance *instance, int index, int dimension) {
  const KilnTensor *tensor = kiln_result(instance, index);
  if (!has_dimension(tensor, dimension)) return 0;
  const Sizes sizes = selected_sizes(instance);
  const size_t *slots = sizes.table ? sizes.table->result_slots[index] : NULL;
  return slots && slots[dimension] > 0 ? (size_t)sizes.slots[slots[dimension]]
                                       : tensor->dims[dimension];
}

void kiln_set_parallel_for(KilnInstance *instance, KilnParallelFor *parallel_for, void *pool) {
  instance->call.parallel_for = parallel_for;
  instance->call.pool = pool;
}

const int64_t *kiln_profile_counters(const KilnInstance *instance) {
  return instance->call.profile_counters;
}

void kiln_reset_profile_counters(KilnInstance *instance) {
  if (instance->model) memset(all_counters(instance), 0, counter_bytes(instance->model));
}
