// How many samples a bin has depends on data. So one loop runs over the samples of the largest bin,
// and each trip takes one sample for every bin that has so many.
#include "compiler/import/nn/regions.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"

// Along one side of a bin. Its square fits the loop's counter.
static const double MOST_SAMPLES = 46340;

// What the loop carries. From OWNERS on, each is [regions, 1, bins down, bins across], and each of
// the last three is a pair: down, and then across.
enum {
  TRIP,
  TRIPS,
  MOST_ACROSS,
  IMAGES,
  POOLED,
  OWNERS,
  FIRST,
  STEP = FIRST + 2,
  COUNT = STEP + 2,
  STATE_SIZE = COUNT + 2
};

typedef enum Pooling { GREATEST_PIXEL, GREATEST_CORNER, SUM_OF_SAMPLES } Pooling;

static Hlo *pixels_at(HloBuilder *b, Hlo *const *state, Hlo *row, Hlo *column) {
  Hlo *indices = hlo_concatenate(
      b, HLO_LIST(state[OWNERS], hlo_convert(b, row, HLO_S32), hlo_convert(b, column, HLO_S32)), 1);
  HloIndexing indexing = {DIMS(1), DIMS(0, 2, 3), DIMS(0, 2, 3), 1,
                          DIMS(1, hlo_dim(state[IMAGES], 1), 1, 1)};
  return hlo_gather(b, state[IMAGES], indices, &indexing);
}

// Combines the four weighted corners. A sample more than one pixel outside the image is zero.
static Hlo *bilinear_sample(HloBuilder *b, Hlo *const *state, Hlo *const *at, HloOpcode combine) {
  Hlo *pixels[2][2], *weights[2][2], *is_near = hlo_scalar(b, HLO_PRED, 1), *sample = NULL;
  for (int d = 0; d < 2; d++) {
    double size = (double)hlo_dim(state[IMAGES], 2 + d);
    is_near = hlo_and(
        b, is_near,
        hlo_and(b, hlo_compare_to(b, HLO_GE, at[d], -1), hlo_compare_to(b, HLO_LE, at[d], size)));
    Hlo *position = hlo_clamp(b, hlo_like(b, at[d], 0), at[d], hlo_like(b, at[d], size - 1));
    pixels[d][0] = hlo_unary(b, HLO_FLOOR, position);
    pixels[d][1] = hlo_offset(b, pixels[d][0], 1);
    weights[d][1] = hlo_sub(b, position, pixels[d][0]);
    weights[d][0] = hlo_one_minus(b, weights[d][1]);
  }
  for (int corner = 0; corner < 4; corner++) {
    int down = corner / 2, across = corner % 2;
    Hlo *term = hlo_mul(b, pixels_at(b, state, pixels[0][down], pixels[1][across]),
                        hlo_mul(b, weights[0][down], weights[1][across]));
    sample = sample ? hlo_binary(b, combine, sample, term) : term;
  }
  return hlo_keep_where(b, is_near, sample);
}

static void take_sample(HloBuilder *b, Hlo **state, Pooling pooling) {
  Hlo *at[2], *is_wanted = hlo_scalar(b, HLO_PRED, 1);
  for (int d = 0; d < 2; d++) {
    Hlo *number = hlo_binary(b, d ? HLO_REMAINDER : HLO_DIVIDE, state[TRIP], state[MOST_ACROSS]);
    number = hlo_convert(b, number, hlo_type(state[IMAGES]));
    at[d] = hlo_add(b, state[FIRST + d], hlo_mul(b, number, state[STEP + d]));
    is_wanted = hlo_and(b, is_wanted, hlo_compare(b, HLO_LT, number, state[COUNT + d]));
  }
  HloOpcode combine = pooling == SUM_OF_SAMPLES ? HLO_ADD : HLO_MAXIMUM;
  Hlo *sample = pooling == GREATEST_PIXEL ? pixels_at(b, state, at[0], at[1])
                                          : bilinear_sample(b, state, at, combine);
  state[POOLED] =
      hlo_select(b, is_wanted, hlo_binary(b, combine, state[POOLED], sample), state[POOLED]);
  state[TRIP] = hlo_offset(b, state[TRIP], 1);
}

static HloBuilder open_state(HloBuilder *parent, const char *name, const Hlo *tuple, Hlo **state) {
  HloBuilder b = hlo_nested_builder(parent, name);
  Hlo *parameter = hlo_parameter(&b, tuple->shape);
  for (int i = 0; i < STATE_SIZE; i++) state[i] = hlo_get_tuple_element(&b, parameter, i);
  return b;
}

static Dims grid_of(const NnRegions *regions) {
  return dims_concat(DIMS(hlo_dim(regions->boxes, 0), 1), regions->bins);
}

