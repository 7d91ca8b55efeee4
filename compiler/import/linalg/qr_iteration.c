// Francis's QR iteration on a Hessenberg matrix H, with two shifts at once if it is real and one if
// it is complex. A sweep makes a bulge at the top of the unfinished rows, and small reflections
// chase it out at the bottom, where the subdiagonal then shrinks until it counts as zero.
//
// The work is one array: H, then the adjoint of the Schur vectors, so that one operation on rows
// serves both. It has spare rows and columns. So the last reflection of a real sweep, which has two
// elements, is one of three whose last is zero.
#include "compiler/import/linalg/flow.h"
#include "compiler/import/linalg/linalg.h"
#include "compiler/import/linalg/schur_steps.h"
#include "compiler/support/integer.h"

enum {
  MOST_ORDER = 3,
  ROWS_AT_ONCE = 4,  // So few that the loop over them is a small one, which works in registers.
  WIDTH_STEP = 4,
  // Sweeps that have found nothing, after which one has an exceptional shift, and after which a
  // subdiagonal entry need only be small beside the whole matrix.
  EXCEPTIONAL_PERIOD = 10,
  PATIENCE = 45,
  SWEEPS_FOR_EACH_ROW = 100,  // Two or three are usual.
};

static int order_for(const Hlo *work) { return is_complex(work) ? 2 : 3; }

// Ahues and Tisseur's test, which keeps small eigenvalues of a graded matrix accurate.
static Hlo *is_negligible(HloBuilder *b, Hlo *work, Hlo *row, Hlo *floor) {
  const TwoByTwo m = two_by_two_at(b, work, hlo_offset(b, row, -1));
  const double epsilon = epsilon_of(work);
  Hlo *below = magnitude(b, m.lower_left), *own = magnitude(b, m.lower_right);
  Hlo *diagonal = hlo_add(b, own, magnitude(b, m.upper_left));
  Hlo *is_small = hlo_compare(b, HLO_LE, below, hlo_scale(b, diagonal, epsilon));
  Hlo *above = magnitude(b, m.upper_right);
  Hlo *factor = normaliser(b, hlo_add(b, diagonal, above));
  Hlo *gap = hlo_mul(b, magnitude(b, hlo_sub(b, m.upper_left, m.lower_right)), factor);
  Hlo *bound = hlo_add(b, hlo_mul(b, hlo_scale(b, own, epsilon), gap), floor);
  Hlo *is_harmless = hlo_compare(b, HLO_LE, hlo_mul(b, below, hlo_mul(b, above, factor)), bound);
  return hlo_or(b, hlo_and(b, is_small, is_harmless), hlo_compare(b, HLO_LE, below, floor));
}

// The first row of the block that ends at `last`.
static Hlo *find_split(HloBuilder *b, Hlo *work, Hlo *last, Hlo *floor) {
  Hlo *row = last;
  WHILE(
      b,
      hlo_and(b, hlo_compare_to(b, HLO_GT, row, 0), hlo_not(b, is_negligible(b, work, row, floor))),
      &row) {
    row = hlo_offset(b, row, -1);
  }
  return row;
}

// The column before a row's diagonal, or for the top row a spare one, whose values never matter.
static Hlo *column_before(HloBuilder *b, const Hlo *work, Hlo *row, Hlo *top) {
  return hlo_except(b, hlo_offset(b, row, -1), hlo_compare(b, HLO_EQ, row, top),
                    (double)hlo_dim(work, 1) - 1);
}

static Hlo *subdiagonal_size(HloBuilder *b, Hlo *work, Hlo *row) {
  return magnitude(b, entry_at(b, work, row, hlo_offset(b, row, -1)));
}

