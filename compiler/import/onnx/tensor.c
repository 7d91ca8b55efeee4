#include "compiler/import/onnx/tensor.h"

#include <string.h>

#include "compiler/support/mapped_file.h"

enum { EXTERNAL_LOCATION = 1, MAX_SPARSE_ELEMENTS = 1 << 28 };

static const char BAD_SHAPE[] = "its shape is negative, too large or of too many dimensions";
static const char WRONG_SIZE[] = "the size of its data does not match its shape";

static OnnxTensor refuse(const char *problem) { return (OnnxTensor){.problem = problem}; }

static Dims dims_of(const int64_t *sizes, size_t count) {
  Dims dims = NO_DIMS;
  for (size_t i = 0; i < count; i++) dims_push(&dims, sizes[i]);
  return dims;
}

HloLiteral *onnx_unpack_bits(OnnxType type, Dims dims, const uint8_t *bytes) {
  HloLiteral *literal = hlo_literal_new(onnx_type_storage(type), dims);
  const int bits = onnx_type_bits(type);
  const int sign = onnx_type_storage(type) == HLO_S8 ? 1 << (bits - 1) : 0;
  uint8_t *elements = literal->data;
  const int64_t count = dims_product(dims), pairs = bits == 4 ? count / 2 : 0;
  for (int64_t i = 0; i < pairs; i++) {  // A language model has billions of these.
    const uint8_t both = bytes[i];
    elements[2 * i] = (uint8_t)(((both & 15) ^ sign) - sign);
    elements[2 * i + 1] = (uint8_t)(((both >> 4) ^ sign) - sign);
  }
  for (int64_t i = 2 * pairs; i < count; i++) {
    const uint8_t *first = bytes + i * bits / 8;
    const int shift = (int)(i * bits % 8);
    const int window = first[0] | (shift + bits > 8 ? first[1] << 8 : 0);
    elements[i] = (uint8_t)(((window >> shift & ((1 << bits) - 1)) ^ sign) - sign);
  }
  return literal;
}

static size_t bytes_in_file(OnnxType type, Dims dims) {
  return (size_t)(dims_product(dims) * onnx_type_bits(type) + 7) / 8;
}

static HloLiteral *from_bytes(OnnxType type, Dims dims, const void *bytes) {
  if (type != ONNX_BOOL && onnx_type_bits(type) >= 8) {
    return hlo_literal_from_input(onnx_type_storage(type), dims, bytes);
  }
  HloLiteral *literal = type == ONNX_BOOL ? hlo_literal_from(HLO_PRED, dims, bytes)
                                          : onnx_unpack_bits(type, dims, bytes);
  uint8_t *truths = literal->data;
  for (int64_t i = 0; type == ONNX_BOOL && i < dims_product(dims); i++) truths[i] = truths[i] != 0;
  mapped_file_evict(bytes, bytes_in_file(type, dims));
  return literal;
}

// The typed field that holds a type. Each of its entries gives its low `used_bytes`.
typedef struct Field {
  const void *entries;
  size_t count, entry_bytes, used_bytes;
} Field;

static Field field_of(const Onnx__TensorProto *tensor, OnnxType type) {
  const size_t bytes = (size_t)hlo_type_bytes(onnx_type_storage(type));
  switch (type) {
    case ONNX_FLOAT:
    case ONNX_COMPLEX64:
      return (Field){tensor->float_data, tensor->n_float_data, 4, 4};
    case ONNX_DOUBLE:
    case ONNX_COMPLEX128:
      return (Field){tensor->double_data, tensor->n_double_data, 8, 8};
    case ONNX_INT64:
      return (Field){tensor->int64_data, tensor->n_int64_data, 8, 8};
    case ONNX_UINT32:
    case ONNX_UINT64:
      return (Field){tensor->uint64_data, tensor->n_uint64_data, 8, bytes};
    default:
      return (Field){tensor->int32_data, tensor->n_int32_data, 4, bytes};
  }
}

