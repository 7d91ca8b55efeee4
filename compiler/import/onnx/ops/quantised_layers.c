// Layers on 8-bit tensors. Products are summed exactly, in s32. The rest is written as floats
// between dequantise and quantise, which the passes turn into integer arithmetic.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/normalisation.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/quantised.h"
#include "compiler/import/onnx/ops/sliding.h"

// Where a scale or a zero point that is a vector lies: the number of dimensions after its own.
enum { WHOLE_TENSOR = -1, BY_COLUMN = 0, BY_ROW = 1 };

// Ready for broadcasting.
static Hlo *parameter(OnnxOp *op, int index, HloType type, int later_dimensions) {
  HloBuilder *b = op->builder;
  Hlo *x = hlo_convert(b, onnx_input(op, index), type);
  if (hlo_element_count(x) == 1) return hlo_reshape(b, x, NO_DIMS);
  if (later_dimensions < 0) return hlo_fail(b, "input %d must have just one value", index);
  return hlo_rank(x) == 1
             ? hlo_reshape(b, x, dims_concat(hlo_dims(x), dims_filled(later_dimensions, 1)))
             : x;
}

static Hlo *scale_at(OnnxOp *op, int index, int later_dimensions) {
  onnx_real_input(op, index);
  return parameter(op, index, HLO_F32, later_dimensions);
}

static void check_levels(OnnxOp *op, HloType type) {
  nn_check(op->builder, type == HLO_S8 || type == HLO_U8,
           "a quantised tensor must be int8 or uint8, not %s", hlo_type_name(type));
}

static Hlo *zero_point_of(OnnxOp *op, const Hlo *levels, int index, HloType type,
                          int later_dimensions) {
  HloBuilder *b = op->builder;
  check_levels(op, hlo_type(levels));
  if (!onnx_has_input(op, index)) return hlo_scalar(b, type, 0);
  nn_check(b, hlo_type(onnx_input(op, index)) == hlo_type(levels),
           "input %d, a zero point, must have its tensor's type", index);
  return hlo_broadcast_to(b, parameter(op, index, type, later_dimensions), hlo_dims(levels));
}

// In s32.
static Hlo *centred(OnnxOp *op, int index, int zero_point, int later_dimensions) {
  Hlo *levels = onnx_input(op, index), *x = hlo_convert(op->builder, levels, HLO_S32);
  return hlo_sub(op->builder, x, zero_point_of(op, levels, zero_point, HLO_S32, later_dimensions));
}

static Hlo *scaled(HloBuilder *b, Hlo *sums, Hlo *scale) {
  return hlo_ternary(b, HLO_DEQUANTISE, sums, hlo_broadcast_to(b, scale, hlo_dims(sums)),
                     hlo_scalar(b, HLO_F32, 0));
}

Hlo *onnx_dequantise_levels(OnnxOp *op, Hlo *levels, int scale, int zero_point) {
  onnx_note_quantisation(op, levels, scale, zero_point);
  Hlo *zero = zero_point_of(op, levels, zero_point, HLO_F32, WHOLE_TENSOR);
  return hlo_ternary(op->builder, HLO_DEQUANTISE, levels, scale_at(op, scale, WHOLE_TENSOR), zero);
}

// For an input that its scale and its zero point follow.
static Hlo *dequantised(OnnxOp *op, int index) {
  return onnx_dequantise_levels(op, onnx_input(op, index), index + 1, index + 2);
}

// The output's zero point follows its scale. Without one, the output has input 0's type.
static void set_levels(OnnxOp *op, Hlo *y, Hlo *divisor, int scale) {
  const int zero_point = scale + 1;
  bool is_given = onnx_has_input(op, zero_point);
  HloType type = hlo_type(onnx_input(op, is_given ? zero_point : 0));
  check_levels(op, type);
  Hlo *zero = is_given ? parameter(op, zero_point, HLO_F32, WHOLE_TENSOR)
                       : hlo_scalar(op->builder, HLO_F32, 0);
  Hlo *levels = hlo_quantise(op->builder, y, divisor, zero, type);
  onnx_note_quantisation(op, levels, scale, zero_point);
  onnx_set_output(op, 0, levels);
}

static void set_quantised(OnnxOp *op, Hlo *y, int scale) {
  set_levels(op, y, scale_at(op, scale, WHOLE_TENSOR), scale);
}

static void set_requantised(OnnxOp *op, Hlo *sums, Hlo *their_scale, int scale) {
  HloBuilder *b = op->builder;
  set_levels(op, scaled(b, sums, hlo_div(b, their_scale, scale_at(op, scale, WHOLE_TENSOR))),
             hlo_scalar(b, HLO_F32, 1), scale);
}

static Hlo *with_integer_bias(OnnxOp *op, int index, Hlo *sums, int later_dimensions) {
  if (!onnx_has_input(op, index)) return sums;
  onnx_integer_input(op, index);
  return nn_scale_and_shift(op->builder, sums, NULL,
                            parameter(op, index, HLO_S32, later_dimensions));
}

