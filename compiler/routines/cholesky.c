// Cholesky's factor, a few rows at a time. Transposed into a strip, those rows solve a triangular
// system in the rows above, and only the small square on the diagonal is left to factor.
#include "compiler/routines/routines.h"
#include "compiler/routines/strips.h"

// Reads and writes the upper triangle of the strip's square, and copies it to the lower one of l.
static bool factor_corner(const Matrix l, const Matrix corner, const Index size) {
  for (Index k = 0; k < size; ++k) {
    Real *const row = row_of(corner, k);
    if (!(row[k] > 0)) return false;
    const Real root = sqrt(row[k]);
    Vector scaled[STRIP_VECTORS];
    for (int v = 0; v < STRIP_VECTORS; ++v) {
      scaled[v] = load(row + v * LANES) / root;
      store(row + v * LANES, scaled[v]);
    }
    row_of(l, k)[k] = root;
    for (Index i = k + 1; i < size; ++i) {
      Real *const below = row_of(corner, i);
      const Real factor = row[i];
      row_of(l, i)[k] = factor;
      for (int v = 0; v < STRIP_VECTORS; ++v)
        store(below + v * LANES, load(below + v * LANES) - factor * scaled[v]);
    }
  }
  return true;
}

void run_cholesky(const Job *const job) {
  const Index n = job->rows;
  const Matrix a = matrix_at(job->operands[0], n), l = matrix_at(job->results[0], n);
  const Matrix strip = matrix_at(job->work, STRIP_WIDTH);
  for (Index j = 0; j < n; j += STRIP_WIDTH) {
    const Index width = fewer(STRIP_WIDTH, n - j);
    const Matrix rows = part_of(l, j, 0), corner = part_of(strip, j, 0);
    pack_strips(strip.at, part_of(a, j, 0), true, j + width, width);
    substitute(l, strip.at, j, width, true, false);
    transpose_matrix(rows, strip, j, width);
    subtract_strips(corner, rows, strip.at, width, width, j);
    fill_matrix(part_of(l, j, j), width, n - j, 0);
    if (!factor_corner(part_of(l, j, j), corner, width)) {
      fill_row(l.at, n * n, NAN);
      return;
    }
  }
}

Index cholesky_work(const Job *const job) { return job->rows * MOST_STRIP_WIDTH; }
