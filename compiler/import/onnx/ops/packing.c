// Pack and Unpack. A row of codes is cut into groups, each group is read as one number in some
// radix, and those numbers' bits are laid end to end in words. Everything goes least first.
#include <inttypes.h>

#include "compiler/import/nn/window.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"
#include "compiler/support/integer.h"

// So many digits in that radix make a number.
typedef struct Numeral {
  int64_t radix, digits;
} Numeral;

typedef struct Packing {
  Numeral group, group_bits, word_bits;
} Packing;

static Packing read_packing(OnnxOp *op, HloType word) {
  HloBuilder *b = op->builder;
  bool has_bits = onnx_has_attr(op, "bits");
  nn_check(b, onnx_has_attr(op, "radix") != has_bits && onnx_has_attr(op, "group_size") != has_bits,
           "it needs either 'bits', or 'radix' and 'group_size'");
  nn_check(b, word == HLO_U8 || word == HLO_U32, "the words must be uint8 or uint32");
  int64_t bits = onnx_attr_int(op, "bits", 1);
  if (!nn_check(b, bits >= 1 && bits <= 8, "'bits' must be from 1 to 8")) bits = 1;
  Numeral group = {onnx_attr_int(op, "radix", 1 << bits), onnx_attr_int(op, "group_size", 1)};
  nn_check(b, group.radix >= 2 && group.radix <= 256 && group.digits >= 1,
           "'radix' must be from 2 to 256, and 'group_size' positive");
  int64_t values = 1, width = 0;
  for (int64_t i = 0; i < group.digits && !hlo_failed(b); i++) {
    nn_check(b, !__builtin_mul_overflow(values, group.radix, &values),
             "a group is too large for int64");
  }
  while (!hlo_failed(b) && (values - 1) >> width) width++;
  return (Packing){group, {2, width}, {2, INT64_C(8) * hlo_type_bytes(word)}};
}

static Hlo *place_values(HloBuilder *b, Numeral numeral) {
  HloLiteral *places = hlo_literal_new(HLO_S64, DIMS(numeral.digits));
  for (int64_t i = 0; i < numeral.digits; i++) {
    hlo_literal_set_int(places, i, i == 0 ? 1 : hlo_literal_get_int(places, i - 1) * numeral.radix);
  }
  return hlo_constant(b, places);
}

// Both work on the rows of an s64 matrix. Missing digits at the end are zeros.
static Hlo *join_digits(HloBuilder *b, Hlo *x, Numeral numeral) {
  int64_t count = ceil_div(hlo_dim(x, 1), numeral.digits);
  x = hlo_pad_in_dim(b, x, hlo_scalar_like(b, x, 0), 1, 0, count * numeral.digits - hlo_dim(x, 1));
  x = hlo_reshape(b, x, DIMS(hlo_dim(x, 0), count, numeral.digits));
  return hlo_reduce_with(b, HLO_ADD, hlo_mul(b, x, place_values(b, numeral)), DIMS(2));
}

static Hlo *split_digits(HloBuilder *b, Hlo *x, Numeral numeral) {
  int64_t rows = hlo_dim(x, 0), count = hlo_dim(x, 1);
  x = hlo_reshape(b, x, DIMS(rows, count, 1));
  x = hlo_binary_int(b, HLO_REMAINDER, hlo_div(b, x, place_values(b, numeral)), numeral.radix);
  return hlo_reshape(b, x, DIMS(rows, count * numeral.digits));
}

// Input 0 as a matrix with a row for each sequence along the axis.
typedef struct Rows {
  Hlo *matrix;
  Dims order, batch;
  int axis;
} Rows;

static Rows read_rows(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  int axis = onnx_axis(op, onnx_attr_int(op, "axis", -1), hlo_rank(x));
  Rows rows = {.order = nn_channels_last_order(hlo_rank(x), axis), .axis = axis};
  x = hlo_convert(b, hlo_transpose(b, x, rows.order), HLO_S64);
  rows.batch = dims_slice(hlo_dims(x), 0, hlo_rank(x) - 1);
  rows.matrix = hlo_reshape(b, x, DIMS(dims_product(rows.batch), hlo_dim(x, -1)));
  return rows;
}

static Hlo *from_rows(HloBuilder *b, const Rows *rows, Hlo *matrix, HloType type) {
  Dims dims = dims_concat(rows->batch, DIMS(hlo_dim(matrix, 1)));
  return hlo_transpose(b, hlo_reshape(b, hlo_convert(b, matrix, type), dims),
                       dims_inverse(rows->order));
}

static void lower_pack(OnnxOp *op) {
  HloBuilder *b = op->builder;
  HloType word = onnx_attr_plain_type(op, "output_type", HLO_U8);
  Packing packing = read_packing(op, word);
  Rows rows = read_rows(op);
  if (!nn_check(b, onnx_input_type(op, 0) == ONNX_UINT8, "the codes must be uint8")) return;
  Hlo *bits = split_digits(b, join_digits(b, rows.matrix, packing.group), packing.group_bits);
  onnx_set_output(op, 0, from_rows(b, &rows, join_digits(b, bits, packing.word_bits), word));
}

static void check_count(HloBuilder *b, const Packing *packing, int64_t count, int64_t words) {
  int64_t bits = ceil_div(count, packing->group.digits) * packing->group_bits.digits;
  int64_t needed = ceil_div(bits, packing->word_bits.digits);
  nn_check(b, words == needed, "%" PRId64 " codes take %" PRId64 " words, not %" PRId64, count,
           needed, words);
}

// A count that depends on data gives all the codes that the words have room for, padded.
static void lower_unpack(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Packing packing = read_packing(op, hlo_type(onnx_input(op, 0)));
  Rows rows = read_rows(op);
  if (hlo_failed(b)) return;
  if (onnx_try_constant_input(op, 1)) {
    check_count(b, &packing, onnx_size_input(op, 1), hlo_dim(rows.matrix, 1));
  }
  Hlo *bits = split_digits(b, rows.matrix, packing.word_bits);
  bits = hlo_slice_in_dim(b, bits, 1, 0,
                          hlo_dim(bits, 1) - hlo_dim(bits, 1) % packing.group_bits.digits);
  Hlo *codes = split_digits(b, join_digits(b, bits, packing.group_bits), packing.group);
  Hlo *count = hlo_binary_int(b, HLO_MAXIMUM, onnx_scalar_input(op, 1), 0);
  count = hlo_binary_int(b, HLO_MINIMUM, count, hlo_dim(codes, 1));
  onnx_set_leading_output(op, 0, from_rows(b, &rows, codes, HLO_U8), rows.axis, count);
}

static const OnnxLowering LOWERINGS[] = {
    {"Pack", lower_pack, .since = 29, .inputs = {1, 1},
     .attributes = "axis bits group_size output_type radix"},
    {"Unpack", lower_unpack, .since = 29, .inputs = {2, 2},
     .attributes = "axis bits group_size radix"},
};

const OnnxFamily onnx_packing_family = {"Bit packing", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
