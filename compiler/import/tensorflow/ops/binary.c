// Elementwise functions of several operands: arithmetic, logic, comparison and selection.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/math/division.h"
#include "compiler/import/math/float_format.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static Hlo *apply(TfOp *op, HloOpcode opcode) {
  return hlo_binary(op->builder, opcode, tf_input(op, 0), tf_input(op, 1));
}

static void lower_opcode(TfOp *op) { tf_set_output(op, 0, apply(op, (HloOpcode)op->variant)); }

static void lower_add_n(TfOp *op) {
  Hlo *sum = tf_widened_input(op, 0);
  for (int i = 1; i < op->input_count; i++) {
    tf_check_dims(op, "every input", tf_input(op, i), hlo_dims(sum));
    sum = hlo_add(op->builder, sum, tf_widened_input(op, i));
  }
  tf_set_rounded_output(op, sum);
}

// The variant is the opcode. The result is 0 wherever the second operand is.
static void lower_no_nan(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *is_zero = hlo_compare_to(b, HLO_EQ, tf_input(op, 1), 0);
  tf_set_output(op, 0, hlo_except(b, apply(op, (HloOpcode)op->variant), is_zero, 0));
}

// x / y, or x times the variant's logarithm of y. The result is 0 wherever x is.
static void lower_x_function_y(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_widened_input(op, 0);
  Hlo *y = tf_widened_input(op, 1);
  Hlo *result = op->variant == HLO_DIVIDE ? hlo_div(b, x, y)
                                          : hlo_mul(b, x, hlo_unary(b, (HloOpcode)op->variant, y));
  tf_set_rounded_output(op, hlo_except(b, result, hlo_compare_to(b, HLO_EQ, x, 0), 0));
}

static void lower_floor_div(TfOp *op) {
  tf_set_output(op, 0, math_floor_div(op->builder, tf_input(op, 0), tf_input(op, 1)));
}

static void lower_floor_mod(TfOp *op) {
  tf_set_output(op, 0, math_floor_mod(op->builder, tf_input(op, 0), tf_input(op, 1)));
}

static void lower_truncate_div(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *quotient = apply(op, HLO_DIVIDE);
  if (hlo_type_is(hlo_type(quotient), HLO_KIND_FLOAT)) {
    quotient = hlo_select(b, hlo_compare_to(b, HLO_LT, quotient, 0),
                          hlo_unary(b, HLO_CEIL, quotient), hlo_unary(b, HLO_FLOOR, quotient));
  }
  tf_set_output(op, 0, quotient);
}

static void lower_squared_difference(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *difference = apply(op, HLO_SUBTRACT);
  tf_set_output(op, 0, hlo_mul(b, hlo_conjugate(b, difference), difference));
}

// TensorFlow clamps the distance to less than the width.
static void lower_shift(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  HloOpcode opcode = (HloOpcode)op->variant;
  if (opcode == HLO_SHIFT_RIGHT_LOGICAL && hlo_type_is(hlo_type(x), HLO_KIND_SIGNED)) {
    opcode = HLO_SHIFT_RIGHT_ARITHMETIC;
  }
  Hlo *longest = hlo_scalar_like(b, x, 8 * hlo_type_bytes(hlo_type(x)) - 1);
  Hlo *distance = hlo_clamp(b, hlo_scalar_like(b, x, 0), tf_input(op, 1), longest);
  tf_set_output(op, 0, hlo_binary(b, opcode, x, distance));
}

static void lower_next_after(TfOp *op) {
  Hlo *from = tf_input_of_kind(op, 0, HLO_KIND_FLOAT);
  tf_set_output(op, 0, math_next_after(op->builder, from, tf_input(op, 1)));
}

static void lower_clip_by_value(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Hlo *low = hlo_broadcast_to(b, tf_input(op, 1), hlo_dims(x));
  Hlo *high = hlo_broadcast_to(b, tf_input(op, 2), hlo_dims(x));
  tf_set_output(op, 0, hlo_max(b, hlo_min(b, x, high), low));
}

static void lower_cross(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_widened_input(op, 0);
  Hlo *y = tf_widened_input(op, 1);
  tf_check(op, hlo_dim(x, -1) == 3, "the last dimension must have size 3");
  if (!tf_check_dims(op, "the second input", y, hlo_dims(x))) return;
  int last = hlo_rank(x) - 1;
  Hlo *xs[3], *ys[3], *product[3];
  for (int i = 0; i < 3; i++) {
    xs[i] = hlo_slice_in_dim(b, x, last, i, i + 1);
    ys[i] = hlo_slice_in_dim(b, y, last, i, i + 1);
  }
  for (int i = 0; i < 3; i++) {
    int j = (i + 1) % 3, k = (i + 2) % 3;
    product[i] = hlo_sub(b, hlo_mul(b, xs[j], ys[k]), hlo_mul(b, xs[k], ys[j]));
  }
  tf_set_rounded_output(op, hlo_concatenate(b, product, 3, last));
}

