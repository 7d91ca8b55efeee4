// The evaluator's walk over a computation, and control flow.
#include "compiler/hlo/evaluator.h"

#include "compiler/hlo/evaluator_internal.h"
#include "compiler/hlo/routine.h"

static HloLiteral *evaluate_computation(const HloComputation *computation,
                                        HloLiteral *const *arguments);

static HloLiteral *evaluate_tuple(const Hlo *instruction, HloLiteral *const *operands) {
  for (int i = 0; i < instruction->operand_count; i++) hlo_literal_retain(operands[i]);
  return hlo_literal_tuple(operands, instruction->operand_count);
}

static HloLiteral *evaluate_while(const Hlo *loop, HloLiteral *const *operands) {
  HloLiteral *state = hlo_literal_retain(operands[0]);
  while (apply_predicate(loop->callees[0], (HloLiteral *[]){hlo_literal_retain(state)})) {
    state = apply_computation(loop->callees[1], &state);
  }
  return state;
}

static HloLiteral *evaluate_conditional(const Hlo *conditional, HloLiteral *const *operands) {
  int64_t branch = hlo_literal_get_int(operands[0], 0);
  if (operands[0]->shape.type == HLO_PRED) branch = !branch;
  if (branch < 0 || branch >= conditional->callee_count) branch = conditional->callee_count - 1;
  return evaluate_computation(conditional->callees[branch], &operands[1 + branch]);
}

static HloLiteral *evaluate_instruction(const Hlo *x, HloLiteral *const *operands) {
  static Evaluator *const evaluators[HLO_OPCODE_COUNT] = {
      [HLO_BATCH_NORM_GRAD] = evaluate_batch_norm_grad,
      [HLO_BATCH_NORM_INFERENCE] = evaluate_batch_norm_inference,
      [HLO_BATCH_NORM_TRAINING] = evaluate_batch_norm_training,
      [HLO_BROADCAST] = evaluate_broadcast,
      [HLO_CHOLESKY] = evaluate_routine,
      [HLO_CONCATENATE] = evaluate_concatenate,
      [HLO_CONDITIONAL] = evaluate_conditional,
      [HLO_CONVOLUTION] = evaluate_convolution,
      [HLO_DECOMPOSE] = evaluate_routine,
      [HLO_DOT] = evaluate_dot,
      [HLO_DYNAMIC_SLICE] = evaluate_dynamic_slice,
      [HLO_DYNAMIC_UPDATE_SLICE] = evaluate_dynamic_update_slice,
      [HLO_FFT_STEP] = evaluate_fft_step,
      [HLO_GATHER] = evaluate_gather,
      [HLO_IOTA] = evaluate_iota,
      [HLO_MAP] = evaluate_map,
      [HLO_PAD] = evaluate_pad,
      [HLO_REDUCE] = evaluate_reduce,
      [HLO_REDUCE_PREFIX] = evaluate_reduce_prefix,
      [HLO_REDUCE_WINDOW] = evaluate_reduce_window,
      [HLO_REVERSE] = evaluate_reverse,
      [HLO_SCATTER] = evaluate_scatter,
      [HLO_SELECT_AND_SCATTER] = evaluate_select_and_scatter,
      [HLO_SLICE] = evaluate_slice,
      [HLO_SORT] = evaluate_sort,
      [HLO_TRIANGULAR_SOLVE] = evaluate_routine,
      [HLO_TUPLE_OP] = evaluate_tuple,
      [HLO_WHILE] = evaluate_while,
      [HLO_WIDEN] = evaluate_widen,
  };
  const bool only_moves = x->opcode == HLO_RESHAPE || x->opcode == HLO_COPY ||
                          x->opcode == HLO_TRANSPOSE || x->opcode == HLO_TUPLE_OP;
  for (int i = 0; i < x->operand_count && !only_moves; i++) hlo_literal_align(operands[i]);
  if (hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) return evaluate_elementwise(x, operands);
  switch (x->opcode) {
    case HLO_BITCAST_CONVERT:
      return hlo_literal_from(hlo_type(x), hlo_dims(x), operands[0]->data);
    case HLO_CALL:
    case HLO_FUSION:
      return evaluate_computation(x->callees[0], operands);
    case HLO_CONSTANT:
      return hlo_literal_retain(x->attributes.literal);
    case HLO_COPY:
      return hlo_literal_retain(operands[0]);
    case HLO_GET_TUPLE_ELEMENT:
      return hlo_literal_retain(operands[0]->elements[x->attributes.number]);
    case HLO_RESHAPE:
      return hlo_literal_view(operands[0], hlo_dims(x));
    case HLO_TRANSPOSE:
      return literal_transpose(operands[0], x->dimensions);
    default:
      return evaluators[x->opcode](x, operands);
  }
}

