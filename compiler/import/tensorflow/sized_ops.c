#include "compiler/import/tensorflow/sized_ops.h"

#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/region.h"
#include "compiler/import/sizes/op.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static const SizedOps OPS = {
    .elementwise =
        "Abs Acos Acosh Add AddN AddV2 Angle ApproximateEqual Asin Asinh Atan Atan2 Atanh "
        "BitwiseAnd "
        "BitwiseOr BitwiseXor Bucketize Cast Ceil ClipByValue Complex ComplexAbs Conj Cos Cosh "
        "Digamma Div DivNoNan Elu Equal Erf Erfc Erfinv Exp Expm1 FakeQuantWithMinMaxArgs "
        "FakeQuantWithMinMaxVars Floor FloorDiv FloorMod Greater GreaterEqual Imag Inv Invert "
        "IsFinite IsInf IsNan LeakyRelu LeftShift Less LessEqual Lgamma Log Log1p LogicalAnd "
        "LogicalNot LogicalOr Maximum Minimum Mod Mul MulNoNan Ndtri Neg NotEqual OnesLike "
        "PopulationCount Pow Real RealDiv Reciprocal Relu Relu6 RightShift Rint Round Rsqrt "
        "SelectV2 "
        "Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square SquaredDifference Sub Tan Tanh "
        "TruncateDiv TruncateMod Xdivy Xlog1py Xlogy ZerosLike ",
    .followed =
        "All Any ArgMax ArgMin AvgPool AvgPool3D BatchMatMul BatchMatMulV2 BatchMatMulV3 BiasAdd "
        "Bincount Concat ConcatV2 Conv2D Conv3D Cumprod Cumsum DepthwiseConv2dNative Einsum "
        "EuclideanNorm ExpandDims FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 Gather GatherNd "
        "GatherV2 L2Loss LogSoftmax LowerBound MatMul MatrixBandPart Max MaxPool MaxPool3D Mean "
        "Min "
        "NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 "
        "NonMaxSuppressionV5 NonMaxSuppressionWithOverlaps OneHot Pack Prod Rank ResourceGather "
        "ReverseV2 SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum Select Softmax "
        "SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum Split SplitV Squeeze Sum "
        "TensorListFromTensor TensorListSetItem TensorScatterAdd TensorScatterMax TensorScatterMin "
        "TensorScatterSub TensorScatterUpdate TopK TopKV2 Transpose Unique UniqueV2 "
        "UniqueWithCounts "
        "UniqueWithCountsV2 Unpack UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd "
        "UnsortedSegmentSum UpperBound Where _FusedConv2D _FusedMatMul ",
    .by_rows = "DepthToSpace LRN ResizeBicubic ResizeBilinear ResizeNearestNeighbor SpaceToDepth ",
    .by_pairs_of_rows = "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits ",
    .by_regions = "CropAndResize ",
};

// These take values as they are, and so need not have tensors in the current computation.
static const char PASSING_OPS[] =
    "Assert Case CheckNumerics CheckNumericsV2 DeepCopy Enter Exit GuaranteeConst Identity "
    "IdentityN "
    "If Merge NextIteration PartitionedCall PlaceholderWithDefault PreventGradient Print PrintV2 "
    "Snapshot StatefulPartitionedCall StatelessCase StatelessIf StatelessWhile StopGradient Switch "
    "While ";

static void lower_shape(TfOp *op) {
  for (int k = 0; k < op->input_count; k++) {
    Hlo *shape = sized_shape(op->builder, tf_input(op, k));
    tf_set_output(op, k, hlo_convert(op->builder, shape, tf_attr_type(op, "out_type", HLO_S32)));
  }
}

static void lower_size(TfOp *op) {
  const Hlo *x = tf_input(op, 0);
  Hlo *count = sized_count(op->builder, x, dims_range(0, hlo_rank(x)));
  tf_set_output(op, 0, hlo_convert(op->builder, count, tf_attr_type(op, "out_type", HLO_S32)));
}

static void lower_ensure_shape(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Dims expected;
  if (tf_attr_shape(op, "shape", &expected) &&
      tf_check(op, expected.count == hlo_rank(x), "the shape must be %s",
               dims_string(b->arena, expected))) {
    Hlo *declared = hlo_int_vector(b, HLO_S64, expected);
    Hlo *shape = hlo_select(b, hlo_compare_to(b, HLO_LT, declared, 0), sized_shape(b, x), declared);
    x = sized_reshape(b, sized_broadcast(b, x, shape, false), shape, false);
  }
  tf_set_output(op, 0, x);
}

static void lower_reshape(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  tf_set_output(op, 0, sized_reshape(op->builder, x, tf_input(op, 1), false));
}

static void lower_broadcast_to(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  tf_set_output(op, 0, sized_broadcast(op->builder, x, tf_input(op, 1), false));
}

static void lower_broadcast_args(TfOp *op) {
  Hlo *first = tf_input(op, 0);
  Hlo *both = sized_broadcast_shapes(op->builder, first, tf_input(op, 1));
  tf_set_output(op, 0, hlo_convert(op->builder, both, hlo_type(first)));
}

static void lower_fill(TfOp *op) {
  Hlo *value = tf_one_element_input(op, 1);
  tf_set_output(op, 0, sized_broadcast(op->builder, value, tf_input(op, 0), false));
}

static void lower_scatter_nd(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *indices = tf_index_input(op, 0), *updates = tf_input(op, 1);
  Hlo *zero = hlo_scalar_like(b, updates, 0);
  tf_set_output(op, 0,
                nn_scatter_nd(b, HLO_ADD, sized_broadcast(b, zero, tf_input(op, 2), false), indices,
                              updates));
}

