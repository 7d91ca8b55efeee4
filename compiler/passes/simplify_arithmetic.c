// Identities of elementwise operations. Constants move to the right, where the rules look for them.
#include <math.h>

#include "compiler/passes/simplify.h"

static bool is_float(const Hlo *x) { return hlo_type_is(hlo_type(x), HLO_KIND_FLOAT); }

static Hlo *simplify_multiply(Hlo *x, Hlo *y) {
  if (is_splat_of(y, 1)) return x;
  return !is_float(x) && is_splat_of(y, 0) ? y : NULL;
}

// Only a power of two has an exact reciprocal. The range is the one that f16 has.
static Hlo *simplify_divide(HloBuilder *b, Hlo *x, Hlo *y) {
  double divisor;
  int exponent;
  if (!splat_value(y, &divisor)) return NULL;
  if (divisor == 1) return x;
  if (!is_float(x) || fabs(frexp(divisor, &exponent)) != 0.5) return NULL;
  return exponent > -14 && exponent < 15 ? hlo_mul(b, x, hlo_like(b, x, 1 / divisor)) : NULL;
}

// Unlike sqrt, the power gives 0 for -0 and infinity for -infinity.
static Hlo *half_power(HloBuilder *b, Hlo *x) {
  Hlo *root = hlo_abs(b, hlo_sqrt(b, x));
  Hlo *is_lowest = hlo_compare(b, HLO_EQ, x, hlo_like(b, x, -INFINITY));
  return hlo_select(b, is_lowest, hlo_like(b, x, INFINITY), root);
}

static Hlo *simplify_power(HloBuilder *b, Hlo *x, const Hlo *y) {
  double exponent;
  if (!splat_value(y, &exponent)) return NULL;
  if (exponent == 0) return hlo_like(b, x, 1);
  if (exponent == 1) return x;
  if (exponent == 2) return hlo_mul(b, x, x);
  if (!is_float(x)) return NULL;
  if (exponent == -1) return hlo_div(b, hlo_like(b, x, 1), x);
  if (exponent == 0.5) return half_power(b, x);
  // Rounding twice is too coarse for the 16-bit types.
  if (hlo_type_widened(hlo_type(x)) != hlo_type(x)) return NULL;
  if (exponent == 3) return hlo_mul(b, hlo_mul(b, x, x), x);
  if (exponent != -0.5) return NULL;
  Hlo *root = half_power(b, x);
  return hlo_div(b, hlo_like(b, x, 1), root);
}

static Hlo *simplify_extremum(HloBuilder *b, const Hlo *x) {
  Hlo *inner = x->operands[0], *bound = x->operands[1];
  bool is_maximum = x->opcode == HLO_MAXIMUM;
  if (inner == bound || is_splat_of(bound, is_maximum ? -INFINITY : INFINITY)) return inner;
  double outer_value, inner_value;
  if ((inner->opcode != HLO_MAXIMUM && inner->opcode != HLO_MINIMUM) ||
      !splat_value(bound, &outer_value) || !splat_value(inner->operands[1], &inner_value)) {
    return NULL;
  }
  Hlo *value = inner->operands[0], *inner_bound = inner->operands[1];
  if (inner->opcode == x->opcode) {
    return hlo_binary(b, x->opcode, value, hlo_binary(b, x->opcode, inner_bound, bound));
  }
  if (!is_maximum) return hlo_clamp(b, inner_bound, value, bound);
  return outer_value < inner_value ? hlo_clamp(b, bound, value, inner_bound) : NULL;
}

static Hlo *simplify_logic(HloOpcode opcode, Hlo *x, Hlo *y) {
  if (x == y) return x;
  if (is_splat_of(y, 0)) return opcode == HLO_AND ? y : x;
  if (hlo_type(x) == HLO_PRED && is_splat_of(y, 1)) return opcode == HLO_AND ? x : y;
  return NULL;
}

static Hlo *simplify_select(HloBuilder *b, Hlo *predicate, Hlo *on_true, Hlo *on_false) {
  if (on_true == on_false || is_splat_of(predicate, 1)) return on_true;
  if (is_splat_of(predicate, 0)) return on_false;
  if (predicate->opcode != HLO_NOT) return NULL;
  return hlo_select(b, predicate->operands[0], on_false, on_true);
}

