#include "compiler/import/nn/resize.h"

#include "compiler/hlo/formula.h"
#include "compiler/support/integer.h"

// Beyond this, f32 cannot tell the pixels apart.
static const int64_t LARGEST_SIDE = 1 << 24;

static Hlo *table(HloBuilder *b, HloType type, NnTaps taps) {
  const void *data = type == HLO_S32 ? (const void *)taps.indices : taps.weights;
  return hlo_constant(b, hlo_literal_from(type, DIMS(taps.outputs, taps.count), data));
}

static Hlo *table_column(HloBuilder *b, Hlo *table, int column) {
  return hlo_reshape(b, hlo_slice_in_dim(b, table, 1, column, column + 1), DIMS(hlo_dim(table, 0)));
}

// `fraction` is broadcast by NumPy's rules.
static Hlo *interpolate(HloBuilder *b, Hlo *low, Hlo *high, Hlo *fraction) {
  return hlo_add(b, low, hlo_mul(b, hlo_sub(b, high, low), fraction));
}

bool nn_check_sides(HloBuilder *b, Dims sides) {
  if (sides.count != 2 || min_int(sides.at[0], sides.at[1]) < 1 ||
      max_int(sides.at[0], sides.at[1]) > LARGEST_SIDE) {
    hlo_fail(b, "%s is not a height and a width between 1 and %lld", dims_string(b->arena, sides),
             (long long)LARGEST_SIDE);
  }
  return !hlo_failed(b);
}

Hlo *nn_resample(HloBuilder *b, Hlo *x, int d, NnTaps taps) {
  Hlo *indices = table(b, HLO_S32, taps), *weights = table(b, HLO_F32, taps);
  if (taps.method == NN_NEAREST) return hlo_take(b, x, table_column(b, indices, 0), d);
  weights = hlo_convert(b, weights, hlo_type(x));
  if (taps.method == NN_LINEAR) {
    Hlo *low = hlo_take(b, x, table_column(b, indices, 0), d);
    Hlo *high = hlo_take(b, x, table_column(b, indices, 1), d);
    Hlo *fraction = hlo_broadcast(b, table_column(b, weights, 1), hlo_dims(low), DIMS(d));
    return interpolate(b, low, high, fraction);
  }
  Hlo *samples = hlo_take(b, x, indices, d);
  weights = hlo_broadcast(b, weights, hlo_dims(samples), DIMS(d, d + 1));
  // Unused taps must not bring in a NaN from elsewhere.
  if (taps.method == NN_WEIGHTED) {
    samples = hlo_keep_where(b, hlo_compare_to(b, HLO_NE, weights, 0), samples);
  }
  return hlo_reduce_with(b, HLO_ADD, hlo_mul(b, samples, weights), DIMS(d + 1));
}

static bool repeats_each_pixel(NnTaps taps, int64_t inputs) {
  if (taps.method != NN_NEAREST || taps.outputs % inputs) return false;
  for (int64_t i = 0; i < taps.outputs; i++) {
    if (taps.indices[i] != i / (taps.outputs / inputs)) return false;
  }
  return true;
}

static Hlo *repeat_pixels(HloBuilder *b, Hlo *x, Dims dimensions, const NnTaps *taps) {
  Dims spread = NO_DIMS, sources = NO_DIMS, result = hlo_dims(x);
  for (int d = 0; d < hlo_rank(x); d++) {
    dims_push(&sources, spread.count);
    dims_push(&spread, hlo_dim(x, d));
    int i = dims_find(dimensions, d);
    if (i < 0) continue;
    dims_push(&spread, taps[i].outputs / hlo_dim(x, d));
    result.at[d] = taps[i].outputs;
  }
  return hlo_reshape(b, hlo_broadcast(b, x, spread, sources), result);
}

Hlo *nn_resample_each(HloBuilder *b, Hlo *x, Dims dimensions, const NnTaps *taps) {
  Dims inputs = dims_select(hlo_dims(x), dimensions);
  bool repeats = hlo_rank(x) + dimensions.count <= HLO_MAX_RANK;
  for (int i = 0; i < dimensions.count; i++) repeats &= repeats_each_pixel(taps[i], inputs.at[i]);
  if (repeats) return repeat_pixels(b, x, dimensions, taps);
  // An inner dimension is the slower one to change, so that is done while the array is smallest.
  for (int i = 0; i < dimensions.count; i++) {
    if (taps[i].outputs < inputs.at[i]) x = nn_resample(b, x, (int)dimensions.at[i], taps[i]);
  }
  for (int i = dimensions.count - 1; i >= 0; i--) {
    if (taps[i].outputs >= inputs.at[i]) x = nn_resample(b, x, (int)dimensions.at[i], taps[i]);
  }
  return x;
}

Hlo *nn_resize(HloBuilder *b, Hlo *x, NnTaps rows, NnTaps columns) {
  if (rows.method != NN_NEAREST || columns.method != NN_NEAREST) x = hlo_convert(b, x, HLO_F32);
  return hlo_failed(b) ? x : nn_resample_each(b, x, DIMS(1, 2), (NnTaps[]){rows, columns});
}

