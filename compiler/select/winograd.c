#include "compiler/select/winograd.h"

#include <math.h>

#include "compiler/support/integer.h"

enum {
  LEAST_VECTOR_BYTES = 16,  // Smaller CPUs have no memory to spare for the weights.
  LINE_ELEMENTS = 16,
  MOST_BLOCK_TILES = 30,
  LEAST_TASKS = 4,
  MOST_TASKS = 32,
  MOST_RATIO_OF_TAPS = 256,
};

// One model serves all CPUs, so that their weights are the same. It counts cycles.
enum { LANES = 8, CACHED_WEIGHT_BYTES = 1 << 20, LEAST_DIRECT_CYCLES = 50000 };
static const double MULTIPLIES_PER_CYCLE = 2 * LANES;
static const double CACHE_BYTES_PER_CYCLE = 12;
static const double MEMORY_BYTES_PER_CYCLE = 4.5;
static const double CYCLES_TO_TRANSFORM_A_VECTOR = 3.5;
static const double STEPS_TO_START_A_PRODUCT = 4;
// The weights grow and the results are less exact, so a small gain is not worth it.
static const double MOST_SHARE_OF_DIRECT = 0.85;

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
  return hlo_type(convolution) == HLO_F32 && attributes->feature_groups == 1 &&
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

int64_t winograd_weight_bytes(const Winograd *w) {
  return winograd_points(w) * w->depth * round_up(w->columns, w->block_columns) *
         (int64_t)sizeof(float);
}

// An odd number of cache lines, so that the points of a patch do not evict each other.
int64_t winograd_patch_point_step(const Winograd *w) {
  return (ceil_div(w->block_tiles * w->depth, LINE_ELEMENTS) | 1) * LINE_ELEMENTS;
}

int64_t winograd_task_scratch(const Winograd *w) {
  const int64_t point = winograd_patch_point_step(w) + w->block_tiles * w->block_columns;
  return round_up(winograd_points(w) * point, LINE_ELEMENTS);
}

static Winograd describe(const Hlo *convolution, int y_pairs, int x_pairs) {
  Winograd w = {.y = describe_axis(convolution, 1, y_pairs),
                .x = describe_axis(convolution, 0, x_pairs),
                .depth = hlo_dim(convolution->operands[0], -1),
                .columns = hlo_dim(convolution, -1)};
  w.tiles = hlo_dim(convolution, 0) * w.y.tiles * w.x.tiles;
  w.block_tiles = ceil_div(w.tiles, ceil_div(w.tiles, MOST_BLOCK_TILES));
  w.block_columns = ceil_div(w.columns, LINE_ELEMENTS) % 2 == 0 ? 2 * LINE_ELEMENTS : LINE_ELEMENTS;
  while (w.block_columns >= 2 * w.columns) w.block_columns /= 2;
  // Each task has scratch of its own, so only large arrays get many.
  const int64_t elements =
      hlo_element_count(convolution) + hlo_element_count(convolution->operands[0]);
  w.tasks = LEAST_TASKS;
  while (w.tasks < MOST_TASKS && 4 * w.tasks * winograd_task_scratch(&w) <= elements) w.tasks *= 2;
  w.tasks = min_int(w.tasks, winograd_units(&w));
  return w;
}

static double cycles_to_read(int64_t weight_bytes) {
  return (double)weight_bytes /
         (weight_bytes > CACHED_WEIGHT_BYTES ? MEMORY_BYTES_PER_CYCLE : CACHE_BYTES_PER_CYCLE);
}

static double winograd_cycles(const Winograd *w) {
  const double points = (double)(tile_blocks(w) * w->block_tiles * winograd_points(w));
  const double columns = (double)round_up(round_up(w->columns, w->block_columns), LANES);
  const double products =
      points * ((double)w->depth + STEPS_TO_START_A_PRODUCT) * columns / MULTIPLIES_PER_CYCLE;
  const double transformed =
      points * (double)(ceil_div(w->depth, LANES)) + points * columns / LANES;
  return fmax(products, cycles_to_read(winograd_weight_bytes(w))) +
         CYCLES_TO_TRANSFORM_A_VECTOR * transformed;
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

static double direct_cycles(const Hlo *convolution, const Winograd *w) {
  const double steps =
      (double)(hlo_dim(convolution, 0) * w->depth) * taps_inside(&w->y) * taps_inside(&w->x);
  return fmax(steps * (double)round_up(w->columns, LANES) / MULTIPLIES_PER_CYCLE,
              cycles_to_read(hlo_array_bytes(&convolution->operands[1]->shape)));
}

const Winograd *select_winograd(const Hlo *convolution, const HloLiteral *weights, const Cpu *cpu,
                                Arena *arena) {
  if (cpu->no_winograd || cpu->vector_bytes < LEAST_VECTOR_BYTES ||
      !has_suitable_form(convolution)) {
    return NULL;
  }
  Winograd best = describe(convolution, 1, 1);
  for (int y_pairs = 1; y_pairs <= WINOGRAD_MAX_PAIRS; ++y_pairs) {
    for (int x_pairs = 1; x_pairs <= WINOGRAD_MAX_PAIRS; ++x_pairs) {
      const Winograd w = describe(convolution, y_pairs, x_pairs);
      if (winograd_cycles(&w) < winograd_cycles(&best)) best = w;
    }
  }
  const double direct = direct_cycles(convolution, &best);
  if (direct < LEAST_DIRECT_CYCLES || winograd_cycles(&best) > MOST_SHARE_OF_DIRECT * direct ||
      !has_moderate_values(weights)) {
    return NULL;
  }
  return retile_winograd(&best, cpu, arena);
}

const Winograd *retile_winograd(const Winograd *winograd, const Cpu *cpu, Arena *arena) {
  Winograd *w = arena_copy(arena, winograd, sizeof *winograd);
  w->product = select_inner_product(w->block_tiles, w->depth, w->block_columns, cpu, arena);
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

// Lagrange's denominators are divided out here, where it costs nothing at run time.
double winograd_filter_factor(const WinogradAxis *axis, int point, int tap) {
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
