#include "runtime.h"

#include <stdlib.h>
#include <string.h>

#include "device.h"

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
  }
  return "unknown status";
}

const char *kiln_error_message(const KilnInstance *instance, KilnStatus status) {
  return status == KILN_DEVICE_ERROR && *instance->device_error ? instance->device_error
                                                                : kiln_status_message(status);
}

// Buffers are numbered as in the instance's table: feeds, variables, state, then results.

static size_t variables_begin(const KilnModel *model) { return model->functions->feed_count; }

static size_t state_begin(const KilnModel *model) {
  return variables_begin(model) + model->variable_count;
}

static size_t results_begin(const KilnModel *model) {
  return state_begin(model) + model->state_count;
}

static size_t buffer_count(const KilnModel *model) {
  return results_begin(model) + model->functions->result_count;
}

static const KilnTensor *tensor_of(const KilnModel *model, size_t buffer) {
  if (buffer < variables_begin(model)) return &model->functions->feeds[buffer];
  if (buffer < results_begin(model)) return &model->variables[buffer - variables_begin(model)];
  return &model->functions->results[buffer - results_begin(model)];
}

static size_t first_own_buffer(const KilnModel *model, const KilnOptions *options) {
  return options && options->external_args ? state_begin(model) : 0;
}

static size_t padded(size_t bytes) {
  return (bytes + KILN_ALIGNMENT - 1) / KILN_ALIGNMENT * KILN_ALIGNMENT;
}

static size_t table_bytes(const KilnModel *model) {
  return padded(buffer_count(model) * sizeof(void *));
}

static size_t counter_bytes(const KilnModel *model) {
  return padded(model->functions->profile_counter_count * sizeof(int64_t));
}

// Null if all are fixed.
static const KilnSizes *sizes_of(const KilnModel *model) {
  const bool is_sized = model && model->abi_version == KILN_SIZED_ABI_VERSION;
  return is_sized ? ((const KilnSizedModel *)model)->sizes : NULL;
}

static int32_t *size_slots(const KilnInstance *instance) {
  return instance->buffers[results_begin(instance->model) - 1];
}

static bool has_known_abi(const KilnModel *model) {
  if (model->abi_version == KILN_GPU_ABI_VERSION) return model->device != NULL;
  return (model->abi_version == KILN_ABI_VERSION || sizes_of(model)) && model->device == NULL;
}

size_t kiln_memory_bytes(const KilnModel *model, const KilnOptions *options) {
  if (!has_known_abi(model)) return 0;
  size_t bytes = KILN_ALIGNMENT + table_bytes(model) + counter_bytes(model) +
                 padded(model->functions->arena_bytes);
  for (size_t i = first_own_buffer(model, options); i < buffer_count(model); i++) {
    if (!tensor_of(model, i)->donor) bytes += padded(tensor_of(model, i)->bytes);
  }
  return bytes;
}

static bool is_bad_buffer(const void *data, const KilnTensor *tensor) {
  return tensor->bytes > 0 && (!data || (uintptr_t)data % tensor->alignment != 0);
}

static void lay_out(KilnInstance *instance, char *memory, size_t first_own) {
  const KilnModel *model = instance->model;
  char *next = memory + (KILN_ALIGNMENT - (uintptr_t)memory % KILN_ALIGNMENT) % KILN_ALIGNMENT;
  instance->buffers = (void **)(void *)next;
  next += table_bytes(model);
  for (size_t i = 0; i < first_own; i++) {
    instance->buffers[i] = NULL;
    instance->bad_buffers += is_bad_buffer(NULL, tensor_of(model, i));
  }
  for (size_t i = first_own; i < buffer_count(model); i++) {
    const size_t donor = tensor_of(model, i)->donor;
    instance->buffers[i] = donor ? instance->buffers[donor - 1] : next;
    if (donor) continue;
    fill_with_initial_value(next, tensor_of(model, i));
    next += padded(tensor_of(model, i)->bytes);
  }
  if (counter_bytes(model) > 0) {
    instance->call.profile_counters = memset(next, 0, counter_bytes(model));
  }
  instance->call.arena = next + counter_bytes(model);
  instance->call.arguments = instance->buffers;
  instance->call.results = instance->buffers + results_begin(model);
}

