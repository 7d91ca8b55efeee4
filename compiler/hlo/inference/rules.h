// The rule of each opcode, and the checks that rules share. A rule runs after the operand count,
// the first operand's type and the magnitude of every listed attribute have been checked.
#ifndef KILN_COMPILER_HLO_INFERENCE_RULES_H_
#define KILN_COMPILER_HLO_INFERENCE_RULES_H_

#include <inttypes.h>

#include "compiler/hlo/module.h"

typedef struct Inference {
  Arena *arena;
  const Hlo *instruction;
  Hlo *const *operands;
  int count;
  HloShape result;  // Starts as the instruction's own.
  const char *fault;
} Inference;

bool inference_reject(Inference *in, const char *format, ...) PRINTF_LIKE(2);

#define REQUIRE(in, condition, ...)                             \
  do {                                                          \
    if (!(condition)) return inference_reject(in, __VA_ARGS__); \
  } while (0)

// Stores the result and returns true.
bool inference_yield(Inference *in, HloType type, Dims dims);

bool check_same_type(Inference *in, const Hlo *a, const Hlo *b);
bool check_same_dims(Inference *in, int count);  // Of the first `count` operands.
bool check_scalar(Inference *in, const char *what, const Hlo *x, HloType type);
bool check_length(Inference *in, const char *what, Dims list, int length);
// Distinct dimensions of an array of that rank.
bool check_dimensions(Inference *in, const char *what, Dims list, int rank);
bool check_ascending(Inference *in, const char *what, Dims list, int rank);
bool check_permutation(Inference *in, const char *what, Dims list, int rank);
bool check_one_dimension(Inference *in, int rank);  // In the instruction's `dimensions`.
// Replaces `sizes` by the number of positions that the window takes in each.
bool check_window(Inference *in, const HloWindow *window, Dims *sizes);

bool check_parameter_count(Inference *in, int callee, int count);
bool check_parameter(Inference *in, int callee, int number, HloShape shape);
bool check_root(Inference *in, int callee, HloShape shape);
// Two scalars of `type` in, one of `result` out.
bool check_binary_callee(Inference *in, int callee, HloType type, HloType result);

static inline HloShape scalar_shape(HloType type) { return hlo_array_shape(type, NO_DIMS); }

typedef bool InferenceRule(Inference *in);

// elementwise.c
InferenceRule infer_elementwise, infer_bitcast_convert, infer_map, infer_widen;
// movement.c
InferenceRule infer_iota, infer_broadcast, infer_reshape, infer_transpose, infer_reverse,
    infer_slice, infer_pad, infer_concatenate, infer_dynamic_slice, infer_dynamic_update_slice;
// indexing.c
InferenceRule infer_gather, infer_scatter;
// algebra.c
InferenceRule infer_dot, infer_convolution, infer_batch_norm, infer_fft, infer_cholesky,
    infer_triangular_solve, infer_decompose, infer_fft_step;
// reduction.c
InferenceRule infer_reduce, infer_reduce_prefix, infer_reduce_window;
InferenceRule infer_select_and_scatter, infer_sort;
// structure.c
InferenceRule infer_parameter, infer_constant, infer_copy, infer_tuple, infer_get_tuple_element,
    infer_call, infer_while, infer_conditional;

#endif
