// HLO has no side effects, so a run that fails goes on to the end with sizes that are safe, and
// then reports the worst of its faults. While importing, a check is only a mark on the value that
// needs it. Afterwards the marks that are still live are gathered, through loops and branches.
#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/tracker.h"

static Hlo *mark(HloBuilder *b, const char *name, Hlo **operands, int count) {
  HloBuilder nested = hlo_nested_builder(b, name);
  for (int k = 0; k < count; k++) hlo_parameter(&nested, operands[k]->shape);
  if (hlo_failed(b)) return operands[0];
  HloComputation *callee = hlo_finish(&nested, nested.computation->parameters.at[0]);
  const HloSizes sizes = sizes_of(operands[0]);
  return build_with_sizes(
      b, &(Hlo){.opcode = HLO_CALL, .operand_count = count, .callees = &callee, .callee_count = 1},
      operands, &sizes);
}

Hlo *fault_unless(HloBuilder *b, Hlo *holds, KilnSizeFault fault) {
  if (size_is(b, holds, 1)) return NULL;
  if (size_is(b, holds, 0)) {
    return hlo_fail(b, fault == KILN_SIZE_IS_PAST_BOUND ? "its size is always past its bound"
                                                        : "its sizes can never fit together");
  }
  return hlo_select(b, holds, hlo_scalar_int(b, HLO_S32, 0), hlo_scalar_int(b, HLO_S32, fault));
}

Hlo *checked(HloBuilder *b, Hlo *x, Hlo *fault) {
  if (!fault) return x;
  tracker_of(b)->has_checks = true;
  return mark(b, HLO_SIZE_CHECK, HLO_LIST(x, fault));
}

Hlo *given_size(HloBuilder *b, int number) {
  return mark(b, HLO_GIVEN_SIZE, HLO_LIST(hlo_scalar_int(b, HLO_S32, number)));
}

static bool has_checks(const HloComputation *computation) {
  for (int i = 0; i < computation->instructions.count; i++) {
    const Hlo *x = computation->instructions.at[i];
    if (hlo_is_size_check(x)) return true;
    for (int k = 0; k < x->callee_count; k++) {
      if (has_checks(x->callees[k])) return true;
    }
  }
  return false;
}

static void raise_fault(HloBuilder *b, Hlo **fault, Hlo *other) {
  *fault = *fault ? hlo_max(b, *fault, other) : other;
}

static Hlo *or_no_fault(HloBuilder *b, Hlo *fault) {
  return fault ? fault : hlo_scalar_int(b, HLO_S32, 0);
}

static Hlo *split_off_fault(HloBuilder *b, Hlo *pair, Hlo **fault) {
  raise_fault(b, fault, hlo_get_tuple_element(b, pair, 1));
  return hlo_get_tuple_element(b, pair, 0);
}

// A condition gives only its answer, so its checks are made again in the body and after the loop.
static Hlo *checked_while(HloBuilder *b, const Hlo *loop, Hlo *state, Hlo **fault) {
  const HloComputation *condition = loop->callees[0];
  Hlo *initial = hlo_tuple(b, HLO_LIST(state, or_no_fault(b, NULL)));

  HloBuilder test = hlo_nested_builder(b, "condition");
  Hlo *inner = NULL;
  state = split_off_fault(&test, hlo_parameter(&test, initial->shape), &inner);
  hlo_finish(&test, inline_checked(&test, condition, &state, NULL, &inner));

  HloBuilder step = hlo_nested_builder(b, "body");
  inner = NULL;
  state = split_off_fault(&step, hlo_parameter(&step, initial->shape), &inner);
  inline_checked(&step, condition, &state, NULL, &inner);
  state = inline_checked(&step, loop->callees[1], &state, NULL, &inner);
  hlo_finish(&step, hlo_tuple(&step, HLO_LIST(state, inner)));

  Hlo prototype = *loop;
  prototype.callees = (HloComputation *[]){test.computation, step.computation};
  state = split_off_fault(b, hlo_clone(b, &prototype, &initial), fault);
  inline_checked(b, condition, &state, NULL, fault);
  return state;
}

static Hlo *checked_conditional(HloBuilder *b, const Hlo *x, Hlo **operands, Hlo **fault) {
  Hlo prototype = *x;
  prototype.callees = ARENA_ARRAY(b->arena, HloComputation *, x->callee_count);
  for (int k = 0; k < x->callee_count; k++) {
    HloBuilder branch = hlo_nested_builder(b, "branch");
    Hlo *argument = hlo_parameter(&branch, operands[k + 1]->shape), *inner = NULL;
    Hlo *result = inline_checked(&branch, x->callees[k], &argument, NULL, &inner);
    prototype.callees[k] =
        hlo_finish(&branch, hlo_tuple(&branch, HLO_LIST(result, or_no_fault(&branch, inner))));
  }
  return split_off_fault(b, hlo_clone(b, &prototype, operands), fault);
}

static Hlo *copy_checked(HloBuilder *b, const Hlo *x, Hlo **operands, Hlo *state, Hlo **fault) {
  if (hlo_is_size_check(x)) {
    raise_fault(b, fault, operands[1]);
    return operands[0];
  }
  if (hlo_is_given_size(x)) {
    const int64_t slot =
        KILN_FIRST_GIVEN_SIZE + hlo_literal_get_int(x->operands[0]->attributes.literal, 0);
    return hlo_reshape(b, hlo_slice_in_dim(b, state, 0, slot, slot + 1), NO_DIMS);
  }
  bool calls_checks = false;
  for (int k = 0; k < x->callee_count; k++) calls_checks |= has_checks(x->callees[k]);
  if (!calls_checks) return hlo_clone(b, x, operands);
  return x->opcode == HLO_WHILE ? checked_while(b, x, operands[0], fault)
                                : checked_conditional(b, x, operands, fault);
}

Hlo *inline_checked(HloBuilder *b, const HloComputation *computation, Hlo *const *arguments,
                    Hlo *state, Hlo **fault) {
  Arena *scratch = arena_create();
  Hlo **copies = ARENA_ARRAY(scratch, Hlo *, computation->instructions.count);
  for (int i = 0; i < computation->instructions.count; i++) {
    const Hlo *x = computation->instructions.at[i];
    Hlo **operands = ARENA_ARRAY(scratch, Hlo *, x->operand_count);
    for (int k = 0; k < x->operand_count; k++) operands[k] = copies[x->operands[k]->position];
    b->source = x->source;
    copies[i] = x->opcode == HLO_PARAMETER ? arguments[x->attributes.number]
                                           : copy_checked(b, x, operands, state, fault);
  }
  Hlo *root = copies[computation->root->position];
  arena_destroy(scratch);
  return root;
}
