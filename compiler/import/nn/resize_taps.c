#include "compiler/import/nn/resize_taps.h"

#include <math.h>
#include <string.h>

#include "compiler/import/nn/check.h"
#include "compiler/support/integer.h"

typedef struct Filter {
  const char *name;
  float radius;
  double (*weight)(double radius, double distance);  // For a distance up to the radius.
} Filter;

typedef struct Axis {
  int64_t input_size;
  float scale;  // Inputs for each output.
  bool align_corners, half_pixel_centers;
  const Filter *filter;
  float shift, stretch;  // Of the filter, in input pixels.
} Axis;

static float source_position(const Axis *axis, int64_t output) {
  if (!axis->half_pixel_centers) return (float)output * axis->scale;
  float center = ((float)output + 0.5F) * axis->scale;
  return center - 0.5F;
}

static int32_t inside(const Axis *axis, int64_t index) {
  return (int32_t)clamp_int(index, 0, axis->input_size - 1);
}

static void nearest_taps(const Axis *axis, int64_t output, NnTaps taps) {
  float position = ((float)output + (axis->half_pixel_centers ? 0.5F : 0)) * axis->scale;
  taps.indices[0] = inside(axis, (int64_t)(axis->align_corners ? roundf(position) : position));
  taps.weights[0] = 1;
}

static void bilinear_taps(const Axis *axis, int64_t output, NnTaps taps) {
  float position = source_position(axis, output);
  taps.indices[0] = inside(axis, (int64_t)floorf(position));
  taps.indices[1] = inside(axis, (int64_t)ceilf(position));
  taps.weights[1] = position - floorf(position);
  taps.weights[0] = 1 - taps.weights[1];
}

double nn_cubic_kernel(double a, double x) {
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : a * (((x - 5) * x + 8) * x - 4);
}

// Positions are rounded to 1/1024. With half-pixel centres, taps that fall outside are dropped.
static void bicubic_taps(const Axis *axis, int64_t output, NnTaps taps) {
  float position = source_position(axis, output);
  double fraction = rintf((position - floorf(position)) * 1024) / 1024, total = 0;
  for (int t = 0; t < 4; t++) {
    int64_t index = (int64_t)floorf(position) + t - 1;
    taps.indices[t] = inside(axis, index);
    double weight =
        nn_cubic_kernel(axis->half_pixel_centers ? -0.5 : -0.75, fabs(t - 1 - fraction));
    taps.weights[t] = axis->half_pixel_centers && index != taps.indices[t] ? 0 : (float)weight;
    total += taps.weights[t];
  }
  for (int t = 0; t < 4; t++) taps.weights[t] /= (float)total;
}

static void area_taps(const Axis *axis, int64_t output, NnTaps taps) {
  float begin = (float)output * axis->scale, end = (float)(output + 1) * axis->scale;
  for (int64_t t = 0; t < taps.count; t++) {
    int64_t index = (int64_t)begin + t;
    float overlap = fminf((float)(index + 1), end) - fmaxf((float)index, begin);
    taps.indices[t] = inside(axis, index);
    taps.weights[t] = (overlap > 0 ? overlap : 0) / axis->scale;
  }
}

static double lanczos(double radius, double x) {
  return x <= 1e-3 ? 1 : radius * sin(M_PI * x) * sin(M_PI * x / radius) / (M_PI * M_PI * x * x);
}

static double gaussian(double radius, double x) { return x < radius ? exp(-2 * x * x) : 0; }
static double box(double radius, double x) {
  return 2 * x < radius ? 1 : 2 * x == radius ? 0.5 : 0;
}
static double triangle(double radius, double x) { return radius - x; }
static double keys(double radius, double x) { return x < radius ? nn_cubic_kernel(-0.5, x) : 0; }

static double mitchell(double radius, double x) {
  if (x < 1) return ((21 * x - 36) * x * x + 16) / 18;
  return x < radius ? (((36 - 7 * x) * x - 60) * x + 32) / 18 : 0;
}

