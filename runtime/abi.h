// The contract between a compiled object and the runtime.
#ifndef KILN_RUNTIME_ABI_H_
#define KILN_RUNTIME_ABI_H_

#include <stddef.h>
#include <stdint.h>

#define KILN_ABI_VERSION 2
// What a model for a GPU has in its place. It covers cuda/program.h too.
#define KILN_GPU_ABI_VERSION 3
// What a model whose sizes vary has. It is a KilnSizedModel.
#define KILN_SIZED_ABI_VERSION 4
// What a model with named functions or a file of weights has. It is a KilnExtendedModel, for a CPU
// or a GPU.
#define KILN_EXTENDED_ABI_VERSION 5

// Does the tiles [begin, end) of one kernel.
typedef void KilnTask(void *closure, size_t begin, size_t end);

// Calls `task` over disjoint ranges that cover [0, count), on any threads, and waits for them.
typedef void KilnParallelFor(void *pool, KilnTask *task, void *closure, size_t count);

// What an entry point is given. Every field is the size of a pointer.
typedef struct KilnCall {
  void *const *arguments;  // Feeds, variables and state, each aligned to its element.
  void *const *results;
  void *arena;
  int64_t *profile_counters;      // Read only by code that was compiled for profiling.
  KilnParallelFor *parallel_for;  // Null to use the calling thread alone.
  void *pool;
  const void *weights;  // Read only by code whose weights are in a file.
} KilnCall;

// Returns 0, or why it could not run.
typedef int32_t KilnEntry(const KilnCall *call);

// The descriptors below are written by the compiler for any target, so again every field is the
// size of a pointer.

// XLA's PrimitiveType numbers.
typedef enum KilnType {
  KILN_BOOL = 1,
  KILN_INT8 = 2,
  KILN_INT16 = 3,
  KILN_INT32 = 4,
  KILN_INT64 = 5,
  KILN_UINT8 = 6,
  KILN_UINT16 = 7,
  KILN_UINT32 = 8,
  KILN_UINT64 = 9,
  KILN_FLOAT16 = 10,
  KILN_FLOAT32 = 11,
  KILN_FLOAT64 = 12,
  KILN_COMPLEX64 = 15,
  KILN_BFLOAT16 = 16,
  KILN_COMPLEX128 = 18
} KilnType;

// An argument or a result: a row-major array.
typedef struct KilnTensor {
  const char *name;  // "" if it has none.
  size_t type;       // A KilnType.
  size_t rank;
  const size_t *dims;
  size_t bytes;
  size_t alignment;     // What a buffer for it needs.
  const void *initial;  // Null for zeros.
  // Of a result: one more than the feed whose buffer it shares, or 0. Of a feed that functions
  // share: one more than the first such feed's position in the instance's table.
  size_t donor;
} KilnTensor;

// One entry point. Its arguments are its own feeds, then the model's variables and state.
typedef struct KilnFunction {
  KilnEntry *entry;  // Null if the model has a device.
  const KilnTensor *feeds;
  size_t feed_count;
  const KilnTensor *results;
  size_t result_count;
  size_t arena_bytes;
  size_t profile_counter_count;  // 0 unless it was compiled for profiling.
  const void *device_program;    // In the form that the model's device takes.
} KilnFunction;

// The function object defines one, as <entry point>_model.
typedef struct KilnModel {
  size_t abi_version;
  // They share weights, variables and state. The first is the default.
  const KilnFunction *functions;
  size_t function_count;
  const KilnTensor *variables;  // Followed by the state.
  size_t variable_count;
  size_t state_count;
  const struct KilnDevice *device;  // What runs it, or null for the CPU.
} KilnModel;

// The last of a sized function's state is an array of int32_t, whose places are called slots. Slot
// 0 says why the latest run failed, or is 0. Then come the sizes that the caller gives, and then
// those of the results.
enum { KILN_FIRST_GIVEN_SIZE = 1 };
// The greater wins: a size that was cut to its bound may not fit afterwards.
typedef enum KilnSizeFault { KILN_SIZES_DO_NOT_FIT = 1, KILN_SIZE_IS_PAST_BOUND = 2 } KilnSizeFault;
// The fault of a function that has slots only because it has host callbacks.
enum { KILN_REACHED_A_CALLBACK = 3 };

// It starts at its bound.
typedef struct KilnGivenSize {
  const char *name;
  size_t bound;
} KilnGivenSize;

typedef struct KilnSizes {
  const KilnGivenSize *given;
  size_t given_count;
  // For each feed and result: null if no dimension varies, and otherwise each one's slot, or 0.
  const size_t *const *feed_slots;
  const size_t *const *result_slots;
} KilnSizes;

typedef struct KilnSizedModel {
  KilnModel model;
  const KilnSizes *sizes;  // For each function.
} KilnSizedModel;

typedef struct KilnNamedFunction {
  const char *name;
  size_t sizes_state;  // One more than the position of its slots among the variables, or 0.
  size_t batch_size;   // 0 unless it is one of several sizes of a model.
  // On the smallest size, if any count can be cut into them: how many there are, in ascending order
  // from here. Each of their results then has one row for each item of the batch.
  size_t batch_count;
  const size_t *row_bytes;  // With batch_count, for each feed. 0 for one that has no rows.
} KilnNamedFunction;

// A file of weights is this header, in little-endian order, and then the weights. Unlike the rest,
// it is the same on every target.
#define KILN_WEIGHTS_MAGIC "KILNWGTS"
#define KILN_WEIGHTS_VERSION 1
typedef struct KilnWeightsHeader {
  char magic[8];
  uint64_t version;
  uint64_t weight_bytes;
  uint8_t hash[32];  // BLAKE3, of the weights.
  uint64_t reserved;
} KilnWeightsHeader;

typedef struct KilnExtendedModel {
  KilnModel model;
  const KilnSizes *sizes;            // For each function, or null if none has sizes.
  const KilnNamedFunction *named;    // For each function, or null if the only one has no name.
  const KilnWeightsHeader *weights;  // That of its file, or null if they are in the object.
} KilnExtendedModel;

// A serialised proto in the metadata object, or a file of weights.
typedef struct KilnBytes {
  const void *data;
  size_t size;
} KilnBytes;

// An instance's memory holds the table of each function's argument and result pointers, each buffer
// that is neither the caller's nor another's, each function's profile counters and the arena. Each
// part is padded to this alignment. The memory itself may be anywhere, so its size includes as many
// bytes again, with which its start is aligned.
#define KILN_ALIGNMENT 64

#endif
