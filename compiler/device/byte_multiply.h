// How each kind of CPU multiplies bytes. A lane of 32 bits takes four terms at once: a word of four
// inputs and a word of four signed weights. Every row is exact, and all read the same weights.
#ifndef KILN_COMPILER_DEVICE_BYTE_MULTIPLY_H_
#define KILN_COMPILER_DEVICE_BYTE_MULTIPLY_H_

enum { BYTES_IN_A_WORD = 4, MOST_WORDS_ACROSS = 4 };

typedef enum ByteMultiplyName {
  BYTES_PLAIN,  // One term at a time, widened as it is loaded.
  BYTES_SSE2,
  BYTES_AVX2,
  BYTES_AVX512,
  BYTES_AVX_VNNI,
  BYTES_AVX512_VNNI,
  BYTES_NEON32,
  BYTES_NEON64,
  BYTES_DOTPROD,
  BYTES_I8MM,
  BYTES_ARM_DSP,
  BYTES_HELIUM,
  BYTES_WASM,
  BYTE_MULTIPLY_COUNT,
} ByteMultiplyName;

// What the row's instruction does to each lane. "Halves" are a word's even bytes, and then its odd
// ones, each widened to 16 bits.
typedef enum ByteOperation {
  ADDS_FOUR_PRODUCTS,  // instruction(sum, inputs, weights)
  SUMS_HALVES,         // instruction(inputs, weights), which is then added.
  ADDS_HALVES,         // instruction(inputs, weights, sum)
  WIDENS_PAIRS,        // instruction(products of halves), which is then added.
  ADDS_WIDENED_PAIRS,  // instruction(sum, products of halves)
  ADDS_ACROSS_WORDS,   // instruction(products of several words), which is added to one lane.
} ByteOperation;

typedef enum ByteSign { EITHER_SIGN, UNSIGNED_INPUTS, SIGNED_INPUTS } ByteSign;

typedef struct ByteMultiply {
  const char *name;
  int lanes;
  ByteSign inputs;
  ByteOperation operation;
  const char *intrinsic;
  // Sums neighbouring products of unsigned inputs into 16 bits, and saturates. It halves the work
  // where the weights prove that it cannot. May be null.
  const char *saturating_intrinsic;
} ByteMultiply;

// Null for BYTES_PLAIN.
const ByteMultiply *byte_multiply(ByteMultiplyName name);

#endif
