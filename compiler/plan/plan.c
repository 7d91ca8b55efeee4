// Every value first gets a buffer of its own, and a copy wherever it has to be somewhere else: in a
// result, a loop's state, a concatenation or an array that is updated in place. That is correct as
// it stands. Each copy is also a wish that its two sides share storage. Wishes are then granted
// where the live ranges allow, those of the innermost loops first, and their copies vanish:
//
//   planned:  state -copy-> t -update-> t -copy-> state        shared:  state -update-> state
//
// Time runs once through the program's text, so a loop's body and each branch occur once. Two rules
// make that sound. What a loop reads from outside is part of its state, and so lives to its end.
// And a branch gives all its results to homes that the branches have in common.
#include "compiler/plan/plan.h"

#include <limits.h>

#include "compiler/hlo/updates.h"
#include "compiler/hlo/view.h"
#include "compiler/plan/buffers.h"
#include "compiler/plan/liveness.h"
#include "compiler/plan/shared_weights.h"
#include "compiler/select/unrolling.h"
#include "compiler/support/integer.h"

// An array in a buffer, a constant that has no buffer until its format is known, or a tuple.
typedef struct Value {
  Buffer *buffer;
  Hlo *constant;
  int64_t offset, bytes;
  struct Value *elements;
} Value;

typedef struct Reference {
  Place *place;
  Buffer *buffer;
} Reference;

typedef struct Wish {
  Buffer *a, *b;
  int priority;  // 0 to work in place; for a copy, one more than its depth in loops.
} Wish;

typedef struct Planner {
  Arena *arena;
  const KernelOptions *options;
  Plan *plan;
  Sequence *sequence;
  int time;
  int loop_depth, highest_priority;
  bool is_in_small_loop;
  Map *constants;  // Of all the functions.
  StorageVector storages;
  VECTOR(Reference) references;
  VECTOR(Wish) wishes;
  VECTOR(Sequence *) sequences;
} Planner;

static Value plan_computation(Planner *p, const HloComputation *computation,
                              const Value *parameters);

static Value whole(Buffer *buffer) { return (Value){.buffer = buffer, .bytes = buffer->bytes}; }

static Storage *new_storage(Planner *p, Space space, int number, int64_t bytes) {
  Storage *storage = ARENA_NEW(p->arena, Storage);
  storage->place = (Place){space, number, 0, bytes};
  VECTOR_PUSH(p->arena, &p->storages, storage);
  return storage;
}

static Storage *new_temporary(Planner *p, int64_t bytes) {
  if (!p->is_in_small_loop || bytes > MOST_LOCAL_BYTES)
    return new_storage(p, SPACE_ARENA, 0, bytes);
  VECTOR_PUSH(p->arena, &p->plan->local_bytes, bytes);
  return new_storage(p, SPACE_LOCAL, p->plan->local_bytes.count - 1, bytes);
}

// The next step writes it.
static Value next_value_in(Planner *p, Storage *storage) {
  return whole(storage_add_buffer(p->arena, storage, 0, storage->place.bytes, p->time + 1));
}

static Value new_value(Planner *p, int64_t bytes) {
  return next_value_in(p, new_temporary(p, bytes));
}

int64_t planned_constant_bytes(const PlannedConstant *constant) {
  return constant->layout != NULL ? weight_layout_bytes(constant->layout)
                                  : hlo_array_bytes(&constant->instruction->shape);
}

// Equal bytes are stored once for each layout that its readers need.
static Buffer *constant_buffer(Planner *p, Hlo *constant, const WeightLayout *layout) {
  const PlannedConstant planned = {constant, layout};
  const int64_t bytes = planned_constant_bytes(&planned);
  const HloLiteral *equal =
      hlo_literal_set_add(&p->options->pool->literals, constant->attributes.literal);
  const struct {
    int64_t address, bytes;
    WeightLayoutKey layout;
  } key = {(intptr_t)equal, bytes, weight_layout_key(layout)};
  Buffer *buffer = map_get(p->constants, &key, sizeof key);
  if (buffer != NULL) return buffer;
  Storage *storage = new_storage(p, SPACE_CONSTANT, p->plan->constants.count, bytes);
  storage->is_read_only = true;
  VECTOR_PUSH(p->arena, &p->plan->constants, planned);
  buffer = storage_add_buffer(p->arena, storage, 0, bytes, 0);
  map_put(p->constants, &key, sizeof key, buffer);
  return buffer;
}

static void keep_until(Value value, int time) {
  if (value.buffer != NULL) value.buffer->last = (int)max_int(value.buffer->last, time);
}

