#include "compiler/import/math/high_product.h"

#include "compiler/hlo/formula.h"

static Hlo *upper(HloBuilder *b, Hlo *x) {
  const bool is_signed = hlo_type_is(hlo_type(x), HLO_KIND_SIGNED);
  return hlo_binary_int(b, is_signed ? HLO_SHIFT_RIGHT_ARITHMETIC : HLO_SHIFT_RIGHT_LOGICAL, x, 32);
}

static Hlo *lower(HloBuilder *b, Hlo *x) { return hlo_binary_int(b, HLO_AND, x, UINT32_MAX); }

// Long multiplication in digits of 32 bits, of which only the upper has a sign.
static Hlo *high_product_of_64_bits(HloBuilder *b, Hlo *x, Hlo *y) {
  Hlo *x0 = lower(b, x), *x1 = upper(b, x), *y0 = lower(b, y), *y1 = upper(b, y);
  Hlo *carry = hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, hlo_mul(b, x0, y0), 32);
  Hlo *first = hlo_add(b, hlo_mul(b, x1, y0), carry);
  Hlo *second = hlo_mul(b, x0, y1);
  second = hlo_add(b, second, lower(b, first));
  Hlo *sum = hlo_mul(b, x1, y1);
  sum = hlo_add(b, sum, upper(b, first));
  return hlo_add(b, sum, upper(b, second));
}

Hlo *math_high_product(HloBuilder *b, Hlo *x, Hlo *y) {
  const HloType type = hlo_type(x);
  const int bytes = hlo_type_bytes(type);
  if (bytes == 8) return high_product_of_64_bits(b, x, y);
  const HloType wide = hlo_type_of(
      hlo_type_is(type, HLO_KIND_SIGNED) ? HLO_KIND_SIGNED : HLO_KIND_UNSIGNED, 2 * bytes);
  x = hlo_convert(b, x, wide);
  Hlo *product = hlo_mul(b, x, hlo_convert(b, y, wide));
  return hlo_convert(b, hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, product, INT64_C(8) * bytes),
                     type);
}