Hlo *nn_resample_gradient(HloBuilder *b, Hlo *dy, int d, NnTaps taps, int64_t input_size) {
  Dims spread = dims_insert(hlo_dims(dy), d + 1, taps.count), input = hlo_dims(dy);
  input.at[d] = input_size;
  Hlo *weights = hlo_convert(b, table(b, HLO_F32, taps), hlo_type(dy));
  Hlo *shares = hlo_broadcast(b, dy, spread, dims_complement(spread.count, DIMS(d + 1)));
  shares = hlo_mul(b, shares, hlo_broadcast(b, weights, spread, DIMS(d, d + 1)));
  HloIndexing indexing = {.window_dims = dims_complement(spread.count, DIMS(d, d + 1)),
                          .collapsed_dims = DIMS(d),
                          .index_map = DIMS(d),
                          .index_vector_dim = 2};
  Hlo *zeros = hlo_full(b, hlo_type(dy), input, 0);
  return hlo_scatter(b, zeros, table(b, HLO_S32, taps), shares,
                     hlo_reducer(b, HLO_ADD, hlo_type(dy)), &indexing);
}

// Where each box samples the image along dimension d, in `grid`: [boxes, height, width].
static Hlo *crop_positions(HloBuilder *b, Hlo *boxes, const Hlo *images, Dims grid, int d) {
  Hlo *begin = hlo_broadcast(b, table_column(b, boxes, d - 1), grid, DIMS(0));
  Hlo *end = hlo_broadcast(b, table_column(b, boxes, d + 1), grid, DIMS(0));
  double last = (double)(hlo_dim(images, d) - 1);
  if (grid.at[d] == 1) return hlo_scale(b, hlo_add(b, begin, end), last / 2);
  Hlo *length = hlo_scale(b, hlo_sub(b, end, begin), last);
  Hlo *step = hlo_div(b, length, hlo_like(b, length, (double)(grid.at[d] - 1)));
  Hlo *offsets = hlo_mul(b, hlo_iota(b, HLO_F32, grid, d), step);
  return hlo_add(b, hlo_scale(b, begin, last), offsets);
}

static Hlo *with_unit_dimension(HloBuilder *b, Hlo *x) {
  return hlo_reshape(b, x, dims_concat(hlo_dims(x), DIMS(1)));
}

// `at` holds the image's number, the row and the column, each [boxes, height, width, 1].
static Hlo *sample_pixels(HloBuilder *b, Hlo *images, Hlo *const *at, HloOpcode round_row,
                          HloOpcode round_column) {
  Hlo *row = hlo_convert(b, hlo_unary(b, round_row, at[1]), HLO_S32);
  Hlo *column = hlo_convert(b, hlo_unary(b, round_column, at[2]), HLO_S32);
  HloIndexing indexing = {DIMS(3), DIMS(0, 1, 2), DIMS(0, 1, 2), 3,
                          DIMS(1, 1, 1, hlo_dim(images, 3))};
  Hlo *indices = hlo_concatenate(b, HLO_LIST(at[0], row, column), 3);
  return hlo_convert(b, hlo_gather(b, images, indices, &indexing), HLO_F32);
}

static Hlo *fraction_of(HloBuilder *b, Hlo *x) { return hlo_sub(b, x, hlo_unary(b, HLO_FLOOR, x)); }

static Hlo *sample_row(HloBuilder *b, Hlo *images, Hlo *const *at, HloOpcode round_row) {
  Hlo *left = sample_pixels(b, images, at, round_row, HLO_FLOOR);
  Hlo *right = sample_pixels(b, images, at, round_row, HLO_CEIL);
  return interpolate(b, left, right, fraction_of(b, at[2]));
}

static Hlo *sample(HloBuilder *b, Hlo *images, Hlo *const *at, NnResizeMethod method) {
  if (method == NN_NEAREST) {
    return sample_pixels(b, images, at, HLO_ROUND_NEAREST_AFZ, HLO_ROUND_NEAREST_AFZ);
  }
  Hlo *top = sample_row(b, images, at, HLO_FLOOR), *bottom = sample_row(b, images, at, HLO_CEIL);
  return interpolate(b, top, bottom, fraction_of(b, at[1]));
}

Hlo *nn_crop_and_resize(HloBuilder *b, Hlo *images, Hlo *boxes, Hlo *owners, NnCrop crop) {
  Dims grid = dims_insert(crop.sides, 0, hlo_dim(owners, 0));
  if (!dims_equal(hlo_dims(boxes), dims_concat(hlo_dims(owners), DIMS(4)))) {
    hlo_fail(b, "the boxes must be [n, 4], and their indices [n]");
  }
  if (!nn_check_sides(b, dims_slice(hlo_dims(images), 1, 3)) || !nn_check_sides(b, crop.sides)) {
    return images;
  }
  Hlo *at[3] = {with_unit_dimension(b, hlo_broadcast(b, owners, grid, DIMS(0)))};
  Hlo *outside = hlo_scalar(b, HLO_PRED, 0);
  for (int d = 1; d <= 2; d++) {
    at[d] = with_unit_dimension(b, crop_positions(b, boxes, images, grid, d));
    outside = hlo_or(b, outside, hlo_compare_to(b, HLO_LT, at[d], 0));
    outside = hlo_or(b, outside, hlo_compare_to(b, HLO_GT, at[d], (double)hlo_dim(images, d) - 1));
  }
  Hlo *fill = hlo_scalar(b, HLO_F32, crop.outside);
  return hlo_select(b, outside, fill, sample(b, images, at, crop.method));
}
