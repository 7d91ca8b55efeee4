#include "compiler/codegen/weights.h"

#include <llvm-c/blake3.h>
#include <pthread.h>
#include <string.h>

#include "compiler/codegen/packing.h"
#include "compiler/support/integer.h"
#include "compiler/support/mapped_file.h"
#include "compiler/support/parallel.h"
#include "runtime/abi.h"

// A small literal stays, since a profile prints it.
enum { MOST_KEPT_BYTES = 1024, LEAST_ALIGNMENT = 16 };
enum { LEAST_SHARED_BYTES = 4 << 20 };  // Less is packed before threads would have started.

typedef struct Packing {
  Plan *plan;
  int64_t jobs;
  char *blob;
  const int64_t *offsets;
  // One literal may be stored in several formats, so each use holds it until its turn.
  HloLiteral **literals;
  pthread_mutex_t releasing;  // Counts of references are not atomic.
} Packing;

const int64_t *weight_offsets(const Plan *plan, Arena *arena) {
  int64_t *offsets = ARENA_ARRAY(arena, int64_t, plan->constants.count + 1);
  for (int i = 0; i < plan->constants.count; ++i) {
    const int64_t bytes = planned_constant_bytes(&plan->constants.at[i]);
    offsets[i] = round_up(offsets[i],
                          bytes >= WEIGHT_BLOB_ALIGNMENT ? WEIGHT_BLOB_ALIGNMENT : LEAST_ALIGNMENT);
    offsets[i + 1] = offsets[i] + bytes;
  }
  return offsets;
}

static void evict(const HloLiteral *literal) {
  mapped_file_evict(literal->data, (size_t)hlo_array_bytes(&literal->shape));
}

static void write_constant(void *context, int i) {
  Packing *packing = context;
  PlannedConstant *constant = &packing->plan->constants.at[i];
  HloLiteral *literal = packing->literals[i];
  if (constant->layout != NULL) {
    pack_weights(constant->layout, literal->data, packing->blob + packing->offsets[i]);
  } else {
    copy_weights(literal, packing->blob + packing->offsets[i]);
  }
  evict(literal);
  pthread_mutex_lock(&packing->releasing);
  hlo_literal_release(literal);
  if (hlo_array_bytes(&constant->instruction->shape) > MOST_KEPT_BYTES) {
    hlo_literal_release(constant->instruction->attributes.literal);
    constant->instruction->attributes.literal = NULL;
  }
  pthread_mutex_unlock(&packing->releasing);
}

static void write_weights(char *blob, void *context) {
  Packing *packing = context;
  const int count = packing->plan->constants.count;
  Arena *arena = arena_create();
  packing->blob = blob;
  packing->offsets = weight_offsets(packing->plan, arena);
  packing->literals = ARENA_ARRAY(arena, HloLiteral *, count);
  for (int i = 0; i < count; ++i) {
    const Hlo *constant = packing->plan->constants.at[i].instruction;
    packing->literals[i] = hlo_literal_retain(constant->attributes.literal);
    evict(packing->literals[i]);
  }
  const int64_t jobs = packing->offsets[count] < LEAST_SHARED_BYTES ? 1 : packing->jobs;
  run_in_parallel(count, jobs, write_constant, packing);
  arena_destroy(arena);
}

Bytes weights_emit_file(Plan *plan, int64_t jobs, Arena *arena) {
  _Static_assert(sizeof(KilnWeightsHeader) == WEIGHT_BLOB_ALIGNMENT, "the weights stay aligned");
  const size_t bytes = (size_t)weight_offsets(plan, arena)[plan->constants.count];
  KilnWeightsHeader header = {.version = KILN_WEIGHTS_VERSION, .weight_bytes = bytes};
  memcpy(header.magic, KILN_WEIGHTS_MAGIC, sizeof header.magic);
  char *file = weight_blob_allocate((int64_t)(sizeof header + bytes), arena);
  write_weights(file + sizeof header,
                &(Packing){.plan = plan, .jobs = jobs, .releasing = PTHREAD_MUTEX_INITIALIZER});
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  llvm_blake3_hasher_update(&hasher, file + sizeof header, bytes);
  llvm_blake3_hasher_finalize(&hasher, header.hash, sizeof header.hash);
  return (Bytes){memcpy(file, &header, sizeof header), sizeof header + bytes};
}

const int64_t *initial_value_offsets(const HloProgram *program, Arena *arena) {
  int64_t *offsets = ARENA_ARRAY(arena, int64_t, program->variables.count + 1);
  for (int i = 0; i < program->variables.count; ++i) {
    const HloArgument *variable = &program->variables.at[i];
    const int64_t bytes = variable->initial != NULL ? hlo_array_bytes(&variable->shape) : 0;
    offsets[i + 1] = offsets[i] + round_up(bytes, LEAST_ALIGNMENT);
  }
  return offsets;
}

static void write_initial_values(char *blob, void *context) {
  const HloProgram *program = ((const Plan *)context)->program;
  Arena *arena = arena_create();
  const int64_t *offsets = initial_value_offsets(program, arena);
  for (int i = 0; i < program->variables.count; ++i) {
    const HloArgument *variable = &program->variables.at[i];
    if (variable->initial != NULL) copy_weights(variable->initial, blob + offsets[i]);
  }
  arena_destroy(arena);
}

bool weights_emit_object(const Target *target, Plan *plan, LLVMModuleRef module, int64_t jobs,
                         Arena *arena, ObjectFile *object, Diagnostics *diagnostics) {
  Packing packing = {.plan = plan, .jobs = jobs, .releasing = PTHREAD_MUTEX_INITIALIZER};
  const BlobWriter writers[] = {{WEIGHTS_BLOB, write_weights, &packing},
                                {INITIAL_VALUES_BLOB, write_initial_values, plan}};
  return emit_object_with_blobs(target, module, writers, COUNT_OF(writers), arena, object,
                                diagnostics);
}
