// Folds the arithmetic that a model does to its narrow weights into one widen:
//
//   reshape((convert(q) - broadcast(z)) * broadcast(s))  ->  widen(q', s', z')
//
// The folder visits operands first, so each rule sees a widen of constants and makes the next one.
// Where no rule fits, the folder computes the result in f32 as it does any other.
#include "compiler/passes/narrow_arrays.h"

#include <float.h>
#include <math.h>

#include "compiler/passes/patterns.h"
#include "compiler/passes/spread.h"
#include "compiler/support/integer.h"

enum { LEAST_BLOCK = 8, MOST_MOVES = 8, MOST_ZERO_POINT = 1024 };

bool is_large_array(const Hlo *x) {
  return hlo_element_count(x) >= HLO_LEAST_NARROW_WEIGHTS &&
         non_unit_dimensions(hlo_dims(x)).count > 1;
}

static bool is_short_float(const Hlo *x) { return hlo_type_widened(hlo_type(x)) != hlo_type(x); }

bool stays_narrow(const HloBuilder *b, const Hlo *x) {
  return hlo_is_narrow_weights(x) || (x->opcode == HLO_CONSTANT && is_short_float(x) &&
                                      is_large_array(x) && !b->computation->module->widens_weights);
}

static bool holds(HloType type, double value) {
  if (type == HLO_BF16) return bf16_to_float(bf16_from_float((float)value)) == value;
  if (type == HLO_F16) return f16_to_float(f16_from_float((float)value)) == value;
  const double least = type == HLO_S8 ? INT8_MIN : 0;
  return value >= least && value <= least + UINT8_MAX && value == (int)value &&
         (value != 0 || !signbit(value));
}

Hlo *in_narrowest_type(HloBuilder *b, Hlo *constant) {
  static const HloType TYPES[] = {HLO_S8, HLO_U8, HLO_BF16, HLO_F16};
  const int64_t count = hlo_element_count(constant);
  for (int t = 0; t < COUNT_OF(TYPES); t++) {
    if (hlo_type_bytes(TYPES[t]) >= hlo_type_bytes(hlo_type(constant))) break;
    int64_t i = 0;
    while (i < count && holds(TYPES[t], hlo_literal_get_double(constant->attributes.literal, i)))
      i++;
    if (i == count) return evaluated(b, hlo_convert(b, constant, TYPES[t]));
  }
  return constant;
}

Hlo *refined_blocks(HloBuilder *b, Hlo *blocks, Dims counts) {
  for (int d = 0; d < counts.count; d++) {
    Dims sizes = hlo_dims(blocks);
    if (sizes.at[d] == counts.at[d]) continue;
    const int64_t outer = dims_product(dims_slice(sizes, 0, d + 1));
    const int64_t inner = hlo_element_count(blocks) / outer;
    blocks = hlo_broadcast(b, hlo_reshape(b, blocks, DIMS(outer, inner)),
                           DIMS(outer, counts.at[d] / sizes.at[d], inner), DIMS(0, 2));
    sizes.at[d] = counts.at[d];
    blocks = hlo_reshape(b, blocks, sizes);
  }
  return evaluated(b, blocks);
}

Hlo *dot_with_turned_weights(HloBuilder *b, const Hlo *dot, Hlo *weights) {
  HloDotDims dims = *dot->attributes.dot;
  dims.rhs_contracting.at[0] = 1 - dims.rhs_contracting.at[0];
  return hlo_dot(b, dot->operands[0], weights, &dims);
}

static int64_t common_divisor(int64_t x, int64_t y) {
  return y == 0 ? x : common_divisor(y, x % y);
}