// The usual shift can leave a matrix as it is, as with a cyclic permutation. Then one that has
// nothing to do with its eigenvalues breaks the symmetry, from each end in turn.
static Hlo *choose_shift(HloBuilder *b, Hlo *work, Hlo *first, Hlo *last, Hlo *stalls) {
  Hlo *usual = nearer_eigenvalue(b, two_by_two_at(b, work, hlo_offset(b, last, -1)));
  Hlo *phase = hlo_binary_int(b, HLO_REMAINDER, stalls, 2 * EXCEPTIONAL_PERIOD);
  Hlo *is_top = hlo_compare_to(b, HLO_EQ, phase, EXCEPTIONAL_PERIOD);
  IF(b, hlo_or(b, is_top, hlo_compare_to(b, HLO_EQ, phase, 0)), &usual) {
    Hlo *size = subdiagonal_size(b, work, hlo_select(b, is_top, hlo_offset(b, first, 1), last));
    Hlo *imaginary = hlo_like(b, size, 0);
    if (!is_complex(work)) {
      Hlo *row = hlo_select(b, is_top, hlo_offset(b, first, 2), hlo_offset(b, last, -1));
      size = hlo_add(b, size, subdiagonal_size(b, work, row));
      imaginary = hlo_scale(b, size, 0.6614378277661477);  // The step is as long as the size.
    }
    Hlo *end = hlo_select(b, is_top, first, last);
    Hlo *step = hlo_binary(b, HLO_COMPLEX, hlo_scale(b, size, 0.75), imaginary);
    usual = hlo_add(b, hlo_convert(b, entry_at(b, work, end, end), hlo_type(step)), step);
  }
  return usual;
}

// The first column of H - shift, or a multiple of that of its product with H - conjugate(shift).
static void find_bulge(HloBuilder *b, Hlo *work, Hlo *first, Hlo *shift, Hlo **bulge) {
  const TwoByTwo m = two_by_two_at(b, work, first);
  if (is_complex(work)) {
    bulge[0] = hlo_sub(b, m.upper_left, shift);
    bulge[1] = m.lower_left;
    return;
  }
  Hlo *gap = hlo_sub(b, m.upper_left, hlo_real(b, shift)), *height = hlo_imag(b, shift);
  Hlo *size = hlo_add(b, hlo_abs(b, gap), height);
  Hlo *factor = normaliser(b, hlo_add(b, size, hlo_abs(b, m.lower_left)));
  Hlo *below = hlo_mul(b, m.lower_left, factor);
  bulge[0] = hlo_mul(b, below, m.upper_right);
  bulge[0] = hlo_add(b, bulge[0], hlo_mul(b, gap, hlo_mul(b, gap, factor)));
  bulge[0] = hlo_add(b, bulge[0], hlo_mul(b, height, hlo_mul(b, height, factor)));
  bulge[1] = hlo_mul(b, below, hlo_add(b, gap, hlo_sub(b, m.lower_right, hlo_real(b, shift))));
  Hlo *second = hlo_offset(b, first, 1);
  bulge[2] = hlo_mul(b, below, entry_at(b, work, hlo_offset(b, second, 1), second));
}

// I - tau v adjoint(v), whose adjoint leaves only `head` of a bulge. v[0] is 1.
typedef struct Mirror {
  int order;
  Hlo *v[MOST_ORDER];
  Hlo *tau, *head;
} Mirror;

static Mirror mirror_for(HloBuilder *b, Hlo *const *bulge, int order) {
  Hlo *tail = magnitude(b, bulge[1]);
  if (order > 2) tail = hlo_add(b, tail, magnitude(b, bulge[2]));
  Hlo *factor = normaliser(b, hlo_add(b, tail, magnitude(b, bulge[0])));
  Hlo *x[MOST_ORDER], *squares = NULL;
  for (int i = 0; i < order; ++i) {
    x[i] = by_real(b, HLO_MULTIPLY, bulge[i], factor);
    squares = i == 0 ? squared_size(b, x[i]) : hlo_add(b, squares, squared_size(b, x[i]));
  }
  Hlo *head = hlo_neg(b, hlo_flip_sign(b, hlo_sqrt(b, squares), hlo_real(b, x[0])));
  Hlo *difference = hlo_sub(b, x[0], hlo_convert(b, head, hlo_type(x[0])));
  Hlo *reflects = hlo_compare_to(b, HLO_NE, tail, 0);
  Mirror m = {.order = order, .v = {hlo_like(b, x[0], 1)}};
  for (int i = 1; i < order; ++i)
    m.v[i] = hlo_keep_where(b, reflects, moderate_quotient(b, x[i], difference));
  m.tau = hlo_keep_where(b, reflects, hlo_neg(b, moderate_quotient(b, difference, head)));
  head = hlo_convert(b, hlo_div(b, head, factor), hlo_type(x[0]));
  m.head = hlo_select(b, reflects, head, bulge[0]);
  return m;
}