static Place *place_of(Planner *p, Value value) {
  Place *place = ARENA_NEW(p->arena, Place);
  *place = (Place){.offset = value.offset, .bytes = value.bytes};
  Buffer *buffer = value.buffer != NULL ? value.buffer : constant_buffer(p, value.constant, NULL);
  VECTOR_PUSH(p->arena, &p->references, (Reference){place, buffer});
  return place;
}

static Step *add_step(Planner *p, StepKind kind, const Hlo *instruction) {
  Step *step = ARENA_NEW(p->arena, Step);
  *step = (Step){.kind = kind, .instruction = instruction};
  VECTOR_PUSH(p->arena, &p->sequence->steps, step);
  return step;
}

static void add_input(Planner *p, Step *step, Value value, int read_time) {
  keep_until(value, read_time);
  VECTOR_PUSH(p->arena, &step->inputs, place_of(p, value));
}

static void add_output(Planner *p, Step *step, Value value) {
  keep_until(value, p->time + 1);
  VECTOR_PUSH(p->arena, &step->outputs, place_of(p, value));
}

static bool is_whole(Value value) {
  return value.buffer != NULL && value.bytes == value.buffer->bytes;
}

static void wish_to_share(Planner *p, Value a, Value b, int priority) {
  if (!is_whole(a) || a.bytes == 0) return;
  VECTOR_PUSH(p->arena, &p->wishes, (Wish){a.buffer, b.buffer, priority});
  p->highest_priority = (int)max_int(p->highest_priority, priority);
}

static Value add_copy(Planner *p, const Hlo *instruction, Value from, Value to) {
  Step *step = add_step(p, STEP_COPY, instruction);
  add_input(p, step, from, p->time);
  add_output(p, step, to);
  p->time += 2;
  return to;
}

// A copy that is made only if the two cannot share their storage.
static Value copy(Planner *p, const Hlo *instruction, Value from, Value to) {
  wish_to_share(p, from, to, p->loop_depth + 1);
  return add_copy(p, instruction, from, to);
}

// Copies all values into their destinations as if at once, so that a loop may swap its state.
// A value with no destination stays where it is.
static void move_all(Planner *p, const Hlo *instruction, Value *values, Storage **destinations,
                     int count) {
  Map overwritten = {.arena = p->arena};
  for (int i = 0; i < count; ++i) map_put_pointer(&overwritten, destinations[i], destinations[i]);
  for (int i = 0; i < count; ++i) {
    if (destinations[i] != NULL && values[i].buffer != NULL &&
        map_get_pointer(&overwritten, values[i].buffer->storage) != NULL) {
      values[i] = copy(p, instruction, values[i], new_value(p, values[i].bytes));
    }
  }
  for (int i = 0; i < count; ++i) {
    if (destinations[i] == NULL) continue;
    values[i] = copy(p, instruction, values[i], next_value_in(p, destinations[i]));
  }
}

static Value *copy_of_elements(Planner *p, Value tuple, int count) {
  return arena_copy(p->arena, tuple.elements, (size_t)count * sizeof(Value));
}

// Storage starts aligned, but a view may be anywhere in it, and so may what shares it.
static Value keep_aligned(Planner *p, const Hlo *instruction, Value value, int alignment) {
  if (alignment == 0) return value;
  if (value.offset % alignment != 0)
    value = add_copy(p, instruction, value, new_value(p, value.bytes));
  if (value.buffer != NULL) value.buffer->storage->alignment = alignment;
  return value;
}

