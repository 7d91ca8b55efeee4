#include "compiler/routines/reflections.h"

enum {
  BLOCK = STRIP_WIDTH > 24 ? STRIP_WIDTH : 24,  // Of reflections. It is whole strips.
  LEAST_BLOCKED_ROWS = 32,
};

Reflector make_reflector(Real *const x, const Index count) {
  Reflector h = {.tau = 0, .head = x[0]};
  Real scale = 1, squares = dot_rows(x + 1, x + 1, count - 1);
  if (!(squares > TINY / EPSILON / EPSILON && squares + x[0] * x[0] < 1 / TINY)) {
    const Real largest = largest_size(x + 1, count - 1);
    if (largest == 0) return h;
    scale = scale_of(greater(largest, fabs(x[0])));
    scale_row(x, count, 1 / scale);
    squares = dot_rows(x + 1, x + 1, count - 1);
  }
  // The new head has the opposite sign to the old, so that their difference cannot cancel.
  const Real norm = sqrt(squares + x[0] * x[0]), head = x[0] < 0 ? norm : -norm;
  h.tau = (head - x[0]) / head;
  h.head = head * scale;
  scale_row(x + 1, count - 1, 1 / (x[0] - head));
  x[0] = h.head;
  return h;
}

Reflector make_reflector_unless_noise(Real *const x, const Index count) {
  Reflector h = make_reflector(x, count);
  if (fabs(h.head) < EPSILON * EPSILON) h.tau = 0;
  return h;
}

void unpack_reflector(Real *const v, const Real *const row, const Index start, const Index length) {
  const Index first = vector_floor(start);
  const Vector place = lane_numbers() - (start - first);
  const Vector unit = place == 0 ? 1 : 0;
  for (Index j = 0; j < first; j += LANES) store(v + j, 0);
  store(v + first, place > 0 ? load(row + first) : unit);
  for (Index j = first + LANES; j < length; j += LANES) store(v + j, load(row + j));
}

static inline void reflect_few_rows(const int rows, const Matrix c, const Real *const v,
                                    const Real tau, const Index start, const Index length) {
  Vector sums[4];
  for (int i = 0; i < rows; ++i) sums[i] = 0;
  for (Index j = vector_floor(start); j < length; j += LANES) {
    for (int i = 0; i < rows; ++i) sums[i] += load(row_of(c, i) + j) * load(v + j);
  }
  for (int i = 0; i < rows; ++i) sums[i] = tau * sum_lanes(sums[i]);
  for (Index j = vector_floor(start); j < length; j += LANES) {
    const Vector part = load(v + j);
    for (int i = 0; i < rows; ++i) store(row_of(c, i) + j, load(row_of(c, i) + j) - sums[i] * part);
  }
}

static void reflect_rows(const Matrix c, const Index rows, const Real *const v, const Real tau,
                         const Index start, const Index length) {
  if (tau == 0) return;
  Index i = 0;
  for (; i + 4 <= rows; i += 4) reflect_few_rows(4, part_of(c, i, 0), v, tau, start, length);
  for (; i < rows; ++i) reflect_few_rows(1, part_of(c, i, 0), v, tau, start, length);
}

// The block's vectors v are unpacked. Together they take (c transposed(v)) z from c, where row k of
// z is tau times vector k, after the reflections that follow it. That is a triangular system in the
// vectors' inner products.
static void reflect_by_block(const Reflectors *const block, const Matrix c, const Index rows,
                             const bool is_backwards, Workspace w) {
  const Matrix v = block->vectors;
  const Index count = block->count, length = block->length;
  if (rows < LEAST_BLOCKED_ROWS) {
    for (Index step = 0; step < count; ++step) {
      const Index k = is_backwards ? count - 1 - step : step;
      reflect_rows(c, rows, row_of(v, k), block->taus[k], k, length);
    }
    return;
  }
  // Products can only be subtracted, so these two and z all have their signs changed.
  const Matrix inner = take_zeros(&w, count, count), shares = take_zeros(&w, rows, count);
  subtract_product(inner, v, v, true, count, count, length, w);
  subtract_product(shares, c, v, true, rows, count, length, w);
  for (Index k = 0; k < count; ++k) {
    scale_row(row_of(inner, k), count, -block->taus[k]);
    scale_row(row_of(v, k), length, -block->taus[k]);
  }
  const Index most_width = packed_columns(count);
  for (Index first = 0; first < length; first += most_width) {
    const Index width = fewer(most_width, length - first);
    pack_strips(w.next, part_of(v, 0, first), false, count, width);
    for (Index j = 0; j < width; j += STRIP_WIDTH)
      substitute(inner, w.next + j * count, count, fewer(STRIP_WIDTH, width - j), is_backwards,
                 true);
    subtract_strips(part_of(c, 0, first), shares, w.next, rows, width, count);
  }
}

static inline Reflectors take_block(Workspace *const w, const Reflectors *const h,
                                    const Index first) {
  const Index count = fewer(BLOCK, h->count - first);
  const Reflectors block = {.vectors = take_matrix(w, count, h->length),
                            .taus = h->taus + first,
                            .count = count,
                            .length = h->length - first};
  return block;
}

void triangulate_rows(const Reflectors *const h, const Index rows, const Workspace w) {
  for (Index first = 0; first < h->count; first += BLOCK) {
    Workspace rest = w;
    Reflectors block = take_block(&rest, h, first);
    const Matrix a = part_of(h->vectors, first, first);
    for (Index k = 0; k < block.count; ++k) {
      Real *const v = row_of(block.vectors, k);
      block.taus[k] = make_reflector(row_of(a, k) + k, block.length - k).tau;
      unpack_reflector(v, row_of(a, k), k, block.length);
      reflect_rows(part_of(a, k + 1, 0), block.count - k - 1, v, block.taus[k], k, block.length);
    }
    reflect_by_block(&block, part_of(a, block.count, 0), rows - first - block.count, false, rest);
  }
}

void reflect_back(const Reflectors *const h, const Matrix c, const Index rows,
                  const bool is_identity, const Workspace w) {
  if (h->count == 0) return;
  for (Index first = (h->count - 1) / BLOCK * BLOCK; first >= 0; first -= BLOCK) {
    Workspace rest = w;
    Reflectors block = take_block(&rest, h, first);
    for (Index k = 0; k < block.count; ++k) {
      unpack_reflector(row_of(block.vectors, k), row_of(h->vectors, first + k) + first,
                       k + h->shift, block.length);
    }
    const Index untouched = is_identity ? first : 0;
    reflect_by_block(&block, part_of(c, untouched, first), rows - untouched, true, rest);
  }
}

Index reflections_work(const Index count, const Index rows, const Index length) {
  const Index block = fewer(count, MOST_STRIP_WIDTH), vectors = block * row_work(length);
  if (rows < LEAST_BLOCKED_ROWS) return vectors;
  return vectors + (block + rows) * row_work(block) +
         more(packed_work(length, block), packed_work(block, length));
}