static Hlo *line_at(HloBuilder *b, Hlo *block, int dimension, int i) {
  return hlo_slice_in_dim(b, block, dimension, i, i + 1);
}

// The mirror's adjoint, from the left. A row at a time is a plain run of vectors.
static Hlo *mirror_rows(HloBuilder *b, Hlo *work, const Mirror *m, Hlo *row) {
  Hlo *block = hlo_dynamic_slice_in_dim(b, work, 0, row, m->order), *sum = line_at(b, block, 0, 0);
  for (int i = 1; i < m->order; ++i)
    sum = hlo_add(b, sum, hlo_mul(b, hlo_conjugate(b, m->v[i]), line_at(b, block, 0, i)));
  for (int i = 0; i < m->order; ++i) {
    Hlo *weight = hlo_conjugate(b, m->tau);
    if (i > 0) weight = hlo_mul(b, weight, m->v[i]);
    Hlo *change = hlo_mul(b, weight, sum), *line = hlo_sub(b, line_at(b, block, 0, i), change);
    work = hlo_dynamic_update_in_dim(b, work, line, 0, hlo_offset(b, row, i));
  }
  return work;
}

// The mirror, from the right. Below `last_row`, those columns hold only zeros.
static Hlo *mirror_columns(HloBuilder *b, Hlo *work, const Mirror *m, Hlo *column, Hlo *last_row) {
  Hlo *row = index_of(b, 0), *weights[MOST_ORDER] = {m->tau};
  for (int i = 1; i < m->order; ++i) weights[i] = hlo_mul(b, m->tau, hlo_conjugate(b, m->v[i]));
  WHILE(b, hlo_compare(b, HLO_LE, row, last_row), &row, &work) {
    Hlo *block = block_at(b, work, row, column, DIMS(ROWS_AT_ONCE, m->order));
    Hlo *sum = line_at(b, block, 1, 0);
    for (int i = 1; i < m->order; ++i)
      sum = hlo_add(b, sum, hlo_mul(b, m->v[i], line_at(b, block, 1, i)));
    block = hlo_sub(b, block, hlo_mul(b, row_of(b, weights, m->order), sum));
    work = with_block(b, work, block, row, column);
    row = hlo_offset(b, row, ROWS_AT_ONCE);
  }
  return work;
}

static Hlo *sweep(HloBuilder *b, Hlo *work, Hlo *first, Hlo *last, Hlo *shift) {
  const int order = order_for(work);
  Hlo *bulge[MOST_ORDER] = {0};
  find_bulge(b, work, first, shift, bulge);
  FOR(b, k, first, last, &work, &bulge[0], &bulge[1], &bulge[2]) {
    const Mirror m = mirror_for(b, bulge, order);
    work = mirror_rows(b, work, &m, k);
    Hlo *zero = hlo_like(b, m.head, 0);
    Hlo *cleared = column_of(b, (Hlo *[]){m.head, zero, zero}, order);
    work = with_block(b, work, cleared, k, column_before(b, work, k, first));
    work = mirror_columns(b, work, &m, k, hlo_min(b, hlo_offset(b, k, order), last));
    for (int i = 0; i < order; ++i) bulge[i] = entry_at(b, work, hlo_offset(b, k, i + 1), k);
  }
  return work;
}

static Hlo *rotated(HloBuilder *b, Hlo *block, const StandardBlock *s, int dimension) {
  Hlo *(*const line_of)(HloBuilder *, Hlo *const *, int) = dimension == 0 ? column_of : row_of;
  Hlo *of_first = line_of(b, (Hlo *[]){s->cosine, hlo_neg(b, s->sine)}, 2);
  Hlo *of_second = line_of(b, HLO_LIST(s->sine, s->cosine));
  of_first = hlo_mul(b, of_first, line_at(b, block, dimension, 0));
  of_second = hlo_mul(b, of_second, line_at(b, block, dimension, 1));
  return hlo_add(b, of_first, of_second);
}

static Hlo *finish_block(HloBuilder *b, Hlo *work, Hlo *corner) {
  const StandardBlock s = standardise(b, two_by_two_at(b, work, corner));
  for (int d = 0; d < 2; ++d) {
    Hlo *lines = hlo_dynamic_slice_in_dim(b, work, d, corner, 2);
    work = hlo_dynamic_update_in_dim(b, work, rotated(b, lines, &s, d), d, corner);
  }
  return with_block(b, work, s.form, corner, corner);
}

