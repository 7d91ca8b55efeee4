// Every format is decoded for all blocks at once: each value here is [blocks, something].
#include "compiler/import/nn/packed_blocks.h"

#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"

static Hlo *low_bits(HloBuilder *b, Hlo *x, int bits) {
  return hlo_binary_int(b, HLO_AND, x, (1 << bits) - 1);
}
static Hlo *shift_down(HloBuilder *b, Hlo *x, int bits) {
  return hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, x, bits);
}
static Hlo *shift_up(HloBuilder *b, Hlo *x, int bits) {
  return hlo_binary_int(b, HLO_SHIFT_LEFT, x, bits);
}

Hlo *nn_unpack_codes(HloBuilder *b, Hlo *bytes, int bits, int64_t run) {
  int64_t rows = hlo_dim(bytes, 0), width = hlo_dim(bytes, 1);
  Dims dims = DIMS(rows, width / run, 8 / bits, run);
  Hlo *words = hlo_convert(b, hlo_reshape(b, bytes, DIMS(rows, width / run, 1, run)), HLO_S32);
  Hlo *shifts = hlo_binary_int(b, HLO_MULTIPLY, hlo_iota(b, HLO_S32, dims, 2), bits);
  Hlo *codes = low_bits(b, hlo_binary(b, HLO_SHIFT_RIGHT_LOGICAL, words, shifts), bits);
  return hlo_reshape(b, codes, DIMS(rows, width * (8 / bits)));
}

typedef struct Blocks {
  HloBuilder *b;
  Hlo *bytes;
} Blocks;

static Hlo *bytes_at(Blocks k, int offset, int count) {
  return hlo_slice_in_dim(k.b, k.bytes, 1, offset, offset + count);
}

static Hlo *codes_at(Blocks k, int offset, int count, int bits, int run) {
  return nn_unpack_codes(k.b, bytes_at(k, offset, count), bits, run);
}

static Hlo *unsigned_at(Blocks k, int offset, int count) {
  return hlo_convert(k.b, bytes_at(k, offset, count), HLO_S32);
}

static Hlo *signed_at(Blocks k, int offset, int count) {
  return hlo_bitcast_convert(k.b, bytes_at(k, offset, count), HLO_S8);
}

// `high` goes above the first `bits` bits.
static Hlo *join(Blocks k, Hlo *low, int bits, Hlo *high) {
  return hlo_or(k.b, low, shift_up(k.b, high, bits));
}

static Hlo *word_at(Blocks k, int offset) {
  return join(k, unsigned_at(k, offset, 1), 8, unsigned_at(k, offset + 1, 1));
}

static Hlo *half_at(Blocks k, int offset) {
  Hlo *bits = hlo_convert(k.b, word_at(k, offset), HLO_U16);
  return hlo_widen(k.b, hlo_bitcast_convert(k.b, bits, HLO_F16));
}

// Each of `scales` applies to an equal share of x's columns.
static Hlo *by_group(Blocks k, HloOpcode opcode, Hlo *x, Hlo *scales) {
  if (hlo_failed(k.b)) return x;
  Dims dims = hlo_dims(x),
       grouped = dims_concat(hlo_dims(scales), DIMS(dims.at[1] / hlo_dim(scales, 1)));
  x = hlo_reshape(k.b, hlo_convert(k.b, x, HLO_F32), grouped);
  return hlo_reshape(
      k.b, hlo_binary(k.b, opcode, x, hlo_broadcast(k.b, scales, grouped, DIMS(0, 1))), dims);
}

static Hlo *scaled(Blocks k, Hlo *x, Hlo *scales) { return by_group(k, HLO_MULTIPLY, x, scales); }
static Hlo *less(Blocks k, Hlo *codes, int zero) { return hlo_offset(k.b, codes, -zero); }

static Hlo *look_up(Blocks k, const int8_t *table, Hlo *codes) {
  return hlo_take(k.b, hlo_constant(k.b, hlo_literal_from(HLO_S8, DIMS(16), table)), codes, 0);
}

