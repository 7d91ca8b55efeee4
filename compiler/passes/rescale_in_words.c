// A rescale by constants, for a CPU without vectors. It gives the same bits in five instructions or
// so, since the mantissa is known to be normalised and the exponent not to be positive:
//
//   high   = (x * m + 2^30) >> 31 = x + ((x * (2m - 2^32) + 2^31) >> 32), a product's high word
//   result = (((high - (high < 0)) >> (-e - 1)) + 1) >> 1, which cannot overflow
//
// It must follow the last folding of constants, which would store them widened.
#include "compiler/hlo/formula.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

enum { LEAST_MANTISSA = 1 << 30, MOST_SHIFT = 31 };

static const Hlo *constant_under(const Hlo *x) {
  return x->opcode == HLO_BROADCAST ? x->operands[0] : x;
}

static bool are_alike(const Hlo *x, const Hlo *y) {
  return x->opcode == y->opcode && dims_equal(x->dimensions, y->dimensions) &&
         dims_equal(hlo_dims(constant_under(x)), hlo_dims(constant_under(y)));
}

// Of the two, one that has an element wherever either has. Null if neither does.
static const Hlo *finer_of(const Hlo *x, const Hlo *y) {
  if (hlo_rank(constant_under(x)) == 0) return y;
  return hlo_rank(constant_under(y)) == 0 || are_alike(x, y) ? x : NULL;
}

static int64_t element_of(const Hlo *x, int64_t i) {
  x = constant_under(x);
  return hlo_literal_get_int(x->attributes.literal, hlo_rank(x) == 0 ? 0 : i);
}

static Hlo *spread_like(HloBuilder *b, HloLiteral *literal, const Hlo *like) {
  Hlo *x = hlo_constant(b, hlo_literal_retain(literal));
  return like->opcode == HLO_BROADCAST ? hlo_broadcast(b, x, hlo_dims(like), like->dimensions) : x;
}

static Hlo *shifted(HloBuilder *b, Hlo *x, int count) {
  return hlo_binary_int(b, HLO_SHIFT_RIGHT_ARITHMETIC, x, count);
}

static Hlo *high_word(HloBuilder *b, Hlo *x, Hlo *factor) {
  Hlo *product = hlo_mul(b, hlo_convert(b, x, HLO_S64), hlo_convert(b, factor, HLO_S64));
  product = hlo_binary_int(b, HLO_ADD, product, INT64_C(1) << 31);
  return hlo_add(b, x, hlo_convert(b, shifted(b, product, 32), HLO_S32));
}

// The mask spares the test for a count that is too large.
static Hlo *rounding_shift(HloBuilder *b, Hlo *x, Hlo *count_less_one) {
  Hlo *count = hlo_binary_int(b, HLO_AND, hlo_convert(b, count_less_one, HLO_S32), MOST_SHIFT);
  x = hlo_binary(b, HLO_SHIFT_RIGHT_ARITHMETIC, hlo_add(b, x, shifted(b, x, MOST_SHIFT)), count);
  return shifted(b, hlo_binary_int(b, HLO_ADD, x, 1), 1);
}

static Hlo *rewrite(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_RESCALE) return NULL;
  const Hlo *mantissas = x->operands[1], *exponents = x->operands[2];
  if (!is_broadcast_constant(mantissas) || !is_broadcast_constant(exponents)) return NULL;
  const Hlo *like = finer_of(mantissas, exponents);
  if (like == NULL) return NULL;
  HloBuilder *b = rewriter->builder;
  const Dims dims = hlo_dims(constant_under(like));
  HloLiteral *factors = hlo_literal_release_with(b->arena, hlo_literal_new(HLO_S32, dims));
  HloLiteral *counts = hlo_literal_release_with(b->arena, hlo_literal_new(HLO_U8, dims));
  const bool shifts = !is_splat_of(exponents, 0);
  for (int64_t i = 0; i < dims_product(dims); i++) {
    int64_t mantissa = element_of(mantissas, i), count = -element_of(exponents, i) - 1;
    if (mantissa == 0 && shifts) {
      mantissa = LEAST_MANTISSA;
      count = MOST_SHIFT;  // Which leaves nothing.
    } else if (mantissa < LEAST_MANTISSA || (shifts && (count < 0 || count >= MOST_SHIFT))) {
      return NULL;
    }
    hlo_literal_set_int(factors, i, 2 * mantissa - (INT64_C(1) << 32));
    hlo_literal_set_int(counts, i, count);
  }
  Hlo *high = high_word(b, x->operands[0], spread_like(b, factors, like));
  return shifts ? rounding_shift(b, high, spread_like(b, counts, like)) : high;
}

bool rescale_in_words(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return device_is_microcontroller(device) &&
         hlo_rewrite_module(module, rewrite, NULL, diagnostics);
}
