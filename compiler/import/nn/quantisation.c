#include "compiler/import/nn/quantisation.h"

#include <float.h>
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/support/integer.h"

static Hlo *round_half_up(HloBuilder *b, Hlo *x) {
  return hlo_unary(b, HLO_FLOOR, hlo_offset(b, x, 0.5));
}

NnNudgedRange nn_nudge_range(HloBuilder *b, Hlo *low, Hlo *high, NnLevels levels) {
  Hlo *first = hlo_like(b, low, levels.is_narrow);
  Hlo *last = hlo_like(b, low, exp2((double)levels.bits) - 1);
  Hlo *width = hlo_sub(b, high, low), *steps = hlo_sub(b, last, first);
  NnNudgedRange range = {.step = hlo_div(b, width, steps)};
  range.inverse_step = hlo_div(b, steps, width);
  Hlo *zero_level = hlo_clamp(b, first, hlo_sub(b, first, hlo_div(b, low, range.step)), last);
  zero_level = hlo_unary(b, HLO_ROUND_NEAREST_AFZ, zero_level);
  range.low = hlo_mul(b, hlo_sub(b, first, zero_level), range.step);
  range.high = hlo_mul(b, hlo_sub(b, last, zero_level), range.step);
  Hlo *low_is_zero = hlo_compare_to(b, HLO_EQ, low, 0);
  range.is_unset = hlo_and(b, low_is_zero, hlo_compare_to(b, HLO_EQ, high, 0));
  return range;
}

Hlo *nn_fake_quantise(HloBuilder *b, Hlo *x, const NnNudgedRange *range, bool divides_by_step) {
  Hlo *zero_level = round_half_up(b, hlo_neg(b, hlo_mul(b, range->low, range->inverse_step)));
  Hlo *shifted = hlo_sub(b, hlo_clamp(b, range->low, x, range->high), range->low);
  Hlo *level =
      divides_by_step ? hlo_div(b, shifted, range->step) : hlo_mul(b, shifted, range->inverse_step);
  Hlo *y = hlo_mul(b, round_half_up(b, hlo_sub(b, level, zero_level)), range->step);
  return hlo_keep_where(b, hlo_not(b, range->is_unset), y);
}

static Hlo *spread(HloBuilder *b, Hlo *end, const Hlo *x, const NnRange *range) {
  return hlo_broadcast(b, end, hlo_dims(x), range->axes);
}

NnRange nn_observe_range(HloBuilder *b, Hlo *x, Dims axes) {
  Dims others = dims_complement(hlo_rank(x), axes);
  Hlo *low = hlo_reduce_with(b, HLO_MINIMUM, x, others);
  return (NnRange){low, hlo_reduce_with(b, HLO_MAXIMUM, x, others), axes};
}

// What would map `end` to `level`, or the greatest finite number if their signs differ.
static Hlo *scale_to_reach(HloBuilder *b, Hlo *level, Hlo *end) {
  Hlo *agrees = hlo_compare_to(b, HLO_GT, hlo_mul(b, level, end), 0);
  Hlo *greatest = hlo_like(b, end, hlo_type(end) == HLO_F64 ? DBL_MAX : FLT_MAX);
  return hlo_select(b, agrees, hlo_div(b, level, end), greatest);
}

