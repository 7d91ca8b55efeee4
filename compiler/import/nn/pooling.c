#include "compiler/import/nn/pooling.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/window.h"
#include "compiler/import/sizes/sizes.h"
#include "compiler/support/integer.h"

Hlo *nn_max_pool(HloBuilder *b, Hlo *x, const HloWindow *window) {
  return hlo_reduce_window_with(b, HLO_MAXIMUM, x, window);
}

Hlo *nn_max_pool_gradient(HloBuilder *b, Hlo *x, Hlo *dy, const HloWindow *window) {
  nn_check_gradient(b, dy, nn_window_output(window, hlo_dims(x)));
  HloBuilder keeps_first = hlo_nested_builder(b, "keeps_first");
  Hlo *first = hlo_parameter(&keeps_first, hlo_array_shape(hlo_type(x), NO_DIMS));
  Hlo *second = hlo_parameter(&keeps_first, first->shape);
  HloComputation *select =
      hlo_finish(&keeps_first, hlo_compare(&keeps_first, HLO_GE, first, second));
  return hlo_select_and_scatter(b, x, dy, hlo_scalar(b, hlo_type(dy), 0), window, select,
                                hlo_reducer(b, HLO_ADD, hlo_type(dy)));
}

// Over (value, position) pairs, in which padding has the highest position.
static HloComputation *first_maximum_reducer(HloBuilder *parent, HloType type, HloType index_type) {
  HloBuilder nested = hlo_nested_builder(parent, "first_maximum"), *b = &nested;
  Hlo *best = hlo_parameter(b, hlo_array_shape(type, NO_DIMS));
  Hlo *best_at = hlo_parameter(b, hlo_array_shape(index_type, NO_DIMS));
  Hlo *next = hlo_parameter(b, best->shape), *next_at = hlo_parameter(b, best_at->shape);
  Hlo *wins_tie =
      hlo_and(b, hlo_compare(b, HLO_EQ, next, best), hlo_compare(b, HLO_LT, next_at, best_at));
  Hlo *is_first = hlo_compare(b, HLO_EQ, best_at, hlo_highest(b, index_type));
  Hlo *wins = hlo_or(b, hlo_or(b, hlo_compare(b, HLO_GT, next, best), wins_tie), is_first);
  Hlo *value = hlo_select(b, wins, next, best), *position = hlo_select(b, wins, next_at, best_at);
  return hlo_finish(b, hlo_tuple(b, HLO_LIST(value, position)));
}

Hlo *nn_locate_maxima(HloBuilder *b, Hlo *x, const HloWindow *window, bool across_batch) {
  Dims counted = across_batch ? hlo_dims(x) : dims_slice(hlo_dims(x), 1, hlo_rank(x));
  HloType type = dims_product(counted) < INT32_MAX ? HLO_S32 : HLO_S64;
  Hlo *positions = hlo_reshape(b, hlo_iota(b, type, DIMS(dims_product(counted)), 0), counted);
  Hlo *operands[] = {x, hlo_broadcast_to(b, positions, hlo_dims(x))};
  Hlo *initial[] = {hlo_lowest(b, hlo_type(x)), hlo_highest(b, type)};
  return hlo_reduce_window(b, operands, initial, 2, window,
                           first_maximum_reducer(b, hlo_type(x), type));
}

Hlo *nn_unpool(HloBuilder *b, const Hlo *x, Hlo *values, Hlo *positions, bool across_batch) {
  HloType type = hlo_type(positions);
  if (!across_batch) {
    int64_t image_size = dims_product(dims_slice(hlo_dims(x), 1, hlo_rank(x)));
    Hlo *image = hlo_iota(b, type, hlo_dims(positions), 0);
    positions = hlo_add(b, positions, hlo_mul(b, image, hlo_scalar_int(b, type, image_size)));
  }
  HloIndexing indexing = {
      .collapsed_dims = DIMS(0), .index_map = DIMS(0), .index_vector_dim = hlo_rank(positions)};
  Hlo *zeros = hlo_reshape(b, hlo_like(b, x, 0), DIMS(hlo_element_count(x)));
  Hlo *flat =
      hlo_scatter(b, zeros, positions, values, hlo_reducer(b, HLO_ADD, hlo_type(x)), &indexing);
  return hlo_reshape(b, flat, hlo_dims(x));
}

// Divides one value for each window by the number of its elements that are not padding.
static Hlo *divide_by_counts(HloBuilder *b, Hlo *x, const HloWindow *window, Dims input) {
  Dims none = dims_filled(input.count, 0);
  if (dims_equal(window->pad_low, none) && dims_equal(window->pad_high, none)) {
    return hlo_div(b, x, hlo_like(b, x, (double)dims_product(window->sizes)));
  }
  // Along a dimension without padding, one window stands for all.
  for (int d = 0; d < input.count; d++) {
    if (!window->pad_low.at[d] && !window->pad_high.at[d])
      input.at[d] = nn_window_extent(window, d);
  }
  Hlo *ones = hlo_full(b, hlo_type(x), input, 1);
  return hlo_div(b, x, hlo_reduce_window_with(b, HLO_ADD, ones, window));
}

