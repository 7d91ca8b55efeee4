// How long the evaluator would take, estimated without running it.
#include <math.h>

#include "compiler/hlo/cost.h"
#include "compiler/hlo/evaluator.h"

enum { INSTRUCTION_WORK = 50, FLOPS_IN_A_STEP = 8 };

double hlo_shape_elements(const HloShape *shape) {
  if (shape->type != HLO_TUPLE) return (double)dims_product(shape->dims);
  double elements = 0;
  for (int i = 0; i < shape->element_count; i++)
    elements += hlo_shape_elements(&shape->elements[i]);
  return elements;
}

static double callee_work(const Hlo *x) {
  double work = 0;
  for (int k = 0; k < x->callee_count; k++) {
    const HloVector *instructions = &x->callees[k]->instructions;
    for (int i = 0; i < instructions->count; i++) work += hlo_evaluation_work(instructions->at[i]);
  }
  return work;
}

static double reducer_work(const Hlo *x) {
  HloOpcode opcode;
  return hlo_is_simple_reducer(x->callees[0], &opcode) ? 1 : callee_work(x);
}

static double work_beyond_output(const Hlo *x) {
  double output = hlo_shape_elements(&x->shape);
  double input = x->operand_count > 0 ? hlo_shape_elements(&x->operands[0]->shape) : 0;
  switch (x->opcode) {
    case HLO_CALL:
    case HLO_CONDITIONAL:
      return callee_work(x);
    case HLO_CHOLESKY:
    case HLO_DECOMPOSE:
    case HLO_TRIANGULAR_SOLVE:
      return (double)hlo_cost(x, sizeof(void *)).flops / FLOPS_IN_A_STEP;
    case HLO_CONVOLUTION:
      return output * (double)hlo_element_count(x->operands[1]);
    case HLO_DOT:
      return output * (double)dims_product(dims_select(hlo_dims(x->operands[0]),
                                                       x->attributes.dot->lhs_contracting));
    case HLO_FFT_STEP:
      return output * log2((double)hlo_dim(x->operands[0], 1));
    case HLO_MAP:
      return output * callee_work(x);
    case HLO_REDUCE:
    case HLO_REDUCE_PREFIX:
      return input * reducer_work(x);
    case HLO_REDUCE_WINDOW:
      return output * (double)dims_product(x->attributes.window->sizes) * reducer_work(x);
    case HLO_SCATTER:
      return (double)hlo_element_count(x->operands[2]) * callee_work(x);
    case HLO_SELECT_AND_SCATTER:
      return (double)hlo_element_count(x->operands[1]) *
             (double)dims_product(x->attributes.window->sizes) * callee_work(x);
    case HLO_SORT:
      return input * log2(input + 1) * callee_work(x);
    case HLO_WHILE:
      if (x->attributes.number < 0) return INFINITY;
      return ((double)x->attributes.number + 1) * callee_work(x);
    default:
      return 0;
  }
}

double hlo_evaluation_work(const Hlo *instruction) {
  return INSTRUCTION_WORK + hlo_shape_elements(&instruction->shape) +
         work_beyond_output(instruction);
}
