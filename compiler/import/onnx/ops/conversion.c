#include "compiler/import/onnx/ops/conversion.h"

#include <float.h>
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/math/float_format.h"

static const MathSmallFloat FORMATS[] = {
    [ONNX_FLOAT8E4M3FN] = {4, 3, 7, MATH_NAN_IS_HIGHEST},
    [ONNX_FLOAT8E4M3FNUZ] = {4, 3, 8, MATH_NAN_IS_NEGATIVE_ZERO},
    [ONNX_FLOAT8E5M2] = {5, 2, 15, MATH_LIKE_IEEE},
    [ONNX_FLOAT8E5M2FNUZ] = {5, 2, 16, MATH_NAN_IS_NEGATIVE_ZERO},
    [ONNX_FLOAT4E2M1] = {2, 1, 1, MATH_ALL_FINITE},
    [ONNX_FLOAT6E2M3] = {2, 3, 1, MATH_ALL_FINITE},
    [ONNX_FLOAT6E3M2] = {3, 2, 3, MATH_ALL_FINITE},
};

// float8e8m0 is the exponent of an f32, except that 0 is a power of two as well.
enum { EXPONENT_NAN = 255 };

static Hlo *decode_exponent(HloBuilder *b, Hlo *codes) {
  Hlo *bits =
      hlo_binary_int(b, HLO_SHIFT_LEFT, hlo_convert(b, codes, HLO_U32), hlo_fraction_bits(HLO_F32));
  Hlo *x = hlo_bitcast_convert(b, bits, HLO_F32);
  x = hlo_except(b, x, hlo_compare_to(b, HLO_EQ, codes, 0), FLT_MIN / 2.0);
  return hlo_except(b, x, hlo_compare_to(b, HLO_EQ, codes, EXPONENT_NAN), NAN);
}

static Hlo *encode_exponent(HloBuilder *b, Hlo *x, bool saturates, OnnxRounding rounding) {
  x = hlo_abs(b, hlo_convert(b, x, HLO_F64));
  int fraction_bits = hlo_fraction_bits(HLO_F64);
  int64_t one = INT64_C(1) << fraction_bits;
  const int64_t nudges[] = {[ONNX_ROUND_UP] = one - 1, [ONNX_ROUND_NEAREST] = one / 2};
  Hlo *bits = hlo_binary_int(b, HLO_ADD, hlo_bits(b, x, HLO_KIND_UNSIGNED), nudges[rounding]);
  Hlo *exponent = hlo_binary_int(b, HLO_SHIFT_RIGHT_LOGICAL, bits, fraction_bits);
  exponent = hlo_offset(b, hlo_convert(b, exponent, HLO_S32), FLT_MAX_EXP - DBL_MAX_EXP);
  Hlo *code =
      hlo_binary_int(b, HLO_MINIMUM, hlo_binary_int(b, HLO_MAXIMUM, exponent, 0), EXPONENT_NAN - 1);
  Hlo *is_nan = saturates ? hlo_is_nan(b, x) : hlo_compare(b, HLO_NE, code, exponent);
  return hlo_convert(b, hlo_except(b, code, is_nan, EXPONENT_NAN), HLO_U8);
}

static Hlo *encode_narrow_integer(HloBuilder *b, Hlo *x, OnnxType type) {
  HloType storage = onnx_type_storage(type);
  bool is_float = hlo_type_is(hlo_type(x), HLO_KIND_FLOAT);
  if (is_float) x = hlo_convert(b, x, HLO_S32);
  int spare = 8 - onnx_type_bits(type);
  HloOpcode back = storage == HLO_S8 ? HLO_SHIFT_RIGHT_ARITHMETIC : HLO_SHIFT_RIGHT_LOGICAL;
  Hlo *high = hlo_binary_int(b, HLO_SHIFT_LEFT, hlo_convert(b, x, storage), spare);
  Hlo *wrapped = hlo_binary_int(b, back, high, spare);
  if (!is_float) return wrapped;
  // The specification leaves a float that is out of range open, and ONNX's own tests make it 0.
  return hlo_keep_where(b, hlo_compare(b, HLO_EQ, hlo_convert(b, wrapped, HLO_S32), x), wrapped);
}

Hlo *onnx_decode(HloBuilder *b, Hlo *x, OnnxType type) {
  if (type == ONNX_FLOAT8E8M0) return decode_exponent(b, x);
  return onnx_type_is_narrow_float(type) ? math_decode_small_float(b, x, FORMATS[type]) : x;
}

Hlo *onnx_encode(HloBuilder *b, Hlo *x, OnnxType type, bool saturates, OnnxRounding rounding) {
  if (!onnx_type_is_narrow(type)) return hlo_convert(b, x, onnx_type_storage(type));
  if (!onnx_type_is_narrow_float(type)) return encode_narrow_integer(b, x, type);
  if (type == ONNX_FLOAT8E8M0) return encode_exponent(b, x, saturates, rounding);
  if (hlo_type(x) != HLO_F64) x = hlo_convert(b, x, HLO_F32);
  return math_encode_small_float(b, x, FORMATS[type], saturates);
}
