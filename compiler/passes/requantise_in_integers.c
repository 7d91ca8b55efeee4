// Replaces a quantise by integer arithmetic, where its operand comes from dequantised arrays.
//
// Quantising keeps order, so it commutes with data movement, selection and maxima, and a clamp only
// narrows its range of levels. It is carried back through those to a dequantise, a dequantise plus
// a bias, or a sum of two, which become fixed-point products. Each is within one step of the
// floats'.
// A microcontroller also gets tables for what is left: see level_tables.h.
#include <float.h>
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/passes/dequantised.h"
#include "compiler/passes/level_tables.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/support/integer.h"

enum {
  MOST_VISITS = 1024,    // For one quantise. Shared operands are visited once for each use.
  SUM_EXTRA_BITS = 20,   // What levels of 8 bits are given before they are added.
  MOST_BIAS = 1 << 30,   // Leaves the sums room.
  MOST_GAIN = 1 << 12,   // Steps of the result for one of the operand.
  SATURATING = 1 << 17,  // So many steps are beyond any result's range.
};

typedef struct Target {
  NnAffine affine;
  NnLevelRange range;
  bool avoids_floats;  // Even where they would be faster.
  int *visits;
} Target;

static Hlo *levels_of(HloBuilder *b, Hlo *x, Target target);

static Hlo *rescaled(HloBuilder *b, Hlo *x, Spread factors) {
  if (spread_is_within(factors, 1, 1)) return x;
  HloLiteral *mantissas = hlo_literal_new(HLO_S32, hlo_dims(factors.values));
  HloLiteral *exponents = hlo_literal_new(HLO_S32, hlo_dims(factors.values));
  for (int64_t i = 0; i < hlo_element_count(factors.values); i++) {
    const NnMultiplier multiplier =
        nn_multiplier(hlo_literal_get_double(factors.values->attributes.literal, i));
    hlo_literal_set_int(mantissas, i, multiplier.mantissa);
    hlo_literal_set_int(exponents, i, multiplier.exponent);
  }
  Hlo *mantissa = hlo_broadcast(b, hlo_constant(b, mantissas), hlo_dims(x), factors.axes);
  Hlo *exponent = hlo_broadcast(b, hlo_constant(b, exponents), hlo_dims(x), factors.axes);
  return hlo_ternary(b, HLO_RESCALE_ONCE, x, mantissa, exponent);
}

static Spread in_steps(HloBuilder *b, Spread real, Target target) {
  return spread_binary(b, HLO_DIVIDE, spread_convert(b, real, HLO_F64),
                       scalar_spread(b, HLO_F64, target.affine.scale));
}

static Spread nearest(HloBuilder *b, Spread x, double limit) {
  Hlo *whole = hlo_unary(b, HLO_ROUND_NEAREST_EVEN, x.values);
  x.values = folded(b, hlo_clamp(b, hlo_like(b, whole, -limit), whole, hlo_like(b, whole, limit)));
  return x;
}

static Hlo *plus(HloBuilder *b, Hlo *x, Spread term) {
  if (spread_is_within(term, 0, 0)) return x;
  return hlo_add(b, x, spread_over(b, spread_convert(b, term, HLO_S32), hlo_dims(x)));
}

// The levels of x * gain + bias. Both are f64, and count the result's steps. x has that many bits.
static Hlo *linear_levels(HloBuilder *b, Hlo *x, int bits, Spread gain, Spread bias,
                          Target target) {
  if (!spread_is_within(gain, DBL_MIN, MOST_GAIN) || !spread_is_within(bias, -MOST_BIAS, MOST_BIAS))
    return NULL;
  // Where the weights are all but zero the bias is too many of x's units, so most is added later.
  Spread late = scalar_spread(b, HLO_F64, 0);
  if (!spread_is_within(spread_binary(b, HLO_DIVIDE, bias, gain), -MOST_BIAS, MOST_BIAS)) {
    late = nearest(b, bias, MOST_BIAS);
    bias = spread_binary(b, HLO_SUBTRACT, bias, late);
  }
  const Spread early = nearest(b, spread_binary(b, HLO_DIVIDE, bias, gain), MOST_BIAS);
  const Spread error =
      spread_binary(b, HLO_SUBTRACT, spread_binary(b, HLO_MULTIPLY, early, gain), bias);
  if (!spread_is_within(error, -0.5, 0.5)) return NULL;
  x = plus(b, x, early);
  if (!spread_is_within(gain, 0, ldexp(1, 30 - bits))) {
    // The result must saturate, and not wrap.
    if (!spread_is_within(late, 0, 0)) return NULL;
    const Spread limits = spread_binary(b, HLO_DIVIDE, scalar_spread(b, HLO_F64, SATURATING), gain);
    Hlo *limit = spread_over(b, spread_convert(b, limits, HLO_S32), hlo_dims(x));
    x = hlo_clamp(b, hlo_neg(b, limit), x, limit);
  }
  return nn_store_levels_in(b, plus(b, rescaled(b, x, gain), late), target.affine, target.range);
}

