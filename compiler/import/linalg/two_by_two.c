// The eigenvalues of [[a, b], [c, d]] are (a + d) / 2 +- sqrt(p^2 + b c), with p = (a - d) / 2.
#include "compiler/import/linalg/schur_steps.h"

// Everything but the factor has been multiplied by it, so that the largest of p, b and c is near 1.
typedef struct Quadratic {
  Hlo *factor;
  Hlo *p, *upper, *lower;
  Hlo *discriminant;
  Hlo *root;  // Of the discriminant, or for a real block of its size.
  // If the block is complex or its eigenvalues are real, they are d + far and d + near.
  Hlo *far, *near;
} Quadratic;

TwoByTwo two_by_two_at(HloBuilder *b, Hlo *a, Hlo *corner) {
  Hlo *block = block_at(b, a, corner, corner, DIMS(2, 2)), *entries[4];
  block = hlo_reshape(b, block, DIMS(4));
  for (int i = 0; i < COUNT_OF(entries); ++i)
    entries[i] = hlo_reshape(b, hlo_slice_in_dim(b, block, 0, i, i + 1), NO_DIMS);
  return (TwoByTwo){entries[0], entries[1], entries[2], entries[3]};
}

static Hlo *halved(HloBuilder *b, Hlo *z) {
  return by_real(b, HLO_MULTIPLY, z, hlo_scalar(b, hlo_type_component(hlo_type(z)), 0.5));
}

static Hlo *unscaled(HloBuilder *b, const Quadratic *q, Hlo *z) {
  return by_real(b, HLO_DIVIDE, z, q->factor);
}

static Quadratic solve(HloBuilder *b, TwoByTwo m) {
  Hlo *p = halved(b, hlo_sub(b, m.upper_left, m.lower_right));
  Hlo *size = hlo_add(b, magnitude(b, p), magnitude(b, m.upper_right));
  Quadratic q = {.factor = normaliser(b, hlo_add(b, size, magnitude(b, m.lower_left)))};
  q.p = by_real(b, HLO_MULTIPLY, p, q.factor);
  q.upper = by_real(b, HLO_MULTIPLY, m.upper_right, q.factor);
  q.lower = by_real(b, HLO_MULTIPLY, m.lower_left, q.factor);
  Hlo *product = hlo_mul(b, q.upper, q.lower);
  q.discriminant = hlo_add(b, hlo_square(b, q.p), product);
  q.root = hlo_sqrt(b, is_complex(p) ? q.discriminant : hlo_abs(b, q.discriminant));
  // The root that points the way of p cannot cancel it, and the product gives the other.
  Hlo *agreement = is_complex(p) ? hlo_real(b, hlo_mul(b, q.root, hlo_conjugate(b, q.p))) : q.p;
  q.far = hlo_add(b, q.p, hlo_negate_where(b, q.root, hlo_compare_to(b, HLO_LT, agreement, 0)));
  q.near = hlo_neg(b, hlo_div(b, product, q.far));
  q.near = hlo_keep_where(b, hlo_compare_to(b, HLO_NE, q.far, 0), q.near);
  return q;
}

static Hlo *has_pair(HloBuilder *b, const Quadratic *q) {
  return hlo_compare_to(b, HLO_LT, q->discriminant, 0);
}

Hlo *nearer_eigenvalue(HloBuilder *b, TwoByTwo m) {
  const Quadratic q = solve(b, m);
  if (is_complex(q.p)) return hlo_add(b, m.lower_right, unscaled(b, &q, q.near));
  Hlo *is_pair = has_pair(b, &q);
  Hlo *real = hlo_add(b, m.lower_right, unscaled(b, &q, hlo_select(b, is_pair, q.p, q.near)));
  return hlo_binary(b, HLO_COMPLEX, real, unscaled(b, &q, hlo_keep_where(b, is_pair, q.root)));
}

typedef struct Direction {
  Hlo *cosine, *sine, *length;
} Direction;

