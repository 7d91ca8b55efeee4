// fft-step: the part of a Fourier transform that a CPU does in one sweep over memory. An operand or
// a result that is real stands for the complex array whose parts alternate along its last
// dimension. With w(n) = exp(-2 pi i / n), the four types are:
//
//   FFT    From [outer, length, rest, inner] to [outer, rest, length, inner], as in Stockham's
//          algorithm: y[o, m, k, s] = w(length rest)^(m k) sum_j x[o, j, m, s] w(length)^(j k).
//          What is left is to transform along `rest`, with length * inner elements inside it.
//   IFFT   The same with the conjugate roots, and divided by the length.
//   RFFT   From [rows, half] to [rows, half + 1]. Each row is the transform of a real signal that
//          was read as `half` complex numbers, and becomes that signal's own. A real operand is
//          the signal itself, and may also have 2 half + 1 samples.
//   IRFFT  The inverse, for an even length. It ignores the imaginary parts at both ends of a row.
#ifndef KILN_COMPILER_HLO_FFT_STEP_H_
#define KILN_COMPILER_HLO_FFT_STEP_H_

#include "compiler/hlo/module.h"

enum {
  HLO_LONGEST_FFT = 1 << 22,  // Bluestein's method needs tables of up to four times the length.
  HLO_LONGEST_FFT_STEP = 1024,
  HLO_LARGEST_FFT_PRIME = 127,  // Among the factors of a step's length.
};

typedef struct HloFftStep {
  int64_t outer, length, rest, inner;  // The length is 1 if it only tangles or untangles rows.
  int64_t half;                        // 0 unless it tangles or untangles rows.
  bool is_odd_signal;  // Each sample is then a point, and only the first half of the results is
                       // kept.
  HloType part_type;
  bool is_inverse;
} HloFftStep;

HloFftStep hlo_fft_step_of(const Hlo *step);
// The dimensions of the complex array that this one is, or stands for.
Dims hlo_complex_dims(const HloShape *shape);
// Whether it may be done in place, since it moves no element to another column.
bool hlo_fft_step_keeps_columns(const Hlo *x);

int64_t least_prime_factor(int64_t n);  // Both are 1 for 1.
int64_t largest_prime_factor(int64_t n);

typedef struct RootOfUnity {
  long double real, imag;
} RootOfUnity;

// w(order)^power, for a power of either sign. It has the circle's symmetries exactly.
RootOfUnity root_of_unity(int64_t power, int64_t order);

#endif
