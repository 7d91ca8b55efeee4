#include "compiler/import/onnx/sized_ops.h"

#include <string.h>

#include "compiler/import/onnx/ops/tensor_inputs.h"
#include "compiler/import/sizes/op.h"
#include "compiler/import/sizes/shapes.h"

static const SizedOps OPS = {
    .elementwise =
        "Abs Acos Acosh Add And Asin Asinh Atan Atanh Bernoulli BiasGelu BitShift BitwiseAnd "
        "BitwiseNot BitwiseOr BitwiseXor Cast Ceil Celu Clip Cos Cosh Div Dropout Elu Equal Erf "
        "Exp "
        "Expm1 FastGelu Floor Gelu Greater GreaterOrEqual HardSigmoid HardSwish IsInf IsNaN "
        "LeakyRelu Less LessOrEqual Log Log1p Max Mean Min Mish Mod Mul Neg Not Or PRelu Pow "
        "QLinearAdd QLinearLeakyRelu QLinearMul QLinearSigmoid QuickGelu RandomNormalLike "
        "RandomUniformLike Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus "
        "Softsign "
        "Sqrt Sub Sum Swish Tan Tanh ThresholdedRelu Where Xor ",
    .followed =
        "ArgMax ArgMin AveragePool BatchNormalization CastLike Compress Concat Conv ConvInteger "
        "ConvTranspose CumProd CumSum DequantizeLinear DynamicQuantizeLinear DynamicQuantizeMatMul "
        "Einsum FusedConv FusedGemm FusedMatMul Gather GatherElements GatherND Gemm "
        "GlobalAveragePool GlobalLpPool GlobalMaxPool Identity InstanceNormalization "
        "LayerNormalization LogSoftmax Loop LpNormalization MatMul MatMulInteger "
        "MatMulIntegerToFloat MaxPool NonMaxSuppression NonZero OneHot QLinearConv QLinearMatMul "
        "QuantizeLinear RMSNormalization ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax "
        "ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Scan ScatterElements ScatterND "
        "Shape SimplifiedLayerNormalization Size SkipLayerNormalization "
        "SkipSimplifiedLayerNormalization Softmax Split Squeeze TopK Transpose Trilu Unique "
        "Unsqueeze "
        "Attention GatherBlockQuantized GroupQueryAttention MatMulNBits MultiHeadAttention "
        "RotaryEmbedding ",
    .by_rows = "DepthToSpace GroupNormalization LRN Resize SpaceToDepth Upsample ",
    .by_pairs_of_rows = "GridSample ",
    .by_regions = "RoiAlign ",
};

static void replace_input(OnnxOp *op, int index, Hlo *x) {
  op->node->inputs[index] = onnx_tensor_value(onnx_arena(op), x, onnx_input_type(op, index));
}

static void replace_output(OnnxOp *op, int index, Hlo *x) {
  onnx_set_typed_output(op, index, x, op->node->outputs[index]->type);
}

static Hlo *output_tensor(const OnnxOp *op, int index) {
  return index < op->output_count && op->node->outputs[index] ? op->node->outputs[index]->tensor
                                                              : NULL;
}

static void lower_reshape(OnnxOp *op) {
  Hlo *x = onnx_input(op, 0);
  onnx_set_output(
      op, 0,
      sized_reshape(op->builder, x, onnx_input(op, 1), !onnx_attr_bool(op, "allowzero", false)));
}

static void lower_flatten(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  const int rank = hlo_rank(x);
  const int64_t given = onnx_attr_int(op, "axis", 1);
  const int axis = given == rank ? rank : onnx_axis(op, given, rank);
  Hlo *rows = onnx_flattened(b, sized_count(b, x, dims_range(0, axis)));
  Hlo *columns = onnx_flattened(b, sized_count(b, x, dims_range(axis, rank)));
  onnx_set_output(op, 0,
                  sized_reshape(b, x, hlo_concatenate(b, HLO_LIST(rows, columns), 0), false));
}

static void lower_expand(OnnxOp *op) {
  Hlo *x = onnx_input(op, 0);
  onnx_set_output(op, 0, sized_broadcast(op->builder, x, onnx_input(op, 1), true));
}

static void lower_constant_of_shape(OnnxOp *op) {
  HloBuilder *b = op->builder;
  const OnnxValue *value = onnx_attr_tensor(op, "value");
  Hlo *element = hlo_reshape(b, value ? value->tensor : hlo_scalar(b, HLO_F32, 0), NO_DIMS);
  onnx_set_typed_output(op, 0, sized_broadcast(b, element, onnx_input(op, 0), false),
                        value ? value->type : ONNX_FLOAT);
}

static void lower_tile(OnnxOp *op) {
  Hlo *x = onnx_input(op, 0);
  onnx_set_output(op, 0, sized_tile(op->builder, x, onnx_input(op, 1)));
}

static void lower_range(OnnxOp *op) {
  Hlo **scalars = onnx_inputs(op, 0, 3);
  onnx_set_output(op, 0, sized_range(op->builder, scalars[0], scalars[1], scalars[2]));
}

// A list that older opsets have as an attribute.
static Hlo *list_input(OnnxOp *op, const char *name, int index, int since) {
  if (onnx_has_become_input(op, name, index, since)) return onnx_input(op, index);
  onnx_require_attr(op, name);
  const int64_t *values = NULL;
  const int count = onnx_attr_int_list(op, name, &values);
  return hlo_constant(op->builder, hlo_literal_from(HLO_S64, DIMS(count), values));
}

