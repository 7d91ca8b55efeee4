#include "compiler/routines/routines.h"
#include "compiler/routines/strips.h"

// It reads the matrix along its rows, whether or not it is transposed.
static void solve_for_vector(const Job *const job, Real *const x) {
  const Index n = job->rows;
  const Matrix a = matrix_at(job->operands[0], n);
  for (Index solved = 0; solved < n; ++solved) {
    const Index i = job->is_lower != job->is_transposed ? solved : n - 1 - solved;
    const Index first = job->is_lower ? 0 : i + 1, count = job->is_lower ? i : n - 1 - i;
    const Real *const row = row_of(a, i);
    if (!job->is_transposed) x[i] -= dot_rows(row + first, x + first, count);
    if (!job->has_unit_diagonal) x[i] /= row[i];
    if (job->is_transposed) subtract_multiple(x + first, row + first, count, x[i]);
  }
}

void run_triangular_solve(const Job *const job) {
  const Index n = job->rows, columns = job->width;
  const Matrix b = matrix_at(job->operands[1], columns), x = matrix_at(job->results[0], columns);
  if (columns == 1) {
    copy_row(x.at, b.at, n);
    solve_for_vector(job, x.at);
    return;
  }
  Workspace w = {.next = job->work};
  const Matrix strip = take_strip(&w, n);
  Matrix a = matrix_at(job->operands[0], n);
  if (job->is_transposed) {
    const Matrix turned = take_matrix(&w, n, n);
    transpose_matrix(turned, a, n, n);
    a = turned;
  }
  for (Index j = 0; j < columns; j += STRIP_WIDTH) {
    const Index width = fewer(STRIP_WIDTH, columns - j);
    pack_strips(strip.at, part_of(b, 0, j), false, n, width);
    substitute(a, strip.at, n, width, job->is_lower != job->is_transposed, job->has_unit_diagonal);
    copy_matrix(part_of(x, 0, j), strip, n, width);
  }
}

Index triangular_solve_work(const Job *const job) {
  if (job->width == 1) return 0;
  return job->rows * (MOST_STRIP_WIDTH + (job->is_transposed ? row_work(job->rows) : 0));
}
