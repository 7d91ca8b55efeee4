#include "compiler/import/nn/sampling.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"

enum { MOST_TAPS_IN_A_LINE = 4, MOST_TAPS = 64 };

// Along one dimension, for every point.
typedef struct Tap {
  Hlo *index, *weight, *is_inside;
} Tap;

typedef struct Sampler {
  Hlo *pixels;  // [batch, channels, all the pixels]
  Dims sides;
  int tap_count;
  Tap taps[HLO_MAX_RANK][MOST_TAPS_IN_A_LINE];
} Sampler;

static Hlo *mirror(HloBuilder *b, Hlo *pixel, int64_t size, double margin) {
  double period = 2 * ((double)size - 1 + 2 * margin);
  if (period == 0) return pixel;
  pixel = hlo_offset(b, pixel, margin);
  Hlo *periods = hlo_unary(b, HLO_ROUND_NEAREST_EVEN, hlo_scale(b, pixel, 1 / period));
  return hlo_offset(b, hlo_abs(b, hlo_sub(b, pixel, hlo_scale(b, periods, period))), -margin);
}

static Tap tap_at(HloBuilder *b, Hlo *pixel, Hlo *weight, int64_t size, NnOutside outside) {
  if (outside >= NN_MIRRORED_AT_EDGES)
    pixel = mirror(b, pixel, size, outside == NN_MIRRORED_AT_EDGES ? 0.5 : 0);
  Hlo *nearest = hlo_clamp(b, hlo_like(b, pixel, 0), pixel, hlo_like(b, pixel, (double)size - 1));
  Hlo *is_inside = outside == NN_ZEROS_OUTSIDE ? hlo_compare(b, HLO_EQ, pixel, nearest)
                                               : hlo_scalar(b, HLO_PRED, 1);
  return (Tap){hlo_convert(b, nearest, HLO_S32), weight, is_inside};
}

// Of tap t, as nn_cubic_kernel gives it for -0.75.
static Hlo *cubic_weight(HloBuilder *b, Hlo *fraction, int t) {
  const double a = -0.75;
  Hlo *near = t < 2 ? fraction : hlo_one_minus(b, fraction);
  if (t == 0 || t == 3)
    return hlo_mul(b, hlo_scale(b, near, a), hlo_square(b, hlo_one_minus(b, near)));
  return hlo_offset(
      b, hlo_mul(b, hlo_offset(b, hlo_scale(b, near, a + 2), -(a + 3)), hlo_square(b, near)), 1);
}

static void find_taps(HloBuilder *b, Sampler *s, int d, Hlo *position, NnOutside outside) {
  Hlo *base = hlo_unary(b, s->tap_count == 1 ? HLO_ROUND_NEAREST_EVEN : HLO_FLOOR, position);
  Hlo *fraction = hlo_sub(b, position, base);
  for (int t = 0; t < s->tap_count; t++) {
    Hlo *weight = NULL;
    if (s->tap_count == 2) weight = t ? fraction : hlo_one_minus(b, fraction);
    if (s->tap_count == 4) weight = cubic_weight(b, fraction, t);
    s->taps[d][t] =
        tap_at(b, hlo_offset(b, base, t - (s->tap_count == 4)), weight, s->sides.at[d], outside);
  }
}

static Hlo *for_each_channel(HloBuilder *b, Hlo *by_point, const Hlo *samples) {
  by_point = hlo_broadcast_to(b, by_point, dims_erase(hlo_dims(samples), 1));
  return hlo_broadcast(b, by_point, hlo_dims(samples), DIMS(0, 2));
}

// Sums over the taps of dimensions d and later. `index` and `is_inside` cover the earlier ones.
static Hlo *interpolate(HloBuilder *b, const Sampler *s, int d, Hlo *index, Hlo *is_inside) {
  if (hlo_failed(b)) return index;
  if (d == s->sides.count) {
    Hlo *samples = nn_gather(b, s->pixels, index, 2, 1);
    return hlo_failed(b) ? samples
                         : hlo_keep_where(b, for_each_channel(b, is_inside, samples), samples);
  }
  Hlo *sum = NULL, *line = hlo_binary_int(b, HLO_MULTIPLY, index, s->sides.at[d]);
  for (int t = 0; t < s->tap_count; t++) {
    Tap tap = s->taps[d][t];
    Hlo *term =
        interpolate(b, s, d + 1, hlo_add(b, line, tap.index), hlo_and(b, is_inside, tap.is_inside));
    if (tap.weight && !hlo_failed(b))
      term = hlo_mul(b, term, for_each_channel(b, tap.weight, term));
    sum = sum ? hlo_add(b, sum, term) : term;
  }
  return sum;
}

Hlo *nn_sample(HloBuilder *b, Hlo *images, Hlo *const *positions, NnResizeMethod method,
               NnOutside outside) {
  Sampler s = {.sides = dims_slice(hlo_dims(images), 2, hlo_rank(images)),
               .tap_count = method == NN_CUBIC    ? 4
                            : method == NN_LINEAR ? 2
                                                  : 1};
  int64_t pixels = dims_product(s.sides);
  nn_check(b, pixels > 0 && pixels <= INT32_MAX, "an image of %lld pixels cannot be sampled",
           (long long)pixels);
  if (!nn_check(b, pow(s.tap_count, s.sides.count) <= MOST_TAPS,
                "this interpolation is not supported over %d dimensions", s.sides.count)) {
    return images;
  }
  s.pixels = hlo_reshape(b, images, DIMS(hlo_dim(images, 0), hlo_dim(images, 1), pixels));
  for (int d = 0; d < s.sides.count; d++) find_taps(b, &s, d, positions[d], outside);
  return interpolate(b, &s, 0, hlo_scalar(b, HLO_S32, 0), hlo_scalar(b, HLO_PRED, 1));
}
