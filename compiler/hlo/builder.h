// Appends checked instructions to a computation.
//
// The builder keeps its first error. From then on every function returns a harmless f32 scalar,
// never null, so code that uses it reads like its formula and checks once, at the end.
#ifndef KILN_COMPILER_HLO_BUILDER_H_
#define KILN_COMPILER_HLO_BUILDER_H_

#include "compiler/hlo/module.h"

typedef struct HloBuilder {
  HloComputation *computation;
  Arena *arena;
  const HloSource *source;    // Given to each new instruction.
  const Hlo *replaced;        // What a rewrite is replacing, or null.
  struct HloBuilder *parent;  // A nested builder's errors are kept by the outermost one.
  const char *error;
} HloBuilder;

// What the builder does where an operand has sizes.
typedef struct HloSizeRules {
  Hlo *(*build)(HloBuilder *b, const Hlo *prototype);
  void (*align)(HloBuilder *b, Hlo **operands, int count);  // Before they are broadcast.
} HloSizeRules;

// A list of instructions as two arguments: hlo_tuple(b, HLO_LIST(x, y)).
#define HLO_LIST(...) (Hlo *[]){__VA_ARGS__}, (int)(sizeof((Hlo *[]){__VA_ARGS__}) / sizeof(Hlo *))

HloBuilder hlo_builder(HloComputation *computation);
HloBuilder hlo_nested_builder(HloBuilder *parent, const char *name);  // For a new callee.
HloComputation *hlo_finish(HloBuilder *b, Hlo *root);

Hlo *hlo_fail(HloBuilder *b, const char *format, ...) PRINTF_LIKE(2);
bool hlo_failed(const HloBuilder *b);

// Infers the shape of `prototype` and appends a copy. Where operands do not determine the shape
// (reshape, convert, ...), the prototype's gives the rest. Keeps a source that it has.
Hlo *hlo_build(HloBuilder *b, const Hlo *prototype);
Hlo *hlo_build_ignoring_sizes(HloBuilder *b, const Hlo *prototype);
// The same operation over other operands.
Hlo *hlo_clone(HloBuilder *b, const Hlo *instruction, Hlo *const *operands);
// The same reduction or scatter over other operands, with another reducer or combiner.
Hlo *hlo_clone_with_callee(HloBuilder *b, const Hlo *instruction, Hlo *const *operands, int count,
                           HloComputation *callee);
// Copies a computation's instructions in, over `arguments`, and returns the copy of its root.
Hlo *hlo_inline(HloBuilder *b, const HloComputation *computation, Hlo *const *arguments);

// Leaves.
Hlo *hlo_parameter(HloBuilder *b, HloShape shape);      // Takes the next number.
Hlo *hlo_constant(HloBuilder *b, HloLiteral *literal);  // Takes the caller's reference.
Hlo *hlo_scalar(HloBuilder *b, HloType type, double value);
Hlo *hlo_scalar_int(HloBuilder *b, HloType type, int64_t value);
Hlo *hlo_lowest(HloBuilder *b, HloType type);   // -inf, or the least integer.
Hlo *hlo_highest(HloBuilder *b, HloType type);  // inf, or the greatest integer.
Hlo *hlo_int_vector(HloBuilder *b, HloType type, Dims values);
Hlo *hlo_full(HloBuilder *b, HloType type, Dims dims, double value);
Hlo *hlo_like(HloBuilder *b, const Hlo *x, double value);  // `value` in the shape of x.
Hlo *hlo_iota(HloBuilder *b, HloType type, Dims dims, int64_t dimension);

