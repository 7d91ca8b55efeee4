// Elementwise functions of several operands: arithmetic, logic, comparison and selection.
#include <float.h>

#include "compiler/import/math/division.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

static Hlo *apply(OnnxOp *op, HloOpcode opcode) {
  Hlo *x = onnx_input(op, 0);
  for (int i = 1; i < op->input_count; i++)
    x = hlo_binary(op->builder, opcode, x, onnx_input(op, i));
  return x;
}

static void lower_opcode(OnnxOp *op) { onnx_set_output(op, 0, apply(op, (HloOpcode)op->variant)); }

static Hlo *wide_sum(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *sum = hlo_widen(b, onnx_input(op, 0));
  for (int i = 1; i < op->input_count; i++) sum = hlo_add(b, sum, hlo_widen(b, onnx_input(op, i)));
  return sum;
}

static void lower_sum(OnnxOp *op) { onnx_set_narrowed_output(op, 0, wide_sum(op)); }

static void lower_mean(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *sum = wide_sum(op);
  onnx_set_narrowed_output(op, 0, hlo_div(b, sum, hlo_scalar_like(b, sum, op->input_count)));
}

static void lower_mod(OnnxOp *op) {
  HloBuilder *b = op->builder;
  if (onnx_attr_bool(op, "fmod", false)) {
    onnx_set_output(op, 0, apply(op, HLO_REMAINDER));
    return;
  }
  Hlo *y = onnx_input(op, 1), *rest = math_floor_mod(b, onnx_input(op, 0), y);
  onnx_set_output(op, 0,
                  hlo_type_is(hlo_type(y), HLO_KIND_FLOAT) ? hlo_copy_sign(b, rest, y) : rest);
}

// The exponent may be of another type than the base, which decides that of the result.
static HloType power_type(HloType base, HloType exponent) {
  if (base == exponent) return base;
  if (hlo_type_is(base, HLO_KIND_FLOAT)) return hlo_type_widened(base);
  return hlo_type_is(exponent, HLO_KIND_FLOAT) ? HLO_F64 : HLO_S64;
}

static void lower_pow(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *y = onnx_input(op, 1);
  HloType type = power_type(hlo_type(x), hlo_type(y));
  x = hlo_convert(b, x, type);
  onnx_set_narrowed_output(op, 0, hlo_binary(b, HLO_POWER, x, hlo_convert(b, y, type)));
}

static void lower_shift(OnnxOp *op) {
  onnx_require_attr(op, "direction");
  bool is_signed = hlo_type_is(hlo_type(onnx_input(op, 0)), HLO_KIND_SIGNED);
  HloOpcode right = is_signed ? HLO_SHIFT_RIGHT_ARITHMETIC : HLO_SHIFT_RIGHT_LOGICAL;
  bool is_right = onnx_attr_choice(op, "direction", "LEFT RIGHT") == 1;
  onnx_set_output(op, 0, apply(op, is_right ? right : HLO_SHIFT_LEFT));
}

// Null if there is none.
static Hlo *clip_bound(OnnxOp *op, const char *name, int index, float fallback) {
  if (!onnx_has_become_input(op, name, index, 11)) {
    return hlo_scalar_like(op->builder, onnx_input(op, 0), onnx_attr_float(op, name, fallback));
  }
  return onnx_has_input(op, index) ? onnx_scalar_input(op, index) : NULL;
}

static void lower_clip(OnnxOp *op) {
  Hlo *x = onnx_input(op, 0);
  Hlo *low = clip_bound(op, "min", 1, -FLT_MAX), *high = clip_bound(op, "max", 2, FLT_MAX);
  if (low) x = hlo_max(op->builder, x, low);
  onnx_set_output(op, 0, high ? hlo_min(op->builder, x, high) : x);
}

static void lower_compare(OnnxOp *op) {
  Hlo *x = onnx_input(op, 0), *y = onnx_input(op, 1);
  onnx_set_output(op, 0, hlo_compare(op->builder, (HloDirection)op->variant, x, y));
}

static void lower_where(OnnxOp *op) {
  Hlo **inputs = onnx_inputs(op, 0, 3);
  onnx_set_output(op, 0, hlo_select(op->builder, inputs[0], inputs[1], inputs[2]));
}

static const OnnxLowering LOWERINGS[] = {
    {"Add", lower_opcode, HLO_ADD, .inputs = {2, 2}},
    {"And", lower_opcode, HLO_AND, .inputs = {2, 2}},
    {"BitShift", lower_shift, .since = 11, .inputs = {2, 2}, .attributes = "direction"},
    {"BitwiseAnd", lower_opcode, HLO_AND, .since = 18, .inputs = {2, 2}},
    {"BitwiseOr", lower_opcode, HLO_OR, .since = 18, .inputs = {2, 2}},
    {"BitwiseXor", lower_opcode, HLO_XOR, .since = 18, .inputs = {2, 2}},
    {"Clip", lower_clip, .inputs = {1, 3}, .attributes = "max min"},
    {"Div", lower_opcode, HLO_DIVIDE, .inputs = {2, 2}},
    {"Equal", lower_compare, HLO_EQ, .inputs = {2, 2}},
    {"Greater", lower_compare, HLO_GT, .inputs = {2, 2}},
    {"GreaterOrEqual", lower_compare, HLO_GE, .since = 12, .inputs = {2, 2}},
    {"Less", lower_compare, HLO_LT, .inputs = {2, 2}},
    {"LessOrEqual", lower_compare, HLO_LE, .since = 12, .inputs = {2, 2}},
    {"Max", lower_opcode, HLO_MAXIMUM, .inputs = {1, ONNX_MANY}},
    {"Mean", lower_mean, .inputs = {1, ONNX_MANY}},
    {"Min", lower_opcode, HLO_MINIMUM, .inputs = {1, ONNX_MANY}},
    {"Mod", lower_mod, .since = 10, .inputs = {2, 2}, .attributes = "fmod"},
    {"Mul", lower_opcode, HLO_MULTIPLY, .inputs = {2, 2}},
    {"Or", lower_opcode, HLO_OR, .inputs = {2, 2}},
    {"Pow", lower_pow, .inputs = {2, 2}},
    {"Sub", lower_opcode, HLO_SUBTRACT, .inputs = {2, 2}},
    {"Sum", lower_sum, .inputs = {1, ONNX_MANY}},
    {"Where", lower_where, .since = 9, .inputs = {3, 3}},
    {"Xor", lower_opcode, HLO_XOR, .inputs = {2, 2}},
};

const OnnxFamily onnx_binary_family = {"Binary math, comparison and selection", LOWERINGS,
                                       COUNT_OF(LOWERINGS), NULL};
