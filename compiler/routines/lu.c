// Gaussian elimination with partial pivoting, a strip at a time. A strip is gathered in the order
// that its rows have by then, and takes all the earlier columns' eliminations at once.
#include "compiler/routines/routines.h"
#include "compiler/routines/strips.h"

// The first row from k on whose element in that column is largest, or k if that one is NaN.
static Index find_pivot(const Matrix strip, const Index column, const Index k, const Index rows) {
  Index pivot = k;
  Real largest = fabs(row_of(strip, k)[column]);
  for (Index i = k + 1; i < rows; ++i) {
    const Real size = fabs(row_of(strip, i)[column]);
    pivot = size > largest ? i : pivot;
    largest = greater(size, largest);
  }
  return pivot;
}

static void swap_vectors(Real *const x, Real *const y, const Index count) {
  for (Index j = 0; j < count; j += LANES) {
    const Vector kept = load(x + j);
    store(x + j, load(y + j));
    store(y + j, kept);
  }
}

// The column is in the vector `first`, and those before it stay as they are.
static inline void eliminate_below(const int first, const Matrix strip, const Index column,
                                   const Index k, const Index rows) {
  const Real pivot = row_of(strip, k)[column];
  const Vector place = lane_numbers() + (first * LANES - column);
  Vector pivot_row[STRIP_VECTORS];
  for (int v = first; v < STRIP_VECTORS; ++v) pivot_row[v] = load(row_of(strip, k) + v * LANES);
  for (Index i = k + 1; i < rows; ++i) {
    Real *const row = row_of(strip, i);
    const Real multiplier = row[column] / pivot;
    const Vector x = load(row + first * LANES), passed = place == 0 ? multiplier : x;
    store(row + first * LANES, place > 0 ? x - multiplier * pivot_row[first] : passed);
    for (int v = first + 1; v < STRIP_VECTORS; ++v)
      store(row + v * LANES, load(row + v * LANES) - multiplier * pivot_row[v]);
  }
}

void run_lu(const Job *const job) {
  const Index m = job->rows, n = job->columns;
  const Matrix a = matrix_at(job->operands[0], n), factors = matrix_at(job->results[0], n);
  int32_t *const pivots = job->results[1];
  int32_t *const order = job->results[2];
  const Matrix strip = matrix_at(job->work, STRIP_WIDTH);
  for (Index i = 0; i < m; ++i) order[i] = (int32_t)i;
  for (Index j = 0; j < n; j += STRIP_WIDTH) {
    const Index width = fewer(STRIP_WIDTH, n - j), known = fewer(j, m);
    for (Index i = 0; i < m; ++i) copy_row(row_of(strip, i), row_of(a, order[i]) + j, width);
    substitute(factors, strip.at, known, width, true, true);
    subtract_strips(part_of(strip, known, 0), part_of(factors, known, 0), strip.at, m - known,
                    width, known);
    for (Index k = j; k < fewer(j + width, m); ++k) {
      const Index column = k - j, pivot = find_pivot(strip, column, k, m);
      const int32_t source = order[pivot];
      order[pivot] = order[k];
      order[k] = source;
      pivots[k] = (int32_t)pivot;
      swap_vectors(row_of(strip, k), row_of(strip, pivot), STRIP_WIDTH);
      swap_vectors(row_of(factors, k), row_of(factors, pivot), j);
      for (int v = 0; v < STRIP_VECTORS; ++v) {
        if (vector_floor(column) == v * LANES && row_of(strip, k)[column] != 0)
          eliminate_below(v, strip, column, k, m);
      }
    }
    copy_matrix(part_of(factors, 0, j), strip, m, width);
  }
}

Index lu_work(const Job *const job) { return job->rows * MOST_STRIP_WIDTH; }