static void lower_tile(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  tf_set_output(op, 0, sized_tile(op->builder, x, tf_input(op, 1)));
}

static void lower_range(TfOp *op) {
  Hlo **scalars = tf_inputs(op, 0, 3);
  tf_set_output(op, 0, sized_range(op->builder, scalars[0], scalars[1], scalars[2]));
}

static void lower_slice(TfOp *op) {
  Hlo **inputs = tf_inputs(op, 0, 3);
  tf_set_output(op, 0, sized_box(op->builder, inputs[0], inputs[1], inputs[2]));
}

static void lower_strided_slice(TfOp *op) {
  const StridedSlice slice = tf_strided_slice(op);
  tf_set_output(op, 0, sized_strided_slice(op->builder, tf_input(op, 0), &slice));
}

static void lower_pad(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0), *margins = tf_input(op, 1);
  Hlo *value = op->input_count > 2 ? tf_one_element_input(op, 2) : hlo_scalar_like(b, x, 0);
  const char *mode = tf_attr_string(op, "mode", "");
  const SizedPadding padding = strcmp(op->type, "MirrorPad") != 0 ? SIZED_PAD_CONSTANT
                               : strcmp(mode, "REFLECT") == 0     ? SIZED_PAD_REFLECT
                                                                  : SIZED_PAD_SYMMETRIC;
  tf_set_output(op, 0, sized_pad_by(b, x, margins, padding, value));
}

static void lower_space_to_batch(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0), *margins = tf_input(op, 2), *zero = hlo_scalar_like(b, x, 0);
  tf_set_output(op, 0, sized_space_to_batch(b, x, tf_shape_input(op, 1), margins, zero));
}

static void lower_batch_to_space(TfOp *op) {
  Hlo *x = tf_input(op, 0), *margins = tf_input(op, 2);
  tf_set_output(op, 0, sized_batch_to_space(op->builder, x, tf_shape_input(op, 1), margins));
}

// Ops with a lowering of their own for this, and a bit for each input that decides a shape.
static const struct {
  const char *type;
  void (*lower)(TfOp *op);
  unsigned deciding_inputs;
} LOWERINGS[] = {
    {"BatchToSpaceND", lower_batch_to_space, 0},
    {"BroadcastArgs", lower_broadcast_args, 1 | 2},
    {"BroadcastTo", lower_broadcast_to, 2},
    {"EnsureShape", lower_ensure_shape, 0},
    {"Fill", lower_fill, 1},
    {"MirrorPad", lower_pad, 2},
    {"Pad", lower_pad, 2},
    {"PadV2", lower_pad, 2},
    {"Range", lower_range, 1 | 2 | 4},
    {"Reshape", lower_reshape, 2},
    {"ScatterNd", lower_scatter_nd, 4},
    {"Shape", lower_shape, 0},
    {"ShapeN", lower_shape, 0},
    {"Size", lower_size, 0},
    {"Slice", lower_slice, 2 | 4},
    {"SpaceToBatchND", lower_space_to_batch, 0},
    {"StridedSlice", lower_strided_slice, 2 | 4},
    {"Tile", lower_tile, 2},
};

static bool has_computed_shape(TfOp *op, unsigned deciding_inputs) {
  for (int k = 0; deciding_inputs >> k; k++) {
    if (deciding_inputs >> k & 1 && k < op->input_count && tf_is_computed(op, k)) return true;
  }
  return false;
}

static void lower_listed(TfOp *op, const TfLowering *plain) {
  HloBuilder *b = op->builder;
  TfNodeState *state = op->node;
  Hlo **inputs = ARENA_ARRAY(tf_arena(op), Hlo *, op->input_count);
  for (int k = 0; k < op->input_count; k++) {
    if (state->inputs.at[k]->kind == TF_TENSOR) inputs[k] = tf_input(op, k);
  }
  const SizedOp sized = sized_enter_op(b, &OPS, op->type, inputs, op->input_count);
  if (hlo_failed(b)) return;
  for (int k = 0; k < op->input_count; k++) {
    if (inputs[k]) state->inputs.at[k] = tf_tensor(tf_arena(op), inputs[k]);
  }
  plain->lower(op);
  for (int i = 0; i < state->outputs.count; i++) {
    const TfValue *output = state->outputs.at[i].value;
    if (output && output->kind == TF_TENSOR)
      tf_set_output(op, i, sized_leave_op(b, &sized, tf_use_tensor(op, output)));
  }
}

bool tf_lower_sized(TfOp *op, const TfLowering *plain) {
  bool is_sized = false, has_sized_list = false;
  for (int k = 0; k < op->input_count; k++) {
    const TfValue *input = op->node->inputs.at[k];
    const bool has_sizes = input->parts[TF_DATA] && input->parts[TF_DATA]->sizes;
    *(input->kind == TF_LIST ? &has_sized_list : &is_sized) |= has_sizes;
  }
  for (int i = 0; i < COUNT_OF(LOWERINGS); i++) {
    if (strcmp(op->type, LOWERINGS[i].type) != 0) continue;
    if (!is_sized && !has_computed_shape(op, LOWERINGS[i].deciding_inputs)) return false;
    LOWERINGS[i].lower(op);
    return true;
  }
  if ((!is_sized && !has_sized_list) || op->node->node->sees_failures ||
      sized_is_listed(PASSING_OPS, op->type))
    return false;
  if (!is_sized &&
      sized_is_listed("TensorListGetItem TensorListLength TensorListSetItem TensorListStack ",
                      op->type))
    return false;
  if (has_sized_list && strcmp(op->type, "TensorListSetItem") != 0) {
    hlo_fail(op->builder, "it does not take a list whose elements' sizes vary");
  } else {
    lower_listed(op, plain);
  }
  return true;
}
