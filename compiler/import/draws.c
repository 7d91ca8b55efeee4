#include "compiler/import/draws.h"

#include <string.h>

#include "compiler/hlo/formula.h"

// No text can give a computation this name.
static const char MARK[] = "random draw";
// A loop's condition cannot hand its counter on, so what follows it starts far away.
static const int64_t LEAP = 0x4f1bbcdcbfa53e0b;

Hlo *import_draw(HloBuilder *b) {
  HloBuilder mark = hlo_nested_builder(b, MARK);
  return hlo_call(b, hlo_finish(&mark, hlo_scalar_int(&mark, HLO_U64, 0)), NULL, 0);
}

bool import_is_draw(const Hlo *x) {
  return x->opcode == HLO_CALL && strcmp(x->callees[0]->name, MARK) == 0;
}

// `drawers` is the set of computations that reach a mark.
static bool draws(const Map *drawers, const Hlo *x) {
  for (int k = 0; k < x->callee_count; ++k) {
    if (map_get_pointer(drawers, x->callees[k]) != NULL) return true;
  }
  return import_is_draw(x);
}

static Hlo *copy_counting(const Map *drawers, HloBuilder *b, const HloComputation *computation,
                          Hlo *const *arguments, Hlo **counter);

// From a pair of the callee's argument and the counter, to its result, or to a pair again.
static HloComputation *over_pair(const Map *drawers, HloBuilder *parent,
                                 const HloComputation *callee, const Hlo *pair, int64_t leap,
                                 bool gives_pair) {
  HloBuilder b = hlo_nested_builder(parent, callee->name);
  Hlo *parameter = hlo_parameter(&b, pair->shape);
  Hlo *argument = hlo_get_tuple_element(&b, parameter, 0);
  Hlo *counter = hlo_binary_int(&b, HLO_ADD, hlo_get_tuple_element(&b, parameter, 1), leap);
  Hlo *result = copy_counting(drawers, &b, callee, &argument, &counter);
  return hlo_finish(&b, gives_pair ? hlo_tuple(&b, HLO_LIST(result, counter)) : result);
}

static Hlo *copy_control_flow(const Map *drawers, HloBuilder *b, const Hlo *x, Hlo **operands,
                              Hlo **counter) {
  const bool is_loop = x->opcode == HLO_WHILE;
  const int64_t leap = is_loop && map_get_pointer(drawers, x->callees[0]) != NULL ? LEAP : 0;
  for (int k = is_loop ? 0 : 1; k < x->operand_count; ++k)
    operands[k] = hlo_tuple(b, HLO_LIST(operands[k], *counter));
  Hlo prototype = *x;
  prototype.operands = operands;
  prototype.callees = ARENA_ARRAY(b->arena, HloComputation *, x->callee_count);
  for (int k = 0; k < x->callee_count; ++k) {
    const bool is_condition = is_loop && k == 0;
    prototype.callees[k] = over_pair(drawers, b, x->callees[k], operands[is_loop ? 0 : k + 1],
                                     is_condition ? 0 : leap, !is_condition);
  }
  Hlo *pair = hlo_build(b, &prototype);
  *counter = hlo_binary_int(b, HLO_ADD, hlo_get_tuple_element(b, pair, 1), leap);
  return hlo_get_tuple_element(b, pair, 0);
}

static Hlo *copy_one(const Map *drawers, HloBuilder *b, const Hlo *x, Hlo **operands,
                     Hlo **counter) {
  if (import_is_draw(x)) return *counter = hlo_binary_int(b, HLO_ADD, *counter, 1);
  if (!draws(drawers, x)) return hlo_clone(b, x, operands);
  if (x->opcode == HLO_CALL) return copy_counting(drawers, b, x->callees[0], operands, counter);
  if (x->opcode == HLO_WHILE || x->opcode == HLO_CONDITIONAL)
    return copy_control_flow(drawers, b, x, operands, counter);
  return hlo_fail(b, "the region of a %s cannot draw random numbers: draw an array outside it",
                  hlo_opcode_name(x->opcode));
}

static Hlo *copy_counting(const Map *drawers, HloBuilder *b, const HloComputation *computation,
                          Hlo *const *arguments, Hlo **counter) {
  Hlo **copies = ARENA_ARRAY(b->arena, Hlo *, computation->instructions.count);
  for (int i = 0; i < computation->instructions.count; ++i) {
    if (hlo_failed(b)) return *counter;
    const Hlo *x = computation->instructions.at[i];
    Hlo **operands = ARENA_ARRAY(b->arena, Hlo *, x->operand_count);
    for (int k = 0; k < x->operand_count; ++k) operands[k] = copies[x->operands[k]->position];
    copies[i] = x->opcode == HLO_PARAMETER ? arguments[x->attributes.number]
                                           : copy_one(drawers, b, x, operands, counter);
  }
  return copies[computation->root->position];
}

static Map find_drawers(const HloModule *module, Arena *scratch) {
  Map drawers = {.arena = scratch};
  const HloComputationVector computations = hlo_module_post_order(module, scratch);
  for (int i = 0; i < computations.count; ++i) {
    HloComputation *computation = computations.at[i];
    for (int k = 0; k < computation->instructions.count; ++k) {
      if (draws(&drawers, computation->instructions.at[k]))
        map_put_pointer(&drawers, computation, computation);
    }
  }
  return drawers;
}

// The sizes, if there are any, stay last among the arguments and the roots.
static const char *add_counter(HloFunction *function, const Map *drawers) {
  const HloComputation *old = function->module->entry;
  HloBuilder b = hlo_builder(hlo_computation_create(function->module, old->name));
  const HloArgument state = {.kind = HLO_STATE,
                             .name = "",
                             .node = "random draws",
                             .shape = hlo_array_shape(HLO_U64, NO_DIMS),
                             .is_written = true};
  const int place = function->arguments.count - function->has_sizes;
  VECTOR_PUSH(b.arena, &function->arguments, state);
  function->arguments.at[function->arguments.count - 1] = function->arguments.at[place];
  function->arguments.at[place] = state;
  HloVector arguments = {0}, roots = {0};
  Hlo *counter = NULL;
  for (int i = 0; i < function->arguments.count; ++i) {
    Hlo *parameter = hlo_parameter(&b, function->arguments.at[i].shape);
    if (i == place) counter = parameter;
    if (i != place) VECTOR_PUSH(b.arena, &arguments, parameter);
  }
  Hlo *tuple = copy_counting(drawers, &b, old, arguments.at, &counter);
  const int count = tuple->shape.element_count;
  for (int i = 0; i <= count; ++i) {
    if (i == count - function->has_sizes) VECTOR_PUSH(b.arena, &roots, counter);
    if (i < count) VECTOR_PUSH(b.arena, &roots, hlo_get_tuple_element(&b, tuple, i));
  }
  function->module->entry = hlo_finish(&b, hlo_tuple(&b, roots.at, roots.count));
  return b.error;
}

const char *import_count_draws(HloFunction *function) {
  Arena *scratch = arena_create();
  const Map drawers = find_drawers(function->module, scratch);
  const bool is_needed = map_get_pointer(&drawers, function->module->entry) != NULL;
  const char *fault = is_needed ? add_counter(function, &drawers) : NULL;
  arena_destroy(scratch);
  return fault;
}
