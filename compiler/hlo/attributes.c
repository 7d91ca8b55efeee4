#include "compiler/hlo/attributes.h"

#include "compiler/hlo/saturating.h"

HloWindow hlo_plain_window(Dims sizes) {
  const Dims ones = dims_filled(sizes.count, 1);
  const Dims zeros = dims_filled(sizes.count, 0);
  return (HloWindow){.sizes = sizes,
                     .strides = ones,
                     .pad_low = zeros,
                     .pad_high = zeros,
                     .base_dilation = ones,
                     .window_dilation = ones};
}

int64_t hlo_window_output_size(const HloWindow *window, int dimension, int64_t input_size) {
  const int64_t room = padded_size(input_size, window->base_dilation.at[dimension],
                                   window->pad_low.at[dimension], window->pad_high.at[dimension]);
  const int64_t extent =
      dilated_size(window->sizes.at[dimension], window->window_dilation.at[dimension]);
  const int64_t stride = window->strides.at[dimension];
  if (extent < 1 || extent > room || stride < 1) return 0;
  return (room - extent) / stride + 1;
}

HloWindow hlo_running_window(Dims sizes, int64_t dimension, bool takes_suffixes) {
  HloWindow window = hlo_plain_window(dims_filled(sizes.count, 1));
  const int64_t others = sizes.at[dimension] > 0 ? sizes.at[dimension] - 1 : 0;
  window.sizes.at[dimension] += others;
  (takes_suffixes ? &window.pad_high : &window.pad_low)->at[dimension] = others;
  return window;
}