static const Filter FILTERS[] = {
    {"lanczos1", 1, lanczos}, {"lanczos3", 3, lanczos},
    {"lanczos5", 5, lanczos}, {"gaussian", 1.5F, gaussian},
    {"box", 1, box},          {"triangle", 1, triangle},
    {"keyscubic", 2, keys},   {"mitchellcubic", 2, mitchell},
};

// An output whose centre is outside the input is zero.
static void filtered_taps(const Axis *axis, int64_t output, NnTaps taps) {
  float center = ((float)output + 0.5F) * axis->scale, total = 0;
  center += axis->shift;
  if (!(center >= 0 && center <= (float)axis->input_size)) return;
  const Filter *filter = axis->filter;
  int64_t first = (int64_t)fmaxf(ceilf(center - filter->radius * axis->stretch - 0.5F), 0);
  for (int64_t t = 0; t < taps.count && first + t < axis->input_size; t++) {
    float distance = fabsf(((float)(first + t) + 0.5F - center) * (1 / axis->stretch));
    taps.indices[t] = (int32_t)(first + t);
    if (distance <= filter->radius)
      taps.weights[t] = (float)filter->weight(filter->radius, distance);
    total += taps.weights[t];
  }
  for (int64_t t = 0; t < taps.count && total != 0; t++) taps.weights[t] /= total;
}

// Fills in the taps of one output.
typedef void Fill(const Axis *axis, int64_t output, NnTaps taps);

static NnTaps tabulate(Arena *arena, NnTaps taps, const Axis *axis, Fill *fill) {
  int64_t size = taps.outputs * taps.count;
  taps.indices = ARENA_ARRAY(arena, int32_t, size);
  taps.weights = ARENA_ARRAY(arena, float, size);
  for (int64_t i = 0; i < taps.outputs && taps.count > 0; i++) {
    NnTaps own = {taps.method, 1, taps.count, taps.indices + i * taps.count,
                  taps.weights + i * taps.count};
    fill(axis, i, own);
  }
  return taps;
}

NnTaps nn_resize_taps(Arena *arena, NnResizeMethod method, NnPixelGrid grid, int64_t inputs,
                      int64_t outputs) {
  int ends = grid.align_corners && outputs > 1;
  Axis axis = {.input_size = inputs,
               .scale = (float)(inputs - ends) / (float)(outputs - ends),
               .align_corners = grid.align_corners,
               .half_pixel_centers = grid.half_pixel_centers};
  const struct {
    int64_t count;
    Fill *fill;
  } methods[] = {[NN_NEAREST] = {1, nearest_taps},
                 [NN_LINEAR] = {2, bilinear_taps},
                 [NN_CUBIC] = {4, bicubic_taps},
                 [NN_WEIGHTED] = {(int64_t)ceilf(axis.scale) + 1, area_taps}};
  NnTaps taps = {.method = method, .outputs = outputs, .count = methods[method].count};
  return tabulate(arena, taps, &axis, methods[method].fill);
}

NnTaps nn_filter_taps(HloBuilder *b, NnResizeFilter filter, int64_t inputs, int64_t outputs) {
  Axis axis = {.input_size = inputs, .scale = 1 / filter.scale};
  for (int i = 0; i < COUNT_OF(FILTERS); i++) {
    if (!strcmp(filter.kernel, FILTERS[i].name)) axis.filter = &FILTERS[i];
  }
  axis.shift = -axis.scale * filter.translation;
  axis.stretch = filter.antialiases ? fmaxf(axis.scale, 1) : 1;
  nn_check(b, axis.scale > 0, "the scale must be positive and finite");
  NnTaps taps = {.method = NN_WEIGHTED, .outputs = outputs};
  if (nn_check(b, axis.filter != NULL, "the kernel %s is not supported", filter.kernel) &&
      axis.filter) {
    taps.count = (int64_t)fminf(2 * ceilf(axis.filter->radius * axis.stretch) + 1, (float)inputs);
  }
  return tabulate(b->arena, taps, &axis, filtered_taps);
}