static Value plan_kernel(Planner *p, const Hlo *instruction, Value *operands) {
  const Kernel *kernel = select_kernel(instruction, p->is_in_small_loop, p->options, p->arena);
  for (int i = 0; i < instruction->operand_count; ++i) {
    operands[i] = keep_aligned(p, instruction, operands[i], kernel->alignment);
  }
  const OperandUse *uses = kernel_operand_uses(kernel, p->arena);
  const bool is_tuple = hlo_type(instruction) == HLO_TUPLE;
  const int count = is_tuple ? instruction->shape.element_count : 1;
  Value *results = ARENA_ARRAY(p->arena, Value, count);
  for (int i = 0; i < count; ++i) {
    results[i] = new_value(
        p, hlo_array_bytes(is_tuple ? &instruction->shape.elements[i] : &instruction->shape));
    keep_aligned(p, instruction, results[i], kernel->alignment);
  }
  if (kernel->updated_operand != NO_OPERAND) {
    copy(p, instruction, operands[kernel->updated_operand], results[0]);
  }
  Step *step = add_step(p, STEP_KERNEL, instruction);
  step->kernel = kernel;
  for (int i = 0; i < instruction->operand_count; ++i) {
    Value operand = uses[i] == OPERAND_UNREAD ? results[0] : operands[i];
    if (kernel->operand_layouts[i] != NULL) {
      operand = whole(constant_buffer(p, instruction->operands[i], kernel->operand_layouts[i]));
    }
    const bool may_overwrite =
        uses[i] == OPERAND_READ_IN_PLACE && operand.bytes == results[0].bytes;
    add_input(p, step, operand, may_overwrite ? p->time : p->time + 1);
    if (may_overwrite && !p->is_in_small_loop) wish_to_share(p, operand, results[0], 0);
  }
  for (int i = 0; i < count; ++i) add_output(p, step, results[i]);
  if (kernel->scratch_bytes > 0) add_output(p, step, new_value(p, kernel->scratch_bytes));
  p->time += 2;
  return is_tuple ? (Value){.elements = results} : results[0];
}

static Value plan_concatenation(Planner *p, const Hlo *instruction, const Value *operands) {
  Storage *storage = new_temporary(p, hlo_array_bytes(&instruction->shape));
  const int end = p->time + 2 * instruction->operand_count - 1;
  int64_t offset = 0;
  for (int i = 0; i < instruction->operand_count; offset += operands[i++].bytes) {
    Buffer *piece = storage_add_buffer(p->arena, storage, offset, operands[i].bytes, p->time + 1);
    keep_until(copy(p, instruction, operands[i], whole(piece)), end);
  }
  return whole(storage_add_buffer(p->arena, storage, 0, offset, end + 1));
}

static void begin_sequence(Planner *p, Sequence *sequence, const HloComputation *computation) {
  sequence->computation = computation;
  VECTOR_PUSH(p->arena, &p->sequences, sequence);
  p->sequence = sequence;
}

static Value plan_while(Planner *p, const Hlo *loop, Value initial) {
  const HloComputation *body = loop->callees[1];
  const int count = loop->shape.element_count;
  const Value state = {.elements = copy_of_elements(p, initial, count)};
  Storage **homes = ARENA_ARRAY(p->arena, Storage *, count);
  for (int i = 0; i < count; ++i) {
    if (!hlo_is_loop_invariant(body, i)) homes[i] = new_temporary(p, state.elements[i].bytes);
  }
  move_all(p, loop, state.elements, homes, count);

  Sequence *outer = p->sequence;
  Step *step = add_step(p, STEP_WHILE, loop);
  step->sequences = ARENA_ARRAY(p->arena, Sequence, 2);
  p->loop_depth++;
  begin_sequence(p, &step->sequences[0], loop->callees[0]);
  const Value goes_on = plan_computation(p, loop->callees[0], &state);
  add_input(p, step, goes_on, p->time + 1);
  // The loop ends here, with its state whole.
  for (int i = 0; i < count; ++i) keep_until(state.elements[i], p->time + 1);
  p->time += 2;

  begin_sequence(p, &step->sequences[1], body);
  const Value next = {.elements = copy_of_elements(p, plan_computation(p, body, &state), count)};
  move_all(p, body->root, next.elements, homes, count);
  for (int i = 0; i < count; ++i) keep_until(next.elements[i], p->time + 1);
  p->time += 2;
  p->loop_depth--;
  p->sequence = outer;
  return next;
}

static bool is_local(Value value) {
  return value.buffer != NULL && value.buffer->storage->place.space == SPACE_LOCAL;
}

// What does not change gets a local too, since no store in the loop can then be thought to touch
// it.
static Value plan_small_loop(Planner *p, const Hlo *loop, Value initial) {
  const int count = loop->shape.element_count;
  Sequence *outer = p->sequence;
  Step *step = add_step(p, STEP_SMALL_LOOP, loop);
  step->sequences = ARENA_NEW(p->arena, Sequence);
  begin_sequence(p, step->sequences, NULL);
  p->is_in_small_loop = true;
  const Value state = {.elements = copy_of_elements(p, initial, count)};
  for (int i = 0; i < count; ++i) {
    if (!hlo_is_loop_invariant(loop->callees[1], i) || state.elements[i].bytes > MOST_LOCAL_BYTES)
      continue;
    state.elements[i] = add_copy(p, loop, state.elements[i], new_value(p, state.elements[i].bytes));
  }
  const Value result = plan_while(p, loop, state);
  p->is_in_small_loop = false;
  for (int i = 0; i < count; ++i) {
    Value *element = &result.elements[i];
    if (hlo_is_loop_invariant(loop->callees[1], i)) *element = initial.elements[i];
    if (is_local(*element)) *element = add_copy(p, loop, *element, new_value(p, element->bytes));
  }
  p->sequence = outer;
  return result;
}

