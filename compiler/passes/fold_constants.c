// Evaluates what depends only on constants, unless the result is large or slow to get.
// Broadcasts and iotas stay as they are, and a uniform result becomes a broadcast. Narrow
// weights stay narrow.
#include <math.h>

#include "compiler/hlo/evaluator.h"
#include "compiler/hlo/widen.h"
#include "compiler/passes/narrow_arrays.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/passes/spread.h"

enum {
  SMALL_RESULT_ELEMENTS = 4096,  // May be stored whatever it is made from.
  MAX_GROWTH = 2,                // Otherwise: result elements for each stored operand element.
  BASE_WORK = 50000000,          // In steps of the evaluator, of a few nanoseconds each.
  WORK_PER_STORED_ELEMENT = 16,
};

typedef struct OperandSizes {
  double stored;    // Elements that constants hold.
  double largest;   // Of those constants.
  double expanded;  // Elements that evaluation would have to write out first.
} OperandSizes;

// Returns whether all operands are known.
static bool measure_operands(const Hlo *x, OperandSizes *sizes) {
  for (int k = 0; k < x->operand_count; k++) {
    const Hlo *operand = x->operands[k];
    if (hlo_is_weights(operand)) {
      sizes->stored += hlo_shape_elements(&operand->shape);
      sizes->largest = fmax(sizes->largest, hlo_shape_elements(&operand->shape));
      continue;
    }
    bool is_lazy = operand->opcode == HLO_BROADCAST || operand->opcode == HLO_IOTA ||
                   operand->opcode == HLO_TUPLE_OP;
    if (!is_lazy || !measure_operands(operand, sizes)) return false;
    sizes->expanded += hlo_shape_elements(&operand->shape);
  }
  return true;
}

static bool is_worth_folding(const Hlo *x) {
  OperandSizes sizes = {0};
  return measure_operands(x, &sizes) &&
         hlo_shape_elements(&x->shape) <= fmax(HLO_MOST_GROWN_ELEMENTS, sizes.largest) &&
         hlo_shape_elements(&x->shape) <= fmax(SMALL_RESULT_ELEMENTS, MAX_GROWTH * sizes.stored) &&
         sizes.expanded + hlo_evaluation_work(x) <=
             BASE_WORK + WORK_PER_STORED_ELEMENT * sizes.stored &&
         hlo_can_evaluate(x);
}

static Hlo *as_splat(HloBuilder *b, const HloLiteral *literal) {
  if (dims_product(literal->shape.dims) <= 1 || !hlo_literal_is_uniform(literal)) return NULL;
  Hlo *scalar = hlo_constant(b, hlo_literal_from(literal->shape.type, NO_DIMS, literal->data));
  return hlo_broadcast_to(b, scalar, literal->shape.dims);
}

static Hlo *as_instruction(HloBuilder *b, HloLiteral *literal) {
  if (literal->shape.type != HLO_TUPLE) {
    Hlo *splat = as_splat(b, literal);
    return splat != NULL ? splat : hlo_constant(b, hlo_literal_retain(literal));
  }
  int count = literal->shape.element_count;
  Hlo **elements = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; i++) elements[i] = as_instruction(b, literal->elements[i]);
  return hlo_tuple(b, elements, count);
}

static Hlo *fold(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  switch (x->opcode) {
    case HLO_BROADCAST:
    case HLO_IOTA:
    case HLO_PARAMETER:
    case HLO_TUPLE_OP:
      return NULL;
    case HLO_CONSTANT:
      return as_splat(b, x->attributes.literal);
    case HLO_GET_TUPLE_ELEMENT:
      return forward_tuple_element(rewriter, x);
    default:
      break;
  }
  Hlo *narrow = b->computation->module->widens_weights ? NULL : fold_narrowly(b, x);
  if (narrow != NULL) return narrow;
  if (!is_worth_folding(x)) return NULL;
  HloLiteral *literal = value_of_constants(b->arena, x);
  Hlo *result = as_instruction(b, literal);
  hlo_literal_release(literal);
  return result;
}

bool fold_constants(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, fold, NULL, diagnostics);
}
