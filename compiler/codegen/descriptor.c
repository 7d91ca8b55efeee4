#include "compiler/codegen/descriptor.h"

#include <llvm-c/Target.h>
#include <string.h>

#include "compiler/codegen/constants.h"
#include "compiler/codegen/fingerprint.h"
#include "compiler/codegen/weights.h"
#include "compiler/support/integer.h"
#include "runtime/abi.h"

typedef VECTOR(LLVMValueRef) Values;

static int64_t element_alignment(LLVMModuleRef module, HloType type) {
  unsigned bits = 8 * (unsigned)hlo_type_bytes(hlo_type_component(type));
  return LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module),
                                LLVMIntTypeInContext(LLVMGetModuleContext(module), bits));
}

static LLVMValueRef describe_tensor(LLVMModuleRef module, const char *name, const HloShape *shape,
                                    LLVMValueRef initial, int donor) {
  LLVMValueRef dims[HLO_MAX_RANK];
  for (int i = 0; i < shape->dims.count; i++) dims[i] = size_constant(module, shape->dims.at[i]);
  int64_t bytes = hlo_array_bytes(shape);
  LLVMValueRef fields[] = {
      pointer_to_bytes(module, name, strlen(name) + 1),
      size_constant(module, hlo_type_xla_number(shape->type)),
      size_constant(module, shape->dims.count),
      pointer_to_array(module, dims, shape->dims.count),
      size_constant(module, bytes),
      size_constant(module, element_alignment(module, shape->type)),
      initial ? initial : null_pointer(module),
      size_constant(module, donor),
  };
  _Static_assert(sizeof(fields) == sizeof(KilnTensor), "one value for each field");
  return struct_constant(module, fields, COUNT_OF(fields));
}

// A global name may lead to another shared library's function, so the descriptor uses a local one.
static LLVMValueRef local_entry(LLVMModuleRef module, const char *name, Arena *arena) {
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  const char *local_name = arena_printf(arena, "%s.local", name);
  LLVMSetValueName2(function, local_name, strlen(local_name));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMAddAlias2(module, LLVMGlobalGetValueType(function), 0, function, name);
  return function;
}

static Values describe_feeds(LLVMModuleRef module, const HloFunction *function, Arena *arena) {
  Values feeds = {0};
  for (int i = 0, count = hlo_feed_count(function); i < count; i++) {
    const HloArgument *feed = &function->arguments.at[i];
    VECTOR_PUSH(arena, &feeds, describe_tensor(module, feed->name, &feed->shape, NULL, 0));
  }
  return feeds;
}

static LLVMValueRef describe_function(LLVMModuleRef module, const HloFunction *function,
                                      const EntryPoint *entry, Values feeds, Arena *arena) {
  Values results = {0};
  for (int i = 0; i < function->results.count; i++) {
    const HloResult *result = &function->results.at[i];
    VECTOR_PUSH(arena, &results,
                describe_tensor(module, result->name, &result->shape, NULL, result->donor));
  }
  LLVMValueRef fields[] = {
      entry->device ? null_pointer(module) : local_entry(module, function->symbol, arena),
      pointer_to_array(module, feeds.at, feeds.count),
      size_constant(module, feeds.count),
      pointer_to_array(module, results.at, results.count),
      size_constant(module, results.count),
      size_constant(module, entry->arena_bytes),
      size_constant(module, entry->profile_counter_count),
      entry->device ? entry->device_program : null_pointer(module),
  };
  _Static_assert(sizeof(fields) == sizeof(KilnFunction), "one value for each field");
  return struct_constant(module, fields, COUNT_OF(fields));
}

static LLVMValueRef describe_slots(LLVMModuleRef module, Dims slots) {
  LLVMValueRef values[HLO_MAX_RANK];
  for (int i = 0; i < slots.count; i++) values[i] = size_constant(module, slots.at[i]);
  return slots.count > 0 ? pointer_to_array(module, values, slots.count) : null_pointer(module);
}

static LLVMValueRef describe_sizes(LLVMModuleRef module, const HloFunction *function,
                                   Arena *arena) {
  Values given = {0}, feeds = {0}, results = {0};
  for (int i = 0; i < function->given_sizes.count; i++) {
    const HloGivenSize *size = &function->given_sizes.at[i];
    LLVMValueRef fields[] = {pointer_to_bytes(module, size->name, strlen(size->name) + 1),
                             size_constant(module, size->bound)};
    _Static_assert(sizeof(fields) == sizeof(KilnGivenSize), "one value for each field");
    VECTOR_PUSH(arena, &given, struct_constant(module, fields, COUNT_OF(fields)));
  }
  for (int i = 0, count = hlo_feed_count(function); i < count; i++)
    VECTOR_PUSH(arena, &feeds, describe_slots(module, function->arguments.at[i].size_slots));
  for (int i = 0; i < function->results.count; i++)
    VECTOR_PUSH(arena, &results, describe_slots(module, function->results.at[i].size_slots));
  LLVMValueRef fields[] = {
      pointer_to_array(module, given.at, given.count),
      size_constant(module, given.count),
      pointer_to_array(module, feeds.at, feeds.count),
      pointer_to_array(module, results.at, results.count),
  };
  _Static_assert(sizeof(fields) == sizeof(KilnSizes), "one value for each field");
  return struct_constant(module, fields, COUNT_OF(fields));
}