// Only one branch runs, so an argument is dead while the earlier ones are laid out, and they may
// update it in place. It lives again, in the same storage, from the start of its own branch.
static Value revive_arguments(Planner *p, Value arguments, int count, int branching_time) {
  const Value revived = {.elements = copy_of_elements(p, arguments, count)};
  for (int i = 0; i < count; ++i) {
    const Buffer *buffer = revived.elements[i].buffer;
    if (buffer == NULL || buffer->storage->is_read_only) continue;
    keep_until(revived.elements[i], branching_time);
    revived.elements[i].buffer =
        storage_add_buffer(p->arena, buffer->storage, buffer->offset, buffer->bytes, p->time);
  }
  return revived;
}

static Value plan_conditional(Planner *p, const Hlo *conditional, const Value *operands) {
  const int count = conditional->shape.element_count;
  Storage **homes = ARENA_ARRAY(p->arena, Storage *, count);
  for (int i = 0; i < count; ++i) {
    homes[i] = new_temporary(p, hlo_array_bytes(&conditional->shape.elements[i]));
  }
  Sequence *outer = p->sequence;
  Step *step = add_step(p, STEP_CONDITIONAL, conditional);
  step->sequences = ARENA_ARRAY(p->arena, Sequence, conditional->callee_count);
  const int branching_time = p->time + 1;
  add_input(p, step, operands[0], branching_time);
  p->time += 2;
  Value result = {0};
  for (int k = 0; k < conditional->callee_count; ++k) {
    const HloComputation *branch = conditional->callees[k];
    begin_sequence(p, &step->sequences[k], branch);
    const Value arguments = revive_arguments(
        p, operands[k + 1], conditional->operands[k + 1]->shape.element_count, branching_time);
    result.elements = copy_of_elements(p, plan_computation(p, branch, &arguments), count);
    move_all(p, branch->root, result.elements, homes, count);
    for (int i = 0; i < count; ++i) keep_until(result.elements[i], p->time + 1);
    p->time += 2;
  }
  p->sequence = outer;
  return result;
}

static Value plan_instruction(Planner *p, Hlo *instruction, Value *operands,
                              const Value *parameters) {
  switch (instruction->opcode) {
    case HLO_PARAMETER:
      return parameters[instruction->attributes.number];
    case HLO_CONSTANT:
      return (Value){.constant = instruction, .bytes = hlo_array_bytes(&instruction->shape)};
    case HLO_TUPLE_OP:
      return (Value){.elements = operands};
    case HLO_GET_TUPLE_ELEMENT:
      return operands[0].elements[instruction->attributes.number];
    case HLO_WHILE:
      if (p->is_in_small_loop || p->options->device->kind == DEVICE_GPU ||
          !is_small_loop(instruction))
        return plan_while(p, instruction, operands[0]);
      return plan_small_loop(p, instruction, operands[0]);
    case HLO_CONDITIONAL:
      return plan_conditional(p, instruction, operands);
    default:
      break;
  }
  if (instruction->opcode == HLO_BITCAST_CONVERT &&
      hlo_rank(instruction) < hlo_rank(instruction->operands[0])) {
    // The wider elements need more alignment than the operand may have.
    return add_copy(p, instruction, operands[0], new_value(p, operands[0].bytes));
  }
  int64_t offset = 0;
  if (hlo_is_view(instruction, &offset)) {
    operands[0].offset += offset;
    operands[0].bytes = hlo_array_bytes(&instruction->shape);
    return operands[0];
  }
  if (hlo_type(instruction) != HLO_TUPLE && hlo_element_count(instruction) == 0) {
    return new_value(p, 0);
  }
  return hlo_is_contiguous_concatenation(instruction) ? plan_concatenation(p, instruction, operands)
                                                      : plan_kernel(p, instruction, operands);
}

