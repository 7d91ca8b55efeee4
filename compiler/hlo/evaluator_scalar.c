// The meaning of each elementwise operation on one element.
#include <math.h>
#include <string.h>

#include "compiler/hlo/evaluator_internal.h"

static Scalar of_signed(int64_t x) { return (Scalar){.as_signed = x}; }
static Scalar of_unsigned(uint64_t x) { return (Scalar){.as_unsigned = x}; }
static Scalar of_real(double x) { return (Scalar){.as_real = x}; }
static Scalar of_complex(double complex x) { return (Scalar){.as_complex = x}; }

// re + im * I would turn an infinite part into NaN.
static Scalar of_parts(double re, double im) {
  Scalar x;
  memcpy(&x.as_complex, (double[]){re, im}, sizeof(x.as_complex));
  return x;
}

Scalar scalar_load(const HloLiteral *literal, int64_t position) {
  const void *data = literal->data;
  switch (literal->shape.type) {
    case HLO_F32:
      return of_real(((const float *)data)[position]);
    case HLO_F64:
      return of_real(((const double *)data)[position]);
    case HLO_C64:
      return of_complex(((const float complex *)data)[position]);
    case HLO_C128:
      return of_complex(((const double complex *)data)[position]);
    case HLO_F16:
    case HLO_BF16:
      return of_real(hlo_literal_get_double(literal, position));
    default:
      return of_signed(hlo_literal_get_int(literal, position));
  }
}

void scalar_store(HloLiteral *literal, int64_t position, Scalar value) {
  void *data = literal->data;
  switch (literal->shape.type) {
    case HLO_F16:
      ((uint16_t *)data)[position] = f16_from_float((float)value.as_real);
      break;
    case HLO_BF16:
      ((uint16_t *)data)[position] = bf16_from_float((float)value.as_real);
      break;
    case HLO_F32:
      ((float *)data)[position] = (float)value.as_real;
      break;
    case HLO_F64:
      ((double *)data)[position] = value.as_real;
      break;
    case HLO_C64:
      ((float complex *)data)[position] = (float complex)value.as_complex;
      break;
    case HLO_C128:
      ((double complex *)data)[position] = value.as_complex;
      break;
    default:
      hlo_literal_set_int(literal, position, value.as_signed);
  }
}

static int bit_width(HloType type) { return 8 * hlo_type_bytes(type); }
static uint64_t bit_mask(HloType type) { return UINT64_MAX >> (64 - bit_width(type)); }

static Scalar saturate(double x, HloType type) {
  if (isnan(x)) return of_signed(0);
  if (hlo_type_is(type, HLO_KIND_UNSIGNED)) {
    if (x >= ldexp(1, bit_width(type))) return of_unsigned(bit_mask(type));
    return of_unsigned(x <= 0 ? 0 : (uint64_t)x);
  }
  double limit = ldexp(1, bit_width(type) - 1);
  if (x >= limit) return of_unsigned(bit_mask(type) >> 1);
  return of_signed((int64_t)(x < -limit ? -limit : x));
}

// Going through double would round a 64-bit integer twice.
static double integer_to_real(Scalar x, HloType from, HloType to) {
  bool is_signed = hlo_type_is(from, HLO_KIND_SIGNED);
  if (hlo_type_component(to) == HLO_F64) {
    return is_signed ? (double)x.as_signed : (double)x.as_unsigned;
  }
  return is_signed ? (float)x.as_signed : (float)x.as_unsigned;
}

Scalar scalar_convert(Scalar x, HloType from, HloType to) {
  double real;
  if (hlo_type_is(from, HLO_KIND_BITS)) {
    if (hlo_type_is(to, HLO_KIND_BITS)) return x;
    real = integer_to_real(x, from, to);
  } else if (hlo_type_is(from, HLO_KIND_COMPLEX)) {
    if (hlo_type_is(to, HLO_KIND_COMPLEX)) return x;
    real = creal(x.as_complex);
  } else {
    real = x.as_real;
  }
  if (hlo_type_is(to, HLO_KIND_FLOAT)) return of_real(real);
  if (hlo_type_is(to, HLO_KIND_COMPLEX)) return of_parts(real, 0);
  return to == HLO_PRED ? of_signed(real != 0) : saturate(real, to);
}

