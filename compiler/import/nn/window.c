#include "compiler/import/nn/window.h"

#include "compiler/support/integer.h"

// Keeps the arithmetic on sizes, strides and padding far from overflow.
static const int64_t LARGEST_WINDOW_VALUE = INT32_MAX;

Dims nn_channels_last_order(int rank, int channel_dimension) {
  return dims_concat(dims_complement(rank, DIMS(channel_dimension)), DIMS(channel_dimension));
}

static void check_range(HloBuilder *b, Dims list, int64_t least, const char *what) {
  for (int d = 0; d < list.count; d++) {
    if (list.at[d] >= least && list.at[d] <= LARGEST_WINDOW_VALUE) continue;
    hlo_fail(b, "the %s %s must be between %lld and %lld", what, dims_string(b->arena, list),
             (long long)least, (long long)LARGEST_WINDOW_VALUE);
  }
}

int64_t nn_window_extent(const HloWindow *window, int d) {
  return (window->sizes.at[d] - 1) * window->window_dilation.at[d] + 1;
}

HloWindow nn_window(HloBuilder *b, Dims sizes, Dims strides, Dims dilations) {
  check_range(b, sizes, 1, "window's sizes");
  check_range(b, strides, 1, "strides");
  check_range(b, dilations, 1, "dilations");
  if (hlo_failed(b)) return hlo_plain_window(dims_filled(sizes.count, 1));
  HloWindow window = hlo_plain_window(sizes);
  window.strides = strides;
  window.window_dilation = dilations;
  return window;
}

void nn_pad_window(HloBuilder *b, HloWindow *window, Dims before, Dims after) {
  check_range(b, before, 0, "paddings");
  check_range(b, after, 0, "paddings");
  if (hlo_failed(b)) return;
  window->pad_low = before;
  window->pad_high = after;
}

void nn_pad_window_same(HloWindow *window, Dims input, NnOddPadding odd) {
  for (int d = 0; d < input.count; d++) {
    int64_t stride = window->strides.at[d];
    int64_t covered = (ceil_div(input.at[d], stride) - 1) * stride + nn_window_extent(window, d);
    int64_t total = max_int(covered - input.at[d], 0);
    window->pad_low.at[d] = (total + (odd == NN_ODD_BEFORE)) / 2;
    window->pad_high.at[d] = total - window->pad_low.at[d];
  }
}

void nn_pad_window_to_round_up(HloWindow *window, Dims input) {
  for (int d = 0; d < input.count; d++) {
    int64_t stride = window->strides.at[d], end = window->pad_low.at[d] + input.at[d];
    int64_t extent = nn_window_extent(window, d);
    int64_t last_start = round_up(end + window->pad_high.at[d] - extent, stride);
    if (last_start >= end) last_start -= stride;
    if (last_start >= 0) window->pad_high.at[d] = max_int(last_start + extent - end, 0);
  }
}

Dims nn_window_output(const HloWindow *window, Dims input) {
  Dims output = input;
  for (int d = 0; d < input.count; d++) {
    output.at[d] = hlo_window_output_size(window, d, input.at[d]);
  }
  return output;
}

HloWindow nn_transposed_window(const HloWindow *window, Dims input) {
  Dims output = nn_window_output(window, input);
  HloWindow transposed = hlo_plain_window(window->sizes);
  transposed.window_dilation = window->window_dilation;
  transposed.base_dilation = window->strides;
  for (int d = 0; d < input.count; d++) {
    int64_t dilated = output.at[d] ? (output.at[d] - 1) * window->strides.at[d] + 1 : 0;
    transposed.pad_low.at[d] = nn_window_extent(window, d) - 1 - window->pad_low.at[d];
    transposed.pad_high.at[d] = input.at[d] + window->pad_low.at[d] - dilated;
  }
  return transposed;
}
