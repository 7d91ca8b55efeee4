#include "compiler/codegen/packing.h"

#include <string.h>

#include "compiler/support/integer.h"

enum { MOST_PANEL_WIDTH = 16, MOST_TAPS = 3 };

static void pack_panels(const Weights *weights, const char *values, char *to) {
  const size_t element = (size_t)weights->element_bytes;
  for (int64_t group = 0; group < weights->groups; ++group) {
    for (int64_t column = 0; column < weights->columns; column += weights->panel_width) {
      const size_t columns = (size_t)min_int(weights->panel_width, weights->columns - column);
      const size_t run = weights->column_step == 1 ? columns : 1;
      for (int64_t step = 0; step < weights->steps; ++step) {
        const size_t first = (size_t)(group * weights->group_step + step * weights->step_step +
                                      column * weights->column_step);
        for (size_t i = 0; i < columns; i += run) {
          memcpy(to + i * element, values + (first + i * (size_t)weights->column_step) * element,
                 run * element);
        }
        to += (size_t)weights->panel_width * element;
      }
    }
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
                              const float *values, int columns, float *to) {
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

static void transform_weights(const Winograd *w, const float *values, float *packed) {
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
