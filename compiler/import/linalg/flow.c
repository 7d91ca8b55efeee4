// A block is first built as a draft, whose parameters are the variables and whose operands may lie
// outside it. At its end, it is copied into a computation over one tuple: the variables, and then
// whatever it read from outside. In the copy a complex array is two real ones, which vectors suit.
#include "compiler/import/linalg/flow.h"

#include "compiler/hlo/formula.h"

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

static bool is_complex(const Hlo *x) { return hlo_type_is(hlo_type(x), HLO_KIND_COMPLEX); }

static Hlo *tuple_of_parts(HloBuilder *b, Hlo *const *values, int count) {
  HloVector parts = {0};
  for (int i = 0; i < count; ++i) {
    Hlo *real = hlo_real(b, values[i]);
    VECTOR_PUSH(b->arena, &parts, real);
    if (!is_complex(values[i])) continue;
    Hlo *imag = hlo_imag(b, values[i]);
    VECTOR_PUSH(b->arena, &parts, imag);
  }
  return hlo_tuple(b, parts.at, parts.count);
}

static Hlo **values_of_parts(HloBuilder *b, Hlo *tuple, Hlo *const *like, int count) {
  Hlo **values = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0, part = 0; i < count; ++i) {
    values[i] = hlo_get_tuple_element(b, tuple, part++);
    if (is_complex(like[i]))
      values[i] = hlo_binary(b, HLO_COMPLEX, values[i], hlo_get_tuple_element(b, tuple, part++));
  }
  return values;
}

static bool only_moves(const Hlo *x) {
  switch (x->opcode) {
    case HLO_BROADCAST:
    case HLO_CONCATENATE:
    case HLO_DYNAMIC_SLICE:
    case HLO_DYNAMIC_UPDATE_SLICE:
    case HLO_PAD:
    case HLO_RESHAPE:
    case HLO_SELECT:
    case HLO_SLICE:
    case HLO_TRANSPOSE:
      return true;
    default:
      return false;
  }
}

// The passes take complex arithmetic apart, but would move whole numbers.
static Hlo *copy_by_parts(HloBuilder *b, const Hlo *x, Hlo *const *operands) {
  if (!is_complex(x) || !only_moves(x)) return hlo_clone(b, x, operands);
  Hlo prototype = *x, *parts[2];
  prototype.shape.type = hlo_type_component(hlo_type(x));
  prototype.operands = ARENA_ARRAY(b->arena, Hlo *, x->operand_count);
  for (int part = 0; part < 2; ++part) {
    for (int k = 0; k < x->operand_count; ++k) {
      Hlo *z = operands[k];
      prototype.operands[k] = part == 1 && is_complex(z) ? hlo_imag(b, z) : hlo_real(b, z);
    }
    parts[part] = hlo_build(b, &prototype);
  }
  return hlo_binary(b, HLO_COMPLEX, parts[0], parts[1]);
}

// Or -1. It is past the variables, whose first values may also be read for themselves.
static int capture_position(const Flow *flow, HloVector state, const Hlo *x) {
  for (int i = flow->count; i < state.count; ++i) {
    if (state.at[i] == x) return i;
  }
  return -1;
}

static HloVector initial_state(const Flow *flow, const HloComputation *body) {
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
  return state;
}

// Returns the state, with the draft's results in place of its first values.
static Hlo **copy_draft(const Flow *flow, HloBuilder *b, const HloComputation *draft,
                        HloVector state, const Hlo *tuple) {
  Hlo **elements = values_of_parts(b, hlo_parameter(b, tuple->shape), state.at, state.count);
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
      copies[i] = x->opcode == HLO_PARAMETER ? elements[x->attributes.number]
                                             : copy_by_parts(b, x, operands);
    }
  }
  return elements;
}

static HloComputation *over_tuple(const Flow *flow, const char *name, const HloComputation *draft,
                                  HloVector state, const Hlo *tuple, int result_count) {
  HloBuilder b = hlo_nested_builder(flow->builder, name);
  Hlo **results = copy_draft(flow, &b, draft, state, tuple);
  return hlo_finish(&b, tuple_of_parts(&b, results, result_count));
}

static void set_variables(Flow *flow, Hlo *tuple) {
  Hlo **values = values_of_parts(flow->builder, tuple, flow->initial, flow->count);
  for (int i = 0; i < flow->count; ++i) *flow->variables[i] = values[i];
  flow->outer = NULL;
}

void flow_end_loop(Flow *flow) {
  const HloComputation *draft = end_block(flow);
  const HloVector state = initial_state(flow, draft);
  Hlo *tuple = tuple_of_parts(flow->builder, state.at, state.count);
  if (!hlo_failed(flow->builder)) {
    HloBuilder b = hlo_nested_builder(flow->builder, "condition");
    hlo_finish(&b, copy_draft(flow, &b, flow->condition, state, tuple)[0]);
    HloComputation *body = over_tuple(flow, "body", draft, state, tuple, state.count);
    tuple = hlo_while(flow->builder, tuple, b.computation, body);
  }
  set_variables(flow, tuple);
}

void flow_end_branch(Flow *flow, Hlo *predicate) {
  HloBuilder *b = flow->builder;
  const HloComputation *draft = end_block(flow);
  const HloVector state = initial_state(flow, draft);
  const HloVector variables = {.at = flow->initial, .count = flow->count};
  Hlo *tuple = tuple_of_parts(b, state.at, state.count);
  if (!hlo_failed(b)) {
    Hlo *unchanged = tuple_of_parts(b, variables.at, variables.count);
    HloComputation *branches[2] = {over_tuple(flow, "branch", draft, state, tuple, flow->count)};
    branches[1] = over_tuple(flow, "branch", NULL, variables, unchanged, flow->count);
    tuple = hlo_conditional(b, predicate, branches, (Hlo *[]){tuple, unchanged}, 2);
  }
  set_variables(flow, tuple);
}