static bool holds_every_value(HloType wide, HloType narrow) {
  if (narrow == HLO_PRED) return true;
  if (hlo_type_bytes(wide) <= hlo_type_bytes(narrow)) return false;
  if (hlo_type_is(narrow, HLO_KIND_FLOAT)) return hlo_type_is(wide, HLO_KIND_FLOAT);
  if (hlo_type_is(narrow, HLO_KIND_UNSIGNED)) return hlo_type_is(wide, HLO_KIND_INTEGER);
  return hlo_type_is(narrow, HLO_KIND_SIGNED) && hlo_type_is(wide, HLO_KIND_SIGNED);
}

static Hlo *simplify_convert(HloBuilder *b, const Hlo *x) {
  Hlo *operand = x->operands[0];
  if (hlo_type(operand) == hlo_type(x)) return operand;
  if (operand->opcode != HLO_CONVERT ||
      !holds_every_value(hlo_type(operand), hlo_type(operand->operands[0]))) {
    return NULL;
  }
  return hlo_convert(b, operand->operands[0], hlo_type(x));
}

static Hlo *simplify_unary(HloBuilder *b, const Hlo *x) {
  Hlo *operand = x->operands[0];
  switch (x->opcode) {
    case HLO_ABS:
    case HLO_CEIL:
    case HLO_FLOOR:
      return operand->opcode == x->opcode ? operand : NULL;
    case HLO_CONVERT:
      return simplify_convert(b, x);
    case HLO_IMAG:
    case HLO_REAL:
      return operand->opcode == HLO_COMPLEX ? operand->operands[x->opcode == HLO_IMAG] : NULL;
    case HLO_NEGATE:
    case HLO_NOT:
      return operand->opcode == x->opcode ? operand->operands[0] : NULL;
    default:
      return NULL;
  }
}

// (x + c) + d is x + (c + d) for integers, where both repeat a scalar or along the same dimensions.
static Hlo *merge_integer_offsets(HloBuilder *b, const Hlo *sum, const Hlo *d) {
  if (!hlo_type_is(hlo_type(d), HLO_KIND_INTEGER) || sum->opcode != HLO_ADD) return NULL;
  const Hlo *c = sum->operands[1];
  if (!is_broadcast_constant(c) || !is_broadcast_constant(d) || c->opcode != HLO_BROADCAST ||
      d->opcode != HLO_BROADCAST) {
    return NULL;
  }
  const Dims dimensions = c->dimensions.count > 0 ? c->dimensions : d->dimensions;
  if (d->dimensions.count > 0 && !dims_equal(d->dimensions, dimensions)) return NULL;
  Hlo *both = hlo_add(b, c->operands[0], d->operands[0]);
  return hlo_add(b, sum->operands[0], hlo_broadcast(b, both, hlo_dims(d), dimensions));
}

static Hlo *simplify_binary(HloBuilder *b, const Hlo *x) {
  Hlo *lhs = x->operands[0], *rhs = x->operands[1];
  if (hlo_opcode_is(x->opcode, HLO_COMMUTATIVE) && is_broadcast_constant(lhs) &&
      !is_broadcast_constant(rhs)) {
    return hlo_binary(b, x->opcode, rhs, lhs);
  }
  switch (x->opcode) {
    case HLO_ADD:
      return is_splat_of(rhs, -0.0) ? lhs : merge_integer_offsets(b, lhs, rhs);  // -0 + 0 is 0.
    case HLO_AND:
    case HLO_OR:
      return simplify_logic(x->opcode, lhs, rhs);
    case HLO_DIVIDE:
      return simplify_divide(b, lhs, rhs);
    case HLO_MAXIMUM:
    case HLO_MINIMUM:
      return simplify_extremum(b, x);
    case HLO_MULTIPLY:
      return simplify_multiply(lhs, rhs);
    case HLO_POWER:
      return simplify_power(b, lhs, rhs);
    case HLO_SHIFT_LEFT:
    case HLO_SHIFT_RIGHT_ARITHMETIC:
    case HLO_SHIFT_RIGHT_LOGICAL:
    case HLO_SUBTRACT:
    case HLO_XOR:
      return is_splat_of(rhs, 0) ? lhs : NULL;
    default:
      return NULL;
  }
}

Hlo *simplify_arithmetic(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  if (!hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) return NULL;
  if (x->operand_count == 1) return simplify_unary(b, x);
  if (x->operand_count == 2) return simplify_binary(b, x);
  if (x->opcode != HLO_SELECT) return NULL;
  return simplify_select(b, x->operands[0], x->operands[1], x->operands[2]);
}
