#include <inttypes.h>

#include "compiler/hlo/builder/operation.h"

Hlo *hlo_tuple(HloBuilder *b, Hlo *const *elements, int count) {
  return BUILD(b, HLO_TUPLE_OP, OPERAND_LIST(elements, count));
}

Hlo *hlo_get_tuple_element(HloBuilder *b, Hlo *tuple, int64_t index) {
  return BUILD(b, HLO_GET_TUPLE_ELEMENT, OPERANDS(tuple), .attributes.number = index);
}

Hlo *hlo_call(HloBuilder *b, HloComputation *callee, Hlo *const *arguments, int count) {
  return BUILD(b, HLO_CALL, OPERAND_LIST(arguments, count), CALLEES(callee));
}

Hlo *hlo_while(HloBuilder *b, Hlo *initial, HloComputation *condition, HloComputation *body) {
  return BUILD(b, HLO_WHILE, OPERANDS(initial), CALLEES(condition, body), .attributes.number = -1);
}

Hlo *hlo_conditional(HloBuilder *b, Hlo *selector, HloComputation *const *branches,
                     Hlo *const *arguments, int count) {
  Hlo **operands = hlo_joined_operands(b, HLO_LIST(selector), arguments, count);
  return BUILD(b, HLO_CONDITIONAL, OPERAND_LIST(operands, 1 + count),
               .callees = (HloComputation **)branches, .callee_count = count);
}

// A counted loop's tuple is its counter and then its state.
static Hlo *pack_loop(HloBuilder *b, Hlo *counter, Hlo *const *state, int count) {
  return hlo_tuple(b, hlo_joined_operands(b, HLO_LIST(counter), state, count), 1 + count);
}

static void unpack_state(HloBuilder *b, Hlo *tuple, Hlo **state, int count) {
  for (int i = 0; i < count; ++i) state[i] = hlo_get_tuple_element(b, tuple, 1 + i);
}

static HloComputation *counter_below(HloBuilder *parent, HloShape shape, int64_t trips) {
  HloBuilder b = hlo_nested_builder(parent, "condition");
  Hlo *counter = hlo_get_tuple_element(&b, hlo_parameter(&b, shape), 0);
  return hlo_finish(&b, hlo_compare(&b, HLO_LT, counter, hlo_scalar_int(&b, HLO_S32, trips)));
}

void hlo_for(HloBuilder *b, int64_t trips, Hlo **state, int count, HloLoopBody *body,
             const void *context) {
  if (trips > INT32_MAX) hlo_fail(b, "a loop of %" PRId64 " trips is too long", trips);
  if (trips <= 0 || hlo_failed(b)) return;
  Hlo *initial = pack_loop(b, hlo_scalar_int(b, HLO_S32, 0), state, count);

  HloBuilder step = hlo_nested_builder(b, "body");
  Hlo *tuple = hlo_parameter(&step, initial->shape);
  Hlo *counter = hlo_get_tuple_element(&step, tuple, 0);
  unpack_state(&step, tuple, state, count);
  body(&step, counter, state, context);
  Hlo *next = hlo_add(&step, counter, hlo_scalar_int(&step, HLO_S32, 1));
  hlo_finish(&step, pack_loop(&step, next, state, count));

  HloComputation *condition = counter_below(b, initial->shape, trips);
  Hlo *loop = BUILD(b, HLO_WHILE, OPERANDS(initial), CALLEES(condition, step.computation),
                    .attributes.number = trips);
  unpack_state(b, loop, state, count);
}
