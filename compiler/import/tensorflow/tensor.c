#include "compiler/import/tensorflow/tensor.h"

#include <string.h>

#include "compiler/hlo/evaluator.h"

enum { REFERENCE_OFFSET = KILN__DATA_TYPE__DT_FLOAT_REF - KILN__DATA_TYPE__DT_FLOAT };

Kiln__DataType tf_base_type(Kiln__DataType type) {
  return (int)type > REFERENCE_OFFSET ? (Kiln__DataType)(type - REFERENCE_OFFSET) : type;
}

HloType tf_element_type(Kiln__DataType type) {
  switch (tf_base_type(type)) {
    case KILN__DATA_TYPE__DT_BOOL:
      return HLO_PRED;
    case KILN__DATA_TYPE__DT_INT8:
    case KILN__DATA_TYPE__DT_QINT8:
      return HLO_S8;
    case KILN__DATA_TYPE__DT_INT16:
    case KILN__DATA_TYPE__DT_QINT16:
      return HLO_S16;
    case KILN__DATA_TYPE__DT_INT32:
    case KILN__DATA_TYPE__DT_QINT32:
      return HLO_S32;
    case KILN__DATA_TYPE__DT_INT64:
      return HLO_S64;
    case KILN__DATA_TYPE__DT_UINT8:
    case KILN__DATA_TYPE__DT_QUINT8:
      return HLO_U8;
    case KILN__DATA_TYPE__DT_UINT16:
    case KILN__DATA_TYPE__DT_QUINT16:
      return HLO_U16;
    case KILN__DATA_TYPE__DT_UINT32:
      return HLO_U32;
    case KILN__DATA_TYPE__DT_UINT64:
      return HLO_U64;
    case KILN__DATA_TYPE__DT_HALF:
      return HLO_F16;
    case KILN__DATA_TYPE__DT_BFLOAT16:
      return HLO_BF16;
    case KILN__DATA_TYPE__DT_FLOAT:
      return HLO_F32;
    case KILN__DATA_TYPE__DT_DOUBLE:
      return HLO_F64;
    case KILN__DATA_TYPE__DT_COMPLEX64:
      return HLO_C64;
    case KILN__DATA_TYPE__DT_COMPLEX128:
      return HLO_C128;
    default:
      return HLO_TYPE_COUNT;
  }
}

const char *tf_type_name(Kiln__DataType type) {
  const ProtobufCEnumValue *value =
      protobuf_c_enum_descriptor_get_value(&kiln__data_type__descriptor, (int)type);
  return value ? value->name : "an unknown type";
}

bool tf_shape_dims(const Kiln__TensorShapeProto *shape, Dims *dims) {
  *dims = NO_DIMS;
  if (!shape) return true;
  for (size_t i = 0; i < shape->n_dim; i++) dims_push(dims, shape->dim[i]->size);
  return !shape->unknown_rank;
}

bool tf_dims_match(Dims pattern, Dims dims) {
  if (pattern.count != dims.count) return false;
  for (int i = 0; i < dims.count; i++) {
    if (pattern.at[i] >= 0 && pattern.at[i] != dims.at[i]) return false;
  }
  return true;
}

// The list that holds a type's elements. Narrow elements are the low bytes of wider items.
typedef struct ValueList {
  const void *items;
  size_t count;
  size_t item_bytes;
} ValueList;

static ValueList value_list(const Kiln__TensorProto *t, HloType type) {
  switch (type) {
    case HLO_PRED:
      return (ValueList){t->bool_val, t->n_bool_val, sizeof *t->bool_val};
    case HLO_S64:
      return (ValueList){t->int64_val, t->n_int64_val, 8};
    case HLO_U32:
      return (ValueList){t->uint32_val, t->n_uint32_val, 4};
    case HLO_U64:
      return (ValueList){t->uint64_val, t->n_uint64_val, 8};
    case HLO_F16:
    case HLO_BF16:
      return (ValueList){t->half_val, t->n_half_val, 4};
    case HLO_F32:
      return (ValueList){t->float_val, t->n_float_val, 4};
    case HLO_F64:
      return (ValueList){t->double_val, t->n_double_val, 8};
    case HLO_C64:
      return (ValueList){t->scomplex_val, t->n_scomplex_val / 2, 8};
    case HLO_C128:
      return (ValueList){t->dcomplex_val, t->n_dcomplex_val / 2, 16};
    default:
      return (ValueList){t->int_val, t->n_int_val, 4};
  }
}

static HloLiteral *literal_from_list(HloType type, Dims dims, ValueList list) {
  HloLiteral *literal = hlo_literal_new(type, dims);
  size_t bytes = (size_t)hlo_type_bytes(type), count = (size_t)dims_product(dims);
  for (size_t i = 0; i < count && list.count > 0; i++) {
    size_t item = i < list.count ? i : list.count - 1;
    memcpy((char *)literal->data + i * bytes, (const char *)list.items + item * list.item_bytes,
           bytes);
  }
  return literal;
}

static HloLiteral *literal_from_content(HloType type, Dims dims, const uint8_t *content) {
  if (type != HLO_PRED) return hlo_literal_from_input(type, dims, content);
  HloLiteral *literal = hlo_literal_new(type, dims);
  const int64_t count = dims_product(dims);
  for (int64_t i = 0; i < count; i++) ((uint8_t *)literal->data)[i] = content[i] != 0;
  return literal;
}

static HloLiteral *refuse(const char **cause, const char *text) {
  *cause = text;
  return NULL;
}

HloLiteral *tf_tensor_literal(const Kiln__TensorProto *tensor, Dims *splat_dims,
                              const char **cause) {
  HloType type = tf_element_type(tensor->dtype);
  if (type == HLO_TYPE_COUNT) return refuse(cause, "the tensor's type is not supported");
  Dims dims;
  if (!tf_shape_dims(tensor->tensor_shape, &dims) || !dims_are_valid_sizes(dims)) {
    return refuse(cause, "the tensor's shape is unknown, negative or too large");
  }
  if (splat_dims) *splat_dims = dims;
  size_t count = (size_t)dims_product(dims);
  if (tensor->tensor_content.len > 0) {
    if (tensor->tensor_content.len != count * (size_t)hlo_type_bytes(type)) {
      return refuse(cause, "the size of tensor_content does not match the tensor's shape");
    }
    return literal_from_content(type, dims, tensor->tensor_content.data);
  }
  ValueList list = value_list(tensor, type);
  if (list.count > count && count > 0) {
    return refuse(cause, "the tensor has more values than its shape holds");
  }
  bool is_splat = splat_dims && list.count <= 1 && count > 1;
  if (!is_splat && count > list.count && count > HLO_MOST_GROWN_ELEMENTS) {
    return refuse(cause, "the tensor repeats its last value to fill more than 2^24 elements");
  }
  return literal_from_list(type, is_splat ? NO_DIMS : dims, list);
}
