#include "compiler/import/nn/integer_layers.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/einsum.h"
#include "compiler/import/nn/pooling.h"
#include "compiler/import/sizes/sizes.h"

static HloType sum_type(NnIntegers x) {
  return hlo_type_bytes(hlo_type(x.levels)) == 1 ? HLO_S32 : HLO_S64;
}

// Levels of 8 bits take 9 once they are centred.
static Hlo *centred(HloBuilder *b, NnIntegers x, HloType type) {
  if (!x.zero_point) return hlo_convert(b, x.levels, type);
  const HloType wider = hlo_type_bytes(hlo_type(x.levels)) == 1 ? HLO_S16 : HLO_S32;
  Hlo *levels = hlo_convert(b, x.levels, wider);
  return hlo_convert(b, hlo_sub(b, levels, hlo_convert(b, x.zero_point, wider)), type);
}

static Hlo *add_bias(HloBuilder *b, Hlo *sums, Hlo *bias) {
  return bias ? hlo_add(b, sums, hlo_convert(b, bias, hlo_type(sums))) : sums;
}

// `totals` are the sums of each output's weights.
static Hlo *corrected_bias(HloBuilder *b, Hlo *bias, Hlo *zero_point, Hlo *totals) {
  Hlo *excess = hlo_mul(b, totals, hlo_convert(b, zero_point, hlo_type(totals)));
  return add_bias(b, hlo_neg(b, excess), bias);
}

Hlo *nn_integer_product(HloBuilder *b, NnIntegers x, NnIntegers weights, Hlo *bias) {
  Hlo *wide = centred(b, weights, sum_type(x));
  Hlo *sums = nn_matrix_product(b, hlo_convert(b, x.levels, sum_type(x)), false, wide, false);
  if (x.zero_point && !hlo_failed(b))
    bias = corrected_bias(b, bias, x.zero_point, hlo_reduce_to_row(b, HLO_ADD, wide));
  return add_bias(b, sums, bias);
}

static bool has_padding(const HloWindow *window) {
  const Dims none = dims_filled(window->sizes.count, 0);
  return !dims_equal(window->pad_low, none) || !dims_equal(window->pad_high, none);
}

Hlo *nn_integer_convolution(HloBuilder *b, NnIntegers x, NnIntegers filter, Hlo *bias,
                            const NnConvolution *convolution) {
  NnConvolution unpadded = *convolution;
  if (x.zero_point && (x.levels->sizes || has_padding(&convolution->window))) {
    x.levels = sized_pad_for_window(b, x.levels, hlo_convert(b, x.zero_point, hlo_type(x.levels)),
                                    &unpadded.window);
  }
  Hlo *wide = centred(b, filter, sum_type(x));
  Hlo *sums = nn_convolve(b, hlo_convert(b, x.levels, sum_type(x)), wide, &unpadded);
  if (x.zero_point && !hlo_failed(b)) {
    const Dims terms = dims_range(0, hlo_rank(wide) - (convolution->is_depthwise ? 2 : 1));
    Hlo *totals = hlo_reshape(b, hlo_reduce_with(b, HLO_ADD, wide, terms), DIMS(hlo_dim(sums, -1)));
    bias = corrected_bias(b, bias, x.zero_point, totals);
  }
  return add_bias(b, sums, bias);
}

Hlo *nn_integer_transposed_convolution(HloBuilder *b, NnIntegers y, NnIntegers filter, Hlo *bias,
                                       Dims input, const NnConvolution *convolution) {
  Hlo *activations = centred(b, y, sum_type(y)), *weights = centred(b, filter, sum_type(y));
  return add_bias(b, nn_convolve_transposed(b, activations, weights, input, convolution), bias);
}

static Hlo *window_counts(HloBuilder *b, Dims input, const HloWindow *window) {
  if (!has_padding(window)) return hlo_scalar_int(b, HLO_S32, dims_product(window->sizes));
  // Along a dimension without padding, one window stands for all.
  for (int d = 0; d < input.count; d++) {
    if (!window->pad_low.at[d] && !window->pad_high.at[d]) input.at[d] = window->sizes.at[d];
  }
  return hlo_reduce_window_with(b, HLO_ADD, hlo_full(b, HLO_S32, input, 1), window);
}

Hlo *nn_integer_average_pool(HloBuilder *b, Hlo *x, const HloWindow *window) {
  Hlo *sums = hlo_reduce_window_with(b, HLO_ADD, hlo_convert(b, x, HLO_S32), window);
  Hlo *counts = x->sizes ? nn_real_window_counts(b, x, window, HLO_S32)
                         : window_counts(b, hlo_dims(x), window);
  Hlo *half = hlo_binary_int(b, HLO_SHIFT_RIGHT_ARITHMETIC, counts, 1);
  sums = hlo_add(b, sums, hlo_negate_where(b, half, hlo_compare_to(b, HLO_LT, sums, 0)));
  return hlo_convert(b, hlo_div(b, sums, counts), hlo_type(x));
}

// The extreme of zero and the elements along the axes, which keep size 1.
static Hlo *extreme_with_zero(HloBuilder *b, HloOpcode extreme, Hlo *x, Dims axes) {
  Dims kept = hlo_dims(x);
  for (int i = 0; i < axes.count; i++) kept.at[axes.at[i]] = 1;
  Hlo *found = hlo_reshape(b, hlo_reduce_with(b, extreme, x, axes), kept);
  return hlo_binary(b, extreme, found, hlo_like(b, found, 0));
}

static Hlo *round_to_s8(HloBuilder *b, Hlo *x) {
  return hlo_convert(b, hlo_unary(b, HLO_ROUND_NEAREST_AFZ, x), HLO_S8);
}

NnDynamicLevels nn_quantise_dynamically(HloBuilder *b, Hlo *x, Dims axes, bool is_symmetric) {
  Hlo *high = extreme_with_zero(b, HLO_MAXIMUM, is_symmetric ? hlo_abs(b, x) : x, axes);
  Hlo *low = is_symmetric ? NULL : extreme_with_zero(b, HLO_MINIMUM, x, axes);
  Hlo *range = low ? hlo_sub(b, high, low) : high;
  Hlo *steps = hlo_like(b, range, is_symmetric ? 127 : 255);
  range = hlo_select(b, hlo_compare_to(b, HLO_EQ, range, 0), steps, range);
  Hlo *scale = hlo_div(b, range, steps);
  if (!low)
    return (NnDynamicLevels){{round_to_s8(b, hlo_mul(b, x, hlo_div(b, steps, range))), NULL},
                             scale};
  Hlo *zero = round_to_s8(b, hlo_offset(b, hlo_neg(b, hlo_div(b, low, scale)), INT8_MIN));
  Hlo *levels = hlo_mul(b, x, hlo_reciprocal(b, scale));
  levels = round_to_s8(b, hlo_add(b, levels, hlo_convert(b, zero, HLO_F32)));
  return (NnDynamicLevels){{levels, hlo_convert(b, zero, HLO_S32)}, scale};
}