static Value plan_computation(Planner *p, const HloComputation *computation,
                              const Value *parameters) {
  Value *values = ARENA_ARRAY(p->arena, Value, computation->instructions.count);
  const Hlo **updaters = hlo_find_updaters(computation, p->arena);
  const int *last_use = last_uses(p->arena, computation->instructions);
  for (int i = 0; i < computation->instructions.count; ++i) {
    Hlo *instruction = computation->instructions.at[i];
    Value *operands = ARENA_ARRAY(p->arena, Value, instruction->operand_count);
    for (int k = 0; k < instruction->operand_count; ++k) {
      operands[k] = values[instruction->operands[k]->position];
    }
    values[i] = plan_instruction(p, instruction, operands, parameters);
    if (hlo_reads_part_too_late(updaters, instruction, last_use[i]) &&
        hlo_is_view(instruction, &(int64_t){0})) {
      values[i] = add_copy(p, instruction, values[i], new_value(p, values[i].bytes));
    }
  }
  return values[computation->root->position];
}

static void plan_entry(Planner *p, const HloFunction *function, Sequence *sequence) {
  const HloComputation *entry = function->module->entry;
  const int count = entry->root->shape.element_count;
  Storage **homes = ARENA_ARRAY(p->arena, Storage *, count);
  int home = 0;
  for (; home < function->results.count; ++home) {
    homes[home] =
        new_storage(p, SPACE_RESULT, home, hlo_array_bytes(&function->results.at[home].shape));
  }
  Value *arguments = ARENA_ARRAY(p->arena, Value, function->arguments.count);
  for (int i = 0; i < function->arguments.count; ++i) {
    const HloArgument *argument = &function->arguments.at[i];
    Storage *storage =
        new_storage(p, SPACE_ARGUMENT, argument->slot, hlo_array_bytes(&argument->shape));
    storage->is_read_only = !argument->is_written && !argument->is_donated;
    if (argument->is_written) homes[home++] = storage;
    arguments[i] = next_value_in(p, storage);
  }
  for (int i = 0; i < function->results.count; ++i) {
    const int donor = function->results.at[i].donor;
    if (donor > 0) homes[i] = arguments[donor - 1].buffer->storage;
  }
  p->time += 2;
  begin_sequence(p, sequence, entry);
  Value *results = copy_of_elements(p, plan_computation(p, entry, arguments), count);
  move_all(p, entry->root, results, homes, count);
  for (int i = 0; i < count; ++i) keep_until(results[i], INT_MAX);
}

bool same_place(const Place *a, const Place *b) {
  return a->space == b->space && a->number == b->number && a->offset == b->offset &&
         a->bytes == b->bytes;
}

static void drop_idle_copies(Sequence *sequence) {
  int kept = 0;
  for (int i = 0; i < sequence->steps.count; ++i) {
    Step *step = sequence->steps.at[i];
    if (step->kind != STEP_COPY ||
        (step->inputs.at[0]->bytes > 0 && !same_place(step->inputs.at[0], step->outputs.at[0]))) {
      sequence->steps.at[kept++] = step;
    }
  }
  sequence->steps.count = kept;
}

static void plan_function(Planner p, const HloFunction *function, Sequence *sequence) {
  Arena *arena = p.arena;
  plan_entry(&p, function, sequence);
  for (int priority = p.highest_priority; priority >= 0; --priority) {
    for (int i = 0; i < p.wishes.count; ++i) {
      const Wish wish = p.wishes.at[i];
      if (wish.priority == priority) try_to_share(arena, wish.a, wish.b);
    }
  }
  const ArenaSize size = assign_arena(arena, p.storages);
  p.plan->arena_bytes = max_int(p.plan->arena_bytes, size.bytes);
  p.plan->peak_live_bytes = max_int(p.plan->peak_live_bytes, size.peak_live_bytes);
  for (int i = 0; i < p.references.count; ++i) {
    const Reference reference = p.references.at[i];
    const Place storage = reference.buffer->storage->place;
    reference.place->space = storage.space;
    reference.place->number = storage.number;
    reference.place->offset += storage.offset + reference.buffer->offset;
  }
  for (int i = 0; i < p.sequences.count; ++i) drop_idle_copies(p.sequences.at[i]);
}

Plan *plan_program(const HloProgram *program, const KernelOptions *options, Arena *arena) {
  Plan *plan = ARENA_NEW(arena, Plan);
  *plan = (Plan){.program = program,
                 .functions = ARENA_ARRAY(arena, Sequence, program->functions.count)};
  KernelOptions sharing = *options;
  sharing.pool = pool_weights(program, options, arena);
  const Planner fresh = {
      .arena = arena, .options = &sharing, .plan = plan, .constants = &(Map){.arena = arena}};
  for (int i = 0; i < program->functions.count; ++i)
    plan_function(fresh, program->functions.at[i], &plan->functions[i]);
  return plan;
}