// Elementwise. Operands are broadcast against each other by NumPy's rules; types must agree.
Hlo *hlo_unary(HloBuilder *b, HloOpcode opcode, Hlo *x);
Hlo *hlo_binary(HloBuilder *b, HloOpcode opcode, Hlo *x, Hlo *y);
Hlo *hlo_ternary(HloBuilder *b, HloOpcode opcode, Hlo *x, Hlo *y, Hlo *z);
Hlo *hlo_quantise(HloBuilder *b, Hlo *x, Hlo *scale, Hlo *zero_point, HloType type);
Hlo *hlo_compare(HloBuilder *b, HloDirection direction, Hlo *x, Hlo *y);
Hlo *hlo_compare_total(HloBuilder *b, HloDirection direction, Hlo *x, Hlo *y);
Hlo *hlo_select(HloBuilder *b, Hlo *predicate, Hlo *on_true, Hlo *on_false);
Hlo *hlo_clamp(HloBuilder *b, Hlo *low, Hlo *x, Hlo *high);
Hlo *hlo_convert(HloBuilder *b, Hlo *x, HloType type);  // x itself if it has that type.
Hlo *hlo_bitcast_convert(HloBuilder *b, Hlo *x, HloType type);
Hlo *hlo_widen_levels(HloBuilder *b, Hlo *const *operands, int count);  // As widen.h has it.

Hlo *hlo_add(HloBuilder *b, Hlo *x, Hlo *y);
Hlo *hlo_sub(HloBuilder *b, Hlo *x, Hlo *y);
Hlo *hlo_mul(HloBuilder *b, Hlo *x, Hlo *y);
Hlo *hlo_div(HloBuilder *b, Hlo *x, Hlo *y);
Hlo *hlo_max(HloBuilder *b, Hlo *x, Hlo *y);
Hlo *hlo_min(HloBuilder *b, Hlo *x, Hlo *y);
Hlo *hlo_and(HloBuilder *b, Hlo *x, Hlo *y);
Hlo *hlo_or(HloBuilder *b, Hlo *x, Hlo *y);
Hlo *hlo_not(HloBuilder *b, Hlo *x);
Hlo *hlo_neg(HloBuilder *b, Hlo *x);
Hlo *hlo_abs(HloBuilder *b, Hlo *x);
Hlo *hlo_exp(HloBuilder *b, Hlo *x);
Hlo *hlo_log(HloBuilder *b, Hlo *x);
Hlo *hlo_sqrt(HloBuilder *b, Hlo *x);

// Data movement. One that would change nothing returns x itself.
// Dimension i of x becomes dimensions[i] (ascending) of the result, and keeps its size.
Hlo *hlo_broadcast(HloBuilder *b, Hlo *x, Dims result, Dims dimensions);
Hlo *hlo_broadcast_to(HloBuilder *b, Hlo *x, Dims result);  // NumPy's rules.
Hlo *hlo_reshape(HloBuilder *b, Hlo *x, Dims result);
Hlo *hlo_transpose(HloBuilder *b, Hlo *x, Dims permutation);
Hlo *hlo_reverse(HloBuilder *b, Hlo *x, Dims dimensions);
Hlo *hlo_slice(HloBuilder *b, Hlo *x, Dims starts, Dims limits, Dims strides);
Hlo *hlo_slice_in_dim(HloBuilder *b, Hlo *x, int64_t dimension, int64_t start, int64_t limit);
Hlo *hlo_pad(HloBuilder *b, Hlo *x, Hlo *value, Dims low, Dims high, Dims interior);
Hlo *hlo_pad_in_dim(HloBuilder *b, Hlo *x, Hlo *value, int64_t dimension, int64_t low,
                    int64_t high);
Hlo *hlo_concatenate(HloBuilder *b, Hlo *const *operands, int count, int64_t dimension);
// `starts` has one integer scalar for each dimension of x. They are clamped so that the slice fits.
Hlo *hlo_dynamic_slice(HloBuilder *b, Hlo *x, Hlo *const *starts, Dims sizes);
Hlo *hlo_dynamic_update_slice(HloBuilder *b, Hlo *x, Hlo *update, Hlo *const *starts);
Hlo *hlo_dynamic_slice_in_dim(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *start, int64_t size);
Hlo *hlo_dynamic_update_in_dim(HloBuilder *b, Hlo *x, Hlo *update, int64_t dimension, Hlo *start);
Hlo *hlo_gather(HloBuilder *b, Hlo *x, Hlo *indices, const HloIndexing *indexing);
Hlo *hlo_take(HloBuilder *b, Hlo *x, Hlo *indices, int64_t dimension);  // NumPy's take, clamped.
// Updates apply in row-major order, as combiner(old, update). A window out of bounds is skipped.
Hlo *hlo_scatter(HloBuilder *b, Hlo *x, Hlo *indices, Hlo *updates, HloComputation *combiner,
                 const HloIndexing *indexing);