Hlo *nn_round_to_levels(HloBuilder *b, Hlo *x, const NnRange *range, NnRounding rounding) {
  Hlo *low = range->low, *high = range->high;
  double count = exp2((double)rounding.levels.bits - rounding.is_signed);
  Hlo *first = hlo_like(b, low, rounding.is_signed ? rounding.levels.is_narrow - count : 0);
  Hlo *last = hlo_like(b, low, count - 1);

  Hlo *low_scale = scale_to_reach(b, first, low), *high_scale = scale_to_reach(b, last, high);
  Hlo *low_binds = hlo_compare(b, HLO_LT, low_scale, high_scale);
  Hlo *low_step = hlo_div(b, low, first);
  Hlo *step = hlo_select(b, low_binds, low_step, hlo_div(b, high, last));
  if (rounding.clamps) {
    low = spread(b, hlo_select(b, low_binds, low, hlo_mul(b, first, step)), x, range);
    high = spread(b, hlo_select(b, low_binds, hlo_mul(b, last, step), high), x, range);
    x = hlo_clamp(b, low, x, high);
  }
  Hlo *level = hlo_mul(b, x, spread(b, hlo_min(b, low_scale, high_scale), x, range));
  level = rounding.rounds_half_up ? round_half_up(b, level)
                                  : hlo_unary(b, HLO_ROUND_NEAREST_EVEN, level);
  return hlo_mul(b, level, spread(b, step, x, range));
}

Hlo *nn_dequantise(HloBuilder *b, Hlo *x, const NnRange *range, NnLevelMapping mapping,
                   bool is_narrow) {
  double count = exp2(8 * hlo_type_bytes(hlo_type(x)));
  double first = hlo_type_is(hlo_type(x), HLO_KIND_SIGNED) ? -count / 2 : 0;
  Hlo *y = hlo_convert(b, x, HLO_F32), *low = range->low, *high = range->high;
  if (mapping == NN_SYMMETRIC) {
    Hlo *step = hlo_div(b, high, hlo_like(b, high, first + count - 1));
    Hlo *least = hlo_like(b, low, first + is_narrow);
    if (first < 0) step = hlo_max(b, step, hlo_div(b, low, least));
    return hlo_mul(b, y, spread(b, step, x, range));
  }
  Hlo *width = hlo_sub(b, high, low), *step = hlo_div(b, width, hlo_like(b, width, count - 1));
  if (mapping == NN_FROM_ROUNDED_LOW) {
    Hlo *rounded = hlo_mul(b, hlo_unary(b, HLO_ROUND_NEAREST_AFZ, hlo_div(b, low, step)), step);
    low = hlo_select(b, hlo_compare_to(b, HLO_EQ, width, 0), low, rounded);
    // An f32 cannot hold the distance of a 32-bit level from the first.
    low = hlo_sub(b, low, hlo_scale(b, step, first));
    first = 0;
  }
  y = hlo_offset(b, y, -first);
  y = hlo_mul(b, y, spread(b, step, x, range));
  return hlo_add(b, y, spread(b, low, x, range));
}

Hlo *nn_dequantise_blocks(HloBuilder *b, Hlo *levels, Hlo *scales, Hlo *zero_points, int axis,
                          int64_t block) {
  if (hlo_failed(b)) return levels;
  const int64_t length = hlo_dim(levels, axis);
  block = min_int(block, max_int(length, 1));
  Dims blocks = hlo_dims(levels);
  blocks.at[axis] = ceil_div(length, block);
  const Dims split = dims_insert(blocks, axis + 1, block);
  const Dims kept = dims_complement(split.count, DIMS(axis + 1));
  nn_check_dims(b, "the scale", scales, blocks);
  levels = hlo_pad_in_dim(b, levels, hlo_scalar_like(b, levels, 0), axis, 0,
                          blocks.at[axis] * block - length);
  Hlo *y = hlo_convert(b, hlo_reshape(b, levels, split), HLO_F32);
  if (zero_points) {
    const bool is_one = hlo_rank(zero_points) == 0;
    if (!is_one) nn_check_dims(b, "the zero point", zero_points, blocks);
    zero_points = hlo_convert(b, zero_points, HLO_F32);
    y = hlo_sub(b, y, hlo_broadcast(b, zero_points, split, is_one ? NO_DIMS : kept));
  }
  y = hlo_mul(b, y, hlo_broadcast(b, hlo_convert(b, scales, HLO_F32), split, kept));
  return hlo_slice_in_dim(b, hlo_reshape(b, y, hlo_dims(levels)), axis, 0, length);
}
