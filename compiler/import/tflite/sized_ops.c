#include "compiler/import/tflite/sized_ops.h"

#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/op.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/import/tflite/ops/levels.h"
#include "compiler/import/tflite/ops/slices.h"

static const SizedOps OPS = {
    .elementwise =
        "ABS ADD ADD_N ATAN2 BITWISE_XOR BUCKETIZE CAST CEIL COS DEQUANTIZE DIV ELU EQUAL EXP "
        "FAKE_QUANT FLOOR FLOOR_DIV FLOOR_MOD GELU GREATER GREATER_EQUAL HARD_SWISH LEAKY_RELU "
        "LESS "
        "LESS_EQUAL LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOGISTIC MAXIMUM MINIMUM MUL NEG "
        "NOT_EQUAL POW PRELU QUANTIZE RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RIGHT_SHIFT ROUND RSQRT "
        "SELECT_V2 SIGN SIN SQRT SQUARE SQUARED_DIFFERENCE SUB TANH ZEROS_LIKE ",
    .followed =
        "ARG_MAX ARG_MIN AVERAGE_POOL_2D BATCH_MATMUL CONCATENATION CONV_2D CONV_3D CUMSUM "
        "DEPTHWISE_CONV_2D EMBEDDING_LOOKUP EXPAND_DIMS FULLY_CONNECTED GATHER GATHER_ND IF "
        "L2_NORMALIZATION LOG_SOFTMAX MAX_POOL_2D MEAN NON_MAX_SUPPRESSION_V4 "
        "NON_MAX_SUPPRESSION_V5 "
        "ONE_HOT PACK RANK REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD REVERSE_V2 "
        "SEGMENT_SUM SELECT SHAPE SOFTMAX SPLIT SPLIT_V SQUEEZE STABLEHLO_COMPOSITE SUM TOPK_V2 "
        "TRANSPOSE UNIQUE UNPACK UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD "
        "UNSORTED_SEGMENT_SUM WHERE WHILE ",
    .by_rows =
        "DEPTH_TO_SPACE LOCAL_RESPONSE_NORMALIZATION RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR "
        "SPACE_TO_DEPTH ",
};

static void lower_reshape(TfliteOp *op) {
  enum { NEW_SHAPE };
  Hlo *x = tflite_input(op, 0), *shape = tflite_optional_input(op, 1);
  if (!shape || hlo_rank(shape) != 1 || !hlo_type_is(hlo_type(shape), HLO_KIND_SIGNED))
    shape = hlo_int_vector(op->builder, HLO_S64,
                           tflite_dims_of(op, flat_vector(op->options, NEW_SHAPE, 4)));
  tflite_set_output(op, 0, sized_reshape(op->builder, x, shape, false));
}

static void lower_broadcast_to(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  tflite_set_output(op, 0, sized_broadcast(op->builder, x, tflite_input(op, 1), false));
}

static void lower_broadcast_args(TfliteOp *op) {
  Hlo *first = tflite_input(op, 0);
  tflite_set_converted_output(op, 0,
                              sized_broadcast_shapes(op->builder, first, tflite_input(op, 1)));
}

static void lower_fill(TfliteOp *op) {
  Hlo *value = tflite_scalar_input(op, 1);
  tflite_set_output(op, 0, sized_broadcast(op->builder, value, tflite_input(op, 0), false));
}

static void lower_tile(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  tflite_set_output(op, 0, sized_tile(op->builder, x, tflite_input(op, 1)));
}

static void lower_range(TfliteOp *op) {
  Hlo *start = tflite_input(op, 0), *limit = tflite_input(op, 1);
  tflite_set_output(op, 0, sized_range(op->builder, start, limit, tflite_input(op, 2)));
}

static void lower_slice(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0), *corner = tflite_input(op, 1);
  tflite_set_output(op, 0, sized_box(op->builder, x, corner, tflite_input(op, 2)));
}

static void lower_strided_slice(TfliteOp *op) {
  const StridedSlice slice = tflite_strided_slice(op);
  tflite_set_output(op, 0, sized_strided_slice(op->builder, tflite_input(op, 0), &slice));
}

static void pad_with(TfliteOp *op, SizedPadding mode) {
  Hlo *x = tflite_input(op, 0), *margins = tflite_input(op, 1);
  Hlo *value = tflite_has_input(op, 2) ? tflite_scalar_input(op, 2) : tflite_zero_of_input(op, 0);
  tflite_set_output(op, 0, sized_pad_by(op->builder, x, margins, mode, value));
}

