#include "compiler/routines/matrix.h"

// Where doing an element twice does no harm, a remainder is one vector that overlaps the last.
void fill_row(Real *const x, const Index count, const Real value) {
  if (count < LANES) {
    for (Index j = 0; j < count; ++j) x[j] = value;
    return;
  }
  for (Index j = 0; j < count - LANES; j += LANES) store(x + j, value);
  store(x + count - LANES, value);
}

void copy_row(Real *const to, const Real *const from, const Index count) {
  if (count < LANES) {
    for (Index j = 0; j < count; ++j) to[j] = from[j];
    return;
  }
  for (Index j = 0; j < count - LANES; j += LANES) store(to + j, load(from + j));
  store(to + count - LANES, load(from + count - LANES));
}

void scale_row(Real *const x, const Index count, const Real factor) {
  Index j = 0;
  for (; j + LANES <= count; j += LANES) store(x + j, load(x + j) * factor);
  for (; j < count; ++j) x[j] *= factor;
}

void subtract_multiple(Real *const y, const Real *const x, const Index count, const Real factor) {
  Index j = 0;
  for (; j + LANES <= count; j += LANES) store(y + j, load(y + j) - factor * load(x + j));
  for (; j < count; ++j) y[j] -= factor * x[j];
}

Real dot_rows(const Real *const x, const Real *const y, const Index count) {
  Vector sums[4];
  for (int s = 0; s < 4; ++s) sums[s] = 0;
  Index j = 0;
  for (; j + 4 * LANES <= count; j += 4 * LANES) {
    for (int s = 0; s < 4; ++s) sums[s] += load(x + j + s * LANES) * load(y + j + s * LANES);
  }
  for (; j + LANES <= count; j += LANES) sums[0] += load(x + j) * load(y + j);
  Real rest = 0;
  for (; j < count; ++j) rest += x[j] * y[j];
  return sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
}

Real largest_size(const Real *const x, const Index count) {
  Vector sizes = 0, zeros = 0;
  Index j = 0;
  for (; j + LANES <= count; j += LANES) {
    const Vector size = fabs(load(x + j));
    sizes = size > sizes ? size : sizes;
    zeros += size * 0;
  }
  Real lanes[LANES];
  store(lanes, sizes);
  Real largest = 0, zero = sum_lanes(zeros);
  for (int lane = 0; lane < LANES; ++lane) largest = greater(lanes[lane], largest);
  for (; j < count; ++j) {
    largest = greater(fabs(x[j]), largest);
    zero += x[j] * 0;
  }
  return largest + zero;
}

void fill_matrix(const Matrix m, const Index rows, const Index columns, const Real value) {
  for (Index i = 0; i < rows; ++i) fill_row(row_of(m, i), columns, value);
}

void copy_matrix(const Matrix to, const Matrix from, const Index rows, const Index columns) {
  for (Index i = 0; i < rows; ++i) copy_row(row_of(to, i), row_of(from, i), columns);
}

// It takes bands of rows, so that each line of the cache is written whole.
void transpose_matrix(const Matrix to, const Matrix from, const Index rows, const Index columns) {
  if (rows < LANES || columns < LANES) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < columns; ++j) row_of(to, j)[i] = row_of(from, i)[j];
    }
    return;
  }
  for (Index band = 0; band < rows; band += MOST_LANES) {
    const Index band_end = fewer(band + MOST_LANES, rows);
    for (Index column = 0; column < columns; column += LANES) {
      const Index j = fewer(column, columns - LANES);
      for (Index row = band; row < band_end; row += LANES) {
        const Index i = fewer(row, rows - LANES);
        turn_square(row_of(to, j) + i, to.pitch, row_of(from, i) + j, from.pitch);
      }
    }
  }
}

Matrix take_zeros(Workspace *const w, const Index rows, const Index columns) {
  const Matrix m = take_matrix(w, rows, columns);
  fill_row(m.at, rows * m.pitch, 0);
  return m;
}

Matrix take_identity(Workspace *const w, const Index rows, const Index columns) {
  const Matrix m = take_zeros(w, rows, columns);
  for (Index i = 0; i < fewer(rows, columns); ++i) row_of(m, i)[i] = 1;
  return m;
}