Hlo *nn_real_window_counts(HloBuilder *b, const Hlo *x, const HloWindow *window, HloType type) {
  Dims dims = hlo_dims(x);
  for (int d = 0; d < dims.count; d++) {
    if (window->sizes.at[d] == 1 && window->strides.at[d] == 1 && !window->pad_low.at[d] &&
        !window->pad_high.at[d])
      dims.at[d] = 1;
  }
  Hlo *ones = hlo_full(b, type, dims, 1);
  for (int d = 0; d < dims.count; d++) {
    if (dims.at[d] > 1) ones = sized_attach(b, ones, d, sized_dimension(x, d));
  }
  return hlo_reduce_window_with(b, HLO_ADD, ones, window);
}

Hlo *nn_average_pool(HloBuilder *b, Hlo *x, const HloWindow *window) {
  Hlo *sums = hlo_reduce_window_with(b, HLO_ADD, hlo_widen(b, x), window);
  Hlo *averages = x->sizes ? hlo_div(b, sums, nn_real_window_counts(b, x, window, hlo_type(sums)))
                           : divide_by_counts(b, sums, window, hlo_dims(x));
  return hlo_convert(b, averages, hlo_type(x));
}

Hlo *nn_average_pool_with_padding(HloBuilder *b, Hlo *x, const HloWindow *window,
                                  Dims counted_after) {
  Hlo *sums = hlo_reduce_window_with(b, HLO_ADD, hlo_widen(b, x), window);
  HloWindow uncounted = *window;
  Dims padded = hlo_dims(x);
  for (int d = 0; d < padded.count; d++) {
    int64_t after = min_int(counted_after.at[d], window->pad_high.at[d]);
    padded.at[d] += window->pad_low.at[d] + after;
    uncounted.pad_low.at[d] = 0;
    uncounted.pad_high.at[d] -= after;
  }
  return hlo_convert(b, divide_by_counts(b, sums, &uncounted, padded), hlo_type(x));
}

Hlo *nn_average_pool_gradient(HloBuilder *b, Dims input, Hlo *dy, const HloWindow *window) {
  nn_check_gradient(b, dy, nn_window_output(window, input));
  Hlo *shares = divide_by_counts(b, hlo_widen(b, dy), window, input);
  HloWindow transposed = nn_transposed_window(window, input);
  return hlo_convert(b, hlo_reduce_window_with(b, HLO_ADD, shares, &transposed), hlo_type(dy));
}

// Every window of x, as (batch, positions..., taps..., channels).
static Hlo *gather_windows(HloBuilder *b, Hlo *x, const HloWindow *window, Hlo *padding) {
  if (hlo_failed(b)) return x;
  Dims sizes = window->sizes, strides = window->strides;
  int rank = sizes.count;
  if (sizes.at[0] != 1 || sizes.at[rank - 1] != 1 || strides.at[0] != 1 ||
      strides.at[rank - 1] != 1) {
    return hlo_fail(b, "the window can slide only along the spatial dimensions");
  }
  Dims output = nn_window_output(window, hlo_dims(x)), positions = DIMS(0), taps = NO_DIMS;
  x = hlo_pad(b, x, padding, window->pad_low, window->pad_high, dims_filled(rank, 0));
  for (int d = 1; d < rank - 1; d++) {
    Dims grid = DIMS(output.at[d], sizes.at[d]);
    Hlo *stride = hlo_scalar_int(b, HLO_S32, window->strides.at[d]);
    Hlo *rate = hlo_scalar_int(b, HLO_S32, window->window_dilation.at[d]);
    Hlo *starts = hlo_mul(b, hlo_iota(b, HLO_S32, grid, 0), stride);
    x = hlo_take(b, x, hlo_add(b, starts, hlo_mul(b, hlo_iota(b, HLO_S32, grid, 1), rate)),
                 2 * d - 1);
    dims_push(&positions, 2 * d - 1);
    dims_push(&taps, 2 * d);
  }
  return hlo_transpose(b, x, dims_concat(dims_concat(positions, taps), DIMS(2 * rank - 3)));
}

Hlo *nn_extract_patches(HloBuilder *b, Hlo *x, const HloWindow *window) {
  Hlo *windows = gather_windows(b, x, window, hlo_scalar(b, hlo_type(x), 0));
  Dims dims = hlo_dims(windows), places = dims_slice(dims, 0, hlo_rank(x) - 1);
  int64_t patch = dims_product(dims_slice(dims, places.count, dims.count));
  return hlo_reshape(b, windows, dims_concat(places, DIMS(patch)));
}

Hlo *nn_dilate(HloBuilder *b, Hlo *x, Hlo *filter, const HloWindow *window) {
  Hlo *lowest = hlo_lowest(b, hlo_type(x)), *windows = gather_windows(b, x, window, lowest);
  Hlo *image = hlo_full(b, HLO_PRED, DIMS(1, hlo_dim(x, 1), hlo_dim(x, 2), 1), 1);
  Hlo *inside = gather_windows(b, image, window, hlo_scalar(b, HLO_PRED, 0));
  Hlo *raised = hlo_select(b, inside, hlo_add(b, windows, filter), lowest);
  return hlo_reduce_with(b, HLO_MAXIMUM, raised, DIMS(3, 4));
}