// For a layer whose two operands are each followed by a scale and a zero point.
static void note_operands(OnnxOp *op) {
  for (int i = 0; i <= 3; i += 3) onnx_note_quantisation(op, onnx_input(op, i), i + 1, i + 2);
}

static int rank_of(OnnxOp *op, int index) { return hlo_rank(onnx_input(op, index)); }

static void lower_integer_convolution(OnnxOp *op) {
  Hlo *x = centred(op, 0, 2, WHOLE_TENSOR);
  onnx_set_output(op, 0, onnx_convolve(op, x, centred(op, 1, 3, rank_of(op, 1) - 1)));
}

static void lower_quantised_convolution(OnnxOp *op) {
  note_operands(op);
  Hlo *x = centred(op, 0, 2, WHOLE_TENSOR),
      *sums = onnx_convolve(op, x, centred(op, 3, 5, rank_of(op, 3) - 1));
  int sides = hlo_rank(x) - 2;
  Hlo *scale = hlo_mul(op->builder, scale_at(op, 1, WHOLE_TENSOR), scale_at(op, 4, sides));
  set_requantised(op, with_integer_bias(op, 8, sums, sides), scale, 6);
}

// A product with a vector loses a dimension, so its rows and columns cannot be told apart.
static int in_product(OnnxOp *op, int right, int later_dimensions) {
  return rank_of(op, 0) > 1 && rank_of(op, right) > 1 ? later_dimensions : WHOLE_TENSOR;
}

static Hlo *integer_product(OnnxOp *op, int left_zero, int right, int right_zero) {
  Hlo *x = centred(op, 0, left_zero, BY_ROW);
  return onnx_matmul(op->builder, x, centred(op, right, right_zero, BY_COLUMN));
}

static Hlo *product_scale(OnnxOp *op, int left_scale, int right, int right_scale) {
  Hlo *rows = scale_at(op, left_scale, in_product(op, right, BY_ROW));
  return hlo_mul(op->builder, rows, scale_at(op, right_scale, in_product(op, right, BY_COLUMN)));
}

static void lower_integer_matmul(OnnxOp *op) {
  onnx_set_output(op, 0, integer_product(op, 2, 1, 3));
}

static void lower_quantised_matmul(OnnxOp *op) {
  note_operands(op);
  Hlo *sums = integer_product(op, 2, 3, 5);
  set_requantised(op, sums, product_scale(op, 1, 3, 4), 6);
}

void onnx_set_biased_output(OnnxOp *op, Hlo *y, int bias, HloType type) {
  y = nn_scale_and_shift(op->builder, y, NULL,
                         onnx_layer_parameter(op, bias, DIMS(hlo_dim(y, -1)), y));
  onnx_set_output(op, 0, hlo_convert(op->builder, y, type));
}

Hlo *onnx_dequantised_matmul(OnnxOp *op, int left_scale, int right_scale, int left_zero_point,
                             int right_zero_point) {
  Hlo *sums = integer_product(op, left_zero_point, 1, right_zero_point);
  return scaled(op->builder, sums, product_scale(op, left_scale, 1, right_scale));
}

static void lower_integer_matmul_to_float(OnnxOp *op) {
  Hlo *y = onnx_dequantised_matmul(op, 2, 3, 4, 5);
  onnx_set_biased_output(op, y, 6, hlo_type(onnx_input(op, 2)));
}

Hlo *onnx_dynamic_product(HloBuilder *b, Hlo *x, Hlo *weights, Hlo *scale) {
  const OnnxQuantised q = onnx_quantise_dynamically(b, hlo_convert(b, x, HLO_F32));
  Hlo *levels = hlo_convert(b, q.levels, HLO_S32);
  Hlo *sums = onnx_matmul(b, hlo_sub(b, levels, hlo_convert(b, q.zero_point, HLO_S32)), weights);
  return scaled(b, sums, hlo_mul(b, q.scale, scale));
}

static void lower_dynamically_quantised_matmul(OnnxOp *op) {
  Hlo *x = onnx_real_input(op, 0), *weights = centred(op, 1, 3, BY_COLUMN);
  Hlo *y =
      onnx_dynamic_product(op->builder, x, weights, scale_at(op, 2, in_product(op, 1, BY_COLUMN)));
  onnx_set_biased_output(op, y, 4, hlo_type(x));
}

static void lower_quantised_gemm(OnnxOp *op) {
  note_operands(op);
  HloBuilder *b = op->builder;
  Hlo *x = centred(op, 0, 2, WHOLE_TENSOR),
      *weights = centred(op, 3, 5, onnx_attr_bool(op, "transB", false) ? BY_ROW : BY_COLUMN);
  Hlo *sums = with_integer_bias(op, 6, onnx_gemm_product(op, x, weights), BY_COLUMN);
  Hlo *scale = hlo_scale(b, scale_at(op, 1, WHOLE_TENSOR), onnx_attr_float(op, "alpha", 1));
  scale = hlo_mul(b, scale, scale_at(op, 4, BY_COLUMN));
  if (onnx_has_input(op, 7)) {
    set_requantised(op, sums, scale, 7);
  } else {
    onnx_set_output(op, 0, scaled(b, sums, scale));
  }
}