// Returns whether it has finished every row.
static Hlo *iterate(HloBuilder *b, Hlo **work, int64_t n, Hlo *norm) {
  Hlo *last = index_of(b, n - 1), *stalls = index_of(b, 0);
  Hlo *steps_left = index_of(b, SWEEPS_FOR_EACH_ROW * max_int(n, 10));
  const double epsilon = epsilon_of(norm), tiny = least_normal_of(norm) * (double)n / epsilon;
  WHILE(b, hlo_compare_to(b, HLO_GT, hlo_min(b, last, steps_left), 0), work, &last, &stalls,
        &steps_left) {
    Hlo *is_patient = hlo_compare_to(b, HLO_LT, stalls, PATIENCE);
    Hlo *floor = hlo_except(b, hlo_scale(b, norm, epsilon), is_patient, tiny);
    Hlo *first = find_split(b, *work, last, floor);
    Hlo *column = column_before(b, *work, first, index_of(b, 0));
    *work = with_block(b, *work, hlo_scalar_like(b, *work, 0), first, column);
    Hlo *size = hlo_offset(b, hlo_sub(b, last, first), 1);
    Hlo *is_unfinished = hlo_compare_to(b, HLO_GE, size, order_for(*work));
    stalls = hlo_keep_where(b, is_unfinished, hlo_offset(b, stalls, 1));
    IF(b, is_unfinished, work) {
      *work = sweep(b, *work, first, last, choose_shift(b, *work, first, last, stalls));
    }
    if (!is_complex(*work)) {
      IF(b, hlo_compare_to(b, HLO_EQ, size, 2), work) { *work = finish_block(b, *work, first); }
    }
    last = hlo_select(b, is_unfinished, last, hlo_offset(b, first, -1));
    steps_left = hlo_offset(b, steps_left, -1);
  }
  return hlo_compare_to(b, HLO_LE, last, 0);
}

// The reflections leave the first row and column alone.
static Hlo *hessenberg_basis(HloBuilder *b, LinalgReflections reflections) {
  const int64_t n = hlo_dim(reflections.matrix, -1);
  reflections.matrix = hlo_slice(b, reflections.matrix, DIMS(1, 0), DIMS(n, n - 1), DIMS(1, 1));
  Hlo *q = linalg_householder_product(b, reflections, n - 1);
  q = hlo_pad(b, q, hlo_scalar_like(b, q, 0), DIMS(1, 1), DIMS(0, 0), DIMS(0, 0));
  return with_block(b, q, hlo_scalar_like(b, q, 1), index_of(b, 0), index_of(b, 0));
}

Reduced reduce_to_schur_form(HloBuilder *b, Hlo *a, bool with_vectors) {
  const int64_t n = hlo_dim(a, -1);
  if (n == 1) {
    Hlo *vectors = with_vectors ? hlo_like(b, a, 1) : NULL;
    return (Reduced){a, vectors, hlo_scalar(b, HLO_PRED, true)};
  }
  const LinalgReflections reflections = linalg_hessenberg(b, a);
  Hlo *subdiagonal = hlo_offset(b, hlo_column_numbers(b, a), 1);
  Hlo *work = hlo_keep_where(b, hlo_compare(b, HLO_LE, hlo_row_numbers(b, a), subdiagonal),
                             reflections.matrix);
  Hlo *norm = over_all(b, HLO_MAXIMUM, magnitude(b, work));
  if (with_vectors) {
    Hlo *basis = hlo_adjoint(b, hessenberg_basis(b, reflections));
    work = hlo_concatenate(b, HLO_LIST(work, basis), 1);
  }
  const int64_t width = hlo_dim(work, 1);
  const Dims spare =
      DIMS(round_up(n + 1, ROWS_AT_ONCE) - n, round_up(width + 1, WIDTH_STEP) - width);
  work = hlo_pad(b, work, hlo_scalar_like(b, a, 0), DIMS(0, 0), spare, DIMS(0, 0));
  Reduced reduced = {.has_converged = iterate(b, &work, n, norm)};
  work = hlo_slice_in_dim(b, work, 0, 0, n);
  reduced.form = hlo_matrix_columns(b, work, 0, n);
  if (with_vectors) reduced.vectors = hlo_adjoint(b, hlo_matrix_columns(b, work, n, 2 * n));
  return reduced;
}
