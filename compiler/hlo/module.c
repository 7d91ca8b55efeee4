#include "compiler/hlo/module.h"

#include <stdlib.h>
#include <string.h>

static void release_literal(Hlo *instruction) {
  if (instruction->opcode != HLO_CONSTANT) return;
  hlo_literal_release(instruction->attributes.literal);
  instruction->attributes.literal = NULL;
}

static void release_module(void *object) {
  const HloModule *module = object;
  for (int c = 0; c < module->computations.count; ++c) {
    const HloVector instructions = module->computations.at[c]->instructions;
    for (int i = 0; i < instructions.count; ++i) release_literal(instructions.at[i]);
  }
}

HloModule *hlo_module_create(Arena *arena, const char *name) {
  HloModule *module = ARENA_NEW(arena, HloModule);
  *module = (HloModule){.arena = arena, .name = arena_strdup(arena, name)};
  arena_defer(arena, release_module, module);
  return module;
}

HloComputation *hlo_computation_create(HloModule *module, const char *name) {
  HloComputation *computation = ARENA_NEW(module->arena, HloComputation);
  computation->module = module;
  computation->name = name != NULL ? arena_strdup(module->arena, name) : NULL;
  VECTOR_PUSH(module->arena, &module->computations, computation);
  return computation;
}

Hlo *hlo_computation_append(HloComputation *computation, const Hlo *prototype) {
  Arena *arena = computation->module->arena;
  Hlo *x = arena_copy(arena, prototype, sizeof *prototype);
  x->operands = arena_copy(arena, x->operands, sizeof(Hlo *) * x->operand_count);
  x->callees = arena_copy(arena, x->callees, sizeof(HloComputation *) * x->callee_count);
  x->position = computation->instructions.count;
  VECTOR_PUSH(arena, &computation->instructions, x);
  if (x->opcode == HLO_CONSTANT) hlo_literal_retain(x->attributes.literal);
  if (x->opcode == HLO_PARAMETER) {
    HloVector *parameters = &computation->parameters;
    while (parameters->count <= x->attributes.number) VECTOR_PUSH(arena, parameters, NULL);
    parameters->at[x->attributes.number] = x;
  }
  return x;
}

bool hlo_computation_holds(const HloComputation *computation, const Hlo *x) {
  const HloVector *instructions = &computation->instructions;
  return x->position >= 0 && x->position < instructions->count &&
         instructions->at[x->position] == x;
}

// The list is copied, so it may be in a scratch arena.
void hlo_computation_reorder(HloComputation *computation, HloVector order) {
  const HloVector old = computation->instructions;
  for (int i = 0; i < old.count; ++i) old.at[i]->position = -1;
  for (int i = 0; i < order.count; ++i) order.at[i]->position = i;
  for (int i = 0; i < old.count; ++i) {
    if (old.at[i]->position < 0) release_literal(old.at[i]);
  }
  order.at = arena_copy(computation->module->arena, order.at, sizeof(Hlo *) * order.count);
  order.capacity = order.count;
  computation->instructions = order;
}

bool hlo_computation_sweep(HloComputation *computation) {
  const HloVector all = computation->instructions;
  Hlo **needed = checked_allocation(calloc(all.count + 1, sizeof(Hlo *)));
  needed[computation->root->position] = computation->root;
  for (int i = all.count - 1; i >= 0; --i) {
    Hlo *x = all.at[i];
    if (x->opcode == HLO_PARAMETER) needed[i] = x;
    if (needed[i] == NULL) continue;
    for (int k = 0; k < x->operand_count; ++k) needed[x->operands[k]->position] = x->operands[k];
  }
  HloVector kept = {.at = needed};
  for (int i = 0; i < all.count; ++i) {
    if (needed[i] != NULL) kept.at[kept.count++] = needed[i];
  }
  if (kept.count < all.count) hlo_computation_reorder(computation, kept);
  free((void *)needed);
  return kept.count < all.count;
}

