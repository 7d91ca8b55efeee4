// Loops and branches. A region may read values from around it, but a computation has only its
// parameter. So that is a tuple which also holds those values, and lastly the run's fault if the
// module has callbacks.
#include "compiler/import/stablehlo/importer.h"

// A region as a computation whose root is still to come.
typedef struct Callee {
  HloBuilder builder;
  HloVector elements;  // Of its parameter.
  HloVector results;
  Hlo *fault;  // At its end. Null if the module has no callbacks.
  bool may_fail;
} Callee;

static void append(Arena *arena, HloVector *list, HloVector more) {
  for (int i = 0; i < more.count; ++i) VECTOR_PUSH(arena, list, more.at[i]);
}

static Hlo *pack(ShloImporter *m, ShloOp *op, HloVector *values) {
  if (m->has_callbacks) {
    VECTOR_PUSH(op->scratch, values,
                m->fault != NULL ? m->fault : hlo_scalar_int(op->builder, HLO_PRED, false));
  }
  return hlo_tuple(op->builder, values->at, values->count);
}

static Callee begin_callee(ShloOp *op, const char *name, const Hlo *tuple, int count) {
  Callee callee = {.builder = hlo_nested_builder(op->builder, name)};
  Hlo *parameter = hlo_parameter(&callee.builder, tuple->shape);
  for (int i = 0; i < count; ++i)
    VECTOR_PUSH(op->scratch, &callee.elements,
                hlo_get_tuple_element(&callee.builder, parameter, i));
  return callee;
}

static void lower_callee(ShloImporter *m, Callee *callee, const MlirRegion *region,
                         int first_capture) {
  const HloVector captures = shlo_instructions_of(m, region->captures);
  Hlo **elements = callee->elements.at,
      **own = captures.count > 0 ? elements + first_capture : NULL;
  for (int i = 0; i < captures.count; ++i)
    import_constants_link(m->constants, own[i], captures.at[i]);
  Hlo *outer = m->fault;
  Hlo *before = m->fault = m->has_callbacks ? elements[callee->elements.count - 1] : NULL;
  callee->results = shlo_lower_region(m, &callee->builder, region, elements, own);
  callee->fault = m->fault;
  callee->may_fail = m->fault != before;
  m->fault = outer;
}

static bool is_invariant(const MlirRegion *body, int index) {
  if (body->ops.count == 0) return false;
  const MlirValues returned = body->ops.at[body->ops.count - 1]->operands;
  return index < returned.count && returned.at[index] == body->arguments.at[index];
}

// Whether it counts in ones up to a constant, as a scan does, and so ends whatever its data.
static bool is_counted(ShloImporter *m, const Callee *condition, const Callee *body) {
  const Hlo *test = condition->results.at[0];
  if (test->opcode != HLO_COMPARE || test->attributes.comparison.direction != HLO_LT ||
      !hlo_type_is(hlo_type(test->operands[0]), HLO_KIND_INTEGER) || hlo_rank(test) != 0 ||
      import_constant_value(m->constants, test->operands[1]) == NULL) {
    return false;
  }
  for (int i = 0; i < body->results.count; ++i) {
    const Hlo *next = body->results.at[i];
    if (condition->elements.at[i] != test->operands[0] || next->opcode != HLO_ADD ||
        next->operands[0] != body->elements.at[i]) {
      continue;
    }
    const HloLiteral *step = import_constant_value(m->constants, next->operands[1]);
    return step != NULL && hlo_literal_get_int(step, 0) == 1;
  }
  return false;
}

// The data of a run that has failed mean nothing, and might never let the loop end.
static Hlo *continues(ShloImporter *m, Callee *condition, const Callee *body) {
  HloBuilder *b = &condition->builder;
  const bool may_have_failed = m->fault != NULL || body->may_fail;
  if (!condition->may_fail && (!may_have_failed || is_counted(m, condition, body)))
    return condition->results.at[0];
  return hlo_and(b, condition->results.at[0], hlo_not(b, condition->fault));
}