// In row-major order, an index's digits either pick a block or move within one. Each new dimension
// must take the first kind before the second.
static Hlo *reshaped_blocks(HloBuilder *b, Hlo *blocks, Dims from, Dims to) {
  struct {
    int64_t size;
    bool picks;
  } runs[2 * HLO_MAX_RANK + 1] = {{1, false}}, *run = runs;
  for (int i = 0; i < 2 * from.count; i++) {
    const bool picks = i % 2 == 0;
    const int64_t count = hlo_dim(blocks, i / 2), size = picks ? count : from.at[i / 2] / count;
    if (size == 1) continue;
    if (run->picks != picks) (++run)->size = 1;
    run->picks = picks;
    run->size *= size;
  }
  run = runs;
  Dims counts = dims_filled(to.count, 1);
  for (int d = 0; d < to.count; d++) {
    for (int64_t left = to.at[d]; left > 1;) {
      if (run->size == 1) run++;
      const int64_t taken = run->size % left == 0 ? left : run->size;
      if (left % taken != 0 || (run->picks && left * counts.at[d] != to.at[d])) return NULL;
      if (run->picks) counts.at[d] *= taken;
      run->size /= taken;
      left /= taken;
    }
  }
  return hlo_reshape(b, blocks, counts);
}

static Hlo *sliced_blocks(HloBuilder *b, Hlo *blocks, const Hlo *x) {
  HloSlice slice = *x->attributes.slice;
  Dims counts = hlo_dims(x->operands[0]);
  for (int d = 0; d < counts.count; d++) {
    if (hlo_dim(blocks, d) == 1) {
      counts.at[d] = slice.limits.at[d] = 1;
      slice.starts.at[d] = 0;
    } else if (slice.strides.at[d] == 1) {
      const int64_t block = common_divisor(counts.at[d] / hlo_dim(blocks, d),
                                           common_divisor(slice.starts.at[d], slice.limits.at[d]));
      counts.at[d] /= block;
      slice.starts.at[d] /= block;
      slice.limits.at[d] /= block;
    }
  }
  return hlo_slice(b, refined_blocks(b, blocks, counts), slice.starts, slice.limits, slice.strides);
}

static bool keeps_blocks(const Hlo *x) {
  return hlo_element_count(x) > 0 && (x->opcode == HLO_RESHAPE || x->opcode == HLO_REVERSE ||
                                      x->opcode == HLO_SLICE || x->opcode == HLO_TRANSPOSE);
}

// The blocks of x, given those of its operand. Null if they are no longer boxes.
static Hlo *moved_blocks(HloBuilder *b, Hlo *blocks, const Hlo *x) {
  if (x->opcode == HLO_RESHAPE)
    return reshaped_blocks(b, blocks, hlo_dims(x->operands[0]), hlo_dims(x));
  return x->opcode == HLO_SLICE ? sliced_blocks(b, blocks, x) : with_first_operand(b, x, blocks);
}

// An expression over constants, with an element for each block of equal ones in x; or null.
static Hlo *blocks_of(HloBuilder *b, Hlo *x, int moves) {
  if (hlo_is_weights(x)) return x;
  if (moves == 0 || (x->opcode != HLO_BROADCAST && !keeps_blocks(x))) return NULL;
  Hlo *blocks = blocks_of(b, x->operands[0], moves - 1);
  if (blocks == NULL) return NULL;
  if (x->opcode != HLO_BROADCAST) return moved_blocks(b, blocks, x);
  Dims counts = dims_filled(hlo_rank(x), 1);
  for (int d = 0; d < hlo_rank(blocks); d++) counts.at[x->dimensions.at[d]] = hlo_dim(blocks, d);
  return hlo_reshape(b, blocks, counts);
}

// As a constant. Null unless the blocks are large, and all values finite: an infinite scale makes
// NaN of a level of zero, but not of a sum.
static Hlo *finish_blocks(HloBuilder *b, Hlo *blocks, const Hlo *whole) {
  if (blocks == NULL || LEAST_BLOCK * hlo_element_count(blocks) > hlo_element_count(whole))
    return NULL;
  blocks = evaluated(b, blocks);
  if (!spread_is_within((Spread){.values = blocks}, -FLT_MAX, FLT_MAX)) return NULL;
  const HloLiteral *literal = blocks->attributes.literal;
  if (!hlo_literal_is_uniform(literal)) return blocks;
  return hlo_constant(
      b, hlo_literal_from(hlo_type(blocks), dims_filled(hlo_rank(blocks), 1), literal->data));
}

