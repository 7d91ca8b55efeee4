// What the evaluator's files share. Every function that returns a literal returns one reference.
#ifndef KILN_COMPILER_HLO_EVALUATOR_INTERNAL_H_
#define KILN_COMPILER_HLO_EVALUATOR_INTERNAL_H_

#include <complex.h>
#include <stdlib.h>

#include "compiler/hlo/module.h"

// One element, widened. Signed integers are sign-extended; pred and unsigned ones zero-extended.
typedef union Scalar {
  int64_t as_signed;
  uint64_t as_unsigned;
  double as_real;
  double complex as_complex;
} Scalar;

Scalar scalar_load(const HloLiteral *literal, int64_t position);
void scalar_store(HloLiteral *literal, int64_t position, Scalar value);  // Rounds or wraps.
Scalar scalar_convert(Scalar x, HloType from, HloType to);
// `type` is that of the operands.
Scalar scalar_unary(HloOpcode opcode, HloType type, Scalar x);
Scalar scalar_binary(HloOpcode opcode, HloType type, Scalar x, Scalar y);
Scalar scalar_quantised(const Hlo *instruction, Scalar x, Scalar y, Scalar z);
Scalar scalar_multiply_add(HloType type, Scalar x, Scalar y, Scalar z);
bool scalar_compare(HloComparison comparison, HloType type, Scalar x, Scalar y);

// Zeroed; the caller frees it.
#define HEAP_ARRAY(Type, count) \
  ((Type *)checked_allocation(calloc((size_t)(count) + 1, sizeof(Type))))

static inline HloLiteral *literal_of_shape(const HloShape *shape) {
  return hlo_literal_new(shape->type, shape->dims);
}
static inline int64_t literal_size(const HloLiteral *x) { return dims_product(x->shape.dims); }

void copy_element(HloLiteral *to, int64_t to_position, const HloLiteral *from,
                  int64_t from_position);
HloLiteral *literal_element(const HloLiteral *x, int64_t position);  // As a scalar.
HloLiteral *literal_convert(HloLiteral *x, HloType type);
HloLiteral *literal_transpose(HloLiteral *x, Dims permutation);

// An array seen through a starting position and a step for each dimension, in elements.
typedef struct StridedView {
  HloLiteral *array;
  int64_t start;
  Dims strides;
} StridedView;

StridedView whole_view(HloLiteral *array);
int64_t view_position(const StridedView *view, const Dims *index);
void copy_strided(StridedView to, StridedView from, Dims sizes);

// The input index that a tap of the window reads for an output index, or -1 in padding or a hole.
int64_t window_input_index(const HloWindow *window, int dimension, int64_t output, int64_t tap,
                           int64_t input_size);

// These two release their arguments.
HloLiteral *apply_computation(const HloComputation *computation, HloLiteral **arguments);
bool apply_predicate(const HloComputation *computation, HloLiteral **arguments);

// to[to_position] = combiner(to[to_position], from[from_position])
void combine_into(HloLiteral *to, int64_t to_position, const HloComputation *combiner,
                  const HloLiteral *from, int64_t from_position);

typedef HloLiteral *Evaluator(const Hlo *instruction, HloLiteral *const *operands);

Evaluator evaluate_elementwise, evaluate_iota, evaluate_map, evaluate_widen;
Evaluator evaluate_broadcast, evaluate_concatenate, evaluate_pad, evaluate_reverse, evaluate_slice;
Evaluator evaluate_dynamic_slice, evaluate_dynamic_update_slice, evaluate_gather, evaluate_scatter;
Evaluator evaluate_convolution, evaluate_dot, evaluate_fft_step, evaluate_routine;
Evaluator evaluate_reduce, evaluate_reduce_prefix, evaluate_reduce_window;
Evaluator evaluate_select_and_scatter, evaluate_sort;
Evaluator evaluate_batch_norm_grad, evaluate_batch_norm_inference, evaluate_batch_norm_training;

#endif
