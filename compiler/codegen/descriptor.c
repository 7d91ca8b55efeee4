#include "compiler/codegen/descriptor.h"

#include <llvm-c/Target.h>
#include <string.h>

#include "compiler/codegen/constants.h"
#include "compiler/codegen/fingerprint.h"
#include "compiler/codegen/weights.h"
#include "compiler/support/integer.h"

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

// The size of a function's part of an instance's table.
static int positions_of(const HloProgram *program, int number) {
  const HloFunction *function = program->functions.at[number];
  return hlo_feed_count(function) + program->variables.count + function->results.count;
}

static int position_of(const HloProgram *program, HloSharedFeed shared) {
  int position = shared.feed;
  for (int i = 0; i < shared.function; i++) position += positions_of(program, i);
  return position;
}

static Values describe_feeds(LLVMModuleRef module, const HloProgram *program,
                             const HloFunction *function, Arena *arena) {
  Values feeds = {0};
  for (int i = 0, count = hlo_feed_count(function); i < count; i++) {
    const HloArgument *feed = &function->arguments.at[i];
    const int donor =
        feed->shared ? position_of(program, program->shared_feeds.at[feed->shared - 1]) + 1 : 0;
    VECTOR_PUSH(arena, &feeds, describe_tensor(module, feed->name, &feed->shape, NULL, donor));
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

static bool has_any_sizes(const HloProgram *program) {
  for (int i = 0; i < program->functions.count; i++) {
    if (program->functions.at[i]->has_sizes) return true;
  }
  return false;
}

static LLVMValueRef describe_naming(LLVMModuleRef module, const HloFunction *function,
                                    Arena *arena) {
  Values rows = {0};
  for (int i = 0; function->batch_count > 0 && i < hlo_feed_count(function); i++) {
    const HloArgument *feed = &function->arguments.at[i];
    const int64_t bytes = hlo_array_bytes(&feed->shape) / function->batch_size;
    VECTOR_PUSH(arena, &rows, size_constant(module, feed->has_batch ? bytes : 0));
  }
  const int last = function->arguments.count - 1;
  LLVMValueRef fields[] = {
      pointer_to_bytes(module, function->name, strlen(function->name) + 1),
      size_constant(module, function->has_sizes ? hlo_variable_position(function, last) + 1 : 0),
      size_constant(module, function->batch_size),
      size_constant(module, function->batch_count),
      pointer_to_array(module, rows.at, rows.count),
  };
  _Static_assert(sizeof(fields) == sizeof(KilnNamedFunction), "one value for each field");
  return struct_constant(module, fields, COUNT_OF(fields));
}

static LLVMValueRef point_to_names(LLVMModuleRef module, const HloProgram *program, Arena *arena) {
  Values names = {0};
  for (int i = 0; program->functions.at[0]->name && i < program->functions.count; i++)
    VECTOR_PUSH(arena, &names, describe_naming(module, program->functions.at[i], arena));
  return pointer_to_array(module, names.at, names.count);
}

static LLVMValueRef point_to_file_header(LLVMModuleRef module, const KilnWeightsHeader *header) {
  if (header == NULL) return null_pointer(module);
  LLVMValueRef copy = pointer_to_bytes(module, header, sizeof *header);
  LLVMSetAlignment(copy, sizeof(uint64_t));
  return copy;
}

// The oldest that can describe the model, so that a plain one's object stays as it was.
static int abi_version(const HloProgram *program, const EntryPoint *entry) {
  if (program->functions.at[0]->name || entry->weights_file) return KILN_EXTENDED_ABI_VERSION;
  if (entry->device) return KILN_GPU_ABI_VERSION;
  return has_any_sizes(program) ? KILN_SIZED_ABI_VERSION : KILN_ABI_VERSION;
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
    feeds[i] = describe_feeds(module, program, program->functions.at[i], arena);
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
  const int version = abi_version(program, entries);
  LLVMValueRef fields[] = {
      size_constant(module, version),
      pointer_to_array(module, functions.at, functions.count),
      size_constant(module, functions.count),
      pointer_to_array(module, variables_and_state.at, variables_and_state.count),
      size_constant(module, variables_and_state.count - state_count),
      size_constant(module, state_count),
      entries->device ? entries->device : null_pointer(module),
      has_any_sizes(program) ? point_to_sizes(module, program, arena) : null_pointer(module),
      point_to_names(module, program, arena),
      point_to_file_header(module, entries->weights_file),
  };
  _Static_assert(sizeof(fields) == sizeof(KilnExtendedModel), "one value for each field");
  const size_t bytes = version == KILN_EXTENDED_ABI_VERSION ? sizeof(KilnExtendedModel)
                       : version == KILN_SIZED_ABI_VERSION  ? sizeof(KilnSizedModel)
                                                            : sizeof(KilnModel);
  fingerprint_add_global(module, program->functions.at[0]->symbol, "model",
                         struct_constant(module, fields, (int)(bytes / sizeof(void *))), arena);
}

void descriptor_add_bytes(LLVMModuleRef module, const char *entry_point, const char *part,
                          Bytes bytes, Arena *arena) {
  LLVMValueRef fields[] = {pointer_to_bytes(module, bytes.data, bytes.size),
                           size_constant(module, (int64_t)bytes.size)};
  fingerprint_add_global(module, entry_point, part,
                         struct_constant(module, fields, COUNT_OF(fields)), arena);
}

static int64_t padded(int64_t bytes) { return round_up(bytes, KILN_ALIGNMENT); }

// Of the buffers that no earlier function has.
static int64_t own_buffer_bytes(const HloProgram *program, int number) {
  const HloFunction *function = program->functions.at[number];
  int64_t bytes = 0;
  for (int i = 0, feeds = hlo_feed_count(function); i < feeds; i++) {
    const HloArgument *feed = &function->arguments.at[i];
    if (!feed->shared || program->shared_feeds.at[feed->shared - 1].function == number)
      bytes += padded(hlo_array_bytes(&feed->shape));
  }
  for (int i = 0; i < function->results.count; i++) {
    if (function->results.at[i].donor == 0)
      bytes += padded(hlo_array_bytes(&function->results.at[i].shape));
  }
  return bytes;
}

int64_t descriptor_memory_bytes(const HloProgram *program, const EntryPoint *entries,
                                int pointer_bytes) {
  int64_t bytes = KILN_ALIGNMENT, positions = 0, arena_bytes = 0;
  for (int i = 0; i < program->functions.count; i++) {
    positions += positions_of(program, i);
    arena_bytes = max_int(arena_bytes, entries[i].arena_bytes);
    bytes += own_buffer_bytes(program, i) +
             padded(entries[i].profile_counter_count * (int64_t)sizeof(int64_t));
  }
  for (int i = 0; i < program->variables.count; i++)
    bytes += padded(hlo_array_bytes(&program->variables.at[i].shape));
  return bytes + padded(positions * pointer_bytes) + padded(arena_bytes);
}
