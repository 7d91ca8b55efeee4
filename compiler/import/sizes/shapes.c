#include "compiler/import/sizes/shapes.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/tracker.h"

Hlo *sized_shape(HloBuilder *b, const Hlo *x) {
  if (!x->sizes) return hlo_int_vector(b, HLO_S64, hlo_dims(x));
  Hlo *sizes[HLO_MAX_RANK];
  for (int d = 0; d < hlo_rank(x); d++) sizes[d] = hlo_reshape(b, sized_size(b, x, d), DIMS(1));
  return hlo_concatenate(b, sizes, hlo_rank(x), 0);
}

Hlo *sized_entry(HloBuilder *b, Hlo *vector, int64_t i) {
  Hlo *flat = hlo_reshape(b, vector, DIMS(hlo_element_count(vector)));
  return hlo_convert(b, hlo_reshape(b, hlo_slice_in_dim(b, flat, 0, i, i + 1), NO_DIMS), HLO_S64);
}

int sized_check_vector(HloBuilder *b, const Hlo *vector) {
  if (vector->sizes || hlo_element_count(vector) > HLO_MAX_RANK ||
      !hlo_type_is(hlo_type(vector), HLO_KIND_INTEGER)) {
    hlo_fail(b, "it needs a fixed number of integers, at most %d, and is given %s", HLO_MAX_RANK,
             sized_shape_string(b->arena, vector));
  }
  return hlo_failed(b) ? 0 : (int)hlo_element_count(vector);
}

static bool has_an_entry_a_dimension(HloBuilder *b, const Hlo *vector, const Hlo *x) {
  if (sized_check_vector(b, vector) != hlo_rank(x))
    hlo_fail(b, "it needs an integer for each of %d dimensions", hlo_rank(x));
  return !hlo_failed(b);
}

static Hlo *checked_that(HloBuilder *b, Hlo *x, Hlo *holds) {
  return checked(b, x, fault_unless(b, holds, KILN_SIZES_DO_NOT_FIT));
}

Hlo *sized_broadcast(HloBuilder *b, Hlo *x, Hlo *shape, bool is_mutual) {
  const int given = sized_check_vector(b, shape);
  if (given < hlo_rank(x) && !is_mutual) return hlo_fail(b, "the shape has too few dimensions");
  const int rank = given > hlo_rank(x) ? given : hlo_rank(x);
  x = hlo_reshape(b, x, dims_concat(dims_filled(rank - hlo_rank(x), 1), hlo_dims(x)));
  Dims dims = hlo_dims(x);
  SizedLength lengths[HLO_MAX_RANK] = {0};
  for (int d = rank - given; d < rank && !hlo_failed(b); d++) {
    Hlo *size = sized_entry(b, shape, d - (rank - given));
    if (dims.at[d] == 1) {
      lengths[d] = sized_length(b, size);
      dims.at[d] = lengths[d].capacity;
    } else if (!is_mutual || !size_is(b, size, 1)) {
      Hlo *fits = hlo_compare(b, HLO_EQ, size, sized_size(b, x, d));
      if (is_mutual && !size_is(b, fits, 1))
        fits = hlo_or(b, fits, hlo_compare_to(b, HLO_EQ, size, 1));
      x = checked_that(b, x, fits);
    }
  }
  x = hlo_broadcast_to(b, x, dims);
  for (int d = 0; d < rank; d++)
    x = checked(b, sized_attach(b, x, d, lengths[d].size), lengths[d].fault);
  return x;
}

Hlo *sized_broadcast_shapes(HloBuilder *b, Hlo *first, Hlo *second) {
  const int ranks[] = {sized_check_vector(b, first), sized_check_vector(b, second)};
  Hlo *one = size_constant(b, 1), *shapes[] = {first, second};
  for (int i = 0; i < 2; i++) {
    shapes[i] = hlo_convert(b, shapes[i], HLO_S64);
    if (ranks[i] < ranks[1 - i])
      shapes[i] = hlo_pad_in_dim(b, shapes[i], one, 0, ranks[1 - i] - ranks[i], 0);
  }
  Hlo *is_one = hlo_compare_to(b, HLO_EQ, shapes[0], 1);
  return hlo_select(b, is_one, shapes[1], shapes[0]);
}

// Takes the element at each of the positions of a new dimension.
static Hlo *take_along(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *positions,
                       SizedLength length) {
  if (hlo_dim(x, dimension) > 0) x = hlo_take(b, x, positions, dimension);
  return sized_cut(b, x, dimension, length);
}

static Hlo *positions_in(HloBuilder *b, SizedLength length) {
  return hlo_iota(b, HLO_S32, DIMS(length.capacity), 0);
}

static Hlo *as_position(HloBuilder *b, Hlo *size) { return hlo_convert(b, size, HLO_S32); }

