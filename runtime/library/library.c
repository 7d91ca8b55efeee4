// What a shared library exports, with its entry point in place of "kiln_library".
// docs/shared-libraries.md is the contract.
//
// A caller's arrays are dense. The model's code uses one where it lies if that is all it needs.
// Any other is copied to or from the instance's own buffer, which has the layout of its bounds.
#include <stdlib.h>
#include <string.h>

#include "runtime/layout.h"
#include "runtime/thread_pool.h"

// The compiler defines these for each library.
extern const KilnModel *const kiln_library_model;
extern const char *const kiln_library_description;

typedef struct Library {
  KilnInstance instance;
  KilnThreadPool *pool;
  void *table[];  // For one run: the function's part, with the caller's arrays in it.
} Library;

const char *kiln_library_describe(void) { return kiln_library_description; }

const char *kiln_library_error(int status) { return kiln_status_message((KilnStatus)status); }

void kiln_library_free(Library *library) {
  if (!library) return;
  kiln_destroy(&library->instance);
  kiln_thread_pool_destroy(library->pool);
  free(library);
}

Library *kiln_library_create(int threads) {
  const KilnModel *model = kiln_library_model;
  const size_t positions = part_of(model, model->function_count).begin;
  Library *library = calloc(1, sizeof(Library) + positions * sizeof(void *));
  if (!library) return NULL;
  library->pool = kiln_thread_pool_create(threads);
  if (!library->pool || kiln_init(&library->instance, model, NULL) != KILN_OK) {
    kiln_library_free(library);
    return NULL;
  }
  kiln_set_thread_pool(&library->instance, library->pool);
  return library;
}

void kiln_library_reset(Library *library) {
  if (library) kiln_reset(&library->instance);
}

int kiln_library_set_size(Library *library, const char *name, size_t size) {
  if (!library) return KILN_NOT_INITIALIZED;
  return name ? (int)kiln_set_size(&library->instance, name, size) : KILN_NO_SUCH_SIZE;
}

size_t kiln_library_result_dim(const Library *library, int index, int dimension) {
  return library ? kiln_result_dim(&library->instance, index, dimension) : 0;
}

void *kiln_library_arg_data(const Library *library, int function, int index) {
  return library ? kiln_function_arg_data(&library->instance, function, index) : NULL;
}

// A feed or a result of the selected function, with its real sizes.
typedef struct Array {
  const KilnInstance *instance;
  const KilnTensor *tensor;
  int index;
  bool is_result;
} Array;

static size_t size_along(const Array *array, size_t dimension) {
  return (array->is_result ? kiln_result_dim : kiln_arg_dim)(array->instance, array->index,
                                                             (int)dimension);
}

static bool is_past_bounds(const Array *array) {
  for (size_t d = 0; d < array->tensor->rank; d++) {
    if (size_along(array, d) > array->tensor->dims[d]) return true;
  }
  return false;
}

// From this dimension on, the real sizes are the bounds.
static size_t first_whole_dimension(const Array *array) {
  size_t d = array->tensor->rank;
  while (d > 0 && size_along(array, d - 1) == array->tensor->dims[d - 1]) d--;
  return d;
}

// `own` has `bytes` for the dimensions from `d` on. Returns the end of what it used of `dense`.
static char *copy_from_dimension(const Array *array, size_t d, size_t whole, char *own,
                                 size_t bytes, char *dense) {
  const size_t count = d < whole ? size_along(array, d) : 1;
  const size_t pitch = d < whole ? bytes / array->tensor->dims[d] : bytes;
  if (d + 1 >= whole) {
    memmove(array->is_result ? dense : own, array->is_result ? own : dense, count * pitch);
    return dense + count * pitch;
  }
  for (size_t i = 0; i < count; i++)
    dense = copy_from_dimension(array, d + 1, whole, own + i * pitch, pitch, dense);
  return dense;
}

// A feed goes into the instance's buffer, and a result comes out of it.
static void copy(const Array *array, void *own, void *dense) {
  if (array->tensor->bytes > 0 && own != dense)
    copy_from_dimension(array, 0, first_whole_dimension(array), own, array->tensor->bytes, dense);
}

static bool is_aligned(const void *data, const KilnTensor *tensor) {
  return (uintptr_t)data % tensor->alignment == 0;
}

// It is the buffer of a result, or of another function's feed.
static bool is_kept(const KilnFunction *function, size_t feed) {
  for (size_t i = 0; i < function->result_count; i++) {
    if (function->results[i].donor == feed + 1) return true;
  }
  return function->feeds[feed].donor != 0;
}

static const KilnSizes *sizes_of(KilnPart part) {
  const KilnModel *model = part.model;
  const KilnSizes *all = extension_of(model) ? extension_of(model)->sizes : NULL;
  if (model->abi_version == KILN_SIZED_ABI_VERSION) all = ((const KilnSizedModel *)model)->sizes;
  return all ? &all[part.number] : NULL;
}

static bool has_size_past_bound(const KilnInstance *instance) {
  const KilnFunction *function = instance->function;
  for (size_t i = 0; i < function->feed_count; i++) {
    if (is_past_bounds(&(Array){instance, &function->feeds[i], (int)i, false})) return true;
  }
  return false;
}

static void take_feeds(Library *library, KilnPart part, const void *const *arguments) {
  for (size_t i = 0; arguments && i < part.function->feed_count; i++) {
    const Array feed = {&library->instance, &part.function->feeds[i], (int)i, false};
    void *given = (void *)arguments[i];
    if (!given) continue;
    if (is_aligned(given, feed.tensor) && !is_kept(part.function, i) &&
        (!sizes_of(part) || first_whole_dimension(&feed) == 0)) {
      library->table[i] = given;
    } else {
      copy(&feed, library->table[i], given);
    }
  }
}

static void place_results(Library *library, KilnPart part, void *const *results) {
  const KilnSizes *sizes = sizes_of(part);
  for (size_t i = 0; results && i < part.function->result_count; i++) {
    const KilnTensor *tensor = &part.function->results[i];
    const bool varies = sizes && sizes->result_slots[i];
    if (results[i] && is_aligned(results[i], tensor) && !tensor->donor && !varies)
      library->table[results_begin(part) + i] = results[i];
  }
}

int kiln_library_run(Library *library, int function, const void *const *arguments,
                     void *const *results) {
  if (!library) return KILN_NOT_INITIALIZED;
  KilnInstance *instance = &library->instance;
  KilnStatus status = kiln_select_function(instance, function);
  if (status != KILN_OK) return (int)status;
  const KilnPart part = selected_part(instance);
  if (sizes_of(part) && has_size_past_bound(instance)) return KILN_BOUND_EXCEEDED;

  const KilnCall own = instance->call;
  void **table = memcpy(library->table, own.arguments, part_size(part) * sizeof(void *));
  take_feeds(library, part, arguments);
  place_results(library, part, results);
  instance->call.arguments = table;
  instance->call.results = table += results_begin(part);
  status = kiln_run(instance);
  instance->call = own;

  for (size_t i = 0; status == KILN_OK && results && i < part.function->result_count; i++) {
    if (results[i])
      copy(&(Array){instance, &part.function->results[i], (int)i, true}, table[i], results[i]);
  }
  return (int)status;
}
