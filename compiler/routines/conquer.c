// Blocks of one column are merged in pairs until one is left. In the bases of its halves' vectors,
// a block is a diagonal plus one term: z transposed(z) for eigenvalues, and a row z for singular
// values. secular.h gives that problem's vectors, and a product takes them back to the old basis.
//
// - A block's vectors are the rows from `begin` to `end`, and are 0 outside the same columns.
// - A bidiagonal block has one row fewer than columns, so its last right vector has no value. Two
//   halves are joined by the row between them, which takes the first half's spare place.
// - A value whose z is negligible, or can be rotated into that of an equal value, is "deflated": it
//   and its vectors are final, and take no part in the product.
#include "compiler/routines/conquer.h"

#include "compiler/routines/secular.h"
#include "compiler/routines/strips.h"

// The halves in whose columns a vector is not 0. In this order, each half's vectors lie together.
enum { DEFLATED, FIRST_HALF, BOTH_HALVES, SECOND_HALF, SIDE_COUNT };
enum { LEAST_HALVED_COLUMNS = 48, DISTANT_POLE = 64, MERGE_ROWS = 10 };

// Its arrays count the rows from `begin`.
typedef struct Merge {
  const Spectrum *problem;
  Index begin, middle, end, count;
  Real scale;
  Real *z;
  int32_t *sides;
  int32_t *kept;  // The rows that are not deflated, by ascending value.
  Secular secular;
  // The same rows, by their sides:
  int32_t *sources;
  Real *poles, *weights;
  Index side_starts[SIDE_COUNT];
} Merge;

typedef struct Turn {
  Real cosine, sine, length;
} Turn;

void order_values(int32_t *const order, const Real *const values, const Index count,
                  const Real sign) {
  for (Index i = 0; i < count; ++i) {
    Index place = i;
    for (; place > 0 && sign * values[order[place - 1]] > sign * values[i]; --place)
      order[place] = order[place - 1];
    order[place] = (int32_t)i;
  }
}

// It takes (a, b) to (length, 0), with a cosine that is not negative.
static Turn turn_onto_first(const Real a, const Real b) {
  Turn turn = {.cosine = 1, .sine = 0, .length = a};
  if (b == 0) return turn;
  const Real scale = scale_of(greater(fabs(a), fabs(b))), x = a / scale, y = b / scale;
  const Real norm = sqrt(x * x + y * y), length = a < 0 ? -norm : norm;
  turn.cosine = x / length;
  turn.sine = y / length;
  turn.length = length * scale;
  return turn;
}

static void turn_rows(const Merge *const m, const Matrix vectors, const Index first,
                      const Index second, const Turn turn) {
  Real *const x = row_of(vectors, m->begin + first);
  Real *const y = row_of(vectors, m->begin + second);
  for (Index j = vector_floor(m->begin); j < m->end; j += LANES) {
    const Vector a = load(x + j), b = load(y + j);
    store(x + j, turn.cosine * a + turn.sine * b);
    store(y + j, turn.cosine * b - turn.sine * a);
  }
}

static Turn move_weight(const Merge *const m, const Index to, const Index from) {
  const Turn turn = turn_onto_first(m->z[to], m->z[from]);
  turn_rows(m, m->problem->right, to, from, turn);
  m->z[to] = turn.length;
  if (m->sides[to] != m->sides[from]) m->sides[to] = BOTH_HALVES;
  m->sides[from] = DEFLATED;
  return turn;
}

// Fills in z, and returns the change to the matrix that dropping a z of 1 would make.
static Real find_weights(Merge *const m) {
  const Spectrum *const p = m->problem;
  const Index joint = m->middle - 1;
  const Real coupling = p->couplings[joint], diagonal = p->values[joint];
  m->scale = scale_of(greater(largest_size(p->values + m->begin, m->count), fabs(coupling)));
  const Real reach = p->is_singular ? 1 : sqrt(fabs(coupling) / m->scale);
  const Real first = p->is_singular ? diagonal / m->scale : reach;
  const Real second = p->is_singular ? coupling / m->scale : coupling < 0 ? -reach : reach;
  for (Index i = m->begin; i < m->end; ++i) {
    const Real *const vector = row_of(p->right, i);
    m->z[i - m->begin] = first * vector[joint] + second * vector[m->middle];
    m->sides[i - m->begin] = i < m->middle ? FIRST_HALF : SECOND_HALF;
  }
  if (p->is_singular) {
    move_weight(m, joint - m->begin, m->count);
    p->values[joint] = -1;  // It is the pole at 0, and must come before any other.
  }
  return reach;
}

static void deflate(Merge *const m, const Real reach) {
  const Spectrum *const p = m->problem;
  Real *const values = p->values + m->begin;
  Real *const poles = m->secular.poles;
  const Real inverse = 1 / m->scale;
  order_values(m->kept, values, m->count, 1);
  Index count = p->is_singular ? 1 : 0;
  poles[0] = 0;
  for (Index place = count; place < m->count; ++place) {
    const Index i = m->kept[place];
    const Real pole = values[i] * inverse;
    if (fabs(m->z[i]) * reach <= EPSILON) {
      m->sides[i] = DEFLATED;
    } else if (count > 0 && pole - poles[count - 1] <= EPSILON) {
      const Turn turn = move_weight(m, m->kept[count - 1], i);
      if (p->is_singular && count == 1) {
        values[i] *= turn.cosine;
      } else if (p->has_left) {
        turn_rows(m, p->left, m->kept[count - 1], i, turn);
      }
    } else {
      m->kept[count] = (int32_t)i;
      poles[count] = pole;
      ++count;
    }
  }
  m->secular.count = count;
}

