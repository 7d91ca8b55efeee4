#include "compiler/codegen/weights.h"

#include "compiler/codegen/packing.h"
#include "compiler/support/integer.h"
#include "compiler/support/mapped_file.h"

// A small literal stays, since a profile prints it.
enum { MOST_KEPT_BYTES = 1024, LEAST_ALIGNMENT = 16 };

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

static void write_weights(char *blob, void *context) {
  Plan *plan = context;
  Arena *arena = arena_create();
  const int64_t *offsets = weight_offsets(plan, arena);
  // One literal may be stored in several formats, so each use holds it until its turn.
  HloLiteral **literals = ARENA_ARRAY(arena, HloLiteral *, plan->constants.count);
  for (int i = 0; i < plan->constants.count; ++i) {
    literals[i] = hlo_literal_retain(plan->constants.at[i].instruction->attributes.literal);
    mapped_file_evict(literals[i]->data, (size_t)hlo_array_bytes(&literals[i]->shape));
  }
  for (int i = 0; i < plan->constants.count; ++i) {
    PlannedConstant *constant = &plan->constants.at[i];
    if (constant->layout != NULL) {
      pack_weights(constant->layout, literals[i]->data, blob + offsets[i]);
    } else {
      copy_weights(literals[i], blob + offsets[i]);
    }
    mapped_file_evict(literals[i]->data, (size_t)hlo_array_bytes(&literals[i]->shape));
    hlo_literal_release(literals[i]);
    if (hlo_array_bytes(&constant->instruction->shape) > MOST_KEPT_BYTES) {
      hlo_literal_release(constant->instruction->attributes.literal);
      constant->instruction->attributes.literal = NULL;
    }
  }
  arena_destroy(arena);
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

bool weights_emit_object(const Target *target, Plan *plan, LLVMModuleRef module, Arena *arena,
                         ObjectFile *object, Diagnostics *diagnostics) {
  const BlobWriter writers[] = {{WEIGHTS_BLOB, write_weights, plan},
                                {INITIAL_VALUES_BLOB, write_initial_values, plan}};
  return emit_object_with_blobs(target, module, writers, COUNT_OF(writers), arena, object,
                                diagnostics);
}