typedef struct Slot {
  HloLiteral *value;
  int pending_uses;
} Slot;

// Counts only the uses that the root depends on. Returns the length of the longest operand list.
static int count_uses(const HloComputation *computation, Slot *slots) {
  int most_operands = 0;
  slots[computation->root->position].pending_uses = 1;
  for (int i = computation->instructions.count - 1; i >= 0; i--) {
    const Hlo *x = computation->instructions.at[i];
    if (slots[i].pending_uses == 0) continue;
    for (int k = 0; k < x->operand_count; k++) slots[x->operands[k]->position].pending_uses++;
    if (x->operand_count > most_operands) most_operands = x->operand_count;
  }
  return most_operands;
}

static HloLiteral *evaluate_computation(const HloComputation *computation,
                                        HloLiteral *const *arguments) {
  Slot *slots = HEAP_ARRAY(Slot, computation->instructions.count);
  HloLiteral **operands = HEAP_ARRAY(HloLiteral *, count_uses(computation, slots));
  for (int i = 0; i < computation->instructions.count; i++) {
    const Hlo *x = computation->instructions.at[i];
    if (slots[i].pending_uses == 0) continue;
    for (int k = 0; k < x->operand_count; k++) operands[k] = slots[x->operands[k]->position].value;
    slots[i].value = x->opcode == HLO_PARAMETER
                         ? hlo_literal_retain(arguments[x->attributes.number])
                         : evaluate_instruction(x, operands);
    for (int k = 0; k < x->operand_count; k++) {
      if (--slots[x->operands[k]->position].pending_uses == 0) hlo_literal_release(operands[k]);
    }
  }
  HloLiteral *result = slots[computation->root->position].value;
  free(operands);
  free(slots);
  return result;
}

HloLiteral *apply_computation(const HloComputation *computation, HloLiteral **arguments) {
  HloLiteral *result = evaluate_computation(computation, arguments);
  for (int i = 0; i < computation->parameters.count; i++) hlo_literal_release(arguments[i]);
  return result;
}

bool apply_predicate(const HloComputation *computation, HloLiteral **arguments) {
  HloLiteral *result = apply_computation(computation, arguments);
  bool holds = hlo_literal_get_int(result, 0) != 0;
  hlo_literal_release(result);
  return holds;
}

static bool can_evaluate_computation(const HloComputation *computation) {
  for (int i = 0; i < computation->instructions.count; i++) {
    if (!hlo_can_evaluate(computation->instructions.at[i])) return false;
  }
  return true;
}

bool hlo_can_evaluate(const Hlo *instruction) {
  for (int i = 0; i < instruction->callee_count; i++) {
    if (!can_evaluate_computation(instruction->callees[i])) return false;
  }
  if (hlo_is_linear_algebra(instruction)) return hlo_has_routine(instruction);
  return instruction->opcode != HLO_FFT;
}

HloLiteral *hlo_evaluate(const HloComputation *computation, HloLiteral *const *arguments) {
  if (!can_evaluate_computation(computation)) return NULL;
  return evaluate_computation(computation, arguments);
}

HloLiteral *hlo_evaluate_instruction(const Hlo *instruction, HloLiteral *const *operands) {
  if (instruction->opcode == HLO_PARAMETER || !hlo_can_evaluate(instruction)) return NULL;
  return evaluate_instruction(instruction, operands);
}