static uint64_t integer_unary(HloOpcode opcode, HloType type, uint64_t x) {
  bool is_negative = hlo_type_is(type, HLO_KIND_SIGNED) && (int64_t)x < 0;
  uint64_t bits = x & bit_mask(type);
  switch (opcode) {
    case HLO_ABS:
      return is_negative ? -x : x;
    case HLO_COUNT_LEADING_ZEROS:
      return bit_width(type) - (bits == 0 ? 0 : 64 - __builtin_clzll(bits));
    case HLO_NEGATE:
      return -x;
    case HLO_NOT:
      return type == HLO_PRED ? !x : ~x;
    case HLO_POPCNT:
      return __builtin_popcountll(bits);
    default:  // sign
      return is_negative ? UINT64_MAX : x != 0;
  }
}

static double real_logistic(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }
static double real_erf_plus_one(double x) { return erfc(-x); }
static double real_rsqrt(double x) { return 1 / sqrt(x); }
static double real_negate(double x) { return -x; }
static double real_sign(double x) { return x == 0 || isnan(x) ? x : copysign(1, x); }

static Scalar real_unary(HloOpcode opcode, double x) {
  static double (*const functions[HLO_OPCODE_COUNT])(double) = {
      [HLO_ABS] = fabs,
      [HLO_CBRT] = cbrt,
      [HLO_CEIL] = ceil,
      [HLO_COSINE] = cos,
      [HLO_ERF] = erf,
      [HLO_ERF_PLUS_ONE] = real_erf_plus_one,
      [HLO_ERFC] = erfc,
      [HLO_EXP] = exp,
      [HLO_EXP2] = exp2,
      [HLO_EXPM1] = expm1,
      [HLO_FLOOR] = floor,
      [HLO_LOG] = log,
      [HLO_LOG1P] = log1p,
      [HLO_LOG2] = log2,
      [HLO_LOGISTIC] = real_logistic,
      [HLO_NEGATE] = real_negate,
      [HLO_ROUND_NEAREST_AFZ] = round,
      [HLO_ROUND_NEAREST_EVEN] = nearbyint,
      [HLO_RSQRT] = real_rsqrt,
      [HLO_SIGN] = real_sign,
      [HLO_SINE] = sin,
      [HLO_SQRT] = sqrt,
      [HLO_TAN] = tan,
      [HLO_TANH] = tanh,
  };
  if (opcode == HLO_IS_FINITE) return of_signed(isfinite(x) != 0);
  if (opcode == HLO_REAL) return of_real(x);
  if (opcode == HLO_IMAG) return of_real(0);
  return of_real(functions[opcode](x));
}

// These two keep their precision near zero.
static Scalar complex_expm1(double re, double im) {
  if (fabs(re) > 1) return of_complex(cexp(of_parts(re, im).as_complex) - 1);
  double half_sine = sin(im / 2);
  return of_parts(expm1(re) * cos(im) - 2 * half_sine * half_sine,
                  im == 0 ? im : exp(re) * sin(im));
}

static Scalar complex_log1p(double re, double im) {
  if (hypot(re, im) < 0.5) return of_parts(log1p(re * (2 + re) + im * im) / 2, atan2(im, 1 + re));
  return of_complex(clog(of_parts(1 + re, im).as_complex));
}

static double complex complex_logistic(double complex x) {
  return creal(x) < 0 ? cexp(x) / (1 + cexp(x)) : 1 / (1 + cexp(-x));
}

// The size may overflow where the parts do not.
static double complex complex_sign(double complex x) {
  if (isinf(cabs(x))) x *= 0.5;
  return x == 0 ? x : x / cabs(x);
}