Hlo *sized_tile(HloBuilder *b, Hlo *x, Hlo *multiples) {
  if (!has_an_entry_a_dimension(b, multiples, x)) return x;
  for (int d = hlo_rank(x) - 1; d >= 0; d--) {
    Hlo *times = sized_entry(b, multiples, d), *size = sized_size(b, x, d);
    if (size_is(b, times, 1)) continue;
    // So that no product of sizes overflows.
    const SizedLength length = sized_length(
        b,
        hlo_mul(b, size, hlo_clamp(b, size_constant(b, -1), times, size_constant(b, INT32_MAX))));
    if (hlo_dim(x, d) == 1) {
      Dims dims = hlo_dims(x);
      dims.at[d] = length.capacity;
      x = sized_cut(b, hlo_broadcast_to(b, x, dims), d, length);
    } else {
      x = take_along(b, x, d,
                     hlo_binary(b, HLO_REMAINDER, positions_in(b, length), as_position(b, size)),
                     length);
    }
  }
  return x;
}

// How many steps start before the end of a span. The step is positive.
static Hlo *steps_in(HloBuilder *b, Hlo *span, Hlo *step) {
  span = at_least(b, span, 0);
  if (size_is(b, step, 1)) return span;
  return hlo_div(b, hlo_add(b, span, hlo_offset(b, step, -1)), step);
}

// Bounds that far out give a range too long for any capacity, and their differences do not
// overflow.
static Hlo *within_reach(HloBuilder *b, Hlo *x) {
  const int64_t far = INT64_C(1) << 60;
  return hlo_clamp(b, size_constant(b, -far), hlo_convert(b, x, HLO_S64), size_constant(b, far));
}

static Hlo *range_length(HloBuilder *b, Hlo *start, Hlo *limit, Hlo *step) {
  if (hlo_type_is(hlo_type(start), HLO_KIND_FLOAT)) {
    Hlo *steps = hlo_unary(b, HLO_CEIL, hlo_div(b, hlo_sub(b, limit, start), step));
    return at_least(b, hlo_convert(b, steps, HLO_S64), 0);
  }
  Hlo *span = hlo_sub(b, within_reach(b, limit), within_reach(b, start));
  step = within_reach(b, step);
  Hlo *descends = hlo_compare_to(b, HLO_LT, step, 0);
  return steps_in(b, hlo_negate_where(b, span, descends),
                  at_least(b, hlo_negate_where(b, step, descends), 1));
}

Hlo *sized_range(HloBuilder *b, Hlo *start, Hlo *limit, Hlo *step) {
  const HloType type = hlo_type(start);
  Hlo *scalars[] = {start, limit, step};
  for (int i = 0; i < 3; i++) scalars[i] = hlo_widen(b, hlo_reshape(b, scalars[i], NO_DIMS));
  const SizedLength length = sized_length(b, range_length(b, scalars[0], scalars[1], scalars[2]));
  Hlo *steps = hlo_iota(b, hlo_type(scalars[0]), DIMS(length.capacity), 0);
  Hlo *values = hlo_convert(b, hlo_add(b, hlo_mul(b, steps, scalars[2]), scalars[0]), type);
  return checked_that(b, sized_cut(b, values, 0, length), hlo_compare_to(b, HLO_NE, scalars[2], 0));
}

static Hlo *from_start(HloBuilder *b, Hlo *index, Hlo *size) {
  index = within_reach(b, hlo_reshape(b, index, NO_DIMS));
  return hlo_select(b, hlo_compare_to(b, HLO_LT, index, 0), hlo_add(b, index, size), index);
}

Hlo *sized_slice(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *begin, Hlo *end, int64_t step) {
  const int64_t most_step = hlo_dim(x, dimension) + 1;
  step = step > most_step ? most_step : step < -most_step ? -most_step : step;
  Hlo *size = sized_size(b, x, dimension), *low = size_constant(b, -(step < 0));
  Hlo *high = hlo_add(b, size, low);
  begin = hlo_max(b, from_start(b, begin, size), low);
  end = hlo_max(b, from_start(b, end, size), low);
  // An ascending slice that begins past the end is empty, wherever it begins.
  Hlo *first =
      step > 0 ? hlo_binary_int(b, HLO_MINIMUM, begin, most_step) : hlo_min(b, begin, high);
  Hlo *span = step > 0 ? hlo_sub(b, hlo_min(b, end, high), first) : hlo_sub(b, first, end);
  Hlo *count = steps_in(b, span, size_constant(b, step > 0 ? step : -step));
  count = hlo_binary_int(b, HLO_MINIMUM, count, hlo_dim(x, dimension));
  return take_evenly(b, x, dimension, first, step, sized_length(b, count));
}

Hlo *sized_index(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *index) {
  Hlo *size = sized_size(b, x, dimension);
  index = from_start(b, index, size);
  Hlo *is_inside =
      hlo_and(b, hlo_compare_to(b, HLO_GE, index, 0), hlo_compare(b, HLO_LT, index, size));
  if (sized_dimension(x, dimension)) x = checked_that(b, x, is_inside);
  return take_evenly(b, x, dimension, hlo_min(b, index, size_constant(b, INT32_MAX)), 1,
                     (SizedLength){.capacity = 1});
}

