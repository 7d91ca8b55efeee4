// A block is first built as a draft, whose parameters are the variables and whose operands may lie
// outside it. At its end, it is copied into a computation over one tuple: the variables, and then
// whatever it read from outside.
#include "compiler/import/linalg/flow.h"

static void begin_draft(const Flow *flow) {
  HloBuilder *b = flow->builder;
  b->computation = hlo_computation_create(flow->outer->module, "draft");
  for (int i = 0; i < flow->count; ++i)
    *flow->variables[i] = hlo_parameter(b, flow->initial[i]->shape);
}

Flow flow_begin(HloBuilder *b, Hlo **const *variables) {
  Flow flow = {.builder = b, .outer = b->computation};
  for (int i = 0; i < FLOW_MOST_VARIABLES; ++i) {
    if (variables[i] == NULL || *variables[i] == NULL) continue;
    flow.variables[flow.count] = variables[i];
    flow.initial[flow.count++] = *variables[i];
  }
  begin_draft(&flow);
  return flow;
}

// Its root is a tuple, which holds even what comes straight from outside.
static HloComputation *end_draft(const Flow *flow, Hlo *const *results, int count) {
  HloComputation *draft = hlo_finish(flow->builder, hlo_tuple(flow->builder, results, count));
  flow->builder->computation = flow->outer;
  return draft;
}

static HloComputation *end_block(const Flow *flow) {
  Hlo *values[FLOW_MOST_VARIABLES];
  for (int i = 0; i < flow->count; ++i) values[i] = *flow->variables[i];
  return end_draft(flow, values, flow->count);
}

bool flow_end_condition(Flow *flow, Hlo *condition) {
  flow->condition = end_draft(flow, &condition, 1);
  begin_draft(flow);
  return true;
}

// Or -1. It is past the variables, whose first values may also be read for themselves.
static int capture_position(const Flow *flow, HloVector state, const Hlo *x) {
  for (int i = flow->count; i < state.count; ++i) {
    if (state.at[i] == x) return i;
  }
  return -1;
}

static Hlo *initial_tuple(const Flow *flow, const HloComputation *body) {
  HloBuilder *b = flow->builder;
  HloVector state = {0};
  for (int i = 0; i < flow->count; ++i) VECTOR_PUSH(b->arena, &state, flow->initial[i]);
  const HloComputation *drafts[] = {body, flow->condition};
  for (int d = 0; d < COUNT_OF(drafts) && drafts[d] != NULL; ++d) {
    for (int i = 0; i < drafts[d]->instructions.count; ++i) {
      const Hlo *x = drafts[d]->instructions.at[i];
      for (int k = 0; k < x->operand_count; ++k) {
        Hlo *read = x->operands[k];
        if (read->opcode != HLO_CONSTANT && !hlo_computation_holds(drafts[d], read) &&
            capture_position(flow, state, read) < 0)
          VECTOR_PUSH(b->arena, &state, read);
      }
    }
  }
  return hlo_tuple(b, state.at, state.count);
}

// Returns the elements of the parameter, with the draft's results in place of the first.
static Hlo **copy_draft(const Flow *flow, HloBuilder *b, const HloComputation *draft,
                        const Hlo *tuple) {
  const HloVector state = {.at = tuple->operands, .count = tuple->operand_count};
  Hlo *parameter = hlo_parameter(b, tuple->shape);
  Hlo **elements = ARENA_ARRAY(b->arena, Hlo *, state.count);
  for (int i = 0; i < state.count; ++i) elements[i] = hlo_get_tuple_element(b, parameter, i);
  if (draft == NULL) return elements;
  Hlo **copies = ARENA_ARRAY(b->arena, Hlo *, draft->instructions.count);
  for (int i = 0; i < draft->instructions.count; ++i) {
    const Hlo *x = draft->instructions.at[i];
    Hlo **operands = ARENA_ARRAY(b->arena, Hlo *, x->operand_count);
    for (int k = 0; k < x->operand_count; ++k) {
      const Hlo *read = x->operands[k];
      operands[k] = hlo_computation_holds(draft, read) ? copies[read->position]
                    : read->opcode == HLO_CONSTANT ? hlo_clone(b, read, NULL)
                                                   : elements[capture_position(flow, state, read)];
    }
    if (x == draft->root) {
      for (int k = 0; k < x->operand_count; ++k) elements[k] = operands[k];
    } else {
      copies[i] =
          x->opcode == HLO_PARAMETER ? elements[x->attributes.number] : hlo_clone(b, x, operands);
    }
  }
  return elements;
}

static HloComputation *over_tuple(const Flow *flow, const char *name, const HloComputation *draft,
                                  const Hlo *tuple, int result_count) {
  HloBuilder b = hlo_nested_builder(flow->builder, name);
  return hlo_finish(&b, hlo_tuple(&b, copy_draft(flow, &b, draft, tuple), result_count));
}

static void set_variables(Flow *flow, Hlo *tuple) {
  for (int i = 0; i < flow->count; ++i)
    *flow->variables[i] = hlo_get_tuple_element(flow->builder, tuple, i);
  flow->outer = NULL;
}

void flow_end_loop(Flow *flow) {
  const HloComputation *draft = end_block(flow);
  Hlo *state = initial_tuple(flow, draft);
  if (!hlo_failed(flow->builder)) {
    HloBuilder b = hlo_nested_builder(flow->builder, "condition");
    HloComputation *condition = hlo_finish(&b, copy_draft(flow, &b, flow->condition, state)[0]);
    HloComputation *body = over_tuple(flow, "body", draft, state, state->operand_count);
    state = hlo_while(flow->builder, state, condition, body);
  }
  set_variables(flow, state);
}

void flow_end_branch(Flow *flow, Hlo *predicate) {
  HloBuilder *b = flow->builder;
  const HloComputation *draft = end_block(flow);
  Hlo *state = initial_tuple(flow, draft);
  if (!hlo_failed(b)) {
    Hlo *unchanged = hlo_tuple(b, flow->initial, flow->count);
    HloComputation *branches[2] = {over_tuple(flow, "branch", draft, state, flow->count)};
    branches[1] = over_tuple(flow, "branch", NULL, unchanged, flow->count);
    state = hlo_conditional(b, predicate, branches, (Hlo *[]){state, unchanged}, 2);
  }
  set_variables(flow, state);
}