static Hlo *clamped_to_range(HloBuilder *b, Hlo *levels, Target target) {
  const NnLevelRange all = nn_level_range(target.affine, -INFINITY, INFINITY);
  if (target.range.low > all.low) levels = hlo_binary_int(b, HLO_MAXIMUM, levels, target.range.low);
  return target.range.high < all.high ? hlo_binary_int(b, HLO_MINIMUM, levels, target.range.high)
                                      : levels;
}

static Hlo *levels_of_dequantised(HloBuilder *b, Dequantised x, Spread bias, Target target) {
  NnAffine affine;
  const bool has_bias = !spread_is_within(bias, 0, 0);
  const HloType type = hlo_type(x.levels);
  if (!keeps_order(x) ||
      (hlo_type_bytes(type) > 2 && (type != HLO_S32 || !spread_is_within(x.zero, 0, 0))))
    return NULL;
  if (!has_bias && affine_of(x, &affine) && is_same_affine(affine, target.affine)) {
    return clamped_to_range(b, x.levels, target);
  }
  Hlo *centred = centred_levels(b, x);
  Spread gain = in_steps(b, x.scale, target);
  int bits = type == HLO_S32 ? 32 : 8 * hlo_type_bytes(type) + 1;
  if (has_bias && is_byte_array(x.levels)) {
    enum { BITS = 12 };  // The bias falls between these levels.
    centred = hlo_binary_int(b, HLO_SHIFT_LEFT, centred, BITS);
    bits += BITS;
    gain = spread_binary(b, HLO_DIVIDE, gain, scalar_spread(b, HLO_F64, 1 << BITS));
  }
  return linear_levels(b, centred, bits, gain, in_steps(b, bias, target), target);
}

static Hlo *levels_of_sum(HloBuilder *b, const Hlo *x, Target target) {
  Dequantised terms[2];
  NnAffine left, right;
  if (match_bytes(b, x->operands[0], &terms[0], &left) &&
      match_bytes(b, x->operands[1], &terms[1], &right)) {
    if (fmaxf(left.scale, right.scale) / target.affine.scale > MOST_GAIN) return NULL;
    Hlo *first = centred_levels(b, terms[0]), *second = centred_levels(b, terms[1]);
    Hlo *sum = nn_integer_sum(b, x->opcode, first, left.scale, second, right.scale,
                              target.affine.scale, SUM_EXTRA_BITS);
    return nn_store_levels_in(b, sum, target.affine, target.range);
  }
  for (int k = 0; k < (x->opcode == HLO_ADD ? 2 : 1); k++) {
    if (!match_dequantised(b, x->operands[k], &terms[0])) continue;
    Spread bias = spread_of(b, x->operands[!k]);
    if (bias.values->opcode != HLO_CONSTANT) continue;
    if (x->opcode == HLO_SUBTRACT)
      bias = spread_binary(b, HLO_MULTIPLY, bias, scalar_spread(b, HLO_F32, -1));
    return levels_of_dequantised(b, terms[0], bias, target);
  }
  return NULL;
}

// Takes maximum(_, bound) or minimum(_, bound) into the target, if the bound is one number.
static bool narrow_range(HloBuilder *b, HloOpcode opcode, Hlo *bound, Target *target) {
  double value;
  if (!spread_is_scalar(spread_of(b, bound), &value) || isnan(value)) return false;
  const int32_t level = nn_level_range(target->affine, (float)value, (float)value).low;
  NnLevelRange *range = &target->range;
  *(opcode == HLO_MAXIMUM ? &range->low : &range->high) =
      (int32_t)clamp_int(level, range->low, range->high);
  return true;
}

// The same operation, over the levels of its operands from `begin` up to `end`.
static Hlo *over_levels(HloBuilder *b, const Hlo *x, int begin, int end, Target target) {
  Hlo prototype = *x;
  prototype.shape.type = target.affine.type;
  prototype.operands = copy_operands(b, x);
  for (int k = begin; k < end; k++) {
    prototype.operands[k] = levels_of(b, x->operands[k], target);
    if (!prototype.operands[k]) return NULL;
  }
  return hlo_build(b, &prototype);
}

