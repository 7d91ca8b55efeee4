#include "compiler/select/winograd.h"

#include <math.h>

#include "compiler/device/costs.h"
#include "compiler/support/integer.h"

enum {
  LEAST_VECTOR_BYTES = 16,  // Smaller CPUs have no memory to spare for the weights.
  LINE_ELEMENTS = 16,
  MOST_BLOCK_TILES = 30,
  LEAST_TASKS = 4,
  MOST_TASKS = 32,
  MOST_RATIO_OF_TAPS = 256,
};

// The weights grow and the results are less exact, so a small gain is not worth it.
static const double MOST_SHARE_OF_DIRECT = 0.85;
// A pair of bf16 takes the time and the room of one f32.
static const double BF16_SHARE_OF_DIRECT = 0.5;
static const double LEAST_DIRECT_CYCLES = 50000;

static WinogradAxis describe_axis(const Hlo *convolution, int from_last, int pair_count) {
  const HloWindow *window = &convolution->attributes.convolution->window;
  const int d = window->sizes.count - 1 - from_last;
  WinogradAxis axis = {.inputs = 1, .outputs = 1, .taps = 1, .tile = 1, .points = 1};
  if (d >= 0) {
    axis.inputs = hlo_dim(convolution->operands[0], d + 1);
    axis.outputs = hlo_dim(convolution, d + 1);
    axis.padding = window->pad_low.at[d];
    axis.taps = (int)window->sizes.at[d];
  }
  if (axis.taps > 1) {
    axis.pair_count = pair_count;
    axis.tile = 2 * pair_count;
    axis.points = axis.tile + 2;
    // Reciprocals near 1 keep the transforms' coefficients, and so the error, small.
    axis.pairs[0] = pair_count == 1 ? 1 : M_SQRT1_2;
    axis.pairs[1] = M_SQRT2;
  }
  axis.tiles = ceil_div(axis.outputs, axis.tile);
  return axis;
}

static bool has_suitable_form(const Hlo *convolution) {
  const HloConvolution *attributes = convolution->attributes.convolution;
  const HloWindow *window = &attributes->window;
  for (int d = 0; d < window->sizes.count; ++d) {
    const int64_t taps = window->sizes.at[d];
    if (window->strides.at[d] != 1 || (taps != 1 && taps != 3)) return false;
    if (taps > 1 && window->window_dilation.at[d] != 1) return false;
  }
  return hlo_type(convolution->operands[0]) == HLO_F32 && attributes->feature_groups == 1 &&
         window->sizes.count <= 2 && dims_product(window->sizes) > 1;
}

// An infinite weight would reach every output of a tile, and a huge one may overflow on the way. A
// tap that dwarfs another spreads its rounding to the outputs for which it lies in the padding.
static bool has_moderate_values(const HloLiteral *weights) {
  const Dims dims = weights->shape.dims;
  const int64_t taps = dims_product(dims_slice(dims, 0, dims.count - 2));
  const UnalignedFloat *values = weights->data;
  float least = INFINITY, most = 0;
  for (int64_t tap = 0, count = dims_product(dims) / taps; tap < taps; ++tap, values += count) {
    float largest = 0;
    for (int64_t i = 0; i < count; ++i) {
      if (!(fabsf(values[i]) < 1e30F)) return false;
      if (fabsf(values[i]) > largest) largest = fabsf(values[i]);
    }
    least = fminf(least, largest);
    most = fmaxf(most, largest);
  }
  return most <= MOST_RATIO_OF_TAPS * least;
}

int winograd_points(const Winograd *w) { return w->y.points * w->x.points; }

int64_t winograd_column_blocks(const Winograd *w) { return ceil_div(w->columns, w->block_columns); }

static int64_t tile_blocks(const Winograd *w) { return ceil_div(w->tiles, w->block_tiles); }

int64_t winograd_units(const Winograd *w) { return tile_blocks(w) * winograd_column_blocks(w); }

// An odd number of cache lines, so that the points of a patch do not evict each other.
int64_t winograd_patch_point_pitch(const Winograd *w) {
  return (ceil_div(w->block_tiles * w->depth, LINE_ELEMENTS) | 1) * LINE_ELEMENTS;
}

