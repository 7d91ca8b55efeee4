// A value's bin is its sign, its exponent and seven more bits, with the magnitude rounded up. So
// one pass needs no range beforehand, and the last bits of a value seldom change what is chosen.
#include "compiler/calibrate/histogram.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Bins are numbered as the bits of a bf16.
enum { SIDE_BINS = 1 << 15, INFINITE_BIN = 0x7f80, BINS_IN_OCTAVE = 1 << 7, STEPS = UINT8_MAX };
// Samples are few, so their greatest value says more than its count does.
enum { MOST_CLIPPED_BINS = 2 * BINS_IN_OCTAVE };

struct Histogram {
  int64_t counts[2][SIDE_BINS];  // Positive, then negative.
};

Histogram *histogram_create(Arena *arena) {
  // Most of its pages are never touched.
  Histogram *histogram = checked_allocation(calloc(1, sizeof(Histogram)));
  arena_defer(arena, free, histogram);
  return histogram;
}

void histogram_add(Histogram *histogram, const float *values, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    uint32_t bits = 0;
    memcpy(&bits, &values[i], sizeof bits);
    const uint32_t bin = ((bits & INT32_MAX) + UINT16_MAX) >> 16;
    histogram->counts[bits >> 31][bin < INFINITE_BIN ? bin : INFINITE_BIN]++;
  }
}

static double magnitude_of(int bin) { return bf16_to_float((uint16_t)bin); }

// The values of one sign.
typedef struct Side {
  int top;  // The last bin that has any, or 0.
  int choices;
  double non_zero_count;
  double clipping_errors[MOST_CLIPPED_BINS + 1];  // If the range ends that many bins below the top.
} Side;

static Side describe_side(const int64_t *counts) {
  Side side = {0};
  for (int bin = 1; bin <= INFINITE_BIN; bin++) {
    if (counts[bin] > 0) side.top = bin;
    side.non_zero_count += (double)counts[bin];
  }
  side.choices = side.top > MOST_CLIPPED_BINS ? MOST_CLIPPED_BINS + 1 : 1;
  for (int cut = 1; cut < side.choices; cut++) {
    for (int bin = side.top - cut + 1; bin <= side.top; bin++) {
      const double excess = magnitude_of(bin) - magnitude_of(side.top - cut);
      side.clipping_errors[cut] += (double)counts[bin] * excess * excess;
    }
  }
  return side;
}

const char *histogram_choose_levels(const Histogram *histogram, HloQuantisation *levels) {
  const Side high = describe_side(histogram->counts[0]), low = describe_side(histogram->counts[1]);
  if (high.top == INFINITE_BIN || low.top == INFINITE_BIN)
    return "its input is not finite in some sample";
  double least_error = INFINITY;
  *levels = (HloQuantisation){0};
  for (int i = 0; i < high.choices; i++) {
    for (int k = 0; k < low.choices; k++) {
      const double below = magnitude_of(low.top - k);
      const double step = (magnitude_of(high.top - i) + below) / STEPS;
      const double error = high.clipping_errors[i] + low.clipping_errors[k] +
                           (high.non_zero_count + low.non_zero_count) * step * step / 12;
      if (error >= least_error || step < FLT_MIN) continue;
      least_error = error;
      *levels = (HloQuantisation){(float)step, (int32_t)lrint(below / step)};
    }
  }
  return levels->scale > 0 ? NULL : "its input is zero in every sample";
}