static Hlo *move(HloBuilder *b, const Hlo *x) {
  const Hlo *widen = x->operands[0];
  Hlo **operands = copy_operands(b, widen);
  for (int k = HLO_SCALES; k < widen->operand_count; k++) {
    operands[k] = finish_blocks(b, moved_blocks(b, operands[k], x), x);
    if (operands[k] == NULL) return NULL;
  }
  operands[HLO_LEVELS] = evaluated(b, with_first_operand(b, x, operands[HLO_LEVELS]));
  return hlo_widen_levels(b, operands, widen->operand_count);
}

static bool is_unscaled(const Hlo *x) { return hlo_is_narrow_weights(x) && x->operand_count == 1; }

static Hlo *concatenate(HloBuilder *b, const Hlo *x) {
  Hlo **levels = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) {
    if (!is_unscaled(levels[k])) return NULL;
    levels[k] = hlo_stored_array(levels[k]);
    if (hlo_type(levels[k]) != hlo_type(levels[0])) return NULL;
  }
  Hlo *joined = hlo_concatenate(b, levels, x->operand_count, x->dimensions.at[0]);
  return hlo_widen_levels(b, HLO_LIST(evaluated(b, joined)));
}

// Unsigned levels around one zero point are signed ones, which need none. Null if they do not fit.
static Hlo *centred(HloBuilder *b, const Hlo *levels, const Hlo *zeros) {
  double zero;
  if (hlo_type(levels) != HLO_U8 || !splat_value(zeros, &zero) || !holds(HLO_U8, zero)) return NULL;
  HloLiteral *result = hlo_literal_new(HLO_S8, hlo_dims(levels));
  const uint8_t *restrict from = levels->attributes.literal->data;
  int8_t *restrict to = result->data;
  int lost = 0;
  for (int64_t i = 0, count = hlo_element_count(levels); i < count; i++) {
    const int level = from[i] - (int)zero;
    to[i] = (int8_t)level;
    lost |= level ^ to[i];
  }
  Hlo *constant = hlo_constant(b, result);
  return lost == 0 ? constant : NULL;
}

static Hlo *one_for(HloBuilder *b, const Hlo *widen) {
  return evaluated(b, hlo_full(b, HLO_F32, dims_filled(hlo_rank(widen), 1), 1));
}

static Hlo *subtract(HloBuilder *b, const Hlo *widen, Hlo *other) {
  Hlo *levels = hlo_stored_array(widen);
  if (!is_unscaled(widen) || is_short_float(levels)) return NULL;
  Hlo *zeros = finish_blocks(b, blocks_of(b, other, MOST_MOVES), widen);
  if (zeros == NULL) return NULL;
  Hlo *signed_levels = centred(b, levels, zeros);
  if (signed_levels != NULL) return hlo_widen_levels(b, &signed_levels, 1);
  return hlo_widen_levels(b, HLO_LIST(levels, one_for(b, widen), zeros));
}

// In f32, for blocks that lie within those of both.
static Hlo *combined_blocks(HloBuilder *b, HloOpcode opcode, Hlo *x, Hlo *y, const Hlo *whole) {
  Dims counts = hlo_dims(x);
  for (int d = 0; d < counts.count; d++)
    counts.at[d] *= hlo_dim(y, d) / common_divisor(counts.at[d], hlo_dim(y, d));
  if (LEAST_BLOCK * dims_product(counts) > hlo_element_count(whole)) return NULL;
  x = hlo_convert(b, refined_blocks(b, x, counts), HLO_F32);
  y = hlo_convert(b, refined_blocks(b, y, counts), HLO_F32);
  return finish_blocks(b, hlo_binary(b, opcode, x, y), whole);
}

