#include "compiler/import/nn/normalisation.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/sizes.h"
#include "compiler/support/integer.h"

static Hlo *spread_channels(HloBuilder *b, Hlo *values, const Hlo *x, int axis) {
  return hlo_broadcast(b, values, hlo_dims(x), DIMS(axis));
}

Hlo *nn_add_bias(HloBuilder *b, Hlo *x, Hlo *bias, int axis) {
  return hlo_add(b, x, spread_channels(b, bias, x, axis));
}

Hlo *nn_sum_by_channel(HloBuilder *b, Hlo *x, int axis) {
  return hlo_reduce_with(b, HLO_ADD, x, dims_complement(hlo_rank(x), DIMS(axis)));
}

Hlo *nn_sum_over(HloBuilder *b, Hlo *x, Dims axes) {
  Dims kept = hlo_dims(x);
  for (int d = 0; d < kept.count; d++) {
    if (dims_find(axes, d) >= 0) kept.at[d] = 1;
  }
  return hlo_reshape(b, hlo_reduce_with(b, HLO_ADD, hlo_widen(b, x), axes), kept);
}

Hlo *nn_mean_over(HloBuilder *b, Hlo *x, Dims axes) {
  Hlo *sums = nn_sum_over(b, x, axes);
  if (hlo_failed(b)) return sums;
  return hlo_div(b, sums, sized_count_like(b, sums, x, axes));
}

NnStandardised nn_standardise_uncentred(HloBuilder *b, Hlo *x, Dims axes, double epsilon) {
  x = hlo_widen(b, x);
  Hlo *variance = nn_mean_over(b, hlo_square(b, x), axes);
  Hlo *inverse = hlo_unary(b, HLO_RSQRT, hlo_offset(b, variance, epsilon));
  return (NnStandardised){hlo_mul(b, x, inverse), hlo_like(b, inverse, 0), inverse};
}

NnStandardised nn_standardise(HloBuilder *b, Hlo *x, Dims axes, double epsilon) {
  x = hlo_widen(b, x);
  Hlo *mean = nn_mean_over(b, x, axes);
  NnStandardised result = nn_standardise_uncentred(b, hlo_sub(b, x, mean), axes, epsilon);
  result.mean = mean;
  return result;
}

static Hlo *conform(HloBuilder *b, Hlo *values, const Hlo *x) {
  return hlo_broadcast_to(b, hlo_convert(b, values, hlo_type(x)), hlo_dims(x));
}

Hlo *nn_scale_and_shift(HloBuilder *b, Hlo *x, Hlo *scale, Hlo *shift) {
  if (scale) x = hlo_mul(b, x, conform(b, scale, x));
  return shift ? hlo_add(b, x, conform(b, shift, x)) : x;
}

Hlo *nn_frozen_batch_norm_gradients(HloBuilder *b, Hlo *const *operands, HloBatchNorm options) {
  Hlo *x = operands[0], *scale = operands[1], *mean = operands[2], *variance = operands[3];
  Hlo *dy = operands[4];
  int axis = options.feature_index;
  Hlo *inverse_deviation = hlo_unary(b, HLO_RSQRT, hlo_offset(b, variance, options.epsilon));
  Hlo *dx = hlo_mul(b, dy, spread_channels(b, hlo_mul(b, scale, inverse_deviation), x, axis));
  Hlo *centered = hlo_sub(b, x, spread_channels(b, mean, x, axis));
  Hlo *dscale = hlo_mul(b, nn_sum_by_channel(b, hlo_mul(b, dy, centered), axis), inverse_deviation);
  return hlo_tuple(b, HLO_LIST(dx, dscale, nn_sum_by_channel(b, dy, axis)));
}

static Hlo *sum_nearby(HloBuilder *b, Hlo *x, int axis, int64_t before, int64_t after) {
  if (axis < 0 || axis >= hlo_rank(x)) return hlo_fail(b, "there is no dimension %d", axis);
  HloWindow window = hlo_plain_window(dims_filled(hlo_rank(x), 1));
  window.pad_low.at[axis] = min_int(before, hlo_dim(x, axis));
  window.pad_high.at[axis] = min_int(after, hlo_dim(x, axis));
  window.sizes.at[axis] = window.pad_low.at[axis] + 1 + window.pad_high.at[axis];
  return hlo_reduce_window_with(b, HLO_ADD, x, &window);
}

static Hlo *local_response(HloBuilder *b, Hlo *x, NnLocalResponse options) {
  Hlo *energy = sum_nearby(b, hlo_square(b, x), options.axis, options.before, options.after);
  return hlo_offset(b, hlo_scale(b, energy, options.alpha), options.bias);
}

// Unlike power, a logarithm and an exponential are vectorised.
static Hlo *attenuate(HloBuilder *b, Hlo *x, Hlo *response, float beta) {
  return hlo_mul(b, x, hlo_exp(b, hlo_scale(b, hlo_log(b, response), -beta)));
}

Hlo *nn_normalise_locally(HloBuilder *b, Hlo *x, NnLocalResponse options) {
  return attenuate(b, x, local_response(b, x, options), options.beta);
}

Hlo *nn_local_normalisation_gradient(HloBuilder *b, Hlo *x, Hlo *y, Hlo *dy,
                                     NnLocalResponse options) {
  Hlo *response = local_response(b, x, options), *shares = hlo_div(b, hlo_mul(b, dy, y), response);
  Hlo *coupling = sum_nearby(b, shares, options.axis, options.after, options.before);
  double factor = -2.0 * options.alpha * options.beta;
  return hlo_add(b, attenuate(b, dy, response, options.beta),
                 hlo_mul(b, hlo_scale(b, x, factor), coupling));
}