static LLVMValueRef point_to_sizes(LLVMModuleRef module, const HloProgram *program, Arena *arena) {
  Values sizes = {0};
  for (int i = 0; i < program->functions.count; i++)
    VECTOR_PUSH(arena, &sizes, describe_sizes(module, program->functions.at[i], arena));
  return pointer_to_array(module, sizes.at, sizes.count);
}

const char *descriptor_model_symbol(Arena *arena, const char *entry_point) {
  return arena_printf(arena, "%s_model", entry_point);
}

// For each variable, a pointer into their blob, or null.
static LLVMValueRef *point_to_initial_values(LLVMModuleRef module, const HloProgram *program,
                                             Arena *arena) {
  const int count = program->variables.count;
  LLVMValueRef *pointers = ARENA_ARRAY(arena, LLVMValueRef, count);
  const int64_t *offsets = initial_value_offsets(program, arena);
  if (offsets[count] == 0) return pointers;
  LLVMValueRef blob = weight_blob_declare(module, INITIAL_VALUES_BLOB, offsets[count]);
  LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(module));
  for (int i = 0; i < count; i++) {
    LLVMValueRef offset = size_constant(module, offsets[i]);
    if (offsets[i + 1] > offsets[i]) pointers[i] = LLVMConstGEP2(byte, blob, &offset, 1);
  }
  return pointers;
}

void descriptor_add_model(LLVMModuleRef module, const HloProgram *program,
                          const EntryPoint *entries, Arena *arena) {
  Values functions = {0}, variables_and_state = {0};
  int state_count = 0;
  LLVMValueRef *initial = point_to_initial_values(module, program, arena);
  Values *feeds = ARENA_ARRAY(arena, Values, program->functions.count);
  for (int i = 0; i < program->functions.count; i++)
    feeds[i] = describe_feeds(module, program->functions.at[i], arena);
  for (int i = 0; i < program->variables.count; i++) {
    const HloArgument *variable = &program->variables.at[i];
    VECTOR_PUSH(arena, &variables_and_state,
                describe_tensor(module, variable->name, &variable->shape, initial[i], 0));
    state_count += variable->kind == HLO_STATE;
  }
  for (int i = 0; i < program->functions.count; i++) {
    VECTOR_PUSH(arena, &functions,
                describe_function(module, program->functions.at[i], &entries[i], feeds[i], arena));
  }
  const bool has_sizes = program->functions.at[0]->has_sizes;
  const int cpu_version = has_sizes ? KILN_SIZED_ABI_VERSION : KILN_ABI_VERSION;
  LLVMValueRef fields[] = {
      size_constant(module, entries->device != NULL ? KILN_GPU_ABI_VERSION : cpu_version),
      pointer_to_array(module, functions.at, functions.count),
      size_constant(module, functions.count),
      pointer_to_array(module, variables_and_state.at, variables_and_state.count),
      size_constant(module, variables_and_state.count - state_count),
      size_constant(module, state_count),
      entries->device ? entries->device : null_pointer(module),
      has_sizes ? point_to_sizes(module, program, arena) : NULL,
  };
  _Static_assert(sizeof(fields) == sizeof(KilnSizedModel), "one value for each field");
  fingerprint_add_global(module, program->functions.at[0]->symbol, "model",
                         struct_constant(module, fields, COUNT_OF(fields) - !has_sizes), arena);
}

void descriptor_add_bytes(LLVMModuleRef module, const char *entry_point, const char *part,
                          Bytes bytes, Arena *arena) {
  LLVMValueRef fields[] = {pointer_to_bytes(module, bytes.data, bytes.size),
                           size_constant(module, (int64_t)bytes.size)};
  fingerprint_add_global(module, entry_point, part,
                         struct_constant(module, fields, COUNT_OF(fields)), arena);
}

static int64_t padded(int64_t bytes) { return round_up(bytes, KILN_ALIGNMENT); }

int64_t descriptor_memory_bytes(const HloProgram *program, const EntryPoint *entry,
                                int pointer_bytes) {
  const HloFunction *function = program->functions.at[0];
  const int feeds = hlo_feed_count(function);
  int64_t buffer_count = feeds + program->variables.count + function->results.count;
  int64_t bytes = KILN_ALIGNMENT + padded(buffer_count * pointer_bytes) +
                  padded(entry->profile_counter_count * (int64_t)sizeof(int64_t)) +
                  padded(entry->arena_bytes);
  for (int i = 0; i < feeds; i++)
    bytes += padded(hlo_array_bytes(&function->arguments.at[i].shape));
  for (int i = 0; i < program->variables.count; i++)
    bytes += padded(hlo_array_bytes(&program->variables.at[i].shape));
  for (int i = 0; i < function->results.count; i++) {
    if (function->results.at[i].donor == 0)
      bytes += padded(hlo_array_bytes(&function->results.at[i].shape));
  }
  return bytes;
}
