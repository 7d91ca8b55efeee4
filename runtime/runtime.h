// Runs a compiled model. An instance serves one thread at a time; instances are independent.
#ifndef KILN_RUNTIME_RUNTIME_H_
#define KILN_RUNTIME_RUNTIME_H_

#include <stdbool.h>

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum KilnStatus {
  KILN_OK = 0,
  KILN_ABI_MISMATCH = 1,
  KILN_OUT_OF_MEMORY = 2,
  KILN_MEMORY_TOO_SMALL = 3,
  KILN_NOT_INITIALIZED = 4,
  KILN_NO_SUCH_ARGUMENT = 5,
  KILN_BAD_BUFFER = 6,
  KILN_RUN_FAILED = 7,
  KILN_DEVICE_ERROR = 8,
  KILN_BOUND_EXCEEDED = 9,
  KILN_SIZE_MISMATCH = 10,
  KILN_NO_SUCH_SIZE = 11,
  KILN_NO_SUCH_FUNCTION = 12,
  KILN_WEIGHTS_MISSING = 13,
  KILN_WEIGHTS_MISALIGNED = 14,
  KILN_WEIGHTS_BAD_FORMAT = 15,
  KILN_WEIGHTS_UNKNOWN_VERSION = 16,
  KILN_WEIGHTS_TRUNCATED = 17,
  KILN_WEIGHTS_MISMATCH = 18,
  KILN_CALLBACK_REACHED = 19
} KilnStatus;

const char *kiln_status_message(KilnStatus status);

// Elements that C has no portable type for. f16 and bf16 elements are their bits, as uint16_t.
typedef struct KilnComplex64 {
  float real, imag;
} KilnComplex64;

typedef struct KilnComplex128 {
  double real, imag;
} KilnComplex128;

// Zeroes ask for the defaults.
typedef struct KilnOptions {
  // The caller's memory, of any alignment, which must outlive the instance. If it is null,
  // kiln_init makes one allocation.
  void *memory;
  size_t memory_bytes;
  // Makes no room for feeds and variables: the caller gives each a buffer with kiln_set_arg_data.
  bool external_args;
} KilnOptions;

// The fields are private.
typedef struct KilnInstance {
  const KilnModel *model;
  const KilnFunction *function;  // The selected one, which `call` and `bad_buffers` are about.
  KilnCall call;
  void **buffers;
  void *allocation;
  size_t bad_buffers;
  void *device;
  char device_error[sizeof(void *) == 8 ? 256 : 1];  // Smaller targets have no devices.
} KilnInstance;

// What KilnOptions.memory_bytes must be at least. `options` may be null, here and in kiln_init.
size_t kiln_memory_bytes(const KilnModel *model, const KilnOptions *options);

// Feeds start as zeros, and variables and state at their initial values. After a failure the
// instance may only be run, which fails, or destroyed. After KILN_DEVICE_ERROR it must be
// destroyed: it keeps its buffers, for callers that learn of the failure only from a run.
KilnStatus kiln_init(KilnInstance *instance, const KilnModel *model, const KilnOptions *options);
// For a model that was compiled with --out_weights: `weights` is that whole file, aligned to 64
// bytes, and must outlive the instance. Only its header is read here. Other models ignore it.
KilnStatus kiln_init_with_weights(KilnInstance *instance, const KilnModel *model, KilnBytes weights,
                                  const KilnOptions *options);
// On a CPU it allocates nothing.
KilnStatus kiln_run(KilnInstance *instance);
// As kiln_status_message, but for KILN_DEVICE_ERROR it names the call that failed, and why.
const char *kiln_error_message(const KilnInstance *instance, KilnStatus status);
// Gives variables and state their initial values again, and zeroes the feeds that functions share.
// It writes to no buffer of the caller's, and keeps the sizes.
void kiln_reset(KilnInstance *instance);
void kiln_destroy(KilnInstance *instance);

