// The opcodes: XLA's, with XLA's semantics, and a few of our own. erfc keeps the tail that the
// normal distribution needs, which 1 - erf(x) loses. erf-plus-one is GELU's, and is faster for not
// keeping it. reduce-prefix is a running reduction, which XLA writes as a reduce-window that would
// take quadratic time. decompose is a matrix decomposition, which attributes.h lists. These are for
// quantised models:
//
//   dequantise(q, scale, zero)  (q - zero) * scale, in f32. q has at most 32 bits.
//   quantise(x, scale, zero)    round(x / scale) + zero, saturated to 8 or 16 bits. Ties go to
//   even,
//                               NaN gives the least, and zero is a whole f32 in the result's range.
//   round-into(x, low, high)    The s32 nearest to x, once that is clamped. NaN gives low.
//   rescale(x, m, e)            x * m * 2^(e - 31) in s32, rounded in two steps as TFLite does.
//   rescale-once(x, m, e)       The same, rounded once with ties away from zero.
//
// widen.h describes the one for narrow weights, and fft_step.h the one for Fourier transforms.
#ifndef KILN_COMPILER_HLO_OPCODE_H_
#define KILN_COMPILER_HLO_OPCODE_H_

#include "compiler/hlo/type.h"

enum { HLO_VARIADIC = -1 };
// A rescale's exponent, and round-into's result, are clamped to these.
enum { HLO_LEAST_RESCALE = -31, HLO_MOST_RESCALE = 30, HLO_MOST_ROUNDED = 1 << 22 };

typedef enum HloTrait {
  HLO_PLAIN = 0,
  HLO_ELEMENTWISE = 1,  // Every operand has the result's dimensions: nothing broadcasts itself.
  HLO_COMMUTATIVE = HLO_ELEMENTWISE | 2,
  HLO_TRANSCENDENTAL = HLO_ELEMENTWISE | 4,
  HLO_QUANTISED = HLO_ELEMENTWISE | 8,  // Its types are fixed, and may differ.
} HloTrait;