// Contractions. The result has the operands' type and full precision. One that replaces another
// has that one's precision, and its f32 sums over 16-bit floats. Only the last passes make operands
// that are narrower than the result.
Hlo *hlo_dot(HloBuilder *b, Hlo *lhs, Hlo *rhs, const HloDotDims *dims);
Hlo *hlo_matmul(HloBuilder *b, Hlo *lhs, Hlo *rhs);  // [..., m, k] by [..., k, n], equal batches.
Hlo *hlo_convolution(HloBuilder *b, Hlo *input, Hlo *kernel, const HloConvolution *convolution);
// Marks a contraction that was just built as the model's own, which flags may narrow. Returns it.
Hlo *hlo_at_default_precision(Hlo *contraction);

// Reductions. With one operand the result is an array, with several a tuple.
HloComputation *hlo_reducer(HloBuilder *b, HloOpcode opcode, HloType type);  // opcode(x, y)
Hlo *hlo_identity_of(HloBuilder *b, HloOpcode opcode, HloType type);  // Of a commutative opcode.
Hlo *hlo_reduce(HloBuilder *b, Hlo *const *operands, Hlo *const *initial, int count,
                Dims dimensions, HloComputation *reducer);
Hlo *hlo_reduce_with(HloBuilder *b, HloOpcode opcode, Hlo *x, Dims dimensions);
// Each result reduces the initial value and the elements up to its own. The reducer is associative.
Hlo *hlo_reduce_prefix(HloBuilder *b, Hlo *const *operands, Hlo *const *initial, int count,
                       int64_t dimension, HloComputation *reducer);
Hlo *hlo_reduce_window(HloBuilder *b, Hlo *const *operands, Hlo *const *initial, int count,
                       const HloWindow *window, HloComputation *reducer);
Hlo *hlo_reduce_window_with(HloBuilder *b, HloOpcode opcode, Hlo *x, const HloWindow *window);
Hlo *hlo_select_and_scatter(HloBuilder *b, Hlo *x, Hlo *source, Hlo *initial,
                            const HloWindow *window, HloComputation *select,
                            HloComputation *scatter);
// Always stable. The comparator takes two scalars for each operand and says "comes before".
Hlo *hlo_sort(HloBuilder *b, Hlo *const *operands, int count, int64_t dimension,
              HloComputation *comparator);

// Tuples and control flow.
Hlo *hlo_tuple(HloBuilder *b, Hlo *const *elements, int count);
Hlo *hlo_get_tuple_element(HloBuilder *b, Hlo *tuple, int64_t index);
Hlo *hlo_call(HloBuilder *b, HloComputation *callee, Hlo *const *arguments, int count);
Hlo *hlo_while(HloBuilder *b, Hlo *initial, HloComputation *condition, HloComputation *body);
// The selector is a pred, or an s32 that picks the last branch when it is out of range.
Hlo *hlo_conditional(HloBuilder *b, Hlo *selector, HloComputation *const *branches,
                     Hlo *const *arguments, int count);

// Replaces `state`, a list of arrays, by its value after body(b, i, state, context) has updated it
// for the s32 scalar i = 0, ..., trips - 1. The body sees no instruction from outside.
typedef void HloLoopBody(HloBuilder *b, Hlo *i, Hlo **state, const void *context);
void hlo_for(HloBuilder *b, int64_t trips, Hlo **state, int count, HloLoopBody *body,
             const void *context);

// Operations that a back end expands unless it has a library for them.
// `operands` are as many, and in the order, that XLA gives the opcode.
Hlo *hlo_batch_norm(HloBuilder *b, HloOpcode opcode, Hlo *const *operands, HloBatchNorm options);
Hlo *hlo_fft(HloBuilder *b, Hlo *x, HloFftType type, Dims lengths);
Hlo *hlo_decompose(HloBuilder *b, HloDecomposition kind, Hlo *const *operands, int count);
Hlo *hlo_cholesky(HloBuilder *b, Hlo *a, bool lower);
Hlo *hlo_triangular_solve(HloBuilder *b, Hlo *a, Hlo *rhs, HloTriangular options);

#endif
