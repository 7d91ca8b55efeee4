// Matrices as the routines hold them.
//
// A matrix from take_matrix has rows of whole vectors. Once it is cleared, the elements past its
// last column stay 0, so a loop may run from vector_floor to vector_ceiling with no remainder.
// The functions here need no such padding: they touch exactly what they are told to.
#ifndef KILN_COMPILER_ROUTINES_MATRIX_H_
#define KILN_COMPILER_ROUTINES_MATRIX_H_

#include "compiler/routines/machine.h"

enum { MOST_LANES = 16 };

typedef struct Matrix {
  Real *at;
  Index pitch;
} Matrix;

// Passed by value, so that what a function takes is free again when it returns.
typedef struct Workspace {
  Real *next;
} Workspace;

static inline Index fewer(const Index a, const Index b) { return a < b ? a : b; }
static inline Index more(const Index a, const Index b) { return a > b ? a : b; }
static inline Real greater(const Real a, const Real b) { return a > b ? a : b; }
static inline Index vector_floor(const Index i) { return i & -LANES; }
static inline Index vector_ceiling(const Index i) { return (i + LANES - 1) & -LANES; }

static inline Real *row_of(const Matrix m, const Index row) { return m.at + row * m.pitch; }

static inline Matrix matrix_at(Real *const at, const Index pitch) {
  const Matrix m = {.at = at, .pitch = pitch};
  return m;
}

static inline Matrix part_of(const Matrix m, const Index row, const Index column) {
  return matrix_at(row_of(m, row) + column, m.pitch);
}

// The Reals that a row takes. Rows that are a large power of two apart would evict each other.
static inline Index row_work(const Index columns) {
  const Index whole = (columns + MOST_LANES - 1) & -MOST_LANES;
  return (whole & 127) == 0 ? whole + MOST_LANES : whole;
}

static inline Real *take_reals(Workspace *const w, const Index count) {
  Real *const taken = w->next;
  w->next += count;
  return taken;
}

static inline Real *take_row(Workspace *const w, const Index columns) {
  return take_reals(w, row_work(columns));
}

static inline int32_t *take_indices(Workspace *const w, const Index count) {
  return (int32_t *)take_row(w, count);
}

static inline Matrix take_matrix(Workspace *const w, const Index rows, const Index columns) {
  return matrix_at(take_reals(w, rows * row_work(columns)), row_work(columns));
}

// Exact, and neither it nor its inverse is denormal.
static inline Real scale_of(const Real size) {
  return size > 1 / TINY ? 1 / TINY : size > TINY ? binade(size) : TINY;
}

void fill_row(Real *x, Index count, Real value);
void copy_row(Real *to, const Real *from, Index count);  // They do not overlap.
void scale_row(Real *x, Index count, Real factor);
void subtract_multiple(Real *y, const Real *x, Index count, Real factor);
Real dot_rows(const Real *x, const Real *y, Index count);
// NaN unless all are finite.
Real largest_size(const Real *x, Index count);

void fill_matrix(Matrix m, Index rows, Index columns, Real value);
void copy_matrix(Matrix to, Matrix from, Index rows, Index columns);
// The sizes are those of `from`.
void transpose_matrix(Matrix to, Matrix from, Index rows, Index columns);
Matrix take_zeros(Workspace *w, Index rows, Index columns);
Matrix take_identity(Workspace *w, Index rows, Index columns);

#endif