KilnStatus kiln_init(KilnInstance *instance, const KilnModel *model, const KilnOptions *options) {
  *instance = (KilnInstance){0};
  if (!has_known_abi(model)) return KILN_ABI_MISMATCH;
  size_t bytes = kiln_memory_bytes(model, options);
  void *memory = options ? options->memory : NULL;
  if (memory && options->memory_bytes < bytes) return KILN_MEMORY_TOO_SMALL;
  if (!memory) memory = instance->allocation = malloc(bytes);
  if (!memory) return KILN_OUT_OF_MEMORY;
  instance->model = model;
  lay_out(instance, memory, first_own_buffer(model, options));
  return !model->device || model->device->open(instance) ? KILN_OK : KILN_DEVICE_ERROR;
}

static KilnStatus run_entry(KilnInstance *instance) {
  return instance->model->functions->entry(&instance->call) == 0 ? KILN_OK : KILN_RUN_FAILED;
}

static KilnStatus run_with_sizes(KilnInstance *instance, const KilnSizes *sizes) {
  const int32_t *slots = size_slots(instance);
  for (size_t i = 0; i < sizes->given_count; i++) {
    if ((size_t)slots[KILN_FIRST_GIVEN_SIZE + i] > sizes->given[i].bound)
      return KILN_BOUND_EXCEEDED;
  }
  const KilnStatus status = run_entry(instance);
  if (status != KILN_OK || slots[0] == 0) return status;
  return slots[0] == KILN_SIZE_IS_PAST_BOUND ? KILN_BOUND_EXCEEDED : KILN_SIZE_MISMATCH;
}

KilnStatus kiln_run(KilnInstance *instance) {
  if (!instance->model) return KILN_NOT_INITIALIZED;
  if (instance->bad_buffers > 0) return KILN_BAD_BUFFER;
  if (instance->model->device) {
    return instance->device && instance->model->device->run(instance) ? KILN_OK : KILN_DEVICE_ERROR;
  }
  const KilnSizes *sizes = sizes_of(instance->model);
  return sizes ? run_with_sizes(instance, sizes) : run_entry(instance);
}

static bool owns(const KilnInstance *instance, const void *buffer) {
  return (uintptr_t)buffer > (uintptr_t)instance->buffers &&
         (uintptr_t)buffer < (uintptr_t)instance->call.arena;
}

void kiln_reset(KilnInstance *instance) {
  const KilnModel *model = instance->model;
  if (!model) return;
  const size_t end = results_begin(model) - (sizes_of(model) != NULL);
  for (size_t i = variables_begin(model); i < end; i++) {
    void *buffer = instance->buffers[i];
    if (owns(instance, buffer)) fill_with_initial_value(buffer, tensor_of(model, i));
  }
  if (instance->device) model->device->reset(instance);
}

void kiln_destroy(KilnInstance *instance) {
  if (instance->device) instance->model->device->close(instance);
  free(instance->allocation);
  *instance = (KilnInstance){0};
}

int kiln_num_args(const KilnInstance *instance) {
  return instance->model ? (int)state_begin(instance->model) : 0;
}

int kiln_num_variables(const KilnInstance *instance) {
  return instance->model ? (int)instance->model->variable_count : 0;
}

int kiln_num_results(const KilnInstance *instance) {
  return instance->model ? (int)instance->model->functions->result_count : 0;
}

const KilnTensor *kiln_arg(const KilnInstance *instance, int index) {
  if (index < 0 || index >= kiln_num_args(instance)) return NULL;
  return tensor_of(instance->model, (size_t)index);
}

const KilnTensor *kiln_result(const KilnInstance *instance, int index) {
  if (index < 0 || index >= kiln_num_results(instance)) return NULL;
  return &instance->model->functions->results[index];
}

