// Elementwise functions of several operands, which are broadcast by NumPy's rules.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/math/division.h"
#include "compiler/import/tflite/ops/fixed_functions.h"
#include "compiler/import/tflite/ops/levels.h"

enum { FUSED_ACTIVATION };

static Hlo *apply(TfliteOp *op, HloOpcode opcode) {
  Hlo *x = tflite_input(op, 0);
  return hlo_binary(op->builder, opcode, x, tflite_input(op, 1));
}

static void lower_opcode(TfliteOp *op) {
  tflite_set_output(op, 0, apply(op, (HloOpcode)op->variant));
}

// The centred levels of both operands, and the scales.
typedef struct Operands {
  Hlo *x, *y;
  float x_scale, y_scale, result_scale;
  bool are_16_bits;
} Operands;

static Operands quantised_operands(TfliteOp *op) {
  Operands o = {.x = tflite_centred_input(op, 0)};
  o.y = tflite_centred_input(op, 1);
  const NnAffine x = tflite_input_affine(op, 0), y = tflite_input_affine(op, 1);
  tflite_check(op, x.type == y.type, "its inputs must have the same type");
  o.x_scale = x.scale;
  o.y_scale = y.scale;
  o.result_scale =
      tflite_output_tensor(op, 0)->type.held_as == HLO_PRED ? 1 : tflite_output_affine(op).scale;
  o.are_16_bits = hlo_type_bytes(x.type) == 2;
  return o;
}

// Whether `scale` is `coarser` divided by a power of two, and is one itself.
static bool find_shift(float scale, float coarser, int *shift) {
  const double own = log2((double)scale), other = log2((double)coarser);
  *shift = (int)fmax(fmin(round(other) - round(own), 32), -1);
  return fabs(own - round(own)) < 1e-3 && fabs(other - round(other)) < 1e-3 && *shift >= 0 &&
         *shift < 32;
}

static Hlo *quantised_sum(TfliteOp *op, const Operands *o) {
  enum { POT_SCALE_INT16 = 1 };
  HloBuilder *b = op->builder;
  const HloOpcode opcode = (HloOpcode)op->variant;
  int x_shift, y_shift;
  if (o->are_16_bits && op->options.start && flat_int(op->options, POT_SCALE_INT16, 1, 1) &&
      find_shift(o->x_scale, o->result_scale, &x_shift) &&
      find_shift(o->y_scale, o->result_scale, &y_shift)) {
    Hlo *x = nn_rounding_shift_by(b, o->x, x_shift);
    return hlo_binary(b, opcode, x, nn_rounding_shift_by(b, o->y, y_shift));
  }
  return nn_integer_sum(b, opcode, o->x, o->x_scale, o->y, o->y_scale, o->result_scale,
                        o->are_16_bits ? 15 : 20);
}

// x is shifted as far left as it goes, and multiplied by the reciprocal of y.
static Hlo *quantised_quotient(HloBuilder *b, const Operands *o) {
  const NnMultiplier gain = nn_multiplier(o->x_scale / ((double)o->y_scale * o->result_scale));
  Hlo *x = hlo_negate_where(b, o->x, hlo_compare_to(b, HLO_LT, o->y, 0));
  const FixedFactor reciprocal =
      fixed_reciprocal(b, hlo_max(b, hlo_abs(b, o->y), hlo_like(b, o->y, 1)));
  Hlo *size = hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0), hlo_not(b, x), x);
  Hlo *room = hlo_offset(b, hlo_unary(b, HLO_COUNT_LEADING_ZEROS, size), -1);
  Hlo *quotient =
      nn_fraction_product(b, hlo_binary(b, HLO_SHIFT_LEFT, x, room), reciprocal.mantissa, 32);
  Hlo *exponent = hlo_offset(b, hlo_sub(b, reciprocal.exponent, room), gain.exponent);
  Hlo *limited = hlo_clamp(b, hlo_like(b, exponent, -31), exponent, hlo_like(b, exponent, 0));
  quotient = nn_rescale_by_arrays(b, quotient, hlo_scalar_int(b, HLO_S32, gain.mantissa), limited);
  return hlo_except(b, quotient, hlo_compare_to(b, HLO_LT, exponent, -31), 0);
}

// ADD, SUB, MUL and DIV.
static void lower_arithmetic(TfliteOp *op) {
  HloBuilder *b = op->builder;
  const TfliteActivation activation = tflite_activation_option(op, FUSED_ACTIVATION);
  if (!tflite_input_has_levels(op, 0) && !tflite_input_has_levels(op, 1)) {
    tflite_set_clamped_output(op, activation, apply(op, (HloOpcode)op->variant));
    return;
  }
  const Operands o = quantised_operands(op);
  Hlo *result;
  if (op->variant == HLO_MULTIPLY) {
    result = nn_rescale(b, hlo_mul(b, o.x, o.y), (double)o.x_scale * o.y_scale / o.result_scale);
  } else {
    result = op->variant == HLO_DIVIDE ? quantised_quotient(b, &o) : quantised_sum(op, &o);
  }
  tflite_set_centred_output(op, activation, result);
}