// The variant is the opcode.
static void lower_quantised_binary(OnnxOp *op) {
  Hlo *x = dequantised(op, 0);
  set_quantised(op, hlo_binary(op->builder, op->variant, x, dequantised(op, 3)), 6);
}

static void lower_quantised_choice(OnnxOp *op) {
  Hlo *on_true = dequantised(op, 1), *on_false = dequantised(op, 4);
  set_quantised(op, hlo_select(op->builder, onnx_input(op, 0), on_true, on_false), 7);
}

static void lower_quantised_activation(OnnxOp *op) {
  NnActivation activation = {op->variant, .slope = onnx_attr_float(op, "alpha", 0.01F)};
  set_quantised(op, nn_activate(op->builder, activation, dequantised(op, 0)), 3);
}

static void lower_quantised_softmax(OnnxOp *op) {
  onnx_require_attr(op, "opset");
  set_quantised(
      op, onnx_softmax(op, ONNX_SOFTMAX, dequantised(op, 0), onnx_attr_int(op, "opset", 0)), 3);
}

// The variant says that the pool is global.
static void lower_quantised_average_pool(OnnxOp *op) {
  Hlo *x = dequantised(op, 0);
  nn_check(op->builder, !onnx_attr_bool(op, "channels_last", false),
           "channels_last is not supported");
  if (!onnx_check_image(op, x)) return;
  set_quantised(op,
                op->variant ? nn_mean_over(op->builder, x, dims_range(2, hlo_rank(x)))
                            : onnx_average_pool(op, x),
                3);
}

static void lower_quantised_concatenation(OnnxOp *op) {
  HloBuilder *b = op->builder;
  int count = (op->input_count - 2) / 3;
  onnx_require_attr(op, "axis");
  if (!nn_check(b, op->input_count % 3 == 2, "each tensor must come with a scale and a zero point"))
    return;
  Hlo **parts = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; i++) parts[i] = dequantised(op, 2 + 3 * i);
  set_quantised(
      op,
      hlo_concatenate(b, parts, count, onnx_axis(op, onnx_attr_int(op, "axis", 0), rank_of(op, 2))),
      0);
}

static const OnnxLowering LOWERINGS[] = {
    {"ConvInteger", lower_integer_convolution, .since = 10, .inputs = {2, 4},
     .attributes = ONNX_CONVOLUTION_ATTRIBUTES},
    {"MatMulInteger", lower_integer_matmul, .since = 10, .inputs = {2, 4}},
    {"QLinearConv", lower_quantised_convolution, .since = 10, .inputs = {8, 9},
     .attributes = ONNX_CONVOLUTION_ATTRIBUTES},
    {"QLinearMatMul", lower_quantised_matmul, .since = 10, .inputs = {8, 8}},
};

const OnnxFamily onnx_quantised_layer_family = {"Quantised layers", LOWERINGS, COUNT_OF(LOWERINGS),
                                                NULL};

static const OnnxLowering RUNTIME_LOWERINGS[] = {
    {"DynamicQuantizeMatMul", lower_dynamically_quantised_matmul, .inputs = {3, 5}},
    {"MatMulIntegerToFloat", lower_integer_matmul_to_float, .inputs = {4, 7}},
    {"QGemm", lower_quantised_gemm, .inputs = {2, 9}, .attributes = "alpha transA transB"},
    {"QLinearAdd", lower_quantised_binary, HLO_ADD, .inputs = {2, 8}},
    {"QLinearAveragePool", lower_quantised_average_pool, false, .inputs = {2, 5},
     .attributes = "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides"},
    {"QLinearConcat", lower_quantised_concatenation, .inputs = {5, ONNX_MANY},
     .attributes = "axis"},
    {"QLinearGlobalAveragePool", lower_quantised_average_pool, true, .inputs = {5, 5},
     .attributes = "channels_last"},
    {"QLinearLeakyRelu", lower_quantised_activation, NN_LEAKY_RELU, .inputs = {2, 5},
     .attributes = "alpha"},
    {"QLinearMul", lower_quantised_binary, HLO_MULTIPLY, .inputs = {2, 8}},
    {"QLinearSigmoid", lower_quantised_activation, NN_SIGMOID, .inputs = {2, 5}},
    {"QLinearSoftmax", lower_quantised_softmax, .inputs = {2, 5}, .attributes = "axis opset"},
    {"QLinearWhere", lower_quantised_choice, .inputs = {9, 9}},
};

const OnnxFamily onnx_runtime_quantised_layer_family = {
    "ONNX Runtime's quantised layers", RUNTIME_LOWERINGS, COUNT_OF(RUNTIME_LOWERINGS),
    ONNX_RUNTIME_DOMAIN};