void *kiln_arg_data(const KilnInstance *instance, int index) {
  return kiln_arg(instance, index) ? instance->call.arguments[index] : NULL;
}

void *kiln_result_data(const KilnInstance *instance, int index) {
  return kiln_result(instance, index) ? instance->call.results[index] : NULL;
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

KilnStatus kiln_set_arg_data(KilnInstance *instance, int index, const void *data) {
  const KilnTensor *tensor = kiln_arg(instance, index);
  if (!tensor) return KILN_NO_SUCH_ARGUMENT;
  bool bad = is_bad_buffer(data, tensor);
  instance->bad_buffers -= is_bad_buffer(instance->buffers[index], tensor);
  instance->bad_buffers += bad;
  instance->buffers[index] = (void *)data;
  for (size_t i = results_begin(instance->model); i < buffer_count(instance->model); i++) {
    if (tensor_of(instance->model, i)->donor == (size_t)index + 1)
      instance->buffers[i] = (void *)data;
  }
  return bad ? KILN_BAD_BUFFER : KILN_OK;
}

static KilnStatus set_given_size(KilnInstance *instance, size_t number, size_t size) {
  size_slots(instance)[KILN_FIRST_GIVEN_SIZE + number] =
      size < INT32_MAX ? (int32_t)size : INT32_MAX;
  return size > sizes_of(instance->model)->given[number].bound ? KILN_BOUND_EXCEEDED : KILN_OK;
}

KilnStatus kiln_set_size(KilnInstance *instance, const char *name, size_t size) {
  const KilnSizes *sizes = sizes_of(instance->model);
  for (size_t i = 0; sizes && i < sizes->given_count; i++) {
    if (strcmp(sizes->given[i].name, name) == 0) return set_given_size(instance, i, size);
  }
  return KILN_NO_SUCH_SIZE;
}

static bool has_dimension(const KilnTensor *tensor, int dimension) {
  return tensor && dimension >= 0 && (size_t)dimension < tensor->rank;
}

// 0 for a fixed dimension.
static size_t arg_slot(const KilnInstance *instance, int index, int dimension) {
  const KilnSizes *sizes = sizes_of(instance->model);
  const size_t *slots = sizes && index < num_feeds(instance) ? sizes->feed_slots[index] : NULL;
  return slots ? slots[dimension] : 0;
}

KilnStatus kiln_set_arg_dim(KilnInstance *instance, int index, int dimension, size_t size) {
  const KilnTensor *tensor = kiln_arg(instance, index);
  if (!tensor) return KILN_NO_SUCH_ARGUMENT;
  if (!has_dimension(tensor, dimension)) return KILN_NO_SUCH_SIZE;
  const size_t slot = arg_slot(instance, index, dimension);
  if (slot > 0) return set_given_size(instance, slot - KILN_FIRST_GIVEN_SIZE, size);
  return size == tensor->dims[dimension] ? KILN_OK : KILN_NO_SUCH_SIZE;
}

size_t kiln_arg_dim(const KilnInstance *instance, int index, int dimension) {
  const KilnTensor *tensor = kiln_arg(instance, index);
  if (!has_dimension(tensor, dimension)) return 0;
  const size_t slot = arg_slot(instance, index, dimension);
  return slot > 0 ? (size_t)size_slots(instance)[slot] : tensor->dims[dimension];
}

size_t kiln_result_dim(const KilnInstance *instance, int index, int dimension) {
  const KilnTensor *tensor = kiln_result(instance, index);
  if (!has_dimension(tensor, dimension)) return 0;
  const KilnSizes *sizes = sizes_of(instance->model);
  const size_t *slots = sizes ? sizes->result_slots[index] : NULL;
  return slots && slots[dimension] > 0 ? (size_t)size_slots(instance)[slots[dimension]]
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
  int64_t *counters = instance->call.profile_counters;
  if (counters) memset(counters, 0, counter_bytes(instance->model));
}
