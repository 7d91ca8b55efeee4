// Tensors whose elements follow from their positions.
#include <math.h>

#include "compiler/import/nn/indexing.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

static void lower_constant_of_shape(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Dims dims = onnx_shape_input(op, 0);
  const OnnxValue *value = onnx_attr_tensor(op, "value");
  Hlo *element = value ? value->tensor : hlo_scalar(b, HLO_F32, 0);
  nn_check(b, hlo_element_count(element) == 1, "'value' must have one element");
  onnx_set_typed_output(op, 0, hlo_broadcast_to(b, hlo_reshape(b, element, NO_DIMS), dims),
                        value ? value->type : ONNX_FLOAT);
}

// The differences of int64 need all 64 bits of magnitude.
static double integer_range_length(int64_t start, int64_t limit, int64_t step) {
  if (step == 0) return NAN;
  if (step > 0 ? limit <= start : limit >= start) return 0;
  uint64_t span = step > 0 ? (uint64_t)limit - (uint64_t)start : (uint64_t)start - (uint64_t)limit;
  uint64_t length = (span - 1) / (step > 0 ? (uint64_t)step : -(uint64_t)step) + 1;
  return (double)length;
}

static double range_length(OnnxOp *op, HloType type) {
  if (!hlo_type_is(type, HLO_KIND_FLOAT)) {
    int64_t start = onnx_int_input(op, 0), limit = onnx_int_input(op, 1);
    return integer_range_length(start, limit, onnx_int_input(op, 2));
  }
  double start = onnx_float_input(op, 0), span = onnx_float_input(op, 1) - start;
  double step = onnx_float_input(op, 2);
  return step == 0 ? NAN : ceil((type == HLO_F64 ? span : (float)span) / step);
}

static void lower_range(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *start = hlo_widen(b, onnx_scalar_input(op, 0)),
      *step = hlo_widen(b, onnx_scalar_input(op, 2));
  double length = range_length(op, hlo_type(start));
  if (!nn_check(b, length <= HLO_MAX_ELEMENTS, "the range is endless or too long")) return;
  Hlo *steps = hlo_iota(b, hlo_type(start), DIMS((int64_t)fmax(length, 0)), 0);
  onnx_set_narrowed_output(op, 0, hlo_add(b, hlo_mul(b, steps, step), start));
}

// Where the diagonal that an element of a matrix is on compares so with the kth.
static Hlo *compare_diagonals(HloBuilder *b, HloDirection direction, const Hlo *a, Hlo *k) {
  Dims dims = DIMS(hlo_dim(a, -2), hlo_dim(a, -1));
  nn_check(b, dims.at[0] <= INT32_MAX && dims.at[1] <= INT32_MAX, "the matrices are too large");
  k = hlo_clamp(b, hlo_scalar(b, HLO_S64, INT32_MIN), hlo_convert(b, k, HLO_S64),
                hlo_scalar(b, HLO_S64, INT32_MAX));
  Hlo *columns = hlo_iota(b, HLO_S32, dims, 1);
  Hlo *diagonals = hlo_sub(b, columns, hlo_iota(b, HLO_S32, dims, 0));
  return hlo_compare(b, direction, diagonals, hlo_convert(b, k, HLO_S32));
}

static void lower_eye_like(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *a = onnx_input_in_ranks(op, 0, 2, 2);
  Hlo *k = hlo_scalar_int(b, HLO_S64, onnx_attr_int(op, "k", 0));
  HloType type = onnx_attr_plain_type(op, "dtype", hlo_type(a));
  onnx_set_output(op, 0, hlo_convert(b, compare_diagonals(b, HLO_EQ, a, k), type));
}

static void lower_trilu(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *a = onnx_input_in_ranks(op, 0, 2, HLO_MAX_RANK);
  Hlo *k = onnx_has_input(op, 1) ? onnx_scalar_input(op, 1) : hlo_scalar(b, HLO_S64, 0);
  HloDirection direction = onnx_attr_bool(op, "upper", true) ? HLO_GE : HLO_LE;
  onnx_set_output(op, 0, hlo_keep_where(b, compare_diagonals(b, direction, a, k), a));
}

static void lower_one_hot(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *indices = hlo_convert(b, onnx_input(op, 0), HLO_S64), *values = onnx_input(op, 2);
  int axis = onnx_axis(op, onnx_attr_int(op, "axis", -1), hlo_rank(indices) + 1);
  double depth = trunc(onnx_float_input(op, 1));
  nn_check(b, depth >= 1 && depth <= HLO_MAX_ELEMENTS, "the depth cannot be %g", depth);
  if (!nn_check_dims(b, "the values", values, DIMS(2))) return;
  // Opset 9 does not promise this, but ONNX's reference and ONNX Runtime do it there too.
  Hlo *from_end = hlo_offset(b, indices, depth);
  indices = hlo_select(b, hlo_compare_to(b, HLO_LT, indices, 0), from_end, indices);
  Hlo *off = hlo_slice_in_dim(b, values, 0, 0, 1), *on = hlo_slice_in_dim(b, values, 0, 1, 2);
  onnx_set_output(op, 0, hlo_select(b, nn_is_hot(b, indices, axis, (int64_t)depth), on, off));
}

static const OnnxLowering LOWERINGS[] = {
    {"ConstantOfShape", lower_constant_of_shape, .since = 9, .inputs = {1, 1},
     .attributes = "value"},
    {"EyeLike", lower_eye_like, .since = 9, .inputs = {1, 1}, .attributes = "dtype k"},
    {"OneHot", lower_one_hot, .since = 9, .inputs = {3, 3}, .attributes = "axis"},
    {"Range", lower_range, .since = 11, .inputs = {3, 3}, .attributes = "stash_type"},
    {"Trilu", lower_trilu, .since = 14, .inputs = {1, 2}, .attributes = "upper"},
};

const OnnxFamily onnx_fill_family = {"Fills and masks", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
