// Constant and Identity.
#include "compiler/import/onnx/importer.h"

static Hlo *vector_constant(OnnxOp *op, HloType type, const void *values, int count) {
  return hlo_constant(op->builder, hlo_literal_from(type, DIMS(count), values));
}

static void lower_constant(OnnxOp *op) {
  HloBuilder *b = op->builder;
  const OnnxAttribute *sparse =
      onnx_find_attribute(op, "sparse_value", ONNX_SPARSE_TENSOR_ATTRIBUTE);
  if (sparse) {
    onnx_set_output_value(
        op, 0, onnx_embed_tensor(onnx_importer(op), b, NULL, sparse->def->sparse_tensor));
  } else if (onnx_has_attr(op, "value_float")) {
    onnx_set_output(op, 0, hlo_scalar(b, HLO_F32, onnx_attr_float(op, "value_float", 0)));
  } else if (onnx_has_attr(op, "value_int")) {
    onnx_set_output(op, 0, hlo_scalar_int(b, HLO_S64, onnx_attr_int(op, "value_int", 0)));
  } else if (onnx_has_attr(op, "value_floats")) {
    const float *values = NULL;
    const int count = onnx_attr_float_list(op, "value_floats", &values);
    onnx_set_output(op, 0, vector_constant(op, HLO_F32, values, count));
  } else if (onnx_has_attr(op, "value_ints")) {
    const int64_t *values = NULL;
    const int count = onnx_attr_int_list(op, "value_ints", &values);
    onnx_set_output(op, 0, vector_constant(op, HLO_S64, values, count));
  } else if (onnx_has_attr(op, "value_string") || onnx_has_attr(op, "value_strings")) {
    hlo_fail(b, "kiln has no tensors of strings");
  } else {
    onnx_require_attr(op, "value");
    onnx_set_output_value(op, 0, onnx_attr_tensor(op, "value"));
  }
}

static void lower_identity(OnnxOp *op) { onnx_set_output_value(op, 0, onnx_input_value(op, 0)); }

static const OnnxLowering LOWERINGS[] = {
    {"Constant", lower_constant,
     .attributes = "value sparse_value value_float value_floats value_int value_ints value_string "
                   "value_strings"},
    {"Identity", lower_identity, .inputs = {1, 1}, .narrow = ONNX_READS_NARROW},
};

const OnnxFamily onnx_basic_family = {
    .name = "Constants", .lowerings = LOWERINGS, .count = COUNT_OF(LOWERINGS)};