static Hlo *levels_of_extremum(HloBuilder *b, const Hlo *x, Target target) {
  for (int k = 0; k < 2; k++) {
    if (narrow_range(b, x->opcode, x->operands[k], &target))
      return levels_of(b, x->operands[!k], target);
  }
  return over_levels(b, x, 0, 2, target);
}

static Hlo *levels_of_reduction(HloBuilder *b, const Hlo *x, Target target) {
  const HloOpcode opcode = reduces_by(b, x, HLO_MAXIMUM) ? HLO_MAXIMUM : HLO_MINIMUM;
  Hlo *levels = reduces_by(b, x, opcode) ? levels_of(b, x->operands[0], target) : NULL;
  return levels ? same_reduction_of(b, x, opcode, levels) : NULL;
}

static Hlo *quantised(HloBuilder *b, Hlo *x, Target target) {
  const NnAffine affine = target.affine;
  Hlo *scale = hlo_scalar(b, HLO_F32, affine.scale),
      *zero = hlo_scalar(b, HLO_F32, affine.zero_point);
  return clamped_to_range(b, hlo_quantise(b, x, scale, zero, affine.type), target);
}

// A choice by the sign of a dequantised array, as in PReLU, can be made by its levels.
static Hlo *levels_of_choice(HloBuilder *b, const Hlo *x, Target target) {
  const Hlo *test = x->operands[0];
  if (test->opcode != HLO_COMPARE || hlo_type(test->operands[0]) != HLO_F32)
    return over_levels(b, x, 1, 3, target);
  Dequantised tested;
  if (!target.avoids_floats || test->attributes.comparison.total_order ||
      !match_dequantised(b, test->operands[0], &tested) || !keeps_order(tested) ||
      !spread_is_within(spread_of(b, test->operands[1]), 0, 0)) {
    return NULL;
  }
  Hlo *choice = over_levels(b, x, 1, 3, target), *zero = spread_over(b, tested.zero, hlo_dims(x));
  if (!choice) return NULL;
  Hlo *predicate = hlo_compare(b, test->attributes.comparison.direction, tested.levels, zero);
  return hlo_select(b, predicate, choice->operands[1], choice->operands[2]);
}

static Hlo *levels_by_arithmetic(HloBuilder *b, Hlo *x, Target target) {
  Dequantised source;
  switch (x->opcode) {
    case HLO_DEQUANTISE:
      return match_dequantised(b, x, &source)
                 ? levels_of_dequantised(b, source, scalar_spread(b, HLO_F32, 0), target)
                 : NULL;
    case HLO_ADD:
    case HLO_SUBTRACT:
      return levels_of_sum(b, x, target);
    case HLO_CLAMP:
      return narrow_range(b, HLO_MINIMUM, x->operands[2], &target) &&
                     narrow_range(b, HLO_MAXIMUM, x->operands[0], &target)
                 ? levels_of(b, x->operands[1], target)
                 : NULL;
    case HLO_MAXIMUM:
    case HLO_MINIMUM:
      return levels_of_extremum(b, x, target);
    case HLO_CONCATENATE:
    case HLO_PAD:
      return over_levels(b, x, 0, x->operand_count, target);
    case HLO_DYNAMIC_UPDATE_SLICE:
      return over_levels(b, x, 0, 2, target);
    case HLO_SELECT:
      return levels_of_choice(b, x, target);
    case HLO_REDUCE:
    case HLO_REDUCE_WINDOW:
      return levels_of_reduction(b, x, target);
    default:
      return only_moves_elements(x) ? over_levels(b, x, 0, 1, target) : NULL;
  }
}

// Null if they would take floats.
static Hlo *levels_of(HloBuilder *b, Hlo *x, Target target) {
  if (++*target.visits > MOST_VISITS || hlo_element_count(x) == 0) return NULL;
  if (is_constant_expression(x)) return quantised(b, x, target);
  Hlo *levels = levels_by_arithmetic(b, x, target);
  if (levels || !target.avoids_floats) return levels;
  levels = levels_by_table(b, x, target.affine, target.range);
  return levels ? levels : levels_of_softmax(b, x, target.affine, target.range);
}

static Hlo *requantise(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  if (x->opcode != HLO_QUANTISE || hlo_element_count(x) == 0 ||
      is_constant_expression(x->operands[0]))
    return NULL;
  const Dequantised result = {x, spread_of(b, x->operands[1]), spread_of(b, x->operands[2])};
  int visits = 0;
  Target target = {.avoids_floats = device_is_microcontroller(rewriter->context),
                   .visits = &visits};
  if (!affine_of(result, &target.affine)) return NULL;
  target.range = nn_level_range(target.affine, -INFINITY, INFINITY);
  return levels_of(b, x->operands[0], target);
}

bool requantise_in_integers(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, requantise, (void *)device, diagnostics);
}
