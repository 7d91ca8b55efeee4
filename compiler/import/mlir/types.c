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
  scan_fail(s, place, "the element type %s is not supported: convert to a wider one", scan_name(s));
  return HLO_F32;
}

// i8, or i8<-127:127>
static void parse_stored_type(Scanner *s, MlirQuantisation *q) {
  const char *place = scan_peek(s);
  const bool is_unsigned = scan_accept(s, "ui") || scan_accept(s, "u");
  if (!is_unsigned && !scan_accept(s, "si")) scan_accept(s, "i");
  int64_t bits = isdigit((unsigned char)*scan_peek(s)) ? scan_integer(s) : 0;
  if (bits != 2 && bits != 4 && bits != 8 && bits != 16 && bits != 32) {
    scan_fail(s, place, "a quantised type must be stored in integers of 2, 4, 8, 16 or 32 bits");
    bits = 8;
  }
  q->stored = hlo_type_of(is_unsigned ? HLO_KIND_UNSIGNED : HLO_KIND_SIGNED, (int)(bits + 7) / 8);
  q->bits = (int)bits;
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

// {0:1, 1:32}, after the brace. A dimension that it leaves out is one block.
static void parse_block_sizes(Scanner *s, MlirQuantisation *q, Dims dims) {
  q->blocks = dims_filled(dims.count, 1);
  for (int i = 0; scan_item(s, i, "}"); ++i) {
    const char *place = scan_peek(s);
    const int64_t d = scan_integer(s);
    scan_expect(s, ":");
    const int64_t size = scan_integer(s);
    if (d < 0 || d >= dims.count || size <= 0 || dims.at[d] <= 0 || dims.at[d] % size != 0) {
      scan_fail(s, place, "a block's size must divide that of a dimension");
    } else {
      q->blocks.at[d] = dims.at[d] / size;
    }
  }
}

// Braces nest once for each dimension.
static void parse_block_scales(Scanner *s, MlirQuantisation *q, int dimension) {
  if (dimension == q->blocks.count) {
    parse_slice(s, q);
    return;
  }
  const char *place = scan_peek(s);
  int64_t count = 0;
  scan_expect(s, "{");
  for (; scan_item(s, count, "}"); ++count) parse_block_scales(s, q, dimension + 1);
  if (count != q->blocks.at[dimension])
    scan_fail(s, place, "there must be one scale for each block");
}

// After "!quant.uniform<": i8:f32, 0.5:-3> or i8:f32:1, {0.5, 0.25}> or i8:f32:{0:2}, {0.5, 0.25}>
static const MlirQuantisation *parse_quantisation(Scanner *s, Dims dims) {
  const char *place = scan_peek(s);
  MlirQuantisation *q = ARENA_NEW(s->arena, MlirQuantisation);
  parse_stored_type(s, q);
  scan_expect(s, ":");
  q->expressed = parse_element_type(s);
  if (!hlo_type_is(q->expressed, HLO_KIND_FLOAT))
    scan_fail(s, place, "a quantised type must stand for floats");
  const bool has_several = scan_accept(s, ":"), has_blocks = has_several && scan_accept(s, "{");
  const bool has_axis = has_several && !has_blocks;
  if (has_blocks) parse_block_sizes(s, q, dims);
  q->axis = has_axis ? scan_integer(s) : -1;
  scan_expect(s, ",");
  if (has_axis) {
    scan_expect(s, "{");
    while (scan_item(s, q->slices.count, "}")) parse_slice(s, q);
    if (q->axis < 0 || q->axis >= dims.count || dims.at[q->axis] != q->slices.count)
      scan_fail(s, place, "there must be one scale for each slice along the quantised dimension");
  } else {
    parse_block_scales(s, q, 0);
  }
  scan_expect(s, ">");
  return q;
}

// Returns its bits, or 0 if the type is another.
static int accept_narrow_integer(Scanner *s, HloType *stored) {
  static const char *const NAMES[] = {"i2", "ui2", "i4", "ui4"};
  for (int i = 0; i < COUNT_OF(NAMES); ++i) {
    if (!scan_accept_keyword(s, NAMES[i])) continue;
    *stored = NAMES[i][0] == 'u' ? HLO_U8 : HLO_S8;
    return i < 2 ? 2 : 4;
  }
  return 0;
}

static MlirType parse_tensor(Scanner *s, const char *place) {
  HloShape shape = {0};
  while (isdigit((unsigned char)*scan_peek(s)) || *scan_peek(s) == '?') {
    dims_push(&shape.dims, scan_accept(s, "?") ? MLIR_UNKNOWN_SIZE : scan_integer(s));
    scan_expect(s, "x");
  }
  if (scan_accept(s, "*")) scan_fail(s, place, "a tensor must have a rank");
  MlirType type = {.shape = shape};
  if (scan_accept(s, "!quant.uniform<")) {
    type.quantisation = parse_quantisation(s, shape.dims);
    type.shape.type = type.quantisation->stored;
    if (type.quantisation->bits < 8) type.narrow_bits = type.quantisation->bits;
  } else if ((type.small_float = mlir_accept_small_float(s)) != NULL) {
    type.shape.type = HLO_F16;
  } else if ((type.narrow_bits = accept_narrow_integer(s, &type.shape.type)) == 0) {
    type.shape.type = parse_element_type(s);
  }
  scan_expect(s, ">");
  const char *fault = mlir_shape_fault(s->arena, type.shape);
  if (fault != NULL) scan_fail(s, place, "%s", fault);
  return type;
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