int64_t winograd_task_scratch(const Winograd *w) {
  const int64_t point = winograd_patch_point_pitch(w) + w->block_tiles * w->block_columns;
  return round_up(winograd_points(w) * point, LINE_ELEMENTS);
}

// Lagrange's denominators are divided out here, where it costs nothing at run time.
static double filter_factor(const WinogradAxis *axis, int point, int tap) {
  if (point == axis->points - 1) return tap == axis->taps - 1;
  double coefficients[WINOGRAD_MAX_PAIRS + 1];
  const int pair = point == 0 ? -1 : (point - 1) / 2;
  const int count = winograd_polynomial(axis, pair, coefficients);
  if (point == 0) return tap == 0 ? 1 / coefficients[0] : 0;
  const double p = point % 2 == 1 ? axis->pairs[pair] : -axis->pairs[pair];
  double others = 0;
  for (int k = count - 1; k >= 0; --k) others = others * p * p + coefficients[k];
  return pow(p, tap) / (2 * p * p * others);
}

static FilterTransform transform_of(const WinogradAxis *axis) {
  FilterTransform transform = {.taps = axis->taps, .points = axis->points};
  for (int point = 0; point < axis->points; ++point) {
    for (int tap = 0; tap < axis->taps; ++tap)
      transform.factors[point][tap] = filter_factor(axis, point, tap);
  }
  return transform;
}

static Winograd describe(const Hlo *convolution, int y_pairs, int x_pairs) {
  Winograd w = {.convolution = convolution,
                .y = describe_axis(convolution, 1, y_pairs),
                .x = describe_axis(convolution, 0, x_pairs),
                .depth = hlo_dim(convolution->operands[0], -1),
                .columns = hlo_dim(convolution, -1)};
  w.tiles = hlo_dim(convolution, 0) * w.y.tiles * w.x.tiles;
  w.block_tiles = ceil_div(w.tiles, ceil_div(w.tiles, MOST_BLOCK_TILES));
  w.block_columns = ceil_div(w.columns, LINE_ELEMENTS) % 2 == 0 ? 2 * LINE_ELEMENTS : LINE_ELEMENTS;
  while (w.block_columns >= 2 * w.columns) w.block_columns /= 2;
  w.weights = (WeightLayout){.form = WEIGHTS_TRANSFORMED,
                             .type = HLO_F32,
                             .groups = 1,
                             .terms = w.depth,
                             .columns = w.columns,
                             .given = {.term_pitch = w.columns, .column_pitch = 1},
                             .block_columns = w.block_columns,
                             .y = transform_of(&w.y),
                             .x = transform_of(&w.x)};
  // Each task has scratch of its own, so only large arrays get many.
  const int64_t elements =
      hlo_element_count(convolution) + hlo_element_count(convolution->operands[0]);
  w.tasks = LEAST_TASKS;
  while (w.tasks < MOST_TASKS && 4 * w.tasks * winograd_task_scratch(&w) <= elements) w.tasks *= 2;
  w.tasks = min_int(w.tasks, winograd_units(&w));
  return w;
}

static double winograd_cycles(const CostModel *costs, const Winograd *w) {
  const LayerCosts *layer = &costs->layer;
  const double points = (double)(tile_blocks(w) * w->block_tiles * winograd_points(w));
  const double columns = (double)round_up(round_up(w->columns, w->block_columns), layer->lanes);
  const double products = points * ((double)w->depth + layer->terms_to_start_a_product) * columns;
  const double transformed =
      points * (double)(ceil_div(w->depth, layer->lanes)) + points * columns / layer->lanes;
  return fmax(cycles_to_multiply(costs, products),
              cycles_to_read_weights(costs, weight_layout_bytes(&w->weights))) +
         layer->transformed_vector * transformed;
}

// Over all outputs, without those that meet padding.
static double taps_inside(const WinogradAxis *axis) {
  int64_t count = 0;
  for (int tap = 0; tap < axis->taps; ++tap) {
    const int64_t first = tap - axis->padding;
    count += max_int(0, min_int(first + axis->outputs, axis->inputs) - max_int(first, 0));
  }
  return (double)count;
}

