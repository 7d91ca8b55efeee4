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
  size_t donor;         // Of a result: one more than the feed whose buffer it shares, or 0.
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

// The last of a sized model's state is an array of int32_t, whose places are called slots. Slot 0
// says why the latest run failed, or is 0. Then come the sizes that the caller gives, and then
// those of the results.
enum { KILN_FIRST_GIVEN_SIZE = 1 };
// The greater wins: a size that was cut to its bound may not fit afterwards.
typedef enum KilnSizeFault { KILN_SIZES_DO_NOT_FIT = 1, KILN_SIZE_IS_PAST_BOUND = 2 } KilnSizeFault;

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

// A serialised proto in the metadata object.
typedef struct KilnBytes {
  const void *data;
  size_t size;
} KilnBytes;

// An instance's memory holds the table of argument and result pointers, each argument that the
// caller does not supply, each result that has no donor, the profile counters and the arena. Each
// part is padded to this alignment. The memory itself may be anywhere, so its size includes as many
// bytes again, with which its start is aligned.
#define KILN_ALIGNMENT 64

#endif