// That of (0, 0) is that of (1, 0).
static Direction direction_of(HloBuilder *b, Hlo *x, Hlo *y) {
  Hlo *size = hlo_add(b, hlo_abs(b, x), hlo_abs(b, y)), *factor = normaliser(b, size);
  Hlo *is_zero = hlo_compare_to(b, HLO_EQ, size, 0);
  x = hlo_except(b, hlo_mul(b, x, factor), is_zero, 1);
  y = hlo_mul(b, y, factor);
  Hlo *length = hlo_sqrt(b, hlo_add(b, hlo_square(b, x), hlo_square(b, y)));
  Direction d = {.length = hlo_except(b, hlo_div(b, length, factor), is_zero, 0)};
  d.cosine = hlo_div(b, x, length);
  d.sine = hlo_div(b, y, length);
  return d;
}

static Hlo *matrix_of(HloBuilder *b, TwoByTwo m) {
  Hlo *entries = row_of(b, HLO_LIST(m.upper_left, m.upper_right, m.lower_left, m.lower_right));
  return hlo_reshape(b, entries, DIMS(2, 2));
}

// Q's first column is an eigenvector. No rotation changes b - c.
static StandardBlock make_triangular(HloBuilder *b, TwoByTwo m, const Quadratic *q) {
  const Direction vector = direction_of(b, q->far, q->lower);
  TwoByTwo form = {.upper_left = hlo_add(b, m.lower_right, unscaled(b, q, q->far))};
  form.upper_right = hlo_sub(b, m.upper_right, m.lower_left);
  form.lower_left = hlo_like(b, q->p, 0);
  form.lower_right = hlo_add(b, m.lower_right, unscaled(b, q, q->near));
  return (StandardBlock){matrix_of(b, form), vector.cosine, vector.sine};
}

// A rotation turns (b + c, a - d) by twice its angle. With an even diagonal, b c is the
// discriminant, which gives the smaller of the two without cancellation.
static StandardBlock even_diagonal(HloBuilder *b, TwoByTwo m, const Quadratic *q) {
  Hlo *sum = hlo_add(b, q->upper, q->lower), *difference = hlo_sub(b, q->upper, q->lower);
  Hlo *is_negative = hlo_compare_to(b, HLO_LT, sum, 0);
  const Direction twice = direction_of(b, hlo_abs(b, sum), hlo_scale(b, q->p, -2));
  StandardBlock block = {.cosine = hlo_sqrt(b, halved(b, hlo_offset(b, twice.cosine, 1)))};
  block.sine = hlo_negate_where(b, hlo_div(b, halved(b, twice.sine), block.cosine), is_negative);
  Hlo *larger = halved(b, hlo_add(b, twice.length, hlo_abs(b, difference)));
  larger = hlo_negate_where(b, larger, is_negative);
  Hlo *smaller = unscaled(b, q, hlo_div(b, q->discriminant, larger));
  larger = unscaled(b, q, larger);
  Hlo *is_upper = hlo_compare(b, HLO_EQ, hlo_compare_to(b, HLO_LT, difference, 0), is_negative);
  TwoByTwo form = {.upper_left = halved(b, hlo_add(b, m.upper_left, m.lower_right))};
  form.upper_right = hlo_select(b, is_upper, larger, smaller);
  form.lower_left = hlo_select(b, is_upper, smaller, larger);
  form.lower_right = form.upper_left;
  block.form = matrix_of(b, form);
  return block;
}

StandardBlock standardise(HloBuilder *b, TwoByTwo m) {
  const Quadratic q = solve(b, m);
  const StandardBlock pair = even_diagonal(b, m, &q), reals = make_triangular(b, m, &q);
  Hlo *is_pair = has_pair(b, &q);
  StandardBlock block = {.form = hlo_select(b, is_pair, pair.form, reals.form)};
  block.cosine = hlo_select(b, is_pair, pair.cosine, reals.cosine);
  block.sine = hlo_select(b, is_pair, pair.sine, reals.sine);
  return block;
}
