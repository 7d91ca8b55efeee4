// Products and substitution, over the register tile.
//
// A strip is a copy of as many columns as the tile has, with its rows one after another. The tile
// reads it as one stream, and the other factor where it lies. Lanes past a strip's last column may
// hold anything, and never reach the others.
#ifndef KILN_COMPILER_ROUTINES_STRIPS_H_
#define KILN_COMPILER_ROUTINES_STRIPS_H_

#include "compiler/routines/matrix.h"

enum {
  STRIP_VECTORS = 3,
  STRIP_WIDTH = STRIP_VECTORS * LANES,
  MOST_STRIP_WIDTH = STRIP_VECTORS * MOST_LANES,
  MOST_PACKED = 24576,  // So many Reals of strips stay in the second cache.
};

static inline Matrix take_strip(Workspace *const w, const Index rows) {
  return matrix_at(take_reals(w, rows * MOST_STRIP_WIDTH), STRIP_WIDTH);
}

// For strips of a matrix that has at most those sizes.
static inline Index packed_work(const Index depth, const Index columns) {
  return fewer(MOST_PACKED, depth * (columns + MOST_STRIP_WIDTH - columns % MOST_STRIP_WIDTH));
}

// How many columns to pack at a time.
static inline Index packed_columns(const Index depth) {
  return MOST_PACKED / MOST_STRIP_WIDTH / depth * MOST_STRIP_WIDTH;
}

// Makes strips of `depth` rows, one after another, and fills the last vector up with zeros.
void pack_strips(Real *strips, Matrix b, bool is_transposed, Index depth, Index columns);

// c -= a b. The columns of c are rounded up to whole vectors.
void subtract_strips(Matrix c, Matrix a, const Real *strips, Index rows, Index columns,
                     Index depth);
// The same, for a b that is not packed yet. If it is transposed, its rows are its columns.
void subtract_product(Matrix c, Matrix a, Matrix b, bool is_transposed, Index rows, Index columns,
                      Index depth, Workspace w);

// Replaces a strip b by the x for which a x = b, where a is a triangle of n rows.
void substitute(Matrix a, Real *strip, Index n, Index columns, bool is_lower, bool is_unit);

#endif
