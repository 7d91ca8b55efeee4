// What the routines are written against.
//
// Each file of this folder is compiled twice. kiln's own build compiles it as C, with the plain
// definitions below, for the evaluator. The compiler also holds its text, and
// codegen/cpu/routine/ turns that into a model's code, where Real is the model's type, a Vector is
// one of the target's, and these functions are instructions. codegen/cpu/routine/translator.h lists
// the part of C that it knows.
#ifndef KILN_COMPILER_ROUTINES_MACHINE_H_
#define KILN_COMPILER_ROUTINES_MACHINE_H_

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef int64_t Index;  // As wide as a pointer, in a model.
typedef double Real;
typedef double Vector;  // A Real beside one goes into every lane.
typedef bool Mask;      // The comparison of two Vectors.

// LANES is a power of two up to 16. TILE_ROWS divides 24.
enum { LANES = 1, TILE_ROWS = 4 };
#define EPSILON DBL_EPSILON
#define TINY DBL_MIN

static inline Vector load(const Real *from) { return *from; }
static inline void store(Real *to, Vector x) { *to = x; }
static inline Vector lane_numbers(void) { return 0; }
static inline Real sum_lanes(Vector x) { return x; }
static inline bool any_lane(Mask mask) { return mask; }

// The power of two that a normal number's size rounds down to.
static inline Real binade(Real x) { return isnormal(x) ? ldexp(1, ilogb(x)) : fabs(x); }

// Transposes LANES rows of LANES elements.
static inline void turn_square(Real *to, Index to_pitch, const Real *from, Index from_pitch) {
  (void)to_pitch, (void)from_pitch;
  *to = *from;
}

// The register tile: c -= a b, for `rows` rows of `vectors` vectors. The three numbers that are
// ints are constants.
static inline void subtract_tile(int rows, int vectors, Real *c, Index c_pitch, const Real *a,
                                 Index a_pitch, const Real *b, int b_pitch, Index depth) {
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < vectors; ++j) {
      Real sum = 0;
      for (Index k = 0; k < depth; ++k) sum += a[i * a_pitch + k] * b[k * b_pitch + j];
      c[i * c_pitch + j] -= sum;
    }
  }
}

#endif
