#include "compiler/codegen/packing.h"

#include <string.h>

#include "compiler/device/word_multiply.h"
#include "compiler/support/integer.h"
#include "compiler/support/mapped_file.h"

// Weights in a mapped file are evicted as they are read, so one array is never in memory twice.
enum { MOST_RESIDENT_BYTES = 32 << 20 };

// Rows of a matrix are taken this many at a time through all its panels, so that they are read from
// memory once and in order.
enum { BLOCK_TERMS = 64 };

static void pack_plain_row(const WeightLayout *weights, const char *from, size_t columns,
                           char *to) {
  const size_t element = (size_t)weight_element_bytes(weights);
  const size_t stride = (size_t)weights->given.column_pitch * element;
  if (weights->given.column_pitch == 1) {
    memcpy(to, from, columns * element);
  } else if (element == sizeof(float)) {  // A known size makes it a load and a store.
    for (size_t i = 0; i < columns; ++i) memcpy(to + i * element, from + i * stride, sizeof(float));
  } else if (element == sizeof(uint16_t)) {
    for (size_t i = 0; i < columns; ++i) memcpy(to + 2 * i, from + i * stride, sizeof(uint16_t));
  } else {
    for (size_t i = 0; i < columns; ++i) memcpy(to + i * element, from + i * stride, element);
  }
}

static void pack_word(const WeightLayout *weights, const char *from, char *to) {
  const int64_t pitch = weights->given.term_pitch;
  if (hlo_type_bytes(weights->word_part) == 2) {
    for (int64_t i = 0; i < 2; ++i) memcpy(to + 2 * i, from + 2 * i * pitch, 2);
    return;
  }
  for (int64_t i = 0; i < BYTES_IN_A_WORD; ++i) {
    unsigned bits = (unsigned)(from[i * pitch] + weights->level_offset);
    if (weights->has_nibbles)
      bits = (bits & 0xf) | (unsigned)(from[(BYTES_IN_A_WORD + i) * pitch] + weights->level_offset)
                                << 4;
    to[i] = (char)bits;
  }
}

// One term of one panel.
static void pack_row(const WeightLayout *weights, const char *from, int64_t columns, char *to) {
  if (!weights->has_words) {
    pack_plain_row(weights, from, (size_t)columns, to);
    return;
  }
  const int64_t stride = weights->given.column_pitch * hlo_type_bytes(weights->word_part);
  for (int64_t i = 0; i < columns; ++i)
    pack_word(weights, from + i * stride, to + i * BYTES_IN_A_WORD);
}

static void pack_panels(const WeightLayout *weights, const char *values, char *packed) {
  const int64_t element = weight_element_bytes(weights), width = weights->panel_width;
  const int64_t given = hlo_type_bytes(weight_given_type(weights));
  const int64_t parts = weights_in_an_element(weights),
                term_pitch = parts * weights->given.term_pitch;
  const int64_t block = weights->given.column_pitch == 1 ? BLOCK_TERMS / parts : weights->terms;
  const size_t bytes =
      (size_t)(weights->groups * weights->terms * parts * weights->columns * given);
  int64_t bytes_read = 0;
  for (int64_t group = 0; group < weights->groups; ++group) {
    for (int64_t first = 0; first < weights->terms; first += block) {
      const int64_t terms = min_int(block, weights->terms - first);
      for (int64_t column = 0; column < weights->columns; column += width) {
        const char *from =
            values + given * (group * weights->given.group_pitch + first * term_pitch +
                              column * weights->given.column_pitch);
        char *to = packed + element * (weight_column_offset(weights, column) +
                                       first * weight_term_pitch(weights));
        for (int64_t term = 0; term < terms; ++term) {
          pack_row(weights, from + term * term_pitch * given,
                   min_int(width, weights->columns - column),
                   to + term * weight_term_pitch(weights) * element);
        }
        bytes_read += terms * parts * width * given;
        if (bytes_read < MOST_RESIDENT_BYTES) continue;
        mapped_file_evict(values, bytes);
        bytes_read = 0;
      }
    }
    packed += weight_group_pitch(weights) * element;
  }
}

// Sizes are fixed, with zeros for what is absent, so that the C compiler vectorises the loops.
typedef struct Line {
  double at[MOST_FILTER_TAPS][MOST_PANEL_WIDTH];
} Line;

static void evaluate(const Line *line, const double *factors, double *restrict value) {
  for (int i = 0; i < MOST_PANEL_WIDTH; ++i) {
    value[i] =
        factors[0] * line->at[0][i] + factors[1] * line->at[1][i] + factors[2] * line->at[2][i];
  }
}

// The filters of one term and one panel. `values` is at their first tap and `to` at their first
// point.
static void transform_filters(const WeightLayout *w, const UnalignedFloat *values, int columns,
                              float *to) {
  const int64_t point_pitch = weight_point_pitch(w);
  Line halfway[MOST_FILTER_POINTS] = {0};
  for (int y_tap = 0; y_tap < w->y.taps; ++y_tap) {
    Line row = {0};
    for (int x_tap = 0; x_tap < w->x.taps; ++x_tap, values += w->terms * w->given.term_pitch) {
      for (int i = 0; i < columns; ++i) row.at[x_tap][i] = values[i];
    }
    for (int point = 0; point < w->x.points; ++point) {
      evaluate(&row, w->x.factors[point], halfway[point].at[y_tap]);
    }
  }
  for (int y_point = 0; y_point < w->y.points; ++y_point) {
    for (int x_point = 0; x_point < w->x.points; ++x_point, to += point_pitch) {
      double exact[MOST_PANEL_WIDTH];
      float rounded[MOST_PANEL_WIDTH];
      evaluate(&halfway[x_point], w->y.factors[y_point], exact);
      for (int i = 0; i < MOST_PANEL_WIDTH; ++i) rounded[i] = (float)exact[i];
      memcpy(to, rounded, (size_t)columns * sizeof(float));
    }
  }
}

static void transform_weights(const WeightLayout *w, const UnalignedFloat *values, float *packed) {
  for (int64_t column = 0; column < w->columns; column += w->panel_width) {
    float *panel = packed + weight_column_offset(w, column);
    for (int64_t term = 0; term < w->terms; ++term) {
      transform_filters(w, values + term * w->given.term_pitch + column,
                        (int)min_int(w->panel_width, w->columns - column),
                        panel + term * weight_term_pitch(w));
    }
  }
}

void pack_weights(const WeightLayout *layout, const void *values, void *packed) {
  if (layout->form == WEIGHTS_TRANSFORMED) {
    transform_weights(layout, values, packed);
  } else {
    pack_panels(layout, values, packed);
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
