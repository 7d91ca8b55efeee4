#include "compiler/import/onnx/ops/tensor_inputs.h"
#include "compiler/import/sizes/shapes.h"

#include <inttypes.h>

Hlo *onnx_input_of_kind(OnnxOp *op, int index, HloKind kinds) {
  Hlo *x = onnx_input(op, index);
  if (hlo_type_is(hlo_type(x), kinds)) return x;
  return hlo_fail(op->builder, "input %d cannot be of type %s", index,
                  onnx_type_name(onnx_input_type(op, index)));
}

Hlo *onnx_input_in_ranks(OnnxOp *op, int index, int least, int most) {
  Hlo *x = onnx_input(op, index);
  if (hlo_rank(x) >= least && hlo_rank(x) <= most) return x;
  const char *bound = least == most ? "" : hlo_rank(x) < least ? "at least " : "at most ";
  return hlo_fail(op->builder, "the rank of input %d must be %s%d, not %d", index, bound,
                  hlo_rank(x) < least ? least : most, hlo_rank(x));
}

Hlo *onnx_scalar_input(OnnxOp *op, int index) {
  Hlo *x = onnx_input(op, index);
  nn_check(op->builder, hlo_element_count(x) == 1, "input %d must be a scalar", index);
  return hlo_reshape(op->builder, x, NO_DIMS);
}

static bool is_size(int64_t size) { return size >= 0 && size <= HLO_MAX_ELEMENTS; }

int64_t onnx_size_input(OnnxOp *op, int index) {
  int64_t size = onnx_int_input(op, index);
  bool ok = nn_check(op->builder, is_size(size), "input %d is a size, and cannot be %" PRId64,
                     index, size);
  return ok ? size : 0;
}

Dims onnx_shape_input(OnnxOp *op, int index) {
  Dims dims = onnx_dims_input(op, index);
  bool ok = is_size(dims_product(dims));
  for (int d = 0; d < dims.count; d++) ok &= is_size(dims.at[d]);
  if (ok) return dims;
  hlo_fail(op->builder, "input %d is a shape, and cannot be %s", index,
           dims_string(op->builder->arena, dims));
  return NO_DIMS;
}

bool onnx_has_become_input(OnnxOp *op, const char *name, int index, int since) {
  bool is_input = op->opset >= since;
  nn_check(op->builder, is_input ? !onnx_has_attr(op, name) : !onnx_has_input(op, index),
           "'%s' is an attribute before opset %d and an input from then on, and the model's opset "
           "is %d",
           name, since, op->opset);
  return is_input;
}

bool onnx_moved_ints(OnnxOp *op, const char *name, int index, int since, Dims *values) {
  bool is_input = onnx_has_become_input(op, name, index, since);
  if (is_input ? !onnx_has_input(op, index) : !onnx_has_attr(op, name)) return false;
  *values = is_input ? onnx_dims_input(op, index) : onnx_attr_ints(op, name, NO_DIMS);
  return true;
}

static Hlo *positive_constants(HloBuilder *b, const HloLiteral *indices, Dims sizes) {
  HloType type = HLO_S32;
  for (int d = 0; d < sizes.count; d++) {
    if (sizes.at[d] > INT32_MAX) type = HLO_S64;
  }
  HloLiteral *positive = hlo_literal_new(type, indices->shape.dims);
  int64_t count = dims_product(indices->shape.dims);
  for (int64_t i = 0; i < count; i++) {
    int64_t index = hlo_literal_get_int(indices, i), size = sizes.at[i % sizes.count];
    if (index < -size || index >= size) {
      hlo_fail(b, "index %" PRId64 " is out of range for a dimension of %" PRId64, index, size);
      break;
    }
    hlo_literal_set_int(positive, i, index < 0 ? index + size : index);
  }
  return hlo_constant(b, positive);
}

Hlo *onnx_positive_indices(OnnxOp *op, Hlo *indices, const Hlo *x, Dims axes) {
  HloBuilder *b = op->builder;
  Dims sizes = NO_DIMS;
  for (int i = 0; i < axes.count; i++) dims_push(&sizes, hlo_dim(x, axes.at[i]));
  HloType type = hlo_type(indices);
  if (!nn_check(b, type == HLO_S32 || type == HLO_S64, "the indices must be int32 or int64") ||
      sizes.count == 0) {
    return indices;
  }
  const bool is_sized = sized_along_any(x, axes);
  const HloLiteral *known = is_sized ? NULL : onnx_try_constant(op, indices);
  if (known) return positive_constants(b, known, sizes);
  Hlo *size =
      sizes.count == 1 ? hlo_scalar_int(b, type, sizes.at[0]) : hlo_int_vector(b, type, sizes);
  if (is_sized) {
    size = hlo_slice_in_dim(b, sized_shape(b, x), 0, axes.at[0], axes.at[0] + axes.count);
    size = hlo_convert(b, axes.count == 1 ? sized_size(b, x, axes.at[0]) : size, type);
  }
  Hlo *from_end = hlo_add(b, indices, size);
  return hlo_select(b, hlo_compare_to(b, HLO_LT, indices, 0), from_end, indices);
}

HloType onnx_attr_plain_type(OnnxOp *op, const char *name, HloType fallback) {
  OnnxType type = onnx_attr_type(op, name, onnx_type_of(fallback));
  nn_check(op->builder, !onnx_type_is_narrow(type), "'%s' cannot be %s", name,
           onnx_type_name(type));
  return onnx_type_storage(type);
}