// By a product or a quotient.
static Hlo *scale(HloBuilder *b, HloOpcode opcode, const Hlo *widen, Hlo *other) {
  if (!hlo_is_narrow_weights(widen)) return NULL;
  Hlo *scales = finish_blocks(b, blocks_of(b, other, MOST_MOVES), widen);
  if (scales == NULL) return NULL;
  Hlo *earlier = hlo_widen_operand(widen, HLO_SCALES);
  scales = combined_blocks(b, opcode, earlier != NULL ? earlier : one_for(b, widen), scales, widen);
  if (scales == NULL) return NULL;
  Hlo *operands[] = {hlo_stored_array(widen), scales, hlo_widen_operand(widen, HLO_ZEROS)};
  return hlo_widen_levels(b, operands, operands[HLO_ZEROS] != NULL ? 3 : 2);
}

// A block's least value, which some formats add after its scale, is a zero point too. The bound
// keeps products with it as far from overflowing as those with levels are.
static Hlo *shift(HloBuilder *b, const Hlo *widen, Hlo *other) {
  if (!hlo_is_narrow_weights(widen) || widen->operand_count != 2 ||
      is_short_float(hlo_stored_array(widen))) {
    return NULL;
  }
  Hlo *scales = widen->operands[HLO_SCALES];
  Hlo *zeros = finish_blocks(b, blocks_of(b, other, MOST_MOVES), widen);
  if (zeros != NULL) zeros = combined_blocks(b, HLO_DIVIDE, hlo_neg(b, zeros), scales, widen);
  if (!spread_is_within((Spread){.values = zeros}, -MOST_ZERO_POINT, MOST_ZERO_POINT)) return NULL;
  return hlo_widen_levels(b, HLO_LIST(hlo_stored_array(widen), scales, zeros));
}

static Hlo *convert(HloBuilder *b, const Hlo *x) {
  Hlo *operand = x->operands[0];
  if (is_unscaled(operand) && hlo_type(hlo_stored_array(operand)) == hlo_type(x))
    return hlo_stored_array(operand);
  if (operand->opcode != HLO_CONSTANT || hlo_type(x) != HLO_F32) return NULL;
  if (hlo_type_is(hlo_type(operand), HLO_KIND_INTEGER) || is_short_float(operand))
    operand = in_narrowest_type(b, operand);
  const bool is_byte = hlo_type(operand) == HLO_S8 || hlo_type(operand) == HLO_U8;
  return is_byte || is_short_float(operand) ? hlo_widen_levels(b, &operand, 1) : NULL;
}

// The folder makes a broadcast of scales that are all alike.
static Hlo *with_constant_blocks(HloBuilder *b, const Hlo *widen) {
  if (hlo_stored_array(widen)->opcode != HLO_CONSTANT) return NULL;
  Hlo **operands = copy_operands(b, widen);
  for (int k = HLO_SCALES; k < widen->operand_count; k++) {
    operands[k] = finish_blocks(b, blocks_of(b, operands[k], MOST_MOVES), widen);
    if (operands[k] == NULL) return NULL;
  }
  return hlo_widen_levels(b, operands, widen->operand_count);
}

Hlo *fold_narrowly(HloBuilder *b, Hlo *x) {
  if (hlo_type(x) == HLO_TUPLE || hlo_element_count(x) < HLO_LEAST_NARROW_WEIGHTS) return NULL;
  if (keeps_blocks(x)) return hlo_is_narrow_weights(x->operands[0]) ? move(b, x) : NULL;
  switch (x->opcode) {
    case HLO_WIDEN:
      return hlo_is_narrow_weights(x) ? x : with_constant_blocks(b, x);
    case HLO_CONVERT:
      return is_large_array(x) ? convert(b, x) : NULL;
    case HLO_CONCATENATE:
      return concatenate(b, x);
    case HLO_SUBTRACT:
      return subtract(b, x->operands[0], x->operands[1]);
    case HLO_ADD:
      return shift(b, x->operands[0], x->operands[1]);
    case HLO_DIVIDE:
      return scale(b, HLO_DIVIDE, x->operands[0], x->operands[1]);
    case HLO_MULTIPLY: {
      Hlo *product = scale(b, HLO_MULTIPLY, x->operands[0], x->operands[1]);
      return product != NULL ? product : scale(b, HLO_MULTIPLY, x->operands[1], x->operands[0]);
    }
    default:
      return NULL;
  }
}
