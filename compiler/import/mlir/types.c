#include "compiler/import/mlir/types.h"

#include <ctype.h>
#include <math.h>

#include "compiler/hlo/inference/inference.h"
#include "compiler/support/vector.h"

MlirType mlir_token_type(void) {
  return (MlirType){.shape = hlo_array_shape(HLO_PRED, DIMS(0)), .is_token = true};
}

bool mlir_is_static(const HloShape *shape) {
  for (int i = 0; i < shape->element_count; ++i) {
    if (!mlir_is_static(&shape->elements[i])) return false;
  }
  return dims_find(shape->dims, MLIR_UNKNOWN_SIZE) < 0;
}

const char *mlir_shape_fault(Arena *arena, HloShape shape) {
  for (int d = 0; d < shape.dims.count; ++d) {
    if (shape.dims.at[d] == MLIR_UNKNOWN_SIZE) shape.dims.at[d] = 1;
  }
  return hlo_shape_fault(arena, &shape);
}

static HloType parse_element_type(Scanner *s) {
  static const char *const NAMES[HLO_TYPE_COUNT] = {
      [HLO_PRED] = "i1",  [HLO_S8] = "i8",   [HLO_S16] = "i16",   [HLO_S32] = "i32",
      [HLO_S64] = "i64",  [HLO_U8] = "ui8",  [HLO_U16] = "ui16",  [HLO_U32] = "ui32",
      [HLO_U64] = "ui64", [HLO_F16] = "f16", [HLO_BF16] = "bf16", [HLO_F32] = "f32",
      [HLO_F64] = "f64"};
  const char *place = scan_peek(s);
  for (HloType type = 0; type < HLO_TYPE_COUNT; ++type) {
    if (NAMES[type] != NULL && scan_accept_keyword(s, NAMES[type])) return type;
  }
  if (scan_accept(s, "complex<f32>")) return HLO_C64;
  if (scan_accept(s, "complex<f64>")) return HLO_C128;
  if (scan_accept(s, "!quant"))
    scan_fail(s, place, "of the quantised types, only !quant.uniform is supported");
  scan_fail(
      s, place,
      "the element type %s is not supported: convert to a type of 4, 8 or more bits, or of 16 "
      "for floats",
      scan_name(s));
  return HLO_F32;
}

// i8, or i8<-127:127>
static void parse_stored_type(Scanner *s, MlirQuantisation *q) {
  const char *place = scan_peek(s);
  const bool is_unsigned = scan_accept(s, "ui") || scan_accept(s, "u");
  if (!is_unsigned && !scan_accept(s, "si")) scan_accept(s, "i");
  int64_t bits = isdigit((unsigned char)*scan_peek(s)) ? scan_integer(s) : 0;
  if (bits != 4 && bits != 8 && bits != 16 && bits != 32) {
    scan_fail(s, place, "a quantised type must be stored in integers of 4, 8, 16 or 32 bits");
    bits = 8;
  }
  q->stored = hlo_type_of(is_unsigned ? HLO_KIND_UNSIGNED : HLO_KIND_SIGNED, (int)(bits + 7) / 8);
  q->is_nibble = bits == 4;
  const int64_t least = q->least = is_unsigned ? 0 : -((int64_t)1 << (bits - 1));
  const int64_t greatest = q->greatest = least + ((int64_t)1 << bits) - 1;
  if (!scan_accept(s, "<")) return;
  q->least = scan_integer(s);
  scan_expect(s, ":");
  q->greatest = scan_integer(s);
  scan_expect(s, ">");
  if (q->least < least || q->greatest > greatest || q->least >= q->greatest)
    scan_fail(s, place, "this range does not fit in %s", hlo_type_name(q->stored));
}

