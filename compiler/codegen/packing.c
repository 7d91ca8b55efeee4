#include "compiler/codegen/packing.h"

#include <string.h>

#include "compiler/support/integer.h"
#include "compiler/support/mapped_file.h"

enum { MOST_PANEL_WIDTH = 16, MOST_TAPS = 3 };

// Weights in a mapped file are evicted as they are read, so one array is never in memory twice.
enum { MOST_RESIDENT_BYTES = 32 << 20 };

// Rows of a matrix are taken this many at a time through all its panels, so that they are read from
// memory once and in order.
enum { BLOCK_STEPS = 64 };

// One step of one panel.
static void pack_row(const Weights *weights, const char *from, size_t columns, char *to) {
  const size_t element = (size_t)weights->element_bytes;
  const size_t stride = (size_t)weights->column_step * element;
  if (weights->column_step == 1) {
    memcpy(to, from, columns * element);
  } else if (element == sizeof(float)) {  // A known size makes it a load and a store.
    for (size_t i = 0; i < columns; ++i) memcpy(to + i * element, from + i * stride, sizeof(float));
  } else {
    for (size_t i = 0; i < columns; ++i) memcpy(to + i * element, from + i * stride, element);
  }
}

static void pack_panels(const Weights *weights, const char *values, char *packed) {
  const int64_t element = weights->element_bytes, width = weights->panel_width;
  const int64_t block = weights->column_step == 1 ? BLOCK_STEPS : weights->steps;
  const size_t bytes = (size_t)(weights->groups * weights->steps * weights->columns * element);
  int64_t bytes_read = 0;
  for (int64_t group = 0; group < weights->groups; ++group) {
    for (int64_t first = 0; first < weights->steps; first += block) {
      const int64_t steps = min_int(block, weights->steps - first);
      for (int64_t column = 0; column < weights->columns; column += width) {
        const char *from =
            values + element * (group * weights->group_step + first * weights->step_step +
                                column * weights->column_step);
        char *to = packed + element * (column * weights->steps + first * width);
        for (int64_t step = 0; step < steps; ++step) {
          pack_row(weights, from + step * weights->step_step * element,
                   (size_t)min_int(width, weights->columns - column), to + step * width * element);
        }
        bytes_read += steps * width * element;
        if (bytes_read < MOST_RESIDENT_BYTES) continue;
        mapped_file_evict(values, bytes);
        bytes_read = 0;
      }
    }
    packed += round_up(weights->columns, width) * weights->steps * element;
  }
}

// Sizes are fixed, with zeros for what is absent, so that the C compiler vectorises the loops.
typedef struct Factors {
  double at[WINOGRAD_MAX_POINTS][MOST_TAPS];
} Factors;

typedef struct Line {
  double at[MOST_TAPS][MOST_PANEL_WIDTH];
} Line;

static Factors factors_of(const WinogradAxis *axis) {
  Factors factors = {0};
  for (int point = 0; point < axis->points; ++point) {
    for (int tap = 0; tap < axis->taps; ++tap) {
      factors.at[point][tap] = winograd_filter_factor(axis, point, tap);
    }
  }
  return factors;
}

static void evaluate(const Line *line, const double *factors, double *restrict value) {
  for (int i = 0; i < MOST_PANEL_WIDTH; ++i) {
    value[i] =
        factors[0] * line->at[0][i] + factors[1] * line->at[1][i] + factors[2] * line->at[2][i];
  }
}

// The filters of one depth and one panel. `values` is at their first tap and `to` at their first
// point.
static void transform_filters(const Winograd *w, const Factors *y, const Factors *x,
                              const UnalignedFloat *values, int columns, float *to) {
  Line halfway[WINOGRAD_MAX_POINTS] = {0};
  for (int y_tap = 0; y_tap < w->y.taps; ++y_tap) {
    Line row = {0};
    for (int x_tap = 0; x_tap < w->x.taps; ++x_tap, values += w->depth * w->columns) {
      for (int i = 0; i < columns; ++i) row.at[x_tap][i] = values[i];
    }
    for (int point = 0; point < w->x.points; ++point) {
      evaluate(&row, x->at[point], halfway[point].at[y_tap]);
    }
  }
  for (int y_point = 0; y_point < w->y.points; ++y_point) {
    for (int x_point = 0; x_point < w->x.points; ++x_point, to += w->depth * w->block_columns) {
      double exact[MOST_PANEL_WIDTH];
      float rounded[MOST_PANEL_WIDTH];
      evaluate(&halfway[x_point], y->at[y_point], exact);
      for (int i = 0; i < MOST_PANEL_WIDTH; ++i) rounded[i] = (float)exact[i];
      memcpy(to, rounded, (size_t)columns * sizeof(float));
    }
  }
}

static void transform_weights(const Winograd *w, const UnalignedFloat *values, float *packed) {
  const Factors y = factors_of(&w->y);
  const Factors x = factors_of(&w->x);
  const int64_t width = w->product->weights.panel_width;
  for (int64_t column = 0; column < w->columns; column += width) {
    const int64_t in_block = column % w->block_columns;
    float *panel = packed + ((column - in_block) * winograd_points(w) + in_block) * w->depth;
    for (int64_t depth = 0; depth < w->depth; ++depth) {
      transform_filters(w, &y, &x, values + depth * w->columns + column,
                        (int)min_int(width, w->columns - column), panel + depth * width);
    }
  }
}

void pack_weights(const Kernel *kernel, const void *values, void *packed) {
  if (kernel->winograd != NULL) {
    transform_weights(kernel->winograd, values, packed);
  } else {
    pack_panels(&kernel->contraction->weights, values, packed);
  }
}

void copy_weights(const HloLiteral *literal, char *to) {
  const int64_t bytes = hlo_array_bytes(&literal->shape);
  for (int64_t done = 0; done < bytes; done += MOST_RESIDENT_BYTES) {
    const char *from = (const char *)literal->data + done;
    const size_t part = (size_t)min_int(MOST_RESIDENT_BYTES, bytes - done);
    memcpy(to + done, from, part);
    mapped_file_evict(from, part);
  }
}