// A model may have several functions. Every call that does not name one, kiln_run included, is
// about the selected function, which is the first to begin with.
int kiln_num_functions(const KilnInstance *instance);
// "" if it has none, and null for an index that is out of range.
const char *kiln_function_name(const KilnInstance *instance, int function);
int kiln_find_function(const KilnInstance *instance, const char *name);  // Or -1.
int kiln_selected_function(const KilnInstance *instance);
KilnStatus kiln_select_function(KilnInstance *instance, int function);
// Selects it, and runs it.
KilnStatus kiln_run_function(KilnInstance *instance, int function);
// As the calls below that lack `function` in their names. They leave the selection as it is.
void *kiln_function_arg_data(const KilnInstance *instance, int function, int index);
void *kiln_function_result_data(const KilnInstance *instance, int function, int index);
KilnStatus kiln_function_set_arg_data(KilnInstance *instance, int function, int index,
                                      const void *data);

// Runs `count` items through the sizes of --batch_sizes, of which `function` is the smallest. There
// is an array for each feed and each result, with a row for each item, or else the whole of a feed
// that has no batch. They are copied through the functions' buffers, which must be the instance's.
KilnStatus kiln_run_batch(KilnInstance *instance, int function, size_t count,
                          const void *const *feeds, void *const *results);

// Arguments are the feeds, then the variables.
int kiln_num_args(const KilnInstance *instance);
int kiln_num_variables(const KilnInstance *instance);
int kiln_num_results(const KilnInstance *instance);

// These return null for an index that is out of range. The instance's own buffers never move.
const KilnTensor *kiln_arg(const KilnInstance *instance, int index);
const KilnTensor *kiln_result(const KilnInstance *instance, int index);
void *kiln_arg_data(const KilnInstance *instance, int index);
void *kiln_result_data(const KilnInstance *instance, int index);

// An argument's or result's index, or -1.
int kiln_find_feed(const KilnInstance *instance, const char *name);
int kiln_find_variable(const KilnInstance *instance, const char *name);
int kiln_find_result(const KilnInstance *instance, const char *name);

// Uses the caller's buffer from now on. It must not overlap a result or a written variable. While
// a buffer is null or not aligned to its elements, this and kiln_run return KILN_BAD_BUFFER.
// A run writes to the buffer of a donated feed, which is also its result's. Functions that share
// the argument all use the new buffer.
KilnStatus kiln_set_arg_data(KilnInstance *instance, int index, const void *data);

// Sets a size that the model was compiled to take, for this run and later ones. Each starts at its
// bound, or at 0 if it is a cache's length. While one is past it, this and kiln_run return
// KILN_BOUND_EXCEEDED. A buffer keeps the layout of its bounds, and the elements past its sizes may
// hold anything. It is set in every function that has the name, and this call fails only if none of
// them can run with it.
KilnStatus kiln_set_size(KilnInstance *instance, const char *name, size_t size);
// The same, for the size that a feed has along a dimension. A fixed one takes only its own.
KilnStatus kiln_set_arg_dim(KilnInstance *instance, int index, int dimension, size_t size);
// A real size, where KilnTensor has the bound. A result's is that of the latest run, and zeros
// follow its real elements. These return 0 for an index or a dimension that is out of range.
size_t kiln_arg_dim(const KilnInstance *instance, int index, int dimension);
size_t kiln_result_dim(const KilnInstance *instance, int index, int dimension);

// Lets large kernels use the caller's threads. Null goes back to the calling thread alone.
void kiln_set_parallel_for(KilnInstance *instance, KilnParallelFor *parallel_for, void *pool);

// Null unless the model was compiled for profiling. kiln/profile.h prints them.
const int64_t *kiln_profile_counters(const KilnInstance *instance);
void kiln_reset_profile_counters(KilnInstance *instance);  // Those of every function.

#ifdef __cplusplus
}
#endif

#endif