// 0.5, or 0.5:-3
static void parse_slice(Scanner *s, MlirQuantisation *q) {
  const char *place = scan_peek(s);
  const float scale = (float)scan_float(s, true);
  const int64_t zero_point = scan_accept(s, ":") ? scan_integer(s) : 0;
  if (!(scale > 0) || isinf(scale)) scan_fail(s, place, "a scale must be positive and finite");
  if (zero_point < q->least || zero_point > q->greatest || zero_point > INT32_MAX)
    scan_fail(s, place, "this zero point is out of range");
  VECTOR_PUSH(s->arena, &q->slices, (HloQuantisation){scale, (int32_t)zero_point});
}

// After "!quant.uniform<": i8:f32, 0.5:-3> or i8:f32:1, {0.5, 0.25}>
static const MlirQuantisation *parse_quantisation(Scanner *s, Dims dims) {
  const char *place = scan_peek(s);
  MlirQuantisation *q = ARENA_NEW(s->arena, MlirQuantisation);
  parse_stored_type(s, q);
  scan_expect(s, ":");
  q->expressed = parse_element_type(s);
  if (!hlo_type_is(q->expressed, HLO_KIND_FLOAT))
    scan_fail(s, place, "a quantised type must stand for floats");
  const bool has_axis = scan_accept(s, ":");
  if (has_axis && scan_accept(s, "{"))
    scan_fail(s, place, "scales for blocks are not supported: quantise per tensor or per axis");
  q->axis = has_axis ? scan_integer(s) : -1;
  scan_expect(s, ",");
  if (has_axis) {
    scan_expect(s, "{");
    while (scan_item(s, q->slices.count, "}")) parse_slice(s, q);
    if (q->axis < 0 || q->axis >= dims.count || dims.at[q->axis] != q->slices.count)
      scan_fail(s, place, "there must be one scale for each slice along the quantised dimension");
  } else {
    parse_slice(s, q);
  }
  scan_expect(s, ">");
  return q;
}

static MlirType parse_tensor(Scanner *s, const char *place) {
  HloShape shape = {0};
  while (isdigit((unsigned char)*scan_peek(s)) || *scan_peek(s) == '?') {
    dims_push(&shape.dims, scan_accept(s, "?") ? MLIR_UNKNOWN_SIZE : scan_integer(s));
    scan_expect(s, "x");
  }
  if (scan_accept(s, "*")) scan_fail(s, place, "a tensor must have a rank");
  const MlirQuantisation *quantisation =
      scan_accept(s, "!quant.uniform<") ? parse_quantisation(s, shape.dims) : NULL;
  bool is_nibble = true;
  if (quantisation) {
    shape.type = quantisation->stored;
    is_nibble = quantisation->is_nibble;
  } else if (scan_accept_keyword(s, "i4")) {
    shape.type = HLO_S8;
  } else if (scan_accept_keyword(s, "ui4")) {
    shape.type = HLO_U8;
  } else {
    shape.type = parse_element_type(s);
    is_nibble = false;
  }
  scan_expect(s, ">");
  const char *fault = mlir_shape_fault(s->arena, shape);
  if (fault != NULL) scan_fail(s, place, "%s", fault);
  return (MlirType){.shape = shape, .quantisation = quantisation, .is_nibble = is_nibble};
}

static MlirType parse_nested(Scanner *s, int depth) {
  const char *place = scan_peek(s);
  if (depth > MAX_NESTING) scan_fail(s, place, "tuples are nested too deeply");
  MlirType type = {0};
  if (scan_accept(s, "!stablehlo.token")) {
    type = mlir_token_type();
  } else if (scan_accept(s, "tensor<")) {
    type = parse_tensor(s, place);
  } else if (scan_accept(s, "tuple<")) {
    VECTOR(HloShape) elements = {0};
    while (scan_item(s, elements.count, ">")) {
      const HloShape element = parse_nested(s, depth + 1).shape;
      VECTOR_PUSH(s->arena, &elements, element);
    }
    type.shape = hlo_tuple_shape(s->arena, elements.at, elements.count);
  } else {
    scan_expected(s, "a tensor type");
  }
  return s->error == NULL ? type : (MlirType){.shape = hlo_array_shape(HLO_F32, NO_DIMS)};
}

MlirType mlir_parse_type(Scanner *s) { return parse_nested(s, 0); }
