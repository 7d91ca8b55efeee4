// Scales are bf16, which has f32's range in half the room. Levels are found for the scale as it is
// stored, so its own rounding costs nearly nothing.
#include "compiler/passes/round_weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/support/integer.h"
#include "compiler/support/parallel.h"

// Fixed lanes let the C compiler vectorise sums of floats, in an order that never varies.
enum { LANES = 8, PIECES = 16, LEAST_SHARED_WEIGHTS = 1 << 17 };

typedef struct Loss {
  double squares, squared_change, greatest;
  bool overflows;
} Loss;

typedef struct Rounding {
  const HloLiteral *weights;
  WeightType type;
  WeightBlocks blocks;
  RoundedWeights result;
  Loss losses[PIECES];
} Rounding;

static float weight_at(const HloLiteral *weights, int64_t i) {
  if (weights->shape.type == HLO_F32) return ((const UnalignedFloat *)weights->data)[i];
  uint16_t bits;
  memcpy(&bits, (const char *)weights->data + i * (int64_t)sizeof bits, sizeof bits);
  return weights->shape.type == HLO_F16 ? f16_to_float(bits) : bf16_to_float(bits);
}

static void add_loss(Loss *loss, float weight, float rounded) {
  const double change = fabs((double)rounded - weight);
  loss->squares += (double)weight * weight;
  loss->squared_change += change * change;
  if (change > loss->greatest) loss->greatest = change;
}

// Adding 1.5 * 2^23 leaves no bits after the point.
static float nearest_level(float steps, float least, float most) {
  const float whole = (steps + 0x1.8p23F) - 0x1.8p23F, above = whole > least ? whole : least;
  return above < most ? above : most;
}

static float as_bf16(float x) { return bf16_to_float(bf16_from_float(x)); }

// Of the weights with the levels that a scale gives them, and of those levels with themselves.
typedef struct Fit {
  float products, squares;
} Fit;

static Fit fit_nibbles(const float *weights, int64_t count, float inverse) {
  float products[LANES] = {0}, squares[LANES] = {0};
  for (int64_t first = 0; first < count; first += LANES) {
    for (int i = 0; i < LANES; i++) {
      const float steps = weights[first + i] * inverse;
      const float level = nearest_level(steps, -8, 7);
      products[i] += level * steps;
      squares[i] += level * level;
    }
  }
  Fit fit = {0};
  for (int i = 0; i < LANES; i++) {
    fit.products += products[i];
    fit.squares += squares[i];
  }
  return fit;
}

// With so few levels it pays to search. The largest weight goes near -8, since there is no 8, and
// each trial's levels get the scale that fits them best by least squares.
static float scale_for_nibbles(const float *weights, int64_t count, float largest) {
  static const float TRIALS[] = {8, 7, 7.3F, 7.6F, 8.3F, 8.6F, 9};
  float best = 0, steps = 0;
  for (int i = 0; i < COUNT_OF(TRIALS); i++) {
    const Fit fit = fit_nibbles(weights, count, -TRIALS[i] / largest);
    const float factor = fit.products / fit.squares / TRIALS[i];
    const float explained = factor * fit.products / TRIALS[i];
    if (explained <= best) continue;
    best = explained;
    steps = factor;
  }
  return as_bf16(-largest * steps);
}

static float scale_for(WeightType type, const float *weights, int64_t count) {
  float largest = 0;
  for (int64_t i = 0; i < count; i++) {
    if (fabsf(weights[i]) > fabsf(largest)) largest = weights[i];
  }
  // Generated code takes denormals for zeros.
  if (fabsf(largest) < 0x1p-118F) return 0;
  return type == WEIGHTS_INT4 ? scale_for_nibbles(weights, count, largest)
                              : as_bf16(fabsf(largest) / INT8_MAX);
}

static void round_block(Rounding *r, int64_t block, float *weights, Loss *loss) {
  const int64_t length = r->blocks.length, pitch = r->blocks.inner;
  const int64_t first = block / pitch * length * pitch + block % pitch;
  for (int64_t i = 0; i < length; i++) {
    weights[i] = weight_at(r->weights, first + i * pitch);
    loss->overflows |= !(fabsf(weights[i]) < 0x1p127F);
  }
  if (loss->overflows) return;
  const float scale = scale_for(r->type, weights, length), inverse = scale != 0 ? 1 / scale : 0;
  const float most = r->type == WEIGHTS_INT4 ? 7 : INT8_MAX;
  ((uint16_t *)r->result.scales->data)[block] = bf16_from_float(scale);
  int8_t *levels = (int8_t *)r->result.levels->data + first;
  for (int64_t i = 0; i < length; i++) {
    const float level = nearest_level(weights[i] * inverse, -most - 1, most);
    levels[i * pitch] = (int8_t)level;
    add_loss(loss, weights[i], level * scale);
  }
}

static void round_to_levels(void *context, int piece) {
  Rounding *r = context;
  const int64_t count = r->blocks.outer * r->blocks.inner;
  float *weights =
      checked_allocation(calloc((size_t)round_up(r->blocks.length, LANES), sizeof(float)));
  Loss loss = {0};
  for (int64_t block = count * piece / PIECES; block < count * (piece + 1) / PIECES; block++)
    round_block(r, block, weights, &loss);
  r->losses[piece] = loss;
  free(weights);
}

static void round_to_floats(void *context, int piece) {
  Rounding *r = context;
  const int64_t count = dims_product(r->weights->shape.dims);
  uint16_t *bits = r->result.levels->data;
  Loss loss = {0};
  for (int64_t i = count * piece / PIECES; i < count * (piece + 1) / PIECES; i++) {
    const float weight = weight_at(r->weights, i);
    bits[i] = r->type == WEIGHTS_F16 ? f16_from_float(weight) : bf16_from_float(weight);
    const float rounded = weight_at(r->result.levels, i);
    loss.overflows |= !isfinite(rounded);
    add_loss(&loss, weight, rounded);
  }
  r->losses[piece] = loss;
}

RoundedWeights round_weights(const HloLiteral *weights, WeightType type, WeightBlocks blocks,
                             int64_t jobs) {
  const HloType float_type = type == WEIGHTS_F16 ? HLO_F16 : HLO_BF16;
  Rounding r = {.weights = weights, .type = type, .blocks = blocks};
  r.result.levels = hlo_literal_new(has_levels(type) ? HLO_S8 : float_type, weights->shape.dims);
  if (has_levels(type))
    r.result.scales = hlo_literal_new(HLO_BF16, DIMS(blocks.outer, blocks.inner));
  run_in_parallel(PIECES, dims_product(weights->shape.dims) < LEAST_SHARED_WEIGHTS ? 1 : jobs,
                  has_levels(type) ? round_to_levels : round_to_floats, &r);
  Loss all = {0};
  for (int i = 0; i < PIECES; i++) {
    all.squares += r.losses[i].squares;
    all.squared_change += r.losses[i].squared_change;
    all.greatest = fmax(all.greatest, r.losses[i].greatest);
    all.overflows |= r.losses[i].overflows;
  }
  if (all.overflows) {
    hlo_literal_release(r.result.levels);
    hlo_literal_release(r.result.scales);
    return (RoundedWeights){0};
  }
  r.result.error = all.squares > 0 ? sqrt(all.squared_change / all.squares) : 0;
  r.result.greatest_difference = all.greatest;
  return r.result;
}