static bool can_broadcast(const Hlo *x, const Hlo *y) {
  for (int d = -hlo_rank(x); d < 0; d++) {
    if (hlo_dim(x, d) != hlo_dim(y, d) && hlo_dim(x, d) != 1 && hlo_dim(y, d) != 1) return false;
  }
  return true;
}

static void lower_compare(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Hlo *y = tf_input(op, 1);
  if (!tf_attr_bool(op, "incompatible_shape_error", true) && !can_broadcast(x, y)) {
    tf_set_output(op, 0, hlo_scalar_int(b, HLO_PRED, op->variant == HLO_NE));
  } else {
    tf_set_output(op, 0, hlo_compare(b, (HloDirection)op->variant, x, y));
  }
}

static void lower_approximate_equal(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *distance = hlo_abs(b, apply(op, HLO_SUBTRACT));
  tf_set_output(op, 0, hlo_compare_to(b, HLO_LE, distance, tf_attr_float(op, "tolerance", 1e-5f)));
}

// The first version's condition lines up with the leading dimensions, not the trailing ones.
static void lower_select(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *condition = tf_input(op, 0);
  Hlo *on_true = tf_input(op, 1);
  Hlo *on_false = tf_input(op, 2);
  tf_check_dims(op, "the third input", on_false, hlo_dims(on_true));
  tf_check_leading_dims(op, "the values", on_true, hlo_dims(condition));
  condition = hlo_broadcast(b, condition, hlo_dims(on_true), dims_range(0, hlo_rank(condition)));
  tf_set_output(op, 0, hlo_select(b, condition, on_true, on_false));
}

static void lower_select_v2(TfOp *op) {
  tf_set_output(op, 0, hlo_select(op->builder, tf_input(op, 0), tf_input(op, 1), tf_input(op, 2)));
}

static const TfLowering LOWERINGS[] = {
    {"AccumulateNV2", lower_add_n, 0, NULL},
    {"Add", lower_opcode, HLO_ADD, NULL},
    {"AddN", lower_add_n, 0, NULL},
    {"AddV2", lower_opcode, HLO_ADD, NULL},
    {"ApproximateEqual", lower_approximate_equal, 0, NULL},
    {"Atan2", lower_opcode, HLO_ATAN2, NULL},
    {"BitwiseAnd", lower_opcode, HLO_AND, NULL},
    {"BitwiseOr", lower_opcode, HLO_OR, NULL},
    {"BitwiseXor", lower_opcode, HLO_XOR, NULL},
    {"ClipByValue", lower_clip_by_value, 0, NULL},
    {"Complex", lower_opcode, HLO_COMPLEX, NULL},
    {"Cross", lower_cross, 0, NULL},
    {"Div", lower_opcode, HLO_DIVIDE, NULL},
    {"DivNoNan", lower_no_nan, HLO_DIVIDE, NULL},
    {"Equal", lower_compare, HLO_EQ, NULL},
    {"FloorDiv", lower_floor_div, 0, NULL},
    {"FloorMod", lower_floor_mod, 0, NULL},
    {"Greater", lower_compare, HLO_GT, NULL},
    {"GreaterEqual", lower_compare, HLO_GE, NULL},
    {"LeftShift", lower_shift, HLO_SHIFT_LEFT, NULL},
    {"Less", lower_compare, HLO_LT, NULL},
    {"LessEqual", lower_compare, HLO_LE, NULL},
    {"LogicalAnd", lower_opcode, HLO_AND, NULL},
    {"LogicalOr", lower_opcode, HLO_OR, NULL},
    {"Maximum", lower_opcode, HLO_MAXIMUM, NULL},
    {"Minimum", lower_opcode, HLO_MINIMUM, NULL},
    {"Mod", lower_opcode, HLO_REMAINDER, NULL},
    {"Mul", lower_opcode, HLO_MULTIPLY, NULL},
    {"MulNoNan", lower_no_nan, HLO_MULTIPLY, NULL},
    {"NextAfter", lower_next_after, 0, NULL},
    {"NotEqual", lower_compare, HLO_NE, NULL},
    {"Pow", lower_opcode, HLO_POWER, NULL},
    {"RealDiv", lower_opcode, HLO_DIVIDE, NULL},
    {"RightShift", lower_shift, HLO_SHIFT_RIGHT_LOGICAL, NULL},
    {"Select", lower_select, 0, NULL},
    {"SelectV2", lower_select_v2, 0, NULL},
    {"SquaredDifference", lower_squared_difference, 0, NULL},
    {"Sub", lower_opcode, HLO_SUBTRACT, NULL},
    {"TruncateDiv", lower_truncate_div, 0, NULL},
    {"TruncateMod", lower_opcode, HLO_REMAINDER, NULL},
    {"Xdivy", lower_x_function_y, HLO_DIVIDE, NULL},
    {"Xlog1py", lower_x_function_y, HLO_LOG1P, NULL},
    {"Xlogy", lower_x_function_y, HLO_LOG, NULL},
};

const TfFamily tf_binary_family = {"Binary math, comparison and selection", LOWERINGS,
                                   COUNT_OF(LOWERINGS)};
