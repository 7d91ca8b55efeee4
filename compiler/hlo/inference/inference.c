#include "compiler/hlo/inference/inference.h"

#include "compiler/hlo/attribute_lists.h"
#include "compiler/hlo/inference/rules.h"
#include "compiler/hlo/saturating.h"

static const struct {
  InferenceRule *infer;
  int callees;
} RULES[HLO_OPCODE_COUNT] = {
    [HLO_BATCH_NORM_GRAD] = {infer_batch_norm, 0},
    [HLO_BATCH_NORM_INFERENCE] = {infer_batch_norm, 0},
    [HLO_BATCH_NORM_TRAINING] = {infer_batch_norm, 0},
    [HLO_BITCAST_CONVERT] = {infer_bitcast_convert, 0},
    [HLO_BROADCAST] = {infer_broadcast, 0},
    [HLO_CALL] = {infer_call, 1},
    [HLO_CHOLESKY] = {infer_cholesky, 0},
    [HLO_CONCATENATE] = {infer_concatenate, 0},
    [HLO_CONDITIONAL] = {infer_conditional, HLO_VARIADIC},
    [HLO_CONSTANT] = {infer_constant, 0},
    [HLO_CONVOLUTION] = {infer_convolution, 0},
    [HLO_COPY] = {infer_copy, 0},
    [HLO_DECOMPOSE] = {infer_decompose, 0},
    [HLO_DOT] = {infer_dot, 0},
    [HLO_DYNAMIC_SLICE] = {infer_dynamic_slice, 0},
    [HLO_DYNAMIC_UPDATE_SLICE] = {infer_dynamic_update_slice, 0},
    [HLO_FFT] = {infer_fft, 0},
    [HLO_FFT_STEP] = {infer_fft_step, 0},
    [HLO_FUSION] = {infer_call, 1},
    [HLO_GATHER] = {infer_gather, 0},
    [HLO_GET_TUPLE_ELEMENT] = {infer_get_tuple_element, 0},
    [HLO_IOTA] = {infer_iota, 0},
    [HLO_MAP] = {infer_map, 1},
    [HLO_PAD] = {infer_pad, 0},
    [HLO_PARAMETER] = {infer_parameter, 0},
    [HLO_REDUCE] = {infer_reduce, 1},
    [HLO_REDUCE_PREFIX] = {infer_reduce_prefix, 1},
    [HLO_REDUCE_WINDOW] = {infer_reduce_window, 1},
    [HLO_RESHAPE] = {infer_reshape, 0},
    [HLO_REVERSE] = {infer_reverse, 0},
    [HLO_SCATTER] = {infer_scatter, 1},
    [HLO_SELECT_AND_SCATTER] = {infer_select_and_scatter, 2},
    [HLO_SLICE] = {infer_slice, 0},
    [HLO_SORT] = {infer_sort, 1},
    [HLO_TRANSPOSE] = {infer_transpose, 0},
    [HLO_TRIANGULAR_SOLVE] = {infer_triangular_solve, 0},
    [HLO_TUPLE_OP] = {infer_tuple, 0},
    [HLO_WHILE] = {infer_while, 2},
    [HLO_WIDEN] = {infer_widen, 0},
};

static const char *array_fault(Arena *arena, const Dims *dims) {
  if (dims->overflowed)
    return arena_printf(arena, "an array has at most %d dimensions", HLO_MAX_RANK);
  int64_t elements = 1;  // Leaves out zeros, so that the strides of an empty array are safe too.
  for (int i = 0; i < dims->count; ++i) {
    if (dims->at[i] < 0)
      return arena_printf(arena, "%s has a negative size", dims_string(arena, *dims));
    if (dims->at[i] > 0) elements = saturating_multiply(elements, dims->at[i]);
  }
  if (elements <= HLO_MAX_ELEMENTS) return NULL;
  return arena_printf(arena, "%s has too many elements: the limit is 2^40",
                      dims_string(arena, *dims));
}