static Scalar complex_unary(HloOpcode opcode, double complex x) {
  static double complex (*const functions[HLO_OPCODE_COUNT])(double complex) = {
    [HLO_COSINE] = ccos,
    [HLO_EXP] = cexp,
    [HLO_LOG] = clog,
    [HLO_SINE] = csin,
    [HLO_SQRT] = csqrt,
    [HLO_TAN] = ctan,
    [HLO_TANH] = ctanh,
  };
  switch (opcode) {
    case HLO_ABS:
      return of_real(cabs(x));
    case HLO_EXP2:
      return of_complex((double complex)cexpl(x * logl(2)));
    case HLO_EXPM1:
      return complex_expm1(creal(x), cimag(x));
    case HLO_IMAG:
      return of_real(cimag(x));
    case HLO_LOG1P:
      return complex_log1p(creal(x), cimag(x));
    case HLO_LOG2:
      return of_complex(clog(x) * M_LOG2E);
    case HLO_LOGISTIC:
      return of_complex(complex_logistic(x));
    case HLO_NEGATE:
      return of_complex(-x);
    case HLO_REAL:
      return of_real(creal(x));
    case HLO_RSQRT:
      return of_complex(1 / csqrt(x));
    case HLO_SIGN:
      return of_complex(complex_sign(x));
    default:
      return of_complex(functions[opcode](x));
  }
}

Scalar scalar_unary(HloOpcode opcode, HloType type, Scalar x) {
  if (hlo_type_is(type, HLO_KIND_FLOAT)) return real_unary(opcode, x.as_real);
  if (hlo_type_is(type, HLO_KIND_COMPLEX)) return complex_unary(opcode, x.as_complex);
  return of_unsigned(integer_unary(opcode, type, x.as_unsigned));
}

static bool integer_less(HloType type, uint64_t x, uint64_t y) {
  return hlo_type_is(type, HLO_KIND_SIGNED) ? (int64_t)x < (int64_t)y : x < y;
}

static uint64_t integer_divide(HloType type, uint64_t x, uint64_t y) {
  if (y == 0) return UINT64_MAX;
  if (!hlo_type_is(type, HLO_KIND_SIGNED)) return x / y;
  return (int64_t)y == -1 ? -x : (uint64_t)((int64_t)x / (int64_t)y);
}

static uint64_t integer_power(HloType type, uint64_t base, uint64_t exponent) {
  if (integer_less(type, exponent, 0) && base != 1 && base != UINT64_MAX) return 0;
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if (exponent & 1) result *= base;
  }
  return result;
}

static uint64_t integer_shift(HloOpcode opcode, HloType type, uint64_t x, uint64_t amount) {
  int width = bit_width(type);
  bool fills = opcode == HLO_SHIFT_RIGHT_ARITHMETIC && (x >> (width - 1) & 1);
  if (amount >= (uint64_t)width) return fills ? UINT64_MAX : 0;
  if (opcode == HLO_SHIFT_LEFT) return x << amount;
  return fills ? ~((~x & bit_mask(type)) >> amount) : (x & bit_mask(type)) >> amount;
}

static uint64_t integer_binary(HloOpcode opcode, HloType type, uint64_t x, uint64_t y) {
  switch (opcode) {
    case HLO_ADD:
      return x + y;
    case HLO_AND:
      return x & y;
    case HLO_DIVIDE:
      return integer_divide(type, x, y);
    case HLO_MAXIMUM:
      return integer_less(type, x, y) ? y : x;
    case HLO_MINIMUM:
      return integer_less(type, x, y) ? x : y;
    case HLO_MULTIPLY:
      return x * y;
    case HLO_OR:
      return x | y;
    case HLO_POWER:
      return integer_power(type, x, y);
    case HLO_REMAINDER:
      return x - integer_divide(type, x, y) * y;
    case HLO_SUBTRACT:
      return x - y;
    case HLO_XOR:
      return x ^ y;
    default:
      return integer_shift(opcode, type, x, y);
  }
}

static double real_binary(HloOpcode opcode, double x, double y) {
  switch (opcode) {
    case HLO_ADD:
      return x + y;
    case HLO_ATAN2:
      return atan2(x, y);
    case HLO_DIVIDE:
      return x / y;
    case HLO_MAXIMUM:
      return x > y || isnan(x) || (x == y && signbit(y)) ? x : y;
    case HLO_MINIMUM:
      return x < y || isnan(x) || (x == y && signbit(x)) ? x : y;
    case HLO_MULTIPLY:
      return x * y;
    case HLO_POWER:
      return pow(x, y);
    case HLO_REMAINDER:
      return fmod(x, y);
    default:  // subtract
      return x - y;
  }
}

