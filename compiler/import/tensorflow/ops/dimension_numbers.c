#include "compiler/import/tensorflow/ops/dimension_numbers.h"

#include "compiler/import/tensorflow/importer.h"
#include "compiler/support/proto.h"
#include "proto/dimension_numbers.pb-c.h"

// For proto_free. Null if it cannot be read.
static void *parse(TfOp *op, const ProtobufCMessageDescriptor *descriptor) {
  static const char name[] = "dimension_numbers";
  tf_require_attr(op, name);
  const Kiln__AttrValue *value = tf_attr(op, name, KILN__ATTR_VALUE__VALUE_S);
  if (!value) return NULL;
  Bytes bytes = {.data = (char *)value->s.data, .size = value->s.len};
  Diagnostics about_files = {.arena = tf_arena(op)};
  ProtobufCMessage *message = proto_parse_binary(descriptor, name, bytes, &about_files);
  if (!message) {
    hlo_fail(op->builder, "attribute '%s' is not a serialised message of the right kind", name);
  } else if (message->n_unknown_fields > 0) {
    hlo_fail(op->builder,
             "attribute '%s' has field %u, which is not supported. If it lists batching "
             "dimensions, make those components of the indices",
             name, (unsigned)message->unknown_fields[0].tag);
  }
  return message;
}

static Dims to_dims(TfOp *op, const int64_t *values, size_t count) {
  Dims dims = NO_DIMS;
  for (size_t i = 0; i < count; i++) dims_push(&dims, values[i]);
  if (dims.overflowed) hlo_fail(op->builder, "it has too many dimension numbers");
  return dims;
}

#define LIST(op, message, field) to_dims(op, (message)->field, (message)->n_##field)

HloDotDims tf_dot_dimension_numbers(TfOp *op) {
  Kiln__DotDimensionNumbers *numbers = parse(op, &kiln__dot_dimension_numbers__descriptor);
  if (!numbers) return (HloDotDims){0};
  HloDotDims dims = {.lhs_batch = LIST(op, numbers, lhs_batch_dimensions),
                     .lhs_contracting = LIST(op, numbers, lhs_contracting_dimensions),
                     .rhs_batch = LIST(op, numbers, rhs_batch_dimensions),
                     .rhs_contracting = LIST(op, numbers, rhs_contracting_dimensions)};
  proto_free(numbers);
  return dims;
}

static Dims image_layout(int64_t batch, Dims spatial, int64_t feature) {
  return dims_concat(dims_insert(spatial, 0, batch), DIMS(feature));
}

HloConvolution tf_convolution_dimension_numbers(TfOp *op) {
  Kiln__ConvolutionDimensionNumbers *numbers =
      parse(op, &kiln__convolution_dimension_numbers__descriptor);
  if (!numbers) return (HloConvolution){0};
  Dims kernel_features =
      DIMS(numbers->kernel_input_feature_dimension, numbers->kernel_output_feature_dimension);
  HloConvolution convolution = {
      .input_layout =
          image_layout(numbers->input_batch_dimension, LIST(op, numbers, input_spatial_dimensions),
                       numbers->input_feature_dimension),
      .kernel_layout = dims_concat(LIST(op, numbers, kernel_spatial_dimensions), kernel_features),
      .output_layout = image_layout(numbers->output_batch_dimension,
                                    LIST(op, numbers, output_spatial_dimensions),
                                    numbers->output_feature_dimension)};
  proto_free(numbers);
  return convolution;
}

HloIndexing tf_indexing_dimension_numbers(TfOp *op) {
  Kiln__IndexingDimensionNumbers *numbers =
      parse(op, &kiln__indexing_dimension_numbers__descriptor);
  if (!numbers) return (HloIndexing){0};
  HloIndexing indexing = {.window_dims = LIST(op, numbers, window_dims),
                          .collapsed_dims = LIST(op, numbers, collapsed_dims),
                          .index_map = LIST(op, numbers, index_map),
                          .index_vector_dim = numbers->index_vector_dim};
  proto_free(numbers);
  return indexing;
}

// What cannot be read is taken to ask for the highest.
bool tf_has_default_precision(TfOp *op) {
  static const char name[] = "precision_config";
  const Kiln__AttrValue *value = tf_attr(op, name, KILN__ATTR_VALUE__VALUE_S);
  if (!value) return true;
  Bytes bytes = {.data = (char *)value->s.data, .size = value->s.len};
  Diagnostics about_files = {.arena = tf_arena(op)};
  Kiln__PrecisionConfig *config =
      proto_parse_binary(&kiln__precision_config__descriptor, name, bytes, &about_files);
  if (!config) return false;
  bool is_default = config->algorithm == 0;
  for (size_t i = 0; i < config->n_operand_precision; i++)
    is_default &= config->operand_precision[i] == 0;
  proto_free(config);
  return is_default;
}
