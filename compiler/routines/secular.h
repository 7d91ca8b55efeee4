// The secular equation, whose roots are the values of two halves that one term joins:
//
//   1 + sum over j of z[j]^2 / (poles[j] - root) = 0
//
// For singular values, the poles and the root in it are squared. One root lies above each pole. It
// is held as an offset from the nearer of its two poles, so that its distance to every pole is
// known to the last bits, however close they are.
#ifndef KILN_COMPILER_ROUTINES_SECULAR_H_
#define KILN_COMPILER_ROUTINES_SECULAR_H_

#include "compiler/routines/matrix.h"

// Each array has room for MOST_LANES elements more than `count`.
typedef struct Secular {
  Index count;
  bool is_squared;
  Real *poles;  // Below 4, and ascending by more than EPSILON. The first is 0 if they are squared.
  Real *z;      // None is smaller than EPSILON / 16.
  Real *origins, *offsets;
} Secular;

static inline Vector pole_distance(const bool is_squared, const Vector pole, const Vector origin) {
  return (pole - origin) * (is_squared ? pole + origin : 1);
}

// Fills in the origins and offsets, and returns whether all have converged.
bool solve_secular(const Secular *s);
Real secular_root(const Secular *s, Index i);

// Replaces z by the vector for which the computed roots are exact, which is what makes the new
// vectors orthogonal (Gu and Eisenstat). These poles and z may be in any order. They are padded
// with a distant pole whose z is 0.
void refit_weights(const Secular *s, const Real *poles, Real *z);
// Row i becomes the unit vector of root i, in that same order, with its sign changed.
void find_secular_vectors(const Secular *s, const Real *poles, const Real *z, bool is_left,
                          Matrix vectors);

#endif