// Null if the field has the wrong length.
static HloLiteral *from_field(Arena *arena, const Onnx__TensorProto *tensor, OnnxType type,
                              Dims dims) {
  const Field field = field_of(tensor, type);
  const bool has_one_to_an_entry = onnx_type_bits(type) == 6;  // Unlike their raw bytes.
  const size_t size = has_one_to_an_entry ? (size_t)dims_product(dims) : bytes_in_file(type, dims);
  if (field.count * field.used_bytes != size) return NULL;
  if (field.used_bytes == field.entry_bytes) return from_bytes(type, dims, field.entries);
  char *bytes = arena_alloc(arena, size);
  for (size_t i = 0; i < field.count; i++) {
    memcpy(bytes + i * field.used_bytes, (const char *)field.entries + i * field.entry_bytes,
           field.used_bytes);
  }
  return from_bytes(has_one_to_an_entry ? ONNX_UINT8 : type, dims, bytes);
}

OnnxTensor onnx_read_tensor(OnnxExternalData *external, const Onnx__TensorProto *tensor) {
  Arena *arena = external->files.arena;
  const char *problem = onnx_type_problem(tensor->data_type);
  if (problem) return refuse(problem);
  if (tensor->segment) return refuse("it is stored in segments, which kiln does not read");
  const OnnxType type = (OnnxType)tensor->data_type;
  const Dims dims = dims_of(tensor->dims, tensor->n_dims);
  if (!dims_are_valid_sizes(dims)) return refuse(BAD_SHAPE);
  const size_t size = bytes_in_file(type, dims);
  HloLiteral *literal = NULL;
  if (tensor->data_location == EXTERNAL_LOCATION) {
    const char *data = NULL;
    problem = onnx_external_bytes(external, tensor, size, &data);
    if (problem) return refuse(problem);
    literal = from_bytes(type, dims, data);
  } else if (tensor->raw_data.len == 0) {
    literal = from_field(arena, tensor, type, dims);
  } else if (tensor->raw_data.len == size) {
    literal = from_bytes(type, dims, tensor->raw_data.data);
  }
  return literal ? (OnnxTensor){type, hlo_literal_release_with(arena, literal), NULL}
                 : refuse(WRONG_SIZE);
}

// An index is one row-major position, or a row of coordinates. Returns -1 if it is out of range.
static int64_t sparse_position(const HloLiteral *indices, int64_t row, Dims dims) {
  if (indices->shape.dims.count == 1) dims = DIMS(dims_product(dims));
  int64_t position = 0;
  for (int d = 0; d < dims.count; d++) {
    const int64_t index = hlo_literal_get_int(indices, row * dims.count + d);
    if (index < 0 || index >= dims.at[d]) return -1;
    position = position * dims.at[d] + index;
  }
  return position;
}

OnnxTensor onnx_read_sparse_tensor(OnnxExternalData *external,
                                   const Onnx__SparseTensorProto *sparse) {
  static const char BAD_INDICES[] = "its sparse indices do not fit its values or its shape";
  const Dims dims = dims_of(sparse->dims, sparse->n_dims);
  if (!dims_are_valid_sizes(dims) || dims_product(dims) > MAX_SPARSE_ELEMENTS) {
    return refuse(BAD_SHAPE);
  }
  if (!sparse->values) return refuse(BAD_INDICES);
  const OnnxTensor values = onnx_read_tensor(external, sparse->values);
  if (values.problem) return values;
  const HloType storage = onnx_type_storage(values.type);
  HloLiteral *dense =
      hlo_literal_release_with(external->files.arena, hlo_literal_new(storage, dims));
  const int64_t count = dims_product(values.literal->shape.dims);
  if (count == 0) return (OnnxTensor){values.type, dense, NULL};
  if (!sparse->indices) return refuse(BAD_INDICES);
  const OnnxTensor indices = onnx_read_tensor(external, sparse->indices);
  if (indices.problem) return indices;
  const Dims index_dims = indices.literal->shape.dims;
  if (!dims_equal(index_dims, DIMS(count)) && !dims_equal(index_dims, DIMS(count, dims.count))) {
    return refuse(BAD_INDICES);
  }
  const int64_t bytes = hlo_type_bytes(storage);
  for (int64_t i = 0; i < count; i++) {
    const int64_t position = sparse_position(indices.literal, i, dims);
    if (position < 0) return refuse(BAD_INDICES);
    memcpy((char *)dense->data + position * bytes, (const char *)values.literal->data + i * bytes,
           (size_t)bytes);
  }
  return (OnnxTensor){values.type, dense, NULL};
}