// X(enumerator, text, operand count, trait, kinds of element that the first operand may have)
#define HLO_OPCODES(X)                                                         \
  X(ABS, "abs", 1, ELEMENTWISE, NUMBER)                                        \
  X(ADD, "add", 2, COMMUTATIVE, ANY)                                           \
  X(AND, "and", 2, COMMUTATIVE, BITS)                                          \
  X(ATAN2, "atan2", 2, TRANSCENDENTAL, INEXACT)                                \
  X(BATCH_NORM_GRAD, "batch-norm-grad", 5, PLAIN, FLOAT)                       \
  X(BATCH_NORM_INFERENCE, "batch-norm-inference", 5, PLAIN, FLOAT)             \
  X(BATCH_NORM_TRAINING, "batch-norm-training", 3, PLAIN, FLOAT)               \
  X(BITCAST_CONVERT, "bitcast-convert", 1, PLAIN, NUMBER)                      \
  X(BROADCAST, "broadcast", 1, PLAIN, ANY)                                     \
  X(CALL, "call", HLO_VARIADIC, PLAIN, NONE)                                   \
  X(CBRT, "cbrt", 1, TRANSCENDENTAL, FLOAT)                                    \
  X(CEIL, "ceil", 1, ELEMENTWISE, FLOAT)                                       \
  X(CHOLESKY, "cholesky", 1, PLAIN, INEXACT)                                   \
  X(CLAMP, "clamp", 3, ELEMENTWISE, ORDERED)                                   \
  X(COMPARE, "compare", 2, ELEMENTWISE, ANY)                                   \
  X(COMPLEX, "complex", 2, ELEMENTWISE, FLOAT)                                 \
  X(CONCATENATE, "concatenate", HLO_VARIADIC, PLAIN, ANY)                      \
  X(CONDITIONAL, "conditional", HLO_VARIADIC, PLAIN, NONE)                     \
  X(CONSTANT, "constant", 0, PLAIN, NONE)                                      \
  X(CONVERT, "convert", 1, ELEMENTWISE, ANY)                                   \
  X(CONVOLUTION, "convolution", 2, PLAIN, NUMBER)                              \
  X(COPY, "copy", 1, PLAIN, NONE)                                              \
  X(COSINE, "cosine", 1, TRANSCENDENTAL, INEXACT)                              \
  X(COUNT_LEADING_ZEROS, "count-leading-zeros", 1, ELEMENTWISE, INTEGER)       \
  X(DECOMPOSE, "decompose", HLO_VARIADIC, PLAIN, INEXACT)                      \
  X(DEQUANTISE, "dequantise", 3, QUANTISED, INTEGER)                           \
  X(DIVIDE, "divide", 2, ELEMENTWISE, NUMBER)                                  \
  X(DOT, "dot", 2, PLAIN, NUMBER)                                              \
  X(DYNAMIC_SLICE, "dynamic-slice", HLO_VARIADIC, PLAIN, ANY)                  \
  X(DYNAMIC_UPDATE_SLICE, "dynamic-update-slice", HLO_VARIADIC, PLAIN, ANY)    \
  X(ERF, "erf", 1, TRANSCENDENTAL, FLOAT)                                      \
  X(ERF_PLUS_ONE, "erf-plus-one", 1, TRANSCENDENTAL, FLOAT)                    \
  X(ERFC, "erfc", 1, TRANSCENDENTAL, FLOAT)                                    \
  X(EXP, "exponential", 1, TRANSCENDENTAL, INEXACT)                            \
  X(EXP2, "exp2", 1, TRANSCENDENTAL, INEXACT)                                  \
  X(EXPM1, "exponential-minus-one", 1, TRANSCENDENTAL, INEXACT)                \
  X(FFT, "fft", 1, PLAIN, INEXACT)                                             \
  X(FFT_STEP, "fft-step", 1, PLAIN, INEXACT)                                   \
  X(FLOOR, "floor", 1, ELEMENTWISE, FLOAT)                                     \
  X(FMA, "fma", 3, ELEMENTWISE, FLOAT)                                         \
  X(FUSION, "fusion", HLO_VARIADIC, PLAIN, NONE)                               \
  X(GATHER, "gather", 2, PLAIN, ANY)                                           \
  X(GET_TUPLE_ELEMENT, "get-tuple-element", 1, PLAIN, NONE)                    \
  X(IMAG, "imag", 1, ELEMENTWISE, INEXACT)                                     \
  X(IOTA, "iota", 0, PLAIN, NONE)                                              \
  X(IS_FINITE, "is-finite", 1, ELEMENTWISE, FLOAT)                             \
  X(LOG, "log", 1, TRANSCENDENTAL, INEXACT)                                    \
  X(LOG1P, "log-plus-one", 1, TRANSCENDENTAL, INEXACT)                         \
  X(LOG2, "log2", 1, TRANSCENDENTAL, INEXACT)                                  \
  X(LOGISTIC, "logistic", 1, TRANSCENDENTAL, INEXACT)                          \
  X(MAP, "map", HLO_VARIADIC, PLAIN, ANY)                                      \
  X(MAXIMUM, "maximum", 2, COMMUTATIVE, ORDERED)                               \
  X(MINIMUM, "minimum", 2, COMMUTATIVE, ORDERED)                               \
  X(MULTIPLY, "multiply", 2, COMMUTATIVE, ANY)                                 \
  X(NEGATE, "negate", 1, ELEMENTWISE, NUMBER)                                  \
  X(NOT, "not", 1, ELEMENTWISE, BITS)                                          \
  X(OR, "or", 2, COMMUTATIVE, BITS)                                            \
  X(PAD, "pad", 2, PLAIN, ANY)                                                 \
  X(PARAMETER, "parameter", 0, PLAIN, NONE)                                    \
  X(POPCNT, "popcnt", 1, ELEMENTWISE, INTEGER)                                 \
  X(POWER, "power", 2, TRANSCENDENTAL, NUMBER)                                 \
  X(QUANTISE, "quantise", 3, QUANTISED, FLOAT)                                 \
  X(REAL, "real", 1, ELEMENTWISE, INEXACT)                                     \
  X(REDUCE, "reduce", HLO_VARIADIC, PLAIN, ANY)                                \
  X(REDUCE_PREFIX, "reduce-prefix", HLO_VARIADIC, PLAIN, ANY)                  \
  X(REDUCE_WINDOW, "reduce-window", HLO_VARIADIC, PLAIN, ANY)                  \
  X(REMAINDER, "remainder", 2, ELEMENTWISE, ORDERED)                           \
  X(RESCALE, "rescale", 3, QUANTISED, SIGNED)                                  \
  X(RESCALE_ONCE, "rescale-once", 3, QUANTISED, SIGNED)                        \
  X(RESHAPE, "reshape", 1, PLAIN, ANY)                                         \
  X(REVERSE, "reverse", 1, PLAIN, ANY)                                         \
  X(ROUND_INTO, "round-into", 3, QUANTISED, FLOAT)                             \
  X(ROUND_NEAREST_AFZ, "round-nearest-afz", 1, ELEMENTWISE, FLOAT)             \
  X(ROUND_NEAREST_EVEN, "round-nearest-even", 1, ELEMENTWISE, FLOAT)           \
  X(RSQRT, "rsqrt", 1, TRANSCENDENTAL, INEXACT)                                \
  X(SCATTER, "scatter", 3, PLAIN, ANY)                                         \
  X(SELECT, "select", 3, ELEMENTWISE, PRED)                                    \
  X(SELECT_AND_SCATTER, "select-and-scatter", 3, PLAIN, ANY)                   \
  X(SHIFT_LEFT, "shift-left", 2, ELEMENTWISE, INTEGER)                         \
  X(SHIFT_RIGHT_ARITHMETIC, "shift-right-arithmetic", 2, ELEMENTWISE, INTEGER) \
  X(SHIFT_RIGHT_LOGICAL, "shift-right-logical", 2, ELEMENTWISE, INTEGER)       \
  X(SIGN, "sign", 1, ELEMENTWISE, NUMBER)                                      \
  X(SINE, "sine", 1, TRANSCENDENTAL, INEXACT)                                  \
  X(SLICE, "slice", 1, PLAIN, ANY)                                             \
  X(SORT, "sort", HLO_VARIADIC, PLAIN, ANY)                                    \
  X(SQRT, "sqrt", 1, TRANSCENDENTAL, INEXACT)                                  \
  X(SUBTRACT, "subtract", 2, ELEMENTWISE, NUMBER)                              \
  X(TAN, "tan", 1, TRANSCENDENTAL, INEXACT)                                    \
  X(TANH, "tanh", 1, TRANSCENDENTAL, INEXACT)                                  \
  X(TRANSPOSE, "transpose", 1, PLAIN, ANY)                                     \
  X(TRIANGULAR_SOLVE, "triangular-solve", 2, PLAIN, INEXACT)                   \
  X(TUPLE_OP, "tuple", HLO_VARIADIC, PLAIN, NONE)                              \
  X(WHILE, "while", 1, PLAIN, NONE)                                            \
  X(WIDEN, "widen", HLO_VARIADIC, PLAIN, ORDERED)                              \
  X(XOR, "xor", 2, COMMUTATIVE, BITS)

typedef enum HloOpcode {
#define X(name, text, arity, trait, kinds) HLO_##name,
  HLO_OPCODES(X)
#undef X
      HLO_OPCODE_COUNT
} HloOpcode;

const char *hlo_opcode_name(HloOpcode opcode);
int hlo_opcode_arity(HloOpcode opcode);
bool hlo_opcode_is(HloOpcode opcode, HloTrait trait);
HloKind hlo_opcode_operand_kinds(HloOpcode opcode);  // HLO_KIND_NONE: it is not restricted.

#endif