static void settle_lone_value(const Merge *const m) {
  const Spectrum *const p = m->problem;
  const Index i = m->begin + m->kept[0];
  const Real z = m->z[m->kept[0]];
  p->values[i] = p->is_singular ? fabs(z) * m->scale : p->values[i] + z * z * m->scale;
  if (p->is_singular && z < 0) scale_row(row_of(p->right, i) + m->begin, m->end - m->begin, -1);
}

static void group_by_sides(Merge *const m) {
  Index place = 0;
  for (Index side = FIRST_HALF; side < SIDE_COUNT; ++side) {
    m->side_starts[side] = place;
    for (Index k = 0; k < m->secular.count; ++k) {
      m->sources[place] = m->kept[k];
      m->poles[place] = m->secular.poles[k];
      m->weights[place] = m->secular.z[k];
      place += m->sides[m->kept[k]] == side;
    }
  }
  store(m->poles + place, DISTANT_POLE);
  store(m->weights + place, 0);
}

// The roots take the block's first rows, so deflated rows there move to those that are left free.
static inline Index next_free_row(const Merge *const m, const Index after) {
  Index i = after + 1;
  while (m->sides[i] == DEFLATED) ++i;
  return i;
}

static void combine_vectors(const Merge *const m, const Matrix all, const bool is_left,
                            Workspace w) {
  const Index count = m->secular.count, first = vector_floor(m->begin);
  const Index columns = vector_ceiling(m->end) - first;
  const Matrix block = part_of(all, m->begin, first);
  const Matrix old = take_matrix(&w, count, columns), shares = take_matrix(&w, count, count);
  for (Index k = 0; k < count; ++k) copy_row(row_of(old, k), row_of(block, m->sources[k]), columns);
  Index free_row = count - 1;
  for (Index i = 0; i < count; ++i) {
    if (m->sides[i] == DEFLATED) {
      free_row = next_free_row(m, free_row);
      copy_row(row_of(block, free_row), row_of(block, i), columns);
    }
    fill_row(row_of(block, i), columns, 0);
  }
  find_secular_vectors(&m->secular, m->poles, m->weights, is_left, shares);
  // Only the columns from `low` to `high` need the vectors of both halves.
  const bool is_halved = columns >= LEAST_HALVED_COLUMNS;
  const Index low = is_halved ? vector_floor(m->middle) - first : 0;
  const Index high = is_halved ? vector_ceiling(m->middle) - first : columns;
  subtract_product(part_of(block, 0, low), shares, part_of(old, 0, low), false, count, high - low,
                   count, w);
  if (!is_halved) return;
  const Index shared = m->side_starts[BOTH_HALVES];
  subtract_product(block, shares, old, false, count, low, m->side_starts[SECOND_HALF], w);
  subtract_product(part_of(block, 0, high), part_of(shares, 0, shared), part_of(old, shared, high),
                   false, count, columns - high, count - shared, w);
}

static bool solve_for_kept(Merge *const m, const Workspace w) {
  const Spectrum *const p = m->problem;
  const Secular *const s = &m->secular;
  for (Index k = 0; k < s->count; ++k) s->z[k] = m->z[m->kept[k]];
  // The pole at 0 cannot be deflated.
  if (fabs(s->z[0]) < EPSILON / 16) s->z[0] = EPSILON / 16;
  if (!solve_secular(s)) return false;
  group_by_sides(m);
  refit_weights(s, m->poles, m->weights);
  combine_vectors(m, p->right, false, w);
  if (p->has_left) combine_vectors(m, p->left, true, w);
  Real *const values = p->values + m->begin;
  Index free_row = s->count - 1;
  for (Index i = 0; i < s->count; ++i) {
    if (m->sides[i] == DEFLATED) {
      free_row = next_free_row(m, free_row);
      values[free_row] = values[i];
    }
    values[i] = secular_root(s, i) * m->scale;
  }
  return true;
}

static bool merge_halves(Merge *const m, const Workspace w) {
  m->count = m->end - m->begin - m->problem->is_singular;
  deflate(m, find_weights(m));
  if (m->secular.count == 1) settle_lone_value(m);
  return m->secular.count < 2 || solve_for_kept(m, w);
}

bool conquer(const Spectrum *const p, Workspace w) {
  const Index size = p->size, room = size + MOST_LANES;
  Merge m = {.problem = p};
  m.z = take_row(&w, room);
  m.sides = take_indices(&w, room);
  m.kept = take_indices(&w, room);
  m.sources = take_indices(&w, room);
  m.poles = take_row(&w, room);
  m.weights = take_row(&w, room);
  m.secular.is_squared = p->is_singular;
  m.secular.poles = take_row(&w, room);
  m.secular.z = take_row(&w, room);
  m.secular.origins = take_row(&w, room);
  m.secular.offsets = take_row(&w, room);
  // Each merge of eigenvalues puts this back, with the coupling itself.
  for (Index i = 0; i < size - 1 && !p->is_singular; ++i) {
    p->values[i] -= fabs(p->couplings[i]);
    p->values[i + 1] -= fabs(p->couplings[i]);
  }
  Index blocks = 1;
  while (blocks < size) blocks *= 2;
  for (; blocks > 1; blocks /= 2) {
    for (Index b = 0; b < blocks; b += 2) {
      m.begin = b * size / blocks;
      m.middle = (b + 1) * size / blocks;
      m.end = (b + 2) * size / blocks;
      if (m.begin < m.middle && m.middle < m.end && !merge_halves(&m, w)) return false;
    }
  }
  return true;
}

Index conquer_work(const Index size) {
  return MERGE_ROWS * row_work(size + MOST_LANES) + 2 * size * row_work(size) +
         packed_work(size, row_work(size));
}