static double times_unless_zero(double x, double y) { return x == 0 || y == 0 ? 0 : x * y; }

// exp(y log x), where a zero times anything is zero.
static double complex complex_power(double complex x, double complex y) {
  const double complex log = clog(x);
  const double growth =
      times_unless_zero(creal(y), creal(log)) - times_unless_zero(cimag(y), cimag(log));
  const double angle =
      times_unless_zero(creal(y), cimag(log)) + times_unless_zero(cimag(y), creal(log));
  if (isnan(growth) || (x == 0 && creal(y) < 0)) return of_parts(NAN, NAN).as_complex;
  return cexp(of_parts(growth, angle).as_complex);
}

static double complex complex_atan2(long double complex y, long double complex x) {
  return (double complex)(-I * clogl((x + I * y) / csqrtl(x * x + y * y)));
}

static double complex complex_binary(HloOpcode opcode, double complex x, double complex y) {
  switch (opcode) {
    case HLO_ADD:
      return x + y;
    case HLO_ATAN2:
      return complex_atan2(x, y);
    case HLO_DIVIDE:  // In double, C's quotient overflows early.
      return (double complex)((long double complex)x / y);
    case HLO_MULTIPLY:  // C's own product would turn some NaNs back into infinities.
      return of_parts(creal(x) * creal(y) - cimag(x) * cimag(y),
                      cimag(x) * creal(y) + creal(x) * cimag(y))
          .as_complex;
    case HLO_POWER:
      return complex_power(x, y);
    default:  // subtract
      return x - y;
  }
}

Scalar scalar_binary(HloOpcode opcode, HloType type, Scalar x, Scalar y) {
  if (opcode == HLO_COMPLEX) return of_parts(x.as_real, y.as_real);
  if (hlo_type_is(type, HLO_KIND_FLOAT)) return of_real(real_binary(opcode, x.as_real, y.as_real));
  if (hlo_type_is(type, HLO_KIND_COMPLEX)) {
    return of_complex(complex_binary(opcode, x.as_complex, y.as_complex));
  }
  return of_unsigned(integer_binary(opcode, type, x.as_unsigned, y.as_unsigned));
}

// Going through double would round an f32 twice.
Scalar scalar_multiply_add(HloType type, Scalar x, Scalar y, Scalar z) {
  if (type == HLO_F64) return of_real(fma(x.as_real, y.as_real, z.as_real));
  return of_real(fmaf((float)x.as_real, (float)y.as_real, (float)z.as_real));
}

// An integer that orders as the float does, in the total order.
static int64_t total_order_key(Scalar x) {
  return x.as_signed < 0 ? x.as_signed ^ INT64_MAX : x.as_signed;
}

bool scalar_compare(HloComparison comparison, HloType type, Scalar x, Scalar y) {
  bool less = false, equal, greater = false;
  if (hlo_type_is(type, HLO_KIND_COMPLEX)) {
    equal = x.as_complex == y.as_complex;
  } else if (hlo_type_is(type, HLO_KIND_FLOAT) && !comparison.total_order) {
    less = x.as_real < y.as_real;
    equal = x.as_real == y.as_real;
    greater = x.as_real > y.as_real;
  } else {
    less = hlo_type_is(type, HLO_KIND_FLOAT) ? total_order_key(x) < total_order_key(y)
                                             : integer_less(type, x.as_unsigned, y.as_unsigned);
    equal = x.as_unsigned == y.as_unsigned;
    greater = !less && !equal;
  }
  const bool outcomes[] = {[HLO_EQ] = equal,   [HLO_NE] = !equal,
                           [HLO_LT] = less,    [HLO_LE] = less || equal,
                           [HLO_GT] = greater, [HLO_GE] = greater || equal};
  return outcomes[comparison.direction];
}
