// A symmetric matrix is reduced to a tridiagonal one, whose vectors are then reflected back.
//
// The reduction holds the upper triangle, and all of each square on the diagonal. A reflection
// changes the matrix by two products of vectors, and the next one needs a product with the changed
// matrix. One pass does both, so each step reads the triangle once.
#include "compiler/routines/conquer.h"
#include "compiler/routines/reflections.h"
#include "compiler/routines/routines.h"

enum { SQUARE = LANES > 2 ? LANES : 2 };

// The matrix loses v transposed(w) + w transposed(v). Both are 0 before the rows that are left.
typedef struct Change {
  Real *v, *w;
} Change;

// Changes rows i and i + 1, and adds their part of the matrix times next.v to next.w.
static inline void pass_over_pair(const Matrix a, const Index i, const Index n, const Change last,
                                  const Change next) {
  Vector v[2], w[2], u[2], sums[2];
  for (int r = 0; r < 2; ++r) {
    v[r] = last.v[i + r];
    w[r] = last.w[i + r];
    u[r] = next.v[i + r];
    sums[r] = 0;
  }
  const Index square = i & -SQUARE;
  for (int place = 0; place < SQUARE; place += LANES) {
    const Index j = square + place;
    for (int r = 0; r < 2; ++r) {
      Real *const at = row_of(a, i + r) + j;
      const Vector x = load(at) - v[r] * load(last.w + j) - w[r] * load(last.v + j);
      store(at, x);
      sums[r] += x * load(next.v + j);
    }
  }
  for (Index j = square + SQUARE; j < n; j += LANES) {
    const Vector last_v = load(last.v + j), last_w = load(last.w + j), next_v = load(next.v + j);
    Vector product = load(next.w + j);
    for (int r = 0; r < 2; ++r) {
      Real *const at = row_of(a, i + r) + j;
      const Vector x = load(at) - v[r] * last_w - w[r] * last_v;
      store(at, x);
      sums[r] += x * next_v;
      product += x * u[r];
    }
    store(next.w + j, product);
  }
  for (int r = 0; r < 2; ++r) next.w[i + r] += sum_lanes(sums[r]);
}

static void tridiagonalise(const Reflectors *const h, Real *const diagonal, Real *const couplings,
                           Workspace w) {
  const Index n = h->length;
  const Matrix a = h->vectors, vectors = take_zeros(&w, 4, n);
  for (Index k = 0; k < n; ++k) {
    const Index turn = k & 1;
    const Change last = {.v = row_of(vectors, turn), .w = row_of(vectors, 2 + turn)};
    const Change next = {.v = row_of(vectors, 1 - turn), .w = row_of(vectors, 3 - turn)};
    Real *const row = row_of(a, k);
    const Real v = last.v[k], change = last.w[k];
    for (Index j = vector_floor(k); j < n; j += LANES)
      store(row + j, load(row + j) - v * load(last.w + j) - change * load(last.v + j));
    diagonal[k] = row[k];
    if (k == n - 1) return;
    last.v[k] = 0;
    last.w[k] = 0;
    const Reflector reflector = make_reflector_unless_noise(row + k + 1, n - k - 1);
    couplings[k] = reflector.head;
    h->taus[k] = reflector.tau;
    unpack_reflector(next.v, row, k + 1, n);
    fill_row(next.w, vectors.pitch, 0);
    for (Index i = (k + 1) & -2; i < n; i += 2) pass_over_pair(a, i, n, last, next);
    next.w[k] = 0;
    const Index first = vector_floor(k + 1), count = vector_ceiling(n) - first;
    const Real overlap = reflector.tau / 2 * dot_rows(next.w + first, next.v + first, count);
    for (Index j = first; j < n; j += LANES)
      store(next.w + j, reflector.tau * (load(next.w + j) - overlap * load(next.v + j)));
  }
}

// Returns what it has divided the matrix by, or NaN if that is not finite.
static Real load_symmetric(const Matrix a, const Matrix given, const Index n) {
  Real largest = 0;
  for (Index i = 0; i < n; ++i) {
    largest = greater(largest, largest_size(row_of(given, i), i + 1));
    if (!(largest >= 0)) return NAN;
  }
  const Real scale = scale_of(largest);
  transpose_matrix(a, given, n, n);
  for (Index i = 0; i < n; ++i) {
    const Index square = i & -SQUARE;
    copy_row(row_of(a, i) + square, row_of(given, i) + square, i - square);
    scale_row(row_of(a, i) + square, vector_ceiling(n) - square, 1 / scale);
  }
  return scale;
}

static bool find_eigenvalues(const Job *const job) {
  const Index n = job->rows;
  Workspace w = {.next = job->work};
  Reflectors h = {.vectors = take_zeros(&w, n + 1, n), .count = n - 1, .length = n, .shift = 1};
  const Real scale = load_symmetric(h.vectors, matrix_at(job->operands[0], n), n);
  if (!(scale > 0)) return false;
  h.taus = take_row(&w, n);
  Real *const couplings = take_row(&w, n);
  Spectrum p = {.size = n, .values = take_row(&w, n), .couplings = couplings};
  tridiagonalise(&h, p.values, couplings, w);
  p.right = take_identity(&w, n, n);
  if (!conquer(&p, w)) return false;

  int32_t *const order = take_indices(&w, n);
  Real *const values = job->results[0];
  order_values(order, p.values, n, 1);
  for (Index i = 0; i < n; ++i) values[i] = p.values[order[i]] * scale;
  if (job->width == 0) return true;
  reflect_back(&h, p.right, n, false, w);
  for (Index i = 0; i < n; ++i) copy_row(row_of(h.vectors, i), row_of(p.right, order[i]), n);
  transpose_matrix(matrix_at(job->results[1], n), h.vectors, n, n);
  return true;
}

void run_eigh(const Job *const job) {
  if (find_eigenvalues(job)) return;
  fill_row(job->results[0], job->rows, NAN);
  fill_row(job->results[1], job->rows * job->width, NAN);
}

Index eigh_work(const Job *const job) {
  const Index n = job->rows;
  return (2 * n + 5) * row_work(n) + more(conquer_work(n), reflections_work(n, n, n));
}
