// Elementwise functions of one operand.
#include <math.h>

#include "compiler/import/math/elementary.h"
#include "compiler/import/onnx/ops/conversion.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

static void lower_opcode(OnnxOp *op) {
  onnx_set_output(op, 0, hlo_unary(op->builder, (HloOpcode)op->variant, onnx_input(op, 0)));
}

static void lower_elementary(OnnxOp *op) {
  Hlo *x = onnx_real_input(op, 0);
  onnx_set_output(op, 0, math_elementary(op->builder, (MathFunction)op->variant, x));
}

static void lower_reciprocal(OnnxOp *op) {
  onnx_set_output(op, 0, hlo_reciprocal(op->builder, onnx_real_input(op, 0)));
}

static Hlo *decoded_input(OnnxOp *op) {
  Hlo *x = onnx_decode(op->builder, onnx_input(op, 0), onnx_input_type(op, 0));
  nn_check(op->builder, hlo_type_is(hlo_type(x), HLO_KIND_FLOAT), "the input must be of floats");
  return x;
}

static void lower_is_nan(OnnxOp *op) {
  onnx_set_output(op, 0, hlo_is_nan(op->builder, decoded_input(op)));
}

static void lower_is_inf(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = decoded_input(op);
  bool finds_positive = onnx_attr_bool(op, "detect_positive", true);
  bool finds_negative = onnx_attr_bool(op, "detect_negative", true);
  if (finds_positive != finds_negative) {
    onnx_set_output(op, 0, hlo_compare_to(b, HLO_EQ, x, finds_positive ? INFINITY : -INFINITY));
  } else {
    onnx_set_output(op, 0,
                    finds_positive ? hlo_is_infinite(b, x) : hlo_full(b, HLO_PRED, hlo_dims(x), 0));
  }
}

static const OnnxLowering LOWERINGS[] = {
    {"Abs", lower_opcode, HLO_ABS, .inputs = {1, 1}},
    {"Acos", lower_elementary, MATH_ACOS, .inputs = {1, 1}},
    {"Acosh", lower_elementary, MATH_ACOSH, .since = 9, .inputs = {1, 1}},
    {"Asin", lower_elementary, MATH_ASIN, .inputs = {1, 1}},
    {"Asinh", lower_elementary, MATH_ASINH, .since = 9, .inputs = {1, 1}},
    {"Atan", lower_elementary, MATH_ATAN, .inputs = {1, 1}},
    {"Atanh", lower_elementary, MATH_ATANH, .since = 9, .inputs = {1, 1}},
    {"BitwiseNot", lower_opcode, HLO_NOT, .since = 18, .inputs = {1, 1}},
    {"Ceil", lower_opcode, HLO_CEIL, .inputs = {1, 1}},
    {"Cos", lower_opcode, HLO_COSINE, .inputs = {1, 1}},
    {"Cosh", lower_elementary, MATH_COSH, .since = 9, .inputs = {1, 1}},
    {"Erf", lower_opcode, HLO_ERF, .since = 9, .inputs = {1, 1}},
    {"Exp", lower_opcode, HLO_EXP, .inputs = {1, 1}},
    {"Expm1", lower_opcode, HLO_EXPM1, .since = 29, .inputs = {1, 1}},
    {"Floor", lower_opcode, HLO_FLOOR, .inputs = {1, 1}},
    {"IsInf", lower_is_inf, .since = 10, .inputs = {1, 1},
     .attributes = "detect_negative detect_positive", .narrow = ONNX_READS_NARROW},
    {"IsNaN", lower_is_nan, .since = 9, .inputs = {1, 1}, .narrow = ONNX_READS_NARROW},
    {"Log", lower_opcode, HLO_LOG, .inputs = {1, 1}},
    {"Log1p", lower_opcode, HLO_LOG1P, .since = 29, .inputs = {1, 1}},
    {"Neg", lower_opcode, HLO_NEGATE, .inputs = {1, 1}},
    {"Not", lower_opcode, HLO_NOT, .inputs = {1, 1}},
    {"Reciprocal", lower_reciprocal, .inputs = {1, 1}},
    {"Round", lower_opcode, HLO_ROUND_NEAREST_EVEN, .since = 11, .inputs = {1, 1}},
    {"Sign", lower_opcode, HLO_SIGN, .since = 9, .inputs = {1, 1}},
    {"Sin", lower_opcode, HLO_SINE, .inputs = {1, 1}},
    {"Sinh", lower_elementary, MATH_SINH, .since = 9, .inputs = {1, 1}},
    {"Sqrt", lower_opcode, HLO_SQRT, .inputs = {1, 1}},
    {"Tan", lower_opcode, HLO_TAN, .inputs = {1, 1}},
    {"Tanh", lower_opcode, HLO_TANH, .inputs = {1, 1}},
};

const OnnxFamily onnx_unary_family = {"Unary math", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