Hlo *sized_as_single(HloBuilder *b, Hlo *x, int64_t dimension) {
  Hlo *is_single = hlo_compare_to(b, HLO_EQ, sized_size(b, x, dimension), 1);
  return checked_that(b, with_capacity(b, x, dimension, 1), is_single);
}

Hlo *sized_box(HloBuilder *b, Hlo *x, Hlo *corner, Hlo *counts) {
  if (!has_an_entry_a_dimension(b, corner, x) || !has_an_entry_a_dimension(b, counts, x)) return x;
  for (int d = 0; d < hlo_rank(x); d++) {
    Hlo *first = within_reach(b, sized_entry(b, corner, d));
    Hlo *count = within_reach(b, sized_entry(b, counts, d));
    Hlo *rest = hlo_sub(b, sized_size(b, x, d), first);
    count = hlo_select(b, hlo_compare_to(b, HLO_EQ, count, -1), rest, count);
    x = checked_that(b, x, hlo_compare_to(b, HLO_GE, first, 0));
    x = checked_that(b, x, hlo_compare(b, HLO_LE, count, rest));
    x = take_evenly(b, x, d, first, 1,
                    sized_length(b, hlo_binary_int(b, HLO_MINIMUM, count, hlo_dim(x, d))));
  }
  return x;
}

static Hlo *floor_remainder(HloBuilder *b, Hlo *x, Hlo *period) {
  return hlo_binary(b, HLO_REMAINDER, hlo_add(b, hlo_binary(b, HLO_REMAINDER, x, period), period),
                    period);
}

// Where a position outside an array of that size takes its element from.
static Hlo *fold_inside(HloBuilder *b, Hlo *position, Hlo *size, SizedPadding mode) {
  if (mode == SIZED_PAD_EDGE) return position;  // A gather clamps it.
  if (mode == SIZED_PAD_WRAP) return floor_remainder(b, position, size);
  const int repeats_border = mode == SIZED_PAD_SYMMETRIC;
  Hlo *period = at_least(b, hlo_offset(b, hlo_add(b, size, size), repeats_border ? 0 : -2), 1);
  position = floor_remainder(b, position, period);
  return hlo_min(b, position, hlo_sub(b, hlo_offset(b, period, -repeats_border), position));
}

Hlo *sized_pad(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *before, Hlo *after, SizedPadding mode,
               Hlo *value) {
  if (size_is(b, before, 0) && size_is(b, after, 0)) return x;
  before = within_reach(b, before);
  after = within_reach(b, after);
  Hlo *size = sized_size(b, x, dimension);
  const SizedLength length = sized_length(b, hlo_add(b, size, hlo_add(b, before, after)));
  const Interval shift = size_range(b, before);
  if (hlo_failed(b)) return x;
  if (mode == SIZED_PAD_CONSTANT && shift.low == shift.high) {
    const int64_t low = (int64_t)shift.low, high = length.capacity - low - hlo_dim(x, dimension);
    x = sized_forget(b, sized_fill_past(b, x, dimension, value), dimension);
    return sized_cut(b, hlo_pad_in_dim(b, x, value, dimension, low, high), dimension, length);
  }
  Hlo *sources = hlo_sub(b, positions_in(b, length), as_position(b, before));
  if (mode != SIZED_PAD_CONSTANT) {
    if (shift.low < 0 || size_range(b, after).low < 0) {
      x = checked_that(b, x, hlo_compare_to(b, HLO_GE, hlo_min(b, before, after), 0));
    }
    x = checked_that(
        b, x,
        hlo_compare(b, HLO_GE, size, hlo_binary_int(b, HLO_MINIMUM, hlo_add(b, before, after), 1)));
    return take_along(b, x, dimension, fold_inside(b, sources, as_position(b, size), mode), length);
  }
  Hlo *is_inside = hlo_and(b, hlo_compare_to(b, HLO_GE, sources, 0),
                           hlo_compare(b, HLO_LT, sources, as_position(b, size)));
  x = take_along(b, x, dimension, sources, length);
  return hlo_select(b, hlo_broadcast(b, is_inside, hlo_dims(x), DIMS(dimension)), x, value);
}

Hlo *sized_pad_by(HloBuilder *b, Hlo *x, Hlo *margins, SizedPadding mode, Hlo *value) {
  if (margins->sizes || !dims_equal(hlo_dims(margins), DIMS(hlo_rank(x), 2)))
    return hlo_fail(b, "it needs two margins for each of %d dimensions", hlo_rank(x));
  for (int64_t d = 0; d < hlo_rank(x); d++) {
    x = sized_pad(b, x, d, sized_entry(b, margins, 2 * d), sized_entry(b, margins, 2 * d + 1), mode,
                  value);
  }
  return x;
}
