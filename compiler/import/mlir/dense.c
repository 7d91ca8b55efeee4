#include "compiler/import/mlir/dense.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/support/integer.h"

// A float in hexadecimal is its bits.
static void read_real(Scanner *s, HloLiteral *literal, int64_t position) {
  const HloType type = literal->shape.type;
  const int bytes = hlo_type_bytes(type);
  const char *place = scan_peek(s);
  bool fits = true;
  if (strncmp(place, "0x", 2) == 0 && type != HLO_PRED) {
    char *end = NULL;
    const uint64_t bits = strtoull(place, &end, 16);
    fits = end - place > 2 && end - place <= 2 + 2 * bytes;
    s->next = end;
    memcpy((char *)literal->data + position * bytes, &bits, (size_t)bytes);
  } else if (hlo_type_is(type, HLO_KIND_FLOAT)) {
    hlo_literal_set_double(literal, position, scan_float(s, type != HLO_F32));
  } else {
    int64_t value = scan_accept_keyword(s, "true");
    if (value == 0 && !scan_accept_keyword(s, "false")) {
      value = type == HLO_U64 ? (int64_t)scan_unsigned(s) : scan_integer(s);
    }
    hlo_literal_set_int(literal, position, value);
    fits = hlo_literal_get_int(literal, position) == value;
  }
  if (!fits) scan_fail(s, place, "this number does not fit in %s", hlo_type_name(type));
}

static void read_element(Scanner *s, const MlirType *type, HloLiteral *literal, int64_t position) {
  if (type->small_float != NULL && strncmp(scan_peek(s), "0x", 2) == 0) {
    uint8_t code = 0;
    read_real(s, &(HloLiteral){.shape.type = HLO_U8, .data = &code}, 0);
    hlo_literal_set_double(literal, position, mlir_small_float_value(type->small_float, code));
    return;
  }
  if (!hlo_type_is(literal->shape.type, HLO_KIND_COMPLEX)) {
    read_real(s, literal, position);
    return;
  }
  HloLiteral parts = {.shape.type = hlo_type_component(literal->shape.type), .data = literal->data};
  for (int part = 0; part < 2; ++part) {
    scan_expect(s, part == 0 ? "(" : ",");
    read_real(s, &parts, 2 * position + part);
  }
  scan_expect(s, ")");
}

static void read_dimension(Scanner *s, const MlirType *type, HloLiteral *literal, int dimension,
                           int64_t *position) {
  const Dims *dims = &literal->shape.dims;
  if (dimension == dims->count) {
    read_element(s, type, literal, (*position)++);
    return;
  }
  const char *place = scan_peek(s);
  int64_t count = 0;
  scan_expect(s, "[");
  while (scan_item(s, count, "]")) {
    if (++count > dims->at[dimension]) break;
    read_dimension(s, type, literal, dimension + 1, position);
  }
  if (count != dims->at[dimension]) {
    scan_fail(s, place, "dimension %d of the constant must have %" PRId64 " elements", dimension,
              dims->at[dimension]);
  }
}

static HloLiteral *read_list(Scanner *s, const MlirType *type) {
  const HloShape *shape = &type->shape;
  // Each element takes a character, so a huge shape is refused before anything is allocated for it.
  const size_t count = (size_t)dims_product(shape->dims);
  if (strnlen(s->next, count) < count) {
    scan_fail(s, s->next, "the constant has too few elements");
    return NULL;
  }
  HloLiteral *literal = hlo_literal_new(shape->type, shape->dims);
  read_dimension(s, type, literal, 0, &(int64_t){0});
  return literal;
}

static unsigned byte_at(const char *digits, int64_t position) {
  const unsigned high = (unsigned char)digits[2 * position];
  const unsigned low = (unsigned char)digits[2 * position + 1];
  // A letter has bit 6, and its low bits count from 1.
  return ((high & 15) + 9 * (high >> 6)) << 4 | ((low & 15) + 9 * (low >> 6));
}

// The bytes as they are in memory. Some versions of MLIR pack booleans into bits.
static HloLiteral *read_hexadecimal(Scanner *s, const HloShape *shape) {
  const char *digits = s->next;
  const int64_t length = (int64_t)strspn(digits, "0123456789ABCDEFabcdef");
  const int64_t count = dims_product(shape->dims);
  const bool is_whole = length == 2 * hlo_array_bytes(shape);
  const bool is_packed = !is_whole && shape->type == HLO_PRED && length == 2 * ceil_div(count, 8);
  s->next += length;
  if (!scan_expect(s, "\"")) return NULL;
  if (!is_whole && !is_packed && length != 2 * (int64_t)hlo_type_bytes(shape->type)) {
    scan_fail(s, digits, "the constant has %" PRId64 " digits, but needs %" PRId64, length,
              2 * hlo_array_bytes(shape));
    return NULL;
  }
  HloLiteral *literal = hlo_literal_new(shape->type, is_whole || is_packed ? shape->dims : NO_DIMS);
  unsigned char *bytes = literal->data;
  const int64_t size = hlo_array_bytes(&literal->shape);
  for (int64_t i = 0; i < size; ++i) {
    const unsigned byte = is_packed ? byte_at(digits, i / 8) >> i % 8 & 1 : byte_at(digits, i);
    bytes[i] = (unsigned char)(shape->type == HLO_PRED ? byte != 0 : byte);
  }
  return literal;
}

bool mlir_is_dense_next(Scanner s) {
  return scan_accept(&s, "dense<") || scan_accept(&s, "dense_resource<") ||
         scan_accept(&s, "opaque<");
}

HloLiteral *mlir_read_dense(Scanner *s, const MlirType *type) {
  const HloShape *shape = &type->shape, codes = hlo_array_shape(HLO_U8, shape->dims);
  const char *place = scan_peek(s);
  if (scan_accept(s, "dense_resource") || scan_accept(s, "opaque")) {
    scan_fail(
        s, place,
        "the constant's values were left out of the text: print it whole, as JAX's as_text() does");
  }
  if (shape->type == HLO_TUPLE) scan_fail(s, place, "a constant must be a tensor");
  if (!scan_expect(s, "dense<")) return NULL;
  if (dims_product(shape->dims) == 0) return hlo_literal_new(shape->type, shape->dims);
  HloLiteral *literal = NULL;
  if (scan_accept(s, "\"0x")) {
    literal = type->small_float == NULL
                  ? read_hexadecimal(s, shape)
                  : mlir_decode_small_floats(type->small_float, read_hexadecimal(s, &codes));
  } else if (*scan_peek(s) == '[') {
    literal = read_list(s, type);
  } else {
    literal = hlo_literal_new(shape->type, NO_DIMS);
    read_element(s, type, literal, 0);
  }
  if (scan_expect(s, ">")) return literal;
  hlo_literal_release(literal);
  return NULL;
}
