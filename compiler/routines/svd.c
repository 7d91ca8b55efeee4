// A tall matrix is first reduced to the R of its QR, and a square one to a bidiagonal, whose
// vectors are then reflected back.
//
// The reduction takes a few rows through all of a step while they are in the first cache. It
// finishes the last reflection from the left, applies the one from the right, and so learns the
// rows' elements in the next column. Summing the rows with those weights gives, but for a scale and
// one row, the product that the next reflection from the left needs.
#include "compiler/routines/conquer.h"
#include "compiler/routines/reflections.h"
#include "compiler/routines/routines.h"

enum { ROWS_AT_ONCE = 4 };  // So many rows of zeros follow the matrix.

typedef struct Sweep {
  const Real *left;  // Row i first loses left[i] times `loss`.
  Real *loss;
  Real *right;  // The reflection from the right.
  Real tau;
  Real *column, *sums;
} Sweep;

static inline void sweep_rows(const Matrix a, const Index i, const Index k, const Index n,
                              const Sweep s) {
  Vector left[ROWS_AT_ONCE], shares[ROWS_AT_ONCE], weights[ROWS_AT_ONCE];
  for (int r = 0; r < ROWS_AT_ONCE; ++r) {
    left[r] = s.left[i + r];
    shares[r] = 0;
  }
  for (Index j = vector_floor(k); j < n; j += LANES) {
    const Vector loss = load(s.loss + j), right = load(s.right + j);
    for (int r = 0; r < ROWS_AT_ONCE; ++r) {
      const Vector x = load(row_of(a, i + r) + j) - left[r] * loss;
      store(row_of(a, i + r) + j, x);
      shares[r] += x * right;
    }
  }
  for (int r = 0; r < ROWS_AT_ONCE; ++r) {
    const Real share = s.tau * sum_lanes(shares[r]), weight = row_of(a, i + r)[k] - share;
    s.column[i + r] = weight;
    shares[r] = share;
    weights[r] = weight;
  }
  for (Index j = vector_floor(k); j < n; j += LANES) {
    const Vector right = load(s.right + j);
    Vector sum = load(s.sums + j);
    for (int r = 0; r < ROWS_AT_ONCE; ++r) {
      const Vector x = load(row_of(a, i + r) + j) - shares[r] * right;
      store(row_of(a, i + r) + j, x);
      sum += weights[r] * x;
    }
    store(s.sums + j, sum);
  }
}

// The matrix is in `right`, and its largest element is near 1.
static void bidiagonalise(const Reflectors *const left, const Reflectors *const right,
                          Real *const diagonal, Real *const couplings, Workspace w) {
  const Index n = right->length;
  const Matrix a = right->vectors, vectors = take_zeros(&w, 3, n);
  Sweep s = {.left = left->vectors.at,
             .loss = row_of(vectors, 0),
             .right = row_of(vectors, 1),
             .sums = row_of(vectors, 2)};
  for (Index k = 0; k < n; ++k) {
    s.column = row_of(left->vectors, k);
    for (Index i = k; i < n; i += ROWS_AT_ONCE) sweep_rows(a, i, k, n, s);
    s.left = s.column;
    const Reflector h = make_reflector_unless_noise(s.column + k, n - k);
    diagonal[k] = h.head;
    left->taus[k] = h.tau;
    const Real inverse = 1 / h.head;
    Real *const row = row_of(a, k);
    for (Index j = vector_floor(k); j < n; j += LANES) {
      const Vector x = load(row + j), changed = h.tau != 0 ? load(s.sums + j) * inverse : x;
      store(s.loss + j, lane_numbers() > k - j ? x - changed : 0);
      store(row + j, changed);
      store(s.sums + j, 0);
    }
    couplings[k] = 0;
    if (k == n - 1) return;
    const Reflector g = make_reflector_unless_noise(row + k + 1, n - k - 1);
    couplings[k] = g.head;
    right->taus[k] = g.tau;
    s.tau = g.tau;
    unpack_reflector(s.right, row, k + 1, n);
  }
}

// Leaves R in `square`, and returns Q.
static Reflectors reduce_to_square(const Matrix square, const Job *const job, const Real scale,
                                   Workspace *const w) {
  const Index m = job->rows, n = job->columns;
  const Matrix given = matrix_at(job->operands[0], n);
  Reflectors q = {.length = m};
  if (m == n) {
    copy_matrix(square, given, n, n);
    scale_row(square.at, n * square.pitch, 1 / scale);
    return q;
  }
  q.vectors = take_zeros(w, n, m);
  q.taus = take_row(w, n);
  q.count = n;
  transpose_matrix(q.vectors, given, m, n);
  scale_row(q.vectors.at, n * q.vectors.pitch, 1 / scale);
  triangulate_rows(&q, n, *w);
  transpose_matrix(square, q.vectors, n, n);
  for (Index i = 0; i < n; ++i) fill_row(row_of(square, i), i, 0);
  return q;
}

static bool find_singular_values(const Job *const job) {
  const Index m = job->rows, n = job->columns;
  const Real largest = largest_size(job->operands[0], m * n), scale = scale_of(largest);
  if (!(largest >= 0)) return false;
  Workspace w = {.next = job->work};
  Reflectors left = {.vectors = take_zeros(&w, n, n + ROWS_AT_ONCE), .count = n, .length = n};
  Reflectors right = {
      .vectors = take_zeros(&w, n + ROWS_AT_ONCE, n), .count = n - 1, .length = n, .shift = 1};
  left.taus = take_row(&w, n);
  right.taus = take_row(&w, n);
  Reflectors q = reduce_to_square(right.vectors, job, scale, &w);
  Real *const couplings = take_row(&w, n);
  Spectrum p = {.size = n + 1,
                .is_singular = true,
                .has_left = job->width > 0,
                .values = take_row(&w, n),
                .couplings = couplings};
  bidiagonalise(&left, &right, p.values, couplings, w);
  p.right = take_identity(&w, n + 1, n + 1);
  p.left = take_identity(&w, p.has_left ? n : 0, n + 1);
  if (!conquer(&p, w)) return false;

  int32_t *const order = take_indices(&w, n);
  Real *const values = job->results[0];
  order_values(order, p.values, n, -1);
  for (Index i = 0; i < n; ++i) values[i] = p.values[order[i]] * scale;
  if (!p.has_left) return true;
  reflect_back(&right, p.right, n, false, w);
  reflect_back(&left, p.left, n, false, w);
  const Matrix u = take_identity(&w, job->width, m), v = matrix_at(job->results[2], n);
  for (Index i = 0; i < n; ++i) {
    copy_row(row_of(u, i), row_of(p.left, order[i]), n);
    copy_row(row_of(v, i), row_of(p.right, order[i]), n);
  }
  reflect_back(&q, u, job->width, false, w);
  transpose_matrix(matrix_at(job->results[1], job->width), u, job->width, m);
  return true;
}

void run_svd(const Job *const job) {
  if (find_singular_values(job)) return;
  fill_row(job->results[0], job->columns, NAN);
  fill_row(job->results[1], job->rows * job->width, NAN);
  fill_row(job->results[2], job->width > 0 ? job->columns * job->columns : 0, NAN);
}

Index svd_work(const Job *const job) {
  const Index m = job->rows, n = job->columns, squares = job->width > 0 ? 4 : 3;
  const Index held =
      (squares * n + 11) * row_work(n + ROWS_AT_ONCE) + (m > n ? n : 0) * row_work(m);
  const Index reflecting = job->width * row_work(m) + reflections_work(n, more(job->width, n), m);
  return held + more(conquer_work(n + 1), reflecting);
}
