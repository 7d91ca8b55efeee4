#include "compiler/import/tflite/ops/curves.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/tflite/ops/levels.h"

enum { SEGMENT_BITS = 7, SEGMENTS = 1 << (16 - SEGMENT_BITS) };

static Hlo *shift_right(HloBuilder *b, Hlo *x, int count) {
  return hlo_binary_int(b, HLO_SHIFT_RIGHT_ARITHMETIC, x, count);
}

static Hlo *nearest(HloBuilder *b, Hlo *x) { return hlo_unary(b, HLO_ROUND_NEAREST_AFZ, x); }

// The distance from the lowest to the highest level.
static Hlo *span(HloBuilder *b, Hlo *scale, int32_t zero_point) {
  return hlo_sub(b, hlo_scale(b, scale, INT16_MAX - zero_point),
                 hlo_scale(b, scale, INT16_MIN - zero_point));
}

// Each entry is moved by half of the error in the middle of its segment.
static Hlo *tabulate(TfliteOp *op, const Curve *curve) {
  HloBuilder *b = op->builder;
  Hlo *scale = hlo_scalar(b, curve->type, curve->input_scale);
  Hlo *step = hlo_scale(b, span(b, scale, curve->input_zero_point), 1.0 / SEGMENTS);
  Hlo *gain = span(b, hlo_scalar(b, curve->type, curve->output_scale), 0);
  gain = hlo_div(b, hlo_like(b, gain, UINT16_MAX + 1), gain);
  Hlo *points = hlo_mul(b, hlo_iota(b, curve->type, DIMS(SEGMENTS + 1), 0), step);
  points = hlo_add(b, points, hlo_scale(b, scale, INT16_MIN - curve->input_zero_point));
  Hlo *middles = hlo_add(b, hlo_slice_in_dim(b, points, 0, 0, SEGMENTS), hlo_scale(b, step, 0.5));
  Hlo *exact = hlo_mul(b, curve->function(op, points), gain), *entries = nearest(b, exact);
  Hlo *chords = hlo_add(b, hlo_slice_in_dim(b, entries, 0, 0, SEGMENTS),
                        hlo_slice_in_dim(b, exact, 0, 1, SEGMENTS + 1));
  Hlo *errors = hlo_sub(b, nearest(b, hlo_scale(b, chords, 0.5)),
                        nearest(b, hlo_mul(b, curve->function(op, middles), gain)));
  Hlo *moves = hlo_except(b, nearest(b, hlo_scale(b, errors, 0.5)),
                          hlo_not(b, hlo_unary(b, HLO_IS_FINITE, errors)), 0);
  moves = hlo_pad_in_dim(b, moves, hlo_scalar_like(b, moves, 0), 0, 0, 1);
  return tflite_fold(op, hlo_convert(b, hlo_sub(b, entries, moves), HLO_S16));
}

// The table at the position x / 2^bits, times 2^bits.
static Hlo *interpolate(HloBuilder *b, Hlo *table, Hlo *x, int bits) {
  Hlo *index = shift_right(b, x, bits);
  Hlo *low = hlo_convert(b, hlo_take(b, table, index, 0), HLO_S32);
  Hlo *high = hlo_convert(b, hlo_take(b, table, hlo_offset(b, index, 1), 0), HLO_S32);
  Hlo *rise = hlo_mul(b, hlo_sub(b, high, low), hlo_binary_int(b, HLO_AND, x, (1 << bits) - 1));
  return hlo_add(b, hlo_binary_int(b, HLO_SHIFT_LEFT, low, bits), rise);
}

Hlo *curve_follow(TfliteOp *op, const Curve *curve, Hlo *x) {
  HloBuilder *b = op->builder;
  Hlo *fine = interpolate(b, tabulate(op, curve), hlo_offset(b, x, -INT16_MIN), SEGMENT_BITS);
  return shift_right(b, hlo_offset(b, fine, 1 << (SEGMENT_BITS - 1)), SEGMENT_BITS);
}

enum { LOGISTIC_ENTRIES = 256, ENTRIES_PER_UNIT = 24, FINE_STEPS_PER_UNIT = ENTRIES_PER_UNIT << 9 };

// 2^16 times the logistic function. TFLite raises some entries, because chords lie below the curve.
static Hlo *logistic_table(HloBuilder *b) {
  static const uint8_t RAISED[] = {4,  8,  12, 14, 15, 16, 17, 19, 20,  21,  22,  25,  27,  28, 29,
                                   30, 31, 33, 34, 35, 37, 39, 40, 41,  43,  44,  45,  46,  49, 50,
                                   54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255};
  uint16_t table[LOGISTIC_ENTRIES];
  for (int i = 0; i < LOGISTIC_ENTRIES; i++)
    table[i] = (uint16_t)lround(0x1p16 / (1 + exp((double)-i / ENTRIES_PER_UNIT)));
  for (int i = 0; i < COUNT_OF(RAISED); i++) table[RAISED[i]]++;
  return hlo_constant(b, hlo_literal_from(HLO_U16, DIMS(LOGISTIC_ENTRIES), table));
}

// Multiplies by a factor that is cut to 15 bits.
static Hlo *in_fine_steps(HloBuilder *b, Hlo *x, float scale) {
  double factor = (double)scale * FINE_STEPS_PER_UNIT;
  int shift = 0;
  for (; factor <= INT16_MAX / 2.0 && shift <= 30; shift++) factor *= 2;
  nn_check(b, factor <= UINT16_MAX, "an input scale of %g is too large", scale);
  x = hlo_scale(b, x, floor(factor));
  return shift == 0 ? x : shift_right(b, hlo_offset(b, x, ldexp(1, shift - 1)), shift);
}

static Hlo *is_beyond_table(HloBuilder *b, Hlo *size, int bits) {
  return hlo_compare_to(b, HLO_GE, size, (LOGISTIC_ENTRIES - 1) << bits);
}

Hlo *curve_logistic(HloBuilder *b, Hlo *x, float input_scale) {
  x = in_fine_steps(b, x, input_scale);
  Hlo *size = hlo_abs(b, x), *upper = interpolate(b, logistic_table(b), size, 9);
  upper = hlo_except(b, upper, is_beyond_table(b, size, 9), INT16_MAX << 10);
  Hlo *lower = hlo_offset(b, hlo_neg(b, upper), (1 << 25) - 1);
  Hlo *fine = hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0), lower, upper);
  return shift_right(b, hlo_offset(b, fine, 1 << 9), 10);
}

// tanh(x) is 2 * logistic(2 * x) - 1.
Hlo *curve_tanh(HloBuilder *b, Hlo *x, float input_scale) {
  x = in_fine_steps(b, x, input_scale);
  Hlo *size = hlo_abs(b, x), *upper = interpolate(b, logistic_table(b), size, 8);
  upper = hlo_except(b, upper, is_beyond_table(b, size, 8), UINT16_MAX << 8);
  upper = hlo_offset(b, upper, -(1 << 23));
  Hlo *fine = hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0), hlo_not(b, upper), upper);
  return shift_right(b, hlo_offset(b, fine, 1 << 7), 8);
}