static void lower_slice(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *starts = list_input(op, "starts", 1, 10),
      *ends = list_input(op, "ends", 2, 10);
  const int count = sized_check_vector(b, starts);
  Dims axes = dims_range(0, count), steps = dims_filled(count, 1);
  onnx_moved_ints(op, "axes", 3, 10, &axes);
  onnx_moved_ints(op, "steps", 4, 10, &steps);
  axes = onnx_axes(op, axes, hlo_rank(x));
  nn_check(b, sized_check_vector(b, ends) == count && axes.count == count && steps.count == count,
           "the starts, ends, axes and steps must be equally many");
  nn_check(b, dims_find(steps, 0) < 0, "a step cannot be 0");
  for (int i = 0; i < count && !hlo_failed(b); i++) {
    Hlo *start = sized_entry(b, starts, i);
    // Unlike Python's, a descending slice that starts before the first element takes that.
    if (steps.at[i] < 0) start = hlo_max(b, start, hlo_neg(b, sized_size(b, x, axes.at[i])));
    x = sized_slice(b, x, axes.at[i], start, sized_entry(b, ends, i), steps.at[i]);
  }
  onnx_set_output(op, 0, x);
}

static void lower_pad(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *pads = list_input(op, "pads", 1, 11), *value = onnx_pad_value(op, x);
  const Dims axes = onnx_has_input(op, 3) ? onnx_axes(op, onnx_dims_input(op, 3), hlo_rank(x))
                                          : dims_range(0, hlo_rank(x));
  nn_check(b, !pads->sizes && hlo_element_count(pads) == 2 * (int64_t)axes.count,
           "there must be %d pads", 2 * axes.count);
  const SizedPadding mode =
      (SizedPadding)onnx_attr_choice(op, "mode", "constant reflect edge wrap");
  for (int i = 0; i < axes.count && !hlo_failed(b); i++) {
    Hlo *before = sized_entry(b, pads, i);
    x = sized_pad(b, x, axes.at[i], before, sized_entry(b, pads, axes.count + i), mode, value);
  }
  onnx_set_output(op, 0, x);
}

// The sequences of a batch do not meet, so its spare ones run like the others.
static void lower_recurrent(OnnxOp *op) {
  enum { X, LENGTHS = 4, INITIAL_HIDDEN, INITIAL_CELL };
  HloBuilder *b = op->builder;
  const int batch = !onnx_attr_bool(op, "layout", false);
  Hlo *x = onnx_input_in_ranks(op, X, 3, 3);
  for (int k = 1; k < op->input_count && !hlo_failed(b); k++) {
    Hlo *input = onnx_optional_input(op, k);
    const int d = k == LENGTHS ? 0 : batch;
    if (!input) continue;
    if (k >= LENGTHS && k <= INITIAL_CELL && d < hlo_rank(input)) {
      sized_match(b, &x, batch, &input, d);
      input = sized_forget(b, input, d);
    }
    nn_check(b, !input->sizes, "only the batch and the length of the sequences may vary");
    replace_input(op, k, input);
  }
  if (hlo_failed(b)) return;
  replace_input(op, X, sized_forget(b, x, batch));
  op->node->node->lowering->lower(op);
  for (int i = 0; i < op->output_count; i++) {
    if (output_tensor(op, i))
      replace_output(op, i,
                     sized_attach(b, output_tensor(op, i), i == 0 ? 2 * batch : batch,
                                  sized_dimension(x, batch)));
  }
}

// Ops with a lowering of their own for this, and a bit for each input that decides a shape.
static const struct {
  const char *type;
  void (*lower)(OnnxOp *op);
  unsigned deciding_inputs;
} LOWERINGS[] = {
    {"ConstantOfShape", lower_constant_of_shape, 1},
    {"Expand", lower_expand, 2},
    {"Flatten", lower_flatten, 0},
    {"GRU", lower_recurrent, 0},
    {"LSTM", lower_recurrent, 0},
    {"Pad", lower_pad, 2},
    {"RNN", lower_recurrent, 0},
    {"Range", lower_range, 1 | 2 | 4},
    {"Reshape", lower_reshape, 2},
    {"Slice", lower_slice, 2 | 4},
    {"Tile", lower_tile, 2},
};

static bool has_computed_shape(OnnxOp *op, unsigned deciding_inputs) {
  for (int k = 0; deciding_inputs >> k && sized_may_be_computed(op->builder); k++) {
    if (deciding_inputs >> k & 1 && onnx_has_input(op, k) && !onnx_try_constant_input(op, k))
      return true;
  }
  return false;
}

static void lower_listed(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo **inputs = ARENA_ARRAY(onnx_arena(op), Hlo *, op->input_count);
  for (int k = 0; k < op->input_count; k++)
    inputs[k] = onnx_has_input(op, k) ? op->node->inputs[k]->tensor : NULL;
  const SizedOp sized = sized_enter_op(b, &OPS, op->type, inputs, op->input_count);
  if (hlo_failed(b)) return;
  for (int k = 0; k < op->input_count; k++) {
    if (inputs[k]) replace_input(op, k, inputs[k]);
  }
  op->node->node->lowering->lower(op);
  for (int i = 0; i < op->output_count; i++) {
    if (output_tensor(op, i))
      replace_output(op, i, sized_leave_op(b, &sized, output_tensor(op, i)));
  }
}

bool onnx_lower_sized(OnnxOp *op) {
  bool is_sized = false;
  for (int k = 0; k < op->input_count; k++) {
    const OnnxValue *input = op->node->inputs[k];
    is_sized |= input && input->tensor && input->tensor->sizes;
  }
  for (int i = 0; i < COUNT_OF(LOWERINGS); i++) {
    if (strcmp(op->type, LOWERINGS[i].type) != 0) continue;
    if (!is_sized && !has_computed_shape(op, LOWERINGS[i].deciding_inputs)) return false;
    LOWERINGS[i].lower(op);
    return true;
  }
  if (is_sized) lower_listed(op);
  return is_sized;
}
