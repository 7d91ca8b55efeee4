#include "compiler/passes/callees.h"

#include "compiler/hlo/widen.h"

int state_index(const Hlo *x) {
  bool reads = x->opcode == HLO_GET_TUPLE_ELEMENT && x->operands[0]->opcode == HLO_PARAMETER;
  return reads ? (int)x->attributes.number : -1;
}

bool *read_elements(Arena *arena, const HloComputation *callee) {
  bool *read = ARENA_ARRAY(arena, bool, callee->parameters.at[0]->shape.element_count);
  for (int i = 0; i < callee->instructions.count; i++) {
    int index = state_index(callee->instructions.at[i]);
    if (index >= 0) read[index] = true;
  }
  return read;
}

bool is_sinkable(const Hlo *x) {
  return hlo_is_weights(x->opcode == HLO_BROADCAST ? x->operands[0] : x) || x->opcode == HLO_IOTA;
}

static Hlo *copy_sinkable(HloBuilder *b, const Hlo *x) {
  Hlo **operands = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) operands[k] = copy_sinkable(b, operands[k]);
  return hlo_clone(b, x, operands);
}

Hlo **receive_values(HloBuilder *b, Hlo *const *values, const bool *passed, int count) {
  VECTOR(HloShape) shapes = {0};
  for (int i = 0; i < count; i++) {
    if (passed[i]) VECTOR_PUSH(b->arena, &shapes, values[i]->shape);
  }
  Hlo *parameter = hlo_parameter(b, hlo_tuple_shape(b->arena, shapes.at, shapes.count));
  Hlo **elements = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0, next = 0; i < count; i++) {
    if (passed[i]) {
      elements[i] = hlo_get_tuple_element(b, parameter, next++);
    } else if (is_sinkable(values[i])) {
      elements[i] = copy_sinkable(b, values[i]);
    }
  }
  return elements;
}

Hlo *tuple_of_marked(HloBuilder *b, Hlo *const *values, const bool *marked, int count) {
  HloVector elements = {0};
  for (int i = 0; i < count; i++) {
    if (marked[i]) VECTOR_PUSH(b->arena, &elements, values[i]);
  }
  return hlo_tuple(b, elements.at, elements.count);
}

static Hlo *copy_instruction(HloBuilder *b, const Hlo *x, Hlo *const *copies) {
  Hlo **operands = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) {
    operands[k] = copies[operands[k]->position];
    if (operands[k] == NULL) return NULL;
  }
  return hlo_clone(b, x, operands);
}

Hlo **copy_callee(HloBuilder *b, const HloComputation *callee, Hlo *const *elements,
                  Hlo *const *known) {
  Hlo **copies = ARENA_ARRAY(b->arena, Hlo *, callee->instructions.count);
  for (int i = 0; i < callee->instructions.count; i++) {
    const Hlo *x = callee->instructions.at[i];
    if (known != NULL && known[i] != NULL) {
      copies[i] = known[i];
    } else if (state_index(x) >= 0) {
      copies[i] = elements[state_index(x)];
    } else if (x->opcode != HLO_PARAMETER) {
      copies[i] = copy_instruction(b, x, copies);
    }
  }
  return copies;
}

Hlo **copy_callee_results(HloBuilder *b, const HloComputation *callee, Hlo *const *elements,
                          Hlo *const *known) {
  Hlo **copies = copy_callee(b, callee, elements, known);
  Hlo **results = copy_operands(b, callee->root);
  for (int i = 0; i < callee->root->operand_count; i++) results[i] = copies[results[i]->position];
  return results;
}

HloComputation *finish_callee(HloBuilder *b, Hlo *root) {
  HloComputation *callee = hlo_finish(b, root);
  if (!hlo_failed(b)) hlo_computation_sweep(callee);
  return callee;
}

Hlo *rebuild_loop(HloBuilder *b, const Hlo *loop, Hlo *const *initial, const bool *passed,
                  int count, Hlo *const *hoisted) {
  const HloComputation *old_condition = loop->callees[0], *old_body = loop->callees[1];
  HloBuilder nested = hlo_nested_builder(b, old_condition->name);
  Hlo **state = receive_values(&nested, initial, passed, count);
  Hlo **copies = copy_callee(&nested, old_condition, state, NULL);
  HloComputation *condition = finish_callee(&nested, copies[old_condition->root->position]);

  nested = hlo_nested_builder(b, old_body->name);
  state = receive_values(&nested, initial, passed, count);
  int old_count = loop->shape.element_count;
  Hlo **known = ARENA_ARRAY(b->arena, Hlo *, old_body->instructions.count);
  for (int i = old_count; i < count; i++) known[hoisted[i - old_count]->position] = state[i];
  Hlo **results = copy_callee_results(&nested, old_body, state, known);
  for (int i = 0; i < old_count; i++) state[i] = results[i];
  HloComputation *body = finish_callee(&nested, tuple_of_marked(&nested, state, passed, count));

  Hlo *rebuilt = hlo_while(b, tuple_of_marked(b, initial, passed, count), condition, body);
  if (!hlo_failed(b)) rebuilt->attributes.number = loop->attributes.number;
  return rebuilt;
}

Hlo *expand_results(HloBuilder *b, const Hlo *old, Hlo *smaller, const bool *kept,
                    Hlo *const *rest) {
  int count = old->shape.element_count;
  Hlo **results = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0, next = 0; i < count; i++) {
    results[i] = kept[i] ? hlo_get_tuple_element(b, smaller, next++) : rest[i];
  }
  return hlo_tuple(b, results, count);
}

typedef struct Walk {
  ControlFlowRule *rule;
  bool **used;  // By position, for the instructions that the rule is to see.
  Arena *scratch;
} Walk;

static Hlo *visit(HloRewriter *rewriter, Hlo *x) {
  const Walk *walk = rewriter->context;
  const bool *used = walk->used[x->position];
  if (used == NULL) return forward_tuple_element(rewriter, x);
  return walk->rule(rewriter->builder, x, used, walk->scratch);
}

// Returns null if the computation has no instruction of that opcode.
static bool **find_used_results(Arena *arena, const HloComputation *computation, HloOpcode opcode) {
  bool **used = NULL;
  for (int i = 0; i < computation->instructions.count; i++) {
    const Hlo *x = computation->instructions.at[i];
    if (x->opcode == opcode) {
      if (used == NULL) used = ARENA_ARRAY(arena, bool *, computation->instructions.count);
      used[i] = ARENA_ARRAY(arena, bool, x->shape.element_count + 1);
    } else if (x->opcode == HLO_GET_TUPLE_ELEMENT && x->operands[0]->opcode == opcode) {
      used[x->operands[0]->position][x->attributes.number] = true;
    }
  }
  return used;
}

bool rewrite_control_flow(HloModule *module, HloOpcode opcode, ControlFlowRule *rule,
                          Diagnostics *diagnostics) {
  Arena *scratch = arena_create();
  HloComputationVector order = hlo_module_post_order(module, scratch);
  bool changed = false;
  for (int i = 0; i < order.count; i++) {
    Walk walk = {rule, find_used_results(scratch, order.at[i], opcode), scratch};
    if (walk.used != NULL)
      changed |= hlo_rewrite_computation(order.at[i], visit, &walk, diagnostics);
  }
  arena_destroy(scratch);
  return changed;
}
