#include "compiler/import/numpy/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/support/file_kind.h"

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = 6, VERSION_BYTES = 2, HEADER_ALIGNMENT = 64 };

// NumPy has no bf16: ml_dtypes saves it as two opaque bytes.
static const char *const TYPE_CODES[HLO_TUPLE] = {
    [HLO_PRED] = "b1", [HLO_S8] = "i1",  [HLO_S16] = "i2", [HLO_S32] = "i4", [HLO_S64] = "i8",
    [HLO_U8] = "u1",   [HLO_U16] = "u2", [HLO_U32] = "u4", [HLO_U64] = "u8", [HLO_F16] = "f2",
    [HLO_BF16] = "V2", [HLO_F32] = "f4", [HLO_F64] = "f8", [HLO_C64] = "c8", [HLO_C128] = "c16",
};

typedef struct NpyHeader {
  HloShape shape;
  bool is_column_major;
  size_t data_offset;
} NpyHeader;

// The header is a Python dictionary. Returns the text from the key's value on.
static const char *find_value(const char *dictionary, const char *quoted_key) {
  const char *key = strstr(dictionary, quoted_key);
  if (!key) return "";
  key += strlen(quoted_key);
  return key + strspn(key, ": ");
}

static bool parse_type(const char *text, HloType *type) {
  if (text[0] != '\'' || (text[1] != '<' && text[1] != '|')) return false;
  for (int i = 0; i < COUNT_OF(TYPE_CODES); i++) {
    size_t length = strlen(TYPE_CODES[i]);
    *type = (HloType)i;
    if (strncmp(text + 2, TYPE_CODES[i], length) == 0 && text[2 + length] == '\'') return true;
  }
  return false;
}

static bool parse_dims(const char *text, Dims *dims) {
  if (*text++ != '(') return false;
  while (isdigit((unsigned char)*text)) {
    char *end = NULL;
    dims_push(dims, strtoll(text, &end, 10));
    text = end + strspn(end, "L, ");
  }
  return *text == ')' && !dims->overflowed;
}

// Empty dimensions count as 1 here, so that no product of the others can overflow later.
static bool has_size(const HloShape *shape, size_t data_bytes) {
  int64_t bytes = hlo_type_bytes(shape->type);
  for (int i = 0; i < shape->dims.count; i++) {
    int64_t size = shape->dims.at[i];
    if (size > 0 && __builtin_mul_overflow(bytes, size, &bytes)) return false;
  }
  return (size_t)hlo_array_bytes(shape) == data_bytes;
}

// Returns what is wrong, or null.
static const char *parse_header(Arena *arena, Bytes file, NpyHeader *header) {
  size_t start = MAGIC_BYTES + VERSION_BYTES;
  if (file.size < start + sizeof(uint32_t) || memcmp(file.data, MAGIC, MAGIC_BYTES) != 0) {
    const FileKind *kind = file_kind_guess(file);
    if (kind && strcmp(kind->name, "npy") == 0) return "it is truncated";
    return arena_printf(arena, "it is not a .npy file%s%s", kind ? ": " : "",
                        kind ? kind->advice : "");
  }
  size_t length_bytes = file.data[MAGIC_BYTES] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  uint32_t length = 0;
  memcpy(&length, file.data + start, length_bytes);
  start += length_bytes;
  if (length > file.size - start) return "it is truncated";
  const char *dictionary = arena_strndup(arena, file.data + start, length);
  if (!parse_type(find_value(dictionary, "'descr'"), &header->shape.type)) {
    return "its elements are not little-endian numbers or booleans";
  }
  if (!parse_dims(find_value(dictionary, "'shape'"), &header->shape.dims)) {
    return "its shape is malformed or has too many dimensions";
  }
  header->is_column_major = *find_value(dictionary, "'fortran_order'") == 'T';
  header->data_offset = start + length;
  if (!has_size(&header->shape, file.size - header->data_offset)) {
    return "its size does not match its shape: it may be truncated";
  }
  return NULL;
}

static void copy_from_column_major(HloLiteral *literal, const char *source) {
  Dims dims = literal->shape.dims;
  size_t element_bytes = (size_t)hlo_type_bytes(literal->shape.type);
  Dims index = dims_filled(dims.count, 0);
  for (int64_t i = 0, count = dims_product(dims); i < count; i++, dims_next_index(&index, &dims)) {
    int64_t position = 0;
    for (int d = dims.count - 1; d >= 0; d--) position = position * dims.at[d] + index.at[d];
    memcpy((char *)literal->data + i * element_bytes, source + position * element_bytes,
           element_bytes);
  }
}

HloLiteral *npy_parse(Arena *arena, const char *path, Bytes file, Diagnostics *diagnostics) {
  NpyHeader header = {0};
  const char *problem = parse_header(arena, file, &header);
  if (problem) {
    report_error(diagnostics, "%s: %s", path, problem);
    return NULL;
  }
  const char *data = file.data + header.data_offset;
  HloLiteral *literal = header.is_column_major
                            ? hlo_literal_new(header.shape.type, header.shape.dims)
                            : hlo_literal_from_input(header.shape.type, header.shape.dims, data);
  if (header.is_column_major) copy_from_column_major(literal, data);
  return hlo_literal_release_with(arena, literal);
}

Bytes npy_format(Arena *arena, const HloShape *shape, const void *data) {
  Text file = {.arena = arena};
  text_append(&file, MAGIC);
  text_append_bytes(&file, "\1\0\0\0", VERSION_BYTES + sizeof(uint16_t));
  size_t start = file.length;
  text_printf(&file, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
              hlo_type_bytes(shape->type) == 1 ? '|' : '<', TYPE_CODES[shape->type]);
  for (int i = 0; i < shape->dims.count; i++) text_printf(&file, "%" PRId64 ",", shape->dims.at[i]);
  text_append(&file, ")}");
  while ((file.length + 1) % HEADER_ALIGNMENT != 0) text_append(&file, " ");
  text_append(&file, "\n");
  uint16_t length = (uint16_t)(file.length - start);
  memcpy(file.data + start - sizeof(length), &length, sizeof(length));
  text_append_bytes(&file, data, (size_t)hlo_array_bytes(shape));
  return (Bytes){file.data, file.length};
}