// With `extra_bits` more bits.
static Hlo *rescale_finely(HloBuilder *b, Hlo *x, int extra_bits, double factor) {
  return nn_rescale(b, hlo_binary_int(b, HLO_SHIFT_LEFT, x, extra_bits), factor);
}

static void lower_squared_difference(TfliteOp *op) {
  HloBuilder *b = op->builder;
  if (!tflite_input_has_levels(op, 0)) {
    tflite_set_output(op, 0, hlo_square(b, apply(op, HLO_SUBTRACT)));
    return;
  }
  const Operands o = quantised_operands(op);
  const int extra_bits = o.are_16_bits ? 0 : 7;
  const double common = 2 * (double)fmaxf(o.x_scale, o.y_scale);
  Hlo *x = rescale_finely(b, o.x, extra_bits, o.x_scale / common);
  Hlo *square =
      hlo_square(b, hlo_sub(b, x, rescale_finely(b, o.y, extra_bits, o.y_scale / common)));
  tflite_set_centred_output(
      op, TFLITE_NO_ACTIVATION,
      nn_rescale(b, square, common * common / ldexp(o.result_scale, 2 * extra_bits)));
}

// Levels are compared as real numbers with 8 bits of fraction.
static void lower_comparison(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0), *y = tflite_input(op, 1);
  if (tflite_input_has_levels(op, 0)) {
    const Operands o = quantised_operands(op);
    const double unit = o.are_16_bits ? fmaxf(o.x_scale, o.y_scale) : 1;
    x = rescale_finely(b, o.x, 8, o.x_scale / unit);
    y = rescale_finely(b, o.y, 8, o.y_scale / unit);
  }
  tflite_set_output(op, 0, hlo_compare(b, (HloDirection)op->variant, x, y));
}

static void lower_add_n(TfliteOp *op) {
  Hlo *sum = tflite_input(op, 0);
  for (int i = 1; i < op->node->inputs.count; i++)
    sum = hlo_add(op->builder, sum, tflite_input(op, i));
  tflite_set_output(op, 0, sum);
}

static void lower_floor_division(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0), *y = tflite_input(op, 1);
  tflite_set_output(
      op, 0, (op->variant == HLO_DIVIDE ? math_floor_div : math_floor_mod)(op->builder, x, y));
}

static void lower_right_shift(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0),
      *longest = hlo_scalar_like(b, x, 8 * hlo_type_bytes(hlo_type(x)) - 1);
  Hlo *distance = hlo_clamp(b, hlo_scalar_like(b, x, 0), tflite_input(op, 1), longest);
  const bool is_signed = hlo_type_is(hlo_type(x), HLO_KIND_SIGNED);
  tflite_set_output(
      op, 0,
      hlo_binary(b, is_signed ? HLO_SHIFT_RIGHT_ARITHMETIC : HLO_SHIFT_RIGHT_LOGICAL, x, distance));
}

// The first version's condition may instead choose whole rows.
static void lower_select(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *condition = tflite_input(op, 0), *x = tflite_input(op, 1), *y = tflite_input(op, 2);
  if (op->variant == 1 && hlo_rank(condition) == 1 && hlo_rank(x) > 1 && hlo_dim(condition, 0) > 1)
    condition = hlo_broadcast(b, condition, hlo_dims(x), DIMS(0));
  tflite_set_output(op, 0, hlo_select(b, condition, x, y));
}

static const TfliteLowering LOWERINGS[] = {
    {"ADD", lower_arithmetic, HLO_ADD, TFLITE_ADD_OPTIONS, TFLITE_QUANTISED},
    {"ADD_N", lower_add_n, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"ATAN2", lower_opcode, HLO_ATAN2, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"BITWISE_XOR", lower_opcode, HLO_XOR, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"DIV", lower_arithmetic, HLO_DIVIDE, TFLITE_DIV_OPTIONS, TFLITE_QUANTISED},
    {"EQUAL", lower_comparison, HLO_EQ, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"FLOOR_DIV", lower_floor_division, HLO_DIVIDE, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"FLOOR_MOD", lower_floor_division, HLO_REMAINDER, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"GREATER", lower_comparison, HLO_GT, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"GREATER_EQUAL", lower_comparison, HLO_GE, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"LESS", lower_comparison, HLO_LT, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"LESS_EQUAL", lower_comparison, HLO_LE, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"LOGICAL_AND", lower_opcode, HLO_AND, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"LOGICAL_OR", lower_opcode, HLO_OR, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"MAXIMUM", lower_opcode, HLO_MAXIMUM, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"MINIMUM", lower_opcode, HLO_MINIMUM, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"MUL", lower_arithmetic, HLO_MULTIPLY, TFLITE_MUL_OPTIONS, TFLITE_QUANTISED},
    {"NOT_EQUAL", lower_comparison, HLO_NE, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"POW", lower_opcode, HLO_POWER, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"RIGHT_SHIFT", lower_right_shift, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"SELECT", lower_select, 1, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SELECT_V2", lower_select, 2, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SQUARED_DIFFERENCE", lower_squared_difference, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SUB", lower_arithmetic, HLO_SUBTRACT, TFLITE_SUB_OPTIONS, TFLITE_QUANTISED},
};

const TfliteFamily tflite_arithmetic_family = {"Functions of several operands", LOWERINGS,
                                               COUNT_OF(LOWERINGS)};