// The loop's tuple is its operands, then what the condition captures, then what the body does.
void shlo_lower_while(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  HloBuilder *b = op->builder;
  const int count = op->operands.count;
  MlirRegion *const *regions = source->regions.at;
  if (source->regions.count != 2 || regions[0]->arguments.count != count ||
      regions[1]->arguments.count != count) {
    hlo_fail(b, "it needs two regions, with an argument for each operand");
    return;
  }
  HloVector state = op->operands;
  int first_capture[2];
  for (int k = 0; k < 2; ++k) {
    first_capture[k] = state.count;
    append(op->scratch, &state, shlo_instructions_of(m, regions[k]->captures));
  }
  Hlo *initial = pack(m, op, &state);
  Callee callees[2], *condition = &callees[0], *body = &callees[1];
  for (int k = 0; k < 2; ++k) {
    callees[k] = begin_callee(op, k == 0 ? "condition" : "body", initial, state.count);
    for (int i = 0; i < count; ++i) {
      if (is_invariant(regions[1], i))
        import_constants_link(m->constants, callees[k].elements.at[i], state.at[i]);
    }
    lower_callee(m, &callees[k], regions[k], first_capture[k]);
  }
  if (condition->results.count != 1 || body->results.count != count)
    hlo_fail(b, "its condition must give one result, and its body one for each operand");
  if (hlo_failed(b)) return;
  HloComputation *test = hlo_finish(&condition->builder, continues(m, condition, body));
  HloVector next = body->results;
  for (int i = count; i < state.count; ++i) VECTOR_PUSH(op->scratch, &next, body->elements.at[i]);
  if (m->has_callbacks) next.at[next.count - 1] = body->fault;
  Hlo *loop = hlo_while(b, initial, test,
                        hlo_finish(&body->builder, hlo_tuple(&body->builder, next.at, next.count)));
  for (int i = 0; i < count; ++i) {
    shlo_add_result(op, hlo_get_tuple_element(b, loop, i));
    if (is_invariant(regions[1], i))
      import_constants_link(m->constants, op->results.at[i], state.at[i]);
  }
  if (body->may_fail) m->fault = hlo_get_tuple_element(b, loop, state.count - 1);
  // A condition gives only its answer, so the failure that ended the loop is found again.
  if (condition->may_fail) {
    shlo_lower_region(m, b, regions[0], op->results.at,
                      shlo_instructions_of(m, regions[0]->captures).at);
  }
}

// As a case's index.
static int branch_taken(const HloLiteral *selector, int count) {
  const int64_t value = hlo_literal_get_int(selector, 0);
  if (selector->shape.type == HLO_PRED) return value ? 0 : 1;
  return value >= 0 && value < count ? (int)value : count - 1;
}

static Hlo *takes_first_branch(HloBuilder *b, Hlo *selector) {
  if (hlo_type(selector) == HLO_PRED) return selector;
  return hlo_compare(b, HLO_EQ, selector, hlo_scalar_int(b, hlo_type(selector), 0));
}

static void lower_branch_in_place(ShloImporter *m, ShloOp *op, const MlirRegion *region) {
  op->results =
      shlo_lower_region(m, op->builder, region, NULL, shlo_instructions_of(m, region->captures).at);
}

// A check has two branches, of which one always fails. Its results mean nothing, so the other's
// serve for both, and the check is only a flag.
static bool lower_as_check(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  if (source->regions.count != 2) return false;
  HloBuilder *b = op->builder;
  const bool first_fails = shlo_always_fails(m, source->regions.at[0]);
  if (first_fails == shlo_always_fails(m, source->regions.at[1])) return false;
  Hlo *is_first = takes_first_branch(b, shlo_operand(op, 0));
  shlo_raise_fault(m, b, first_fails ? is_first : hlo_not(b, is_first));
  if (m->callbacks == STABLEHLO_DROP_CALLBACKS && m->kept_callback == NULL)
    m->kept_callback = b->source->node;
  lower_branch_in_place(m, op, source->regions.at[first_fails ? 1 : 0]);
  return true;
}

static void lower_branches(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  HloBuilder *b = op->builder;
  const int count = source->regions.count;
  HloComputation **branches = ARENA_ARRAY(op->scratch, HloComputation *, count);
  Hlo **arguments = ARENA_ARRAY(op->scratch, Hlo *, count);
  bool may_fail = false;
  for (int k = 0; k < count; ++k) {
    HloVector captures = shlo_instructions_of(m, source->regions.at[k]->captures);
    arguments[k] = pack(m, op, &captures);
    Callee branch = begin_callee(op, "branch", arguments[k], captures.count);
    lower_callee(m, &branch, source->regions.at[k], 0);
    may_fail |= branch.may_fail;
    if (m->has_callbacks) VECTOR_PUSH(op->scratch, &branch.results, branch.fault);
    branches[k] = hlo_finish(&branch.builder,
                             hlo_tuple(&branch.builder, branch.results.at, branch.results.count));
  }
  shlo_add_results(op, hlo_conditional(b, shlo_operand(op, 0), branches, arguments, count));
  if (!m->has_callbacks || hlo_failed(b)) return;
  op->results.count--;
  if (may_fail) m->fault = op->results.at[op->results.count];
}

// A branch that is never taken may be for another platform, or wrong for these shapes.
void shlo_lower_conditional(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  const int count = source->regions.count;
  const Hlo *selector = shlo_operand(op, 0);
  for (int k = 0; k < count; ++k) {
    if (source->regions.at[k]->arguments.count > 0)
      hlo_fail(op->builder, "a branch takes no arguments");
  }
  if (hlo_rank(selector) != 0 ||
      !(hlo_type(selector) == HLO_PRED ? count == 2 : hlo_type(selector) == HLO_S32 && count > 0)) {
    hlo_fail(op->builder, "it needs an i1 and two branches, or an i32 and at least one");
  }
  if (hlo_failed(op->builder)) return;
  const HloLiteral *known = import_constant_value(m->constants, selector);
  if (known != NULL) {
    lower_branch_in_place(m, op, source->regions.at[branch_taken(known, count)]);
  } else if (!lower_as_check(m, op, source)) {
    lower_branches(m, op, source);
  }
}
