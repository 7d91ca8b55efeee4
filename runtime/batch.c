// Covers any count of items with the batch sizes that were compiled.
#include <string.h>

#include "device.h"
#include "layout.h"

// What a run costs beyond its items, in items: it reads all the weights, however few those are.
enum { COST_OF_A_RUN = 2 };

typedef struct Batch {
  KilnInstance *instance;
  int first_function;
  const KilnNamedFunction *sizes;
  const void *const *feeds;
  void *const *results;
} Batch;

// The least cost of `count` items with the sizes up to `largest`. Each size takes all the whole
// runs that it can, and what is left is either one more run with padding or goes to the smaller
// ones.
static size_t cost_of(const Batch *batch, size_t largest, size_t count) {
  const size_t size = batch->sizes[largest].batch_size, run = size + COST_OF_A_RUN;
  const size_t whole = count / size * run;
  if (count % size == 0) return whole;
  const size_t smaller = largest > 0 ? cost_of(batch, largest - 1, count % size) : run;
  return whole + (smaller < run ? smaller : run);
}

static bool is_own_buffer(const KilnInstance *instance, const void *buffer) {
  return owns(instance, buffer) ||
         (instance->device && instance->model->device->owns(instance, buffer));
}

static KilnStatus copy_feeds(const Batch *batch, size_t begin, size_t count) {
  KilnInstance *instance = batch->instance;
  for (size_t i = 0; i < instance->function->feed_count; i++) {
    const size_t bytes = instance->function->feeds[i].bytes, row = batch->sizes->row_bytes[i];
    if (bytes == 0) continue;
    char *buffer = instance->call.arguments[i];
    if (!batch->feeds[i] || !is_own_buffer(instance, buffer)) return KILN_BAD_BUFFER;
    const size_t given = row > 0 ? count * row : bytes;
    memcpy(buffer, (const char *)batch->feeds[i] + begin * row, given);
    // Padding repeats a real item, since zeros need not be an input that the model accepts.
    for (size_t end = given; end < bytes; end += row) memcpy(buffer + end, buffer, row);
  }
  return KILN_OK;
}

static KilnStatus run_piece(const Batch *batch, size_t size, size_t begin, size_t count) {
  KilnInstance *instance = batch->instance;
  kiln_select_function(instance, batch->first_function + (int)size);
  KilnStatus status = copy_feeds(batch, begin, count);
  if (status == KILN_OK) status = kiln_run(instance);
  for (size_t i = 0; status == KILN_OK && i < instance->function->result_count; i++) {
    const size_t row = instance->function->results[i].bytes / batch->sizes[size].batch_size;
    if (row == 0) continue;
    if (!batch->results[i]) return KILN_BAD_BUFFER;
    memcpy((char *)batch->results[i] + begin * row, instance->call.results[i], count * row);
  }
  return status;
}

KilnStatus kiln_run_batch(KilnInstance *instance, int function, size_t count,
                          const void *const *feeds, void *const *results) {
  if (!instance->model) return KILN_NOT_INITIALIZED;
  if (!has_function(instance, function)) return KILN_NO_SUCH_FUNCTION;
  const Batch batch = {instance, function, naming_of(part_of(instance->model, (size_t)function)),
                       feeds, results};
  if (!batch.sizes || batch.sizes->batch_count == 0) return KILN_NO_SUCH_FUNCTION;
  size_t size = batch.sizes->batch_count - 1;
  for (size_t done = 0; done < count;) {
    const size_t left = count - done, items = batch.sizes[size].batch_size;
    if (left < items && size > 0 && cost_of(&batch, size - 1, left) < items + COST_OF_A_RUN) {
      size--;
      continue;
    }
    const size_t piece = left < items ? left : items;
    const KilnStatus status = run_piece(&batch, size, done, piece);
    if (status != KILN_OK) return status;
    done += piece;
  }
  return KILN_OK;
}