static const int8_t NON_LINEAR[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                    1,    13,   25,  38,  53,  69,  89,  113};
static const int8_t TWICE_FP4[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

static Hlo *five_bits_at(Blocks k, int offset) {
  return join(k, codes_at(k, offset + 4, 16, 4, 16), 4, codes_at(k, offset, 4, 1, 1));
}

static Hlo *with_scale(Blocks k, Hlo *codes) { return scaled(k, codes, half_at(k, 0)); }
static Hlo *with_scale_and_least(Blocks k, Hlo *codes) {
  return by_group(k, HLO_ADD, with_scale(k, codes), half_at(k, 2));
}

static Hlo *q1_0(Blocks k) {
  return with_scale(k, less(k, shift_up(k.b, codes_at(k, 2, 16, 1, 1), 1), 1));
}
static Hlo *q2_0(Blocks k) { return with_scale(k, less(k, codes_at(k, 2, 16, 2, 1), 1)); }
static Hlo *q4_0(Blocks k) { return with_scale(k, less(k, codes_at(k, 2, 16, 4, 16), 8)); }
static Hlo *q4_1(Blocks k) { return with_scale_and_least(k, codes_at(k, 4, 16, 4, 16)); }
static Hlo *q5_0(Blocks k) { return with_scale(k, less(k, five_bits_at(k, 2), 16)); }
static Hlo *q5_1(Blocks k) { return with_scale_and_least(k, five_bits_at(k, 4)); }
static Hlo *q8_0(Blocks k) { return with_scale(k, signed_at(k, 2, 32)); }
static Hlo *q8_1(Blocks k) { return with_scale(k, signed_at(k, 4, 32)); }
static Hlo *iq4_nl(Blocks k) {
  return with_scale(k, look_up(k, NON_LINEAR, codes_at(k, 2, 16, 4, 16)));
}

static Hlo *q8_k(Blocks k) {
  Hlo *scale = hlo_bitcast_convert(k.b, join(k, word_at(k, 0), 16, word_at(k, 2)), HLO_F32);
  return scaled(k, signed_at(k, 4, 256), scale);
}

// The groups' scales, and their offsets, are multiples of two halves that lie side by side.
static Hlo *with_two_levels(Blocks k, Hlo *codes, Hlo *scales, Hlo *offsets, int halves) {
  Hlo *x = scaled(k, codes, scaled(k, scales, half_at(k, halves)));
  return by_group(k, HLO_SUBTRACT, x, scaled(k, offsets, half_at(k, halves + 2)));
}

static Hlo *q2_k(Blocks k) {
  Hlo *pairs = unsigned_at(k, 0, 16);
  return with_two_levels(k, codes_at(k, 16, 64, 2, 32), low_bits(k.b, pairs, 4),
                         shift_down(k.b, pairs, 4), 80);
}

static Hlo *q3_k(Blocks k) {
  Hlo *codes = less(k, join(k, codes_at(k, 32, 64, 2, 32), 2, codes_at(k, 0, 32, 1, 32)), 4);
  Hlo *scales = less(k, join(k, codes_at(k, 96, 8, 4, 8), 4, codes_at(k, 104, 4, 2, 4)), 32);
  return scaled(k, codes, scaled(k, scales, half_at(k, 108)));
}

// Eight numbers of six bits. The first four have bytes of their own, whose top bits go to the rest.
static Hlo *six_bits_at(Blocks k, int offset, Hlo *nibbles) {
  Hlo *own = unsigned_at(k, offset, 4);
  return hlo_concatenate(
      k.b, HLO_LIST(low_bits(k.b, own, 6), join(k, nibbles, 4, shift_down(k.b, own, 6))), 1);
}

static Hlo *with_six_bit_levels(Blocks k, Hlo *codes) {
  Hlo *shared = unsigned_at(k, 12, 4);
  return with_two_levels(k, codes, six_bits_at(k, 4, low_bits(k.b, shared, 4)),
                         six_bits_at(k, 8, shift_down(k.b, shared, 4)), 0);
}

static Hlo *q4_k(Blocks k) { return with_six_bit_levels(k, codes_at(k, 16, 128, 4, 32)); }
static Hlo *q5_k(Blocks k) {
  return with_six_bit_levels(k,
                             join(k, codes_at(k, 48, 128, 4, 32), 4, codes_at(k, 16, 32, 1, 32)));
}

static Hlo *q6_k(Blocks k) {
  Hlo *codes = less(k, join(k, codes_at(k, 0, 128, 4, 64), 4, codes_at(k, 128, 64, 2, 32)), 32);
  return scaled(k, codes, scaled(k, signed_at(k, 192, 16), half_at(k, 208)));
}

static Hlo *iq4_xs(Blocks k) {
  Hlo *scales = less(k, join(k, codes_at(k, 4, 4, 4, 1), 4, codes_at(k, 2, 2, 2, 1)), 32);
  return scaled(k, look_up(k, NON_LINEAR, codes_at(k, 8, 128, 4, 16)), with_scale(k, scales));
}

// A byte is a fraction of 256, whose leading digits in base 3 are the codes.
static Hlo *ternary_digits_at(Blocks k, int offset, int count, int digits) {
  int64_t blocks = hlo_dim(k.bytes, 0);
  Hlo *powers = hlo_int_vector(k.b, HLO_S32, dims_slice(DIMS(1, 3, 9, 27, 81), 0, digits));
  Hlo *x = hlo_reshape(k.b, unsigned_at(k, offset, count), DIMS(blocks, 1, count));
  x = low_bits(k.b, hlo_mul(k.b, x, hlo_reshape(k.b, powers, DIMS(digits, 1))), 8);
  return hlo_reshape(k.b, shift_down(k.b, hlo_scale(k.b, x, 3), 8), DIMS(blocks, digits * count));
}

static Hlo *tq1_0(Blocks k) {
  Hlo *parts[3];
  parts[0] = ternary_digits_at(k, 0, 32, 5);
  parts[1] = ternary_digits_at(k, 32, 16, 5);
  parts[2] = ternary_digits_at(k, 48, 4, 4);
  return scaled(k, less(k, hlo_concatenate(k.b, parts, 3, 1), 1), half_at(k, 52));
}

static Hlo *tq2_0(Blocks k) {
  return scaled(k, less(k, codes_at(k, 0, 64, 2, 32), 1), half_at(k, 64));
}

// The scale is 2 ^ (e - 128), which for the two least exponents is a denormal.
static Hlo *mxfp4(Blocks k) {
  HloBuilder *b = k.b;
  Hlo *e = unsigned_at(k, 0, 1), *denormal = shift_up(b, hlo_offset(b, e, 1), 21);
  Hlo *bits =
      hlo_select(b, hlo_compare_to(b, HLO_LT, e, 2), denormal, shift_up(b, less(k, e, 1), 23));
  return scaled(k, look_up(k, TWICE_FP4, codes_at(k, 1, 16, 4, 16)),
                hlo_bitcast_convert(b, bits, HLO_F32));
}

// The scales are unsigned floats with four bits of exponent and three of fraction, and NaN is zero.
// Moved up to make an f16, each is 2 ^ -8 of its value, and half of that value is wanted.
static Hlo *nvfp4(Blocks k) {
  HloBuilder *b = k.b;
  Hlo *e = unsigned_at(k, 0, 4);
  e = low_bits(b, hlo_keep_where(b, hlo_compare_to(b, HLO_NE, e, 127), e), 7);
  Hlo *scales =
      hlo_widen(b, hlo_bitcast_convert(b, hlo_convert(b, shift_up(b, e, 7), HLO_U16), HLO_F16));
  return scaled(k, look_up(k, TWICE_FP4, codes_at(k, 4, 32, 4, 8)), hlo_scale(b, scales, 128));
}

static const struct {
  const char *name;
  int64_t elements, bytes;
  Hlo *(*decode)(Blocks k);
} FORMATS[] = {
    {"q1_0", 128, 18, q1_0},      {"q2_0", 64, 18, q2_0},    {"q4_0", 32, 18, q4_0},
    {"q4_1", 32, 20, q4_1},       {"q5_0", 32, 22, q5_0},    {"q5_1", 32, 24, q5_1},
    {"q8_0", 32, 34, q8_0},       {"q8_1", 32, 36, q8_1},    {"q2_k", 256, 84, q2_k},
    {"q3_k", 256, 110, q3_k},     {"q4_k", 256, 144, q4_k},  {"q5_k", 256, 176, q5_k},
    {"q6_k", 256, 210, q6_k},     {"q8_k", 256, 292, q8_k},  {"iq4_nl", 32, 18, iq4_nl},
    {"iq4_xs", 256, 136, iq4_xs}, {"tq1_0", 256, 54, tq1_0}, {"tq2_0", 256, 66, tq2_0},
    {"mxfp4", 32, 17, mxfp4},     {"nvfp4", 64, 36, nvfp4},
};

Hlo *nn_decode_gguf_blocks(HloBuilder *b, const char *format, Hlo *bytes, Dims dims) {
  int i = 0;
  while (i < COUNT_OF(FORMATS) && strcmp(format, FORMATS[i].name) != 0) i++;
  if (i == COUNT_OF(FORMATS)) return hlo_fail(b, "the format '%s' is not supported", format);
  Hlo *zeros = hlo_full(b, HLO_F32, dims, 0);
  nn_check(b, hlo_type(bytes) == HLO_U8, "the input must hold bytes");
  nn_check(b, hlo_dim(zeros, -1) % FORMATS[i].elements == 0,
           "the last dimension must be a multiple of %lld", (long long)FORMATS[i].elements);
  int64_t blocks = hlo_element_count(zeros) / FORMATS[i].elements;
  if (!nn_check_dims(b, "the input", bytes, DIMS(blocks * FORMATS[i].bytes)) || blocks == 0)
    return zeros;
  return hlo_reshape(
      b, FORMATS[i].decode((Blocks){b, hlo_reshape(b, bytes, DIMS(blocks, FORMATS[i].bytes))}),
      dims);
}
