// How each kind of CPU multiplies narrow numbers. A lane of 32 bits takes several terms at once: a
// word of inputs and a word of weights, with four bytes or two 16-bit floats in each. Bytes of
// weights are signed, and their rows are exact. All rows of one type read the same weights.
#ifndef KILN_COMPILER_DEVICE_WORD_MULTIPLY_H_
#define KILN_COMPILER_DEVICE_WORD_MULTIPLY_H_

enum { BYTES_IN_A_WORD = 4, NIBBLES_IN_A_WORD = 8, MOST_WORDS_ACROSS = 4 };
// Of inputs that share a scale. Their products with nibbles can be summed in two halves of 16 bits.
enum { MOST_BYTES_IN_A_BLOCK = 32 };

typedef enum WordMultiplyName {
  NO_WORD_MULTIPLY,  // One term at a time, widened as it is loaded.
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
  BF16_EXPANDED,  // For the levels of an x86-64 object that lack the next.
  BF16_AVX512,
  BF16_NEON,
  F16_NEON,
  WORD_MULTIPLY_COUNT,
} WordMultiplyName;

// What the row's instruction does to each lane. "Halves" are a word's even bytes and then its odd
// ones, each widened to 16 bits, or else its first float and then its second.
typedef enum WordOperation {
  ADDS_FOUR_PRODUCTS,  // instruction(sum, inputs, weights)
  SUMS_HALVES,         // instruction(inputs, weights), which is then added.
  ADDS_HALVES,         // instruction(inputs, weights, sum)
  WIDENS_PAIRS,        // instruction(products of halves), which is then added.
  ADDS_WIDENED_PAIRS,  // instruction(sum, products of halves)
  ADDS_ACROSS_WORDS,   // instruction(products of several words), which is added to one lane.
  ADDS_TWO_PRODUCTS,   // instruction(sum, weights, inputs), of floats.
  ADDS_LOW_AND_HIGH,   // The same, for the low half of each vector. Its twin takes the high half.
  ADDS_WIDE_HALVES,    // A multiply-add in f32, for each half.
} WordOperation;

typedef enum ByteSign { EITHER_SIGN, UNSIGNED_INPUTS, SIGNED_INPUTS } ByteSign;

typedef struct WordMultiply {
  const char *name;
  int lanes;  // 0 for any number.
  ByteSign inputs;
  WordOperation operation;
  const char *intrinsic;
  // For SUMS_HALVES it sums neighbouring products of unsigned inputs into 16 bits, and saturates,
  // which halves the work where the weights prove that it cannot. May be null.
  const char *twin_intrinsic;
} WordMultiply;

// Null for NO_WORD_MULTIPLY.
const WordMultiply *word_multiply(WordMultiplyName name);

#endif
