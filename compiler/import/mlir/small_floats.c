#include "compiler/import/mlir/small_floats.h"

#include <math.h>

const MathSmallFloat *mlir_accept_small_float(Scanner *s) {
  static const struct {
    const char *name;
    MathSmallFloat format;
  } TYPES[] = {
      {"f4E2M1FN", {2, 1, 1, MATH_ALL_FINITE}},
      {"f6E2M3FN", {2, 3, 1, MATH_ALL_FINITE}},
      {"f6E3M2FN", {3, 2, 3, MATH_ALL_FINITE}},
      {"f8E3M4", {3, 4, 3, MATH_LIKE_IEEE}},
      {"f8E4M3", {4, 3, 7, MATH_LIKE_IEEE}},
      {"f8E4M3B11FNUZ", {4, 3, 11, MATH_NAN_IS_NEGATIVE_ZERO}},
      {"f8E4M3FN", {4, 3, 7, MATH_NAN_IS_HIGHEST}},
      {"f8E4M3FNUZ", {4, 3, 8, MATH_NAN_IS_NEGATIVE_ZERO}},
      {"f8E5M2", {5, 2, 15, MATH_LIKE_IEEE}},
      {"f8E5M2FNUZ", {5, 2, 16, MATH_NAN_IS_NEGATIVE_ZERO}},
  };
  for (int i = 0; i < COUNT_OF(TYPES); ++i) {
    if (scan_accept_keyword(s, TYPES[i].name)) return &TYPES[i].format;
  }
  return NULL;
}

double mlir_small_float_value(const MathSmallFloat *format, uint8_t code) {
  const int one = 1 << format->fraction_bits, sign = one << format->exponent_bits;
  const int size = code % sign, exponent = size / one, fraction = size % one;
  double value = ldexp(exponent == 0 ? 2 * fraction : one + fraction,
                       exponent - format->bias - format->fraction_bits);
  if (format->specials == MATH_LIKE_IEEE && size >= sign - one) value = fraction ? NAN : INFINITY;
  if (format->specials == MATH_NAN_IS_HIGHEST && size == sign - 1) value = NAN;
  if (format->specials == MATH_NAN_IS_NEGATIVE_ZERO && code == sign) value = NAN;
  return code & sign ? -value : value;
}

HloLiteral *mlir_decode_small_floats(const MathSmallFloat *format, HloLiteral *codes) {
  if (codes == NULL) return NULL;
  HloLiteral *values = hlo_literal_new(HLO_F16, codes->shape.dims);
  const uint8_t *bytes = codes->data;
  for (int64_t i = 0, count = dims_product(codes->shape.dims); i < count; ++i)
    hlo_literal_set_double(values, i, mlir_small_float_value(format, bytes[i]));
  hlo_literal_release(codes);
  return values;
}
