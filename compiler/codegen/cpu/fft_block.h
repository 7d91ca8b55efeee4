// The passes that take one vector of columns through a step of a Fourier transform.
//
// Lanes never meet, so a butterfly has no shuffles and its twiddles are splats. The points are in a
// block on the stack. Each pass works there in place and splits every span into shorter ones, so
// result k ends up where k's digits are reversed. Where the columns are neighbours in memory, the
// first pass loads them or the last stores them. Otherwise the kernel must turn them.
#ifndef KILN_COMPILER_CODEGEN_CPU_FFT_BLOCK_H_
#define KILN_COMPILER_CODEGEN_CPU_FFT_BLOCK_H_

#include "compiler/codegen/cpu/fft_tables.h"

typedef struct FftBlock {
  HloFftStep step;
  ComplexLanes v;
  Dims radices;
  int64_t columns;  // Along `inner`, or if that is 1 along `rest`, or else along `outer`.
  bool turns_operand, turns_result;
  Value points;
  Value places;  // Of each result among the points.
  RootPowers twiddles;
  Value lane_twiddles;  // Null unless the columns lie along `rest`.
  // Of the task:
  Value from, to;
  Value first_rest;
  Value fetched;  // A variable: the next point to fetch for the next task. Null if all is cached.
  bool is_in_place;
  int width;  // How many of the lanes are real, in the code that is being emitted.
} FftBlock;

FftBlock fft_block_create(const Ir *ir, HloFftStep step);
void emit_fft_pass(const FftBlock *b, int pass);

// Where the last pass leaves result k, if it is to be turned. One past the last has a place too.
Value fft_result_place(const FftBlock *b, Value k);
// Of an odd signal's results, the passes compute only some. Each other is the conjugate of one.
ComplexVector load_fft_result(const FftBlock *b, Value k);

// The real and imaginary parts in a row of the operand or of the result, where that is turned.
int64_t fft_row_parts(const FftBlock *b, bool is_result);

#endif