static double direct_cycles(const CostModel *costs, const Winograd *w) {
  const Hlo *convolution = w->convolution;
  const double terms =
      (double)(hlo_dim(convolution, 0) * w->depth) * taps_inside(&w->y) * taps_inside(&w->x);
  return fmax(cycles_to_multiply(costs, terms * (double)round_up(w->columns, costs->layer.lanes)),
              cycles_to_read_weights(costs, hlo_array_bytes(&convolution->operands[1]->shape)));
}

const Winograd *select_winograd(const Hlo *convolution, const HloLiteral *weights,
                                const WeightLayout *shared, const Device *device, Arena *arena) {
  if (device->cpu.vector_bytes < LEAST_VECTOR_BYTES || !has_suitable_form(convolution)) {
    return NULL;
  }
  if (shared != NULL && shared->y.taps == describe_axis(convolution, 1, 1).taps &&
      shared->x.taps == describe_axis(convolution, 0, 1).taps) {
    const Winograd w = describe(convolution, shared->y.points / 2 - 1, shared->x.points / 2 - 1);
    return retile_winograd(&w, device, arena);
  }
  const CostModel *costs = device_costs(device);
  Winograd best = describe(convolution, 1, 1);
  for (int y_pairs = 1; y_pairs <= WINOGRAD_MAX_PAIRS; ++y_pairs) {
    for (int x_pairs = 1; x_pairs <= WINOGRAD_MAX_PAIRS; ++x_pairs) {
      const Winograd w = describe(convolution, y_pairs, x_pairs);
      if (winograd_cycles(costs, &w) < winograd_cycles(costs, &best)) best = w;
    }
  }
  const double direct = direct_cycles(costs, &best);
  if (direct < LEAST_DIRECT_CYCLES ||
      winograd_cycles(costs, &best) > MOST_SHARE_OF_DIRECT * direct ||
      !has_moderate_values(weights)) {
    return NULL;
  }
  return retile_winograd(&best, device, arena);
}

void keep_winograd_in_f32(HloModule *module, const Device *device) {
  Arena *arena = arena_create();
  // An x86 that multiplies bf16 has AVX-512, and so waits sooner for Winograd's larger weights.
  CostModel costs = *device_costs(device);
  if (device->cpu.bf16_multiply != BF16_NEON) costs.layer.lanes = word_multiply(BF16_AVX512)->lanes;
  const HloComputationVector computations = hlo_module_post_order(module, arena);
  for (int i = 0; i < computations.count; ++i) {
    for (int k = 0; k < computations.at[i]->instructions.count; ++k) {
      Hlo *x = computations.at[i]->instructions.at[k];
      if (x->opcode != HLO_CONVOLUTION || x->precision != HLO_MAY_ROUND_TO_BF16 ||
          x->operands[1]->opcode != HLO_CONSTANT) {
        continue;
      }
      const Winograd *w =
          select_winograd(x, x->operands[1]->attributes.literal, NULL, device, arena);
      if (w != NULL && winograd_cycles(&costs, w) < BF16_SHARE_OF_DIRECT * direct_cycles(&costs, w))
        x->precision = HLO_FULL_PRECISION;
    }
  }
  arena_destroy(arena);
}

const Winograd *retile_winograd(const Winograd *winograd, const Device *device, Arena *arena) {
  Winograd *w = arena_copy(arena, winograd, sizeof *winograd);
  w->product = select_inner_product(w->block_tiles, w->depth, w->block_columns, device, arena);
  w->weights.panel_width = w->product->weights.panel_width;
  return w;
}

int winograd_polynomial(const WinogradAxis *axis, int skipped, double *coefficients) {
  int count = 1;
  coefficients[0] = 1;
  for (int i = 0; i < axis->pair_count; ++i) {
    if (i == skipped) continue;
    // The squares are powers of two.
    const double root = exp2(round(2 * log2(axis->pairs[i])));
    coefficients[count++] = 0;
    for (int k = count - 1; k >= 0; --k) {
      coefficients[k] = (k > 0 ? coefficients[k - 1] : 0) - root * coefficients[k];
    }
  }
  return count;
}