const char *hlo_shape_fault(Arena *arena, const HloShape *shape) {
  if (shape->type >= HLO_TYPE_COUNT) return "there is no such element type";
  if (shape->type != HLO_TUPLE) return array_fault(arena, &shape->dims);
  const char *fault = shape->dims.count > 0 ? "a tuple has no dimensions" : NULL;
  for (int i = 0; i < shape->element_count && fault == NULL; ++i) {
    fault = hlo_shape_fault(arena, &shape->elements[i]);
  }
  return fault;
}

static bool check_operands(Inference *in) {
  const int arity = hlo_opcode_arity(in->instruction->opcode);
  const HloKind kinds = hlo_opcode_operand_kinds(in->instruction->opcode);
  REQUIRE(in, arity == HLO_VARIADIC || arity == in->count, "it takes %d operands, not %d", arity,
          in->count);
  if (kinds == HLO_KIND_NONE) return true;
  REQUIRE(in, in->count > 0, "it needs an operand");
  for (int i = 0; i < in->count; ++i) {
    REQUIRE(in, hlo_type(in->operands[i]) != HLO_TUPLE, "operand %d is a tuple", i);
  }
  const HloType type = hlo_type(in->operands[0]);
  REQUIRE(in, hlo_type_is(type, kinds), "it is not defined for %s", hlo_type_name(type));
  return true;
}

static bool check_callees(Inference *in) {
  const Hlo *x = in->instruction;
  const int count = RULES[x->opcode].callees;
  REQUIRE(in, count == HLO_VARIADIC || count == x->callee_count, "it calls %d computations, not %d",
          count, x->callee_count);
  for (int i = 0; i < x->callee_count; ++i) {
    REQUIRE(in, x->callees[i] != NULL && x->callees[i]->root != NULL, "callee %d is unfinished", i);
  }
  return true;
}

static bool check_attribute_lists(Inference *in) {
  const HloAttributeLists lists = hlo_attribute_lists(in->instruction);
  for (int i = 0; i < lists.count; ++i) {
    const Dims *list = lists.at[i];
    REQUIRE(in, !list->overflowed, "an array has at most %d dimensions", HLO_MAX_RANK);
    for (int k = 0; k < list->count; ++k) {
      REQUIRE(in, list->at[k] >= -HLO_MAX_ELEMENTS && list->at[k] <= HLO_MAX_ELEMENTS,
              "%" PRId64 " is out of range", list->at[k]);
    }
  }
  return true;
}

// "add(f32[2], f32[3]): " and the fault.
static const char *describe_fault(const Inference *in) {
  enum { SHOWN_OPERANDS = 6 };
  Text text = {.arena = in->arena};
  text_printf(&text, "%s(", hlo_opcode_name(in->instruction->opcode));
  for (int i = 0; i < in->count && i < SHOWN_OPERANDS; ++i) {
    if (i > 0) text_append(&text, ", ");
    hlo_shape_print(&text, &in->operands[i]->shape, false);
  }
  text_printf(&text, "%s): %s", in->count > SHOWN_OPERANDS ? ", ..." : "", in->fault);
  return text_string(&text);
}

const char *hlo_infer_shape(Arena *arena, const Hlo *instruction, HloShape *shape) {
  Inference in = {.arena = arena,
                  .instruction = instruction,
                  .operands = instruction->operands,
                  .count = instruction->operand_count,
                  .result = instruction->shape};
  InferenceRule *infer = hlo_opcode_is(instruction->opcode, HLO_ELEMENTWISE)
                             ? infer_elementwise
                             : RULES[instruction->opcode].infer;
  if (check_operands(&in) && check_callees(&in) && check_attribute_lists(&in) && infer(&in)) {
    in.fault = hlo_shape_fault(arena, &in.result);
  }
  if (in.fault != NULL) return describe_fault(&in);
  *shape = in.result;
  return NULL;
}