static void lower_pad(TfliteOp *op) { pad_with(op, SIZED_PAD_CONSTANT); }

static void lower_mirror_pad(TfliteOp *op) {
  enum { MODE };
  pad_with(op, tflite_byte_option(op, MODE) ? SIZED_PAD_SYMMETRIC : SIZED_PAD_REFLECT);
}

static void lower_space_to_batch(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0), *margins = tflite_input(op, 2), *zero = tflite_zero_of_input(op, 0);
  tflite_set_output(op, 0,
                    sized_space_to_batch(op->builder, x, tflite_sizes_input(op, 1), margins, zero));
}

static void lower_batch_to_space(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0), *margins = tflite_input(op, 2);
  tflite_set_output(op, 0,
                    sized_batch_to_space(op->builder, x, tflite_sizes_input(op, 1), margins));
}

// Ops with a lowering of their own for this, and a bit for each input that decides a shape.
static const struct {
  const char *name;
  void (*lower)(TfliteOp *op);
  unsigned deciding_inputs;
} LOWERINGS[] = {
    {"BATCH_TO_SPACE_ND", lower_batch_to_space, 0},
    {"BROADCAST_ARGS", lower_broadcast_args, 1 | 2},
    {"BROADCAST_TO", lower_broadcast_to, 2},
    {"FILL", lower_fill, 1},
    {"MIRROR_PAD", lower_mirror_pad, 2},
    {"PAD", lower_pad, 2},
    {"PADV2", lower_pad, 2},
    {"RANGE", lower_range, 1 | 2 | 4},
    {"RESHAPE", lower_reshape, 2},
    {"SLICE", lower_slice, 2 | 4},
    {"SPACE_TO_BATCH_ND", lower_space_to_batch, 0},
    {"STRIDED_SLICE", lower_strided_slice, 2 | 4},
    {"TILE", lower_tile, 2},
};

static bool has_computed_shape(TfliteOp *op, unsigned deciding_inputs) {
  for (int k = 0; deciding_inputs >> k; k++) {
    if (deciding_inputs >> k & 1 && tflite_has_input(op, k) && tflite_is_computed(op, k))
      return true;
  }
  return false;
}

// Null for a tensor that is left out, or that no op has computed.
static Hlo **array_of(const TfliteOp *op, int tensor) {
  Hlo **array = tensor == TFLITE_LEFT_OUT ? NULL : &op->scope->values[tensor].array;
  return array && *array ? array : NULL;
}

// The op sees other arrays in its inputs' places while it is lowered.
static void lower_listed(TfliteOp *op, const TfliteLowering *plain) {
  HloBuilder *b = op->builder;
  const TfliteIndices tensors = op->node->inputs;
  Hlo **given = ARENA_ARRAY(op->scope->importer->scratch, Hlo *, 2 * tensors.count);
  Hlo **inputs = given + tensors.count;
  for (int k = 0; k < tensors.count; k++) {
    if (array_of(op, tensors.at[k])) inputs[k] = given[k] = *array_of(op, tensors.at[k]);
  }
  const SizedOp sized = sized_enter_op(b, &OPS, plain->name, inputs, tensors.count);
  if (hlo_failed(b)) return;
  for (int k = 0; k < tensors.count; k++) {
    if (given[k]) *array_of(op, tensors.at[k]) = inputs[k];
  }
  plain->lower(op);
  for (int k = 0; k < tensors.count; k++) {
    if (given[k]) op->scope->values[tensors.at[k]].array = given[k];
  }
  for (int i = 0; i < op->node->outputs.count; i++) {
    Hlo **output = array_of(op, op->node->outputs.at[i]);
    if (output) *output = sized_leave_op(b, &sized, *output);
  }
}

bool tflite_lower_sized(TfliteOp *op, const TfliteLowering *plain) {
  bool is_sized = false;
  for (int k = 0; k < op->node->inputs.count; k++) {
    Hlo **input = array_of(op, op->node->inputs.at[k]);
    is_sized |= input && (*input)->sizes;
  }
  for (int i = 0; i < COUNT_OF(LOWERINGS); i++) {
    if (strcmp(plain->name, LOWERINGS[i].name) != 0) continue;
    if (!is_sized && !has_computed_shape(op, LOWERINGS[i].deciding_inputs)) return false;
    LOWERINGS[i].lower(op);
    return true;
  }
  if (is_sized) lower_listed(op, plain);
  return is_sized;
}