typedef struct CallCursor {
  HloComputation *computation;
  int instruction, callee;
} CallCursor;

static HloComputation *next_callee(CallCursor *cursor) {
  const HloVector instructions = cursor->computation->instructions;
  for (; cursor->instruction < instructions.count; ++cursor->instruction, cursor->callee = 0) {
    const Hlo *x = instructions.at[cursor->instruction];
    if (cursor->callee < x->callee_count) return x->callees[cursor->callee++];
  }
  return NULL;
}

HloComputationVector hlo_module_post_order(const HloModule *module, Arena *arena) {
  Arena *scratch = arena_create();
  Map seen = {.arena = scratch};
  VECTOR(CallCursor) stack = {0};
  HloComputationVector order = {0};
  if (module->entry != NULL)
    VECTOR_PUSH(scratch, &stack, (CallCursor){.computation = module->entry});
  while (stack.count > 0) {
    HloComputation *callee = next_callee(&stack.at[stack.count - 1]);
    if (callee == NULL) {
      VECTOR_PUSH(arena, &order, stack.at[--stack.count].computation);
    } else if (map_get_pointer(&seen, callee) == NULL) {
      map_put_pointer(&seen, callee, callee);
      VECTOR_PUSH(scratch, &stack, (CallCursor){.computation = callee});
    }
  }
  arena_destroy(scratch);
  return order;
}

HloVector *hlo_computation_users(const HloComputation *computation, Arena *arena) {
  HloVector *users = ARENA_ARRAY(arena, HloVector, computation->instructions.count);
  for (int i = 0; i < computation->instructions.count; ++i) {
    Hlo *user = computation->instructions.at[i];
    for (int k = 0; k < user->operand_count; ++k) {
      HloVector *list = &users[user->operands[k]->position];
      if (list->count == 0 || list->at[list->count - 1] != user) VECTOR_PUSH(arena, list, user);
    }
  }
  return users;
}

bool hlo_is_simple_reducer(const HloComputation *computation, HloOpcode *opcode) {
  const Hlo *root = computation->root;
  if (computation->parameters.count != 2 || !hlo_opcode_is(root->opcode, HLO_COMMUTATIVE) ||
      root->operands[0]->opcode != HLO_PARAMETER || root->operands[1]->opcode != HLO_PARAMETER ||
      root->operands[0] == root->operands[1]) {
    return false;
  }
  *opcode = root->opcode;
  return true;
}

bool hlo_multiplies_floats(const HloComputation *reducer) {
  for (int i = 0; i < reducer->instructions.count; i++) {
    const Hlo *x = reducer->instructions.at[i];
    if (x->opcode == HLO_MULTIPLY && hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)) return true;
  }
  return false;
}

bool hlo_sorts_by_first_integers(const Hlo *sort, HloOpcode *first) {
  const HloComputation *comparator = sort->callees[0];
  const Hlo *root = comparator->root;
  if (root->opcode != HLO_COMPARE || root->operands[0] != comparator->parameters.at[0] ||
      root->operands[1] != comparator->parameters.at[1] ||
      !hlo_type_is(hlo_type(root->operands[0]), HLO_KIND_BITS)) {
    return false;
  }
  const HloDirection direction = root->attributes.comparison.direction;
  *first = direction == HLO_GT ? HLO_MAXIMUM : HLO_MINIMUM;
  return direction == HLO_GT || direction == HLO_LT;
}

const HloSource HLO_REAL_ELEMENTS = {"real sizes", "Size"};

static bool calls(const Hlo *x, const char *name) {
  return x->opcode == HLO_CALL && x->callees[0]->name && strcmp(x->callees[0]->name, name) == 0;
}

bool hlo_is_size_check(const Hlo *x) { return calls(x, HLO_SIZE_CHECK); }
bool hlo_is_given_size(const Hlo *x) { return calls(x, HLO_GIVEN_SIZE); }
