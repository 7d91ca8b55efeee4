// Householder's reflections, I - tau v transposed(v), with LAPACK's signs.
//
// Everything is transposed, so that a reflection runs along rows. Reflection k keeps its vector in
// row k of a matrix, past the place of its first element, which is 1 and is not stored. All these
// matrices are padded with zeros.
#ifndef KILN_COMPILER_ROUTINES_REFLECTIONS_H_
#define KILN_COMPILER_ROUTINES_REFLECTIONS_H_

#include "compiler/routines/strips.h"

typedef struct Reflector {
  Real tau;
  Real head;  // What it leaves in the first place.
} Reflector;

typedef struct Reflectors {
  Matrix vectors;
  Real *taus;
  Index count, length;
  Index shift;  // Vector k starts in column k + shift.
} Reflectors;

// The one that clears all of x but its first element. That becomes the head, and the rest the
// vector.
Reflector make_reflector(Real *x, Index count);
// For a matrix whose largest element is near 1. Once its rank is used up, each step leaves only the
// last one's rounding errors, and reflecting those would cost orthogonality for nothing.
Reflector make_reflector_unless_noise(Real *x, Index count);
// Writes out the vector that starts at `start` in that row, with zeros before it.
void unpack_reflector(Real *v, const Real *row, Index start, Index length);

// Makes a matrix of `rows` rows lower triangular, and leaves the reflections above its diagonal.
void triangulate_rows(const Reflectors *h, Index rows, Workspace w);
// Applies them to each row, the last one first. Rows of the identity need only some of them.
void reflect_back(const Reflectors *h, Matrix c, Index rows, bool is_identity, Workspace w);
// What both need, for at most that many reflections.
Index reflections_work(Index count, Index rows, Index length);

#endif