// `state` comes with the samples' positions and counts. A bin without samples gives zero.
static Hlo *pool(HloBuilder *b, Hlo *images, const NnRegions *regions, Hlo **state,
                 Pooling pooling) {
  Dims grid = grid_of(regions), dims = grid;
  dims.at[1] = hlo_dim(images, 1);
  Hlo *most[2];
  for (int d = 0; d < 2; d++) {
    for (int i = FIRST + d; i < STATE_SIZE; i += 2) state[i] = hlo_broadcast_to(b, state[i], grid);
    most[d] = hlo_reduce_with(b, HLO_MAXIMUM, hlo_convert(b, state[COUNT + d], HLO_S32),
                              dims_range(0, 4));
    most[d] = hlo_max(b, most[d], hlo_like(b, most[d], 0));
  }
  state[TRIP] = hlo_scalar(b, HLO_S32, 0);
  state[TRIPS] = hlo_mul(b, most[0], most[1]);
  state[MOST_ACROSS] = most[1];
  state[IMAGES] = images;
  state[POOLED] = hlo_full(b, hlo_type(images), dims, pooling == SUM_OF_SAMPLES ? 0 : -INFINITY);
  state[OWNERS] = hlo_broadcast(b, hlo_convert(b, regions->owners, HLO_S32), grid, DIMS(0));
  Hlo *initial = hlo_tuple(b, state, STATE_SIZE), *inner[STATE_SIZE];
  if (hlo_failed(b)) return images;

  HloBuilder condition = open_state(b, "condition", initial, inner);
  hlo_finish(&condition, hlo_compare(&condition, HLO_LT, inner[TRIP], inner[TRIPS]));
  HloBuilder body = open_state(b, "body", initial, inner);
  take_sample(&body, inner, pooling);
  hlo_finish(&body, hlo_tuple(&body, inner, STATE_SIZE));
  Hlo *pooled = hlo_get_tuple_element(
      b, hlo_while(b, initial, condition.computation, body.computation), POOLED);

  if (pooling == SUM_OF_SAMPLES)
    pooled = hlo_div(b, pooled, hlo_mul(b, state[COUNT], state[COUNT + 1]));
  return hlo_keep_where(b, hlo_compare_to(b, HLO_GT, hlo_min(b, state[COUNT], state[COUNT + 1]), 0),
                        pooled);
}

static void check_regions(HloBuilder *b, const Hlo *images, const NnRegions *regions) {
  nn_check(b, hlo_rank(images) == 4 && hlo_element_count(images) > 0,
           "the images must have rank 4, and not be empty");
  nn_check_dims(b, "the boxes", regions->boxes, DIMS(hlo_dim(regions->boxes, 0), 4));
  nn_check_dims(b, "the images' numbers", regions->owners, DIMS(hlo_dim(regions->boxes, 0)));
  nn_check(b, regions->bins.count == 2 && regions->bins.at[0] > 0 && regions->bins.at[1] > 0,
           "the output's height and width must be positive");
}

// Where each box begins or ends, down or across, as [regions, 1, 1, 1].
static Hlo *edge(HloBuilder *b, const NnRegions *regions, int d, bool is_end) {
  int column = 2 * is_end + 1 - d;
  return hlo_reshape(b, hlo_slice_in_dim(b, regions->boxes, 1, column, column + 1),
                     DIMS(hlo_dim(regions->boxes, 0), 1, 1, 1));
}

static Hlo *between(HloBuilder *b, Hlo *x, double high) {
  return hlo_clamp(b, hlo_like(b, x, 0), x, hlo_like(b, x, high));
}

Hlo *nn_max_pool_regions(HloBuilder *b, Hlo *images, const NnRegions *regions) {
  check_regions(b, images, regions);
  nn_check(b, dims_product(DIMS(hlo_dim(images, 2), hlo_dim(images, 3))) <= INT32_MAX,
           "the images are too large");
  Hlo *state[STATE_SIZE];
  for (int d = 0; d < 2; d++) {
    double size = (double)hlo_dim(images, 2 + d);
    Hlo *begin = hlo_unary(b, HLO_ROUND_NEAREST_AFZ, edge(b, regions, d, false));
    Hlo *end = hlo_unary(b, HLO_ROUND_NEAREST_AFZ, edge(b, regions, d, true));
    Hlo *length = hlo_offset(b, hlo_max(b, hlo_sub(b, end, begin), hlo_like(b, end, 0)), 1);
    Hlo *bin_size = hlo_div(b, length, hlo_like(b, length, (double)regions->bins.at[d]));
    Hlo *bin = hlo_iota(b, hlo_type(images), grid_of(regions), 2 + d);
    Hlo *low = hlo_unary(b, HLO_FLOOR, hlo_mul(b, bin, bin_size));
    Hlo *high = hlo_unary(b, HLO_CEIL, hlo_mul(b, hlo_offset(b, bin, 1), bin_size));
    state[FIRST + d] = between(b, hlo_add(b, begin, low), size);
    state[STEP + d] = hlo_like(b, bin, 1);
    state[COUNT + d] = hlo_sub(b, between(b, hlo_add(b, begin, high), size), state[FIRST + d]);
  }
  return pool(b, images, regions, state, GREATEST_PIXEL);
}

Hlo *nn_align_regions(HloBuilder *b, Hlo *images, const NnRegions *regions, NnAlignment options) {
  check_regions(b, images, regions);
  nn_check(b, options.samples >= 0 && (double)options.samples <= MOST_SAMPLES,
           "a bin cannot have %lld samples along each side", (long long)options.samples);
  Hlo *state[STATE_SIZE];
  for (int d = 0; d < 2; d++) {
    Hlo *begin = edge(b, regions, d, false), *length = hlo_sub(b, edge(b, regions, d, true), begin);
    if (options.widens_small_boxes) length = hlo_max(b, length, hlo_like(b, length, 1));
    Hlo *bin_size = hlo_div(b, length, hlo_like(b, length, (double)regions->bins.at[d]));
    Hlo *bin = hlo_iota(b, hlo_type(images), grid_of(regions), 2 + d);
    state[COUNT + d] = options.samples ? hlo_like(b, length, (double)options.samples)
                                       : between(b, hlo_unary(b, HLO_CEIL, bin_size), MOST_SAMPLES);
    state[STEP + d] = hlo_div(b, bin_size, state[COUNT + d]);
    state[FIRST + d] = hlo_add(b, hlo_add(b, begin, hlo_mul(b, bin, bin_size)),
                               hlo_scale(b, state[STEP + d], 0.5));
  }
  return pool(b, images, regions, state, options.takes_maximum ? GREATEST_CORNER : SUM_OF_SAMPLES);
}
