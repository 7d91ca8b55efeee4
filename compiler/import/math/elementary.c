#include "compiler/import/math/elementary.h"

#include <math.h>

#include "compiler/hlo/formula.h"

// Above this, x * x + 1 and x * x - 1 round to x * x even in f64.
static const double SQUARE_ABSORBS_ONE = 0x1p28;

// sqrt(1 - x^2), factored so that it stays accurate near 1.
static Hlo *other_leg(HloBuilder *b, Hlo *x) {
  return hlo_sqrt(b, hlo_mul(b, hlo_one_minus(b, x), hlo_offset(b, x, 1)));
}

static Hlo *real_asin(HloBuilder *b, Hlo *x) {
  return hlo_binary(b, HLO_ATAN2, x, other_leg(b, x));
}

static Hlo *real_acos(HloBuilder *b, Hlo *x) {
  return hlo_binary(b, HLO_ATAN2, other_leg(b, x), x);
}

static Hlo *real_atan(HloBuilder *b, Hlo *x) {
  return hlo_binary(b, HLO_ATAN2, x, hlo_scalar_like(b, x, 1));
}

// log1p(moderate), or log(2x) where x is so large that `moderate` may have overflowed.
static Hlo *log1p_or_log_twice(HloBuilder *b, Hlo *moderate, Hlo *x) {
  Hlo *is_large = hlo_compare_to(b, HLO_GT, x, SQUARE_ABSORBS_ONE);
  Hlo *log = hlo_unary(b, HLO_LOG1P, hlo_select(b, is_large, x, moderate));
  Hlo *correction = hlo_sub(b, hlo_scalar_like(b, x, M_LN2), hlo_reciprocal(b, x));
  return hlo_select(b, is_large, hlo_add(b, log, correction), log);
}

static Hlo *real_asinh(HloBuilder *b, Hlo *x) {
  Hlo *a = hlo_abs(b, x);
  Hlo *squared = hlo_square(b, a);
  Hlo *excess = hlo_div(b, squared, hlo_offset(b, hlo_sqrt(b, hlo_offset(b, squared, 1)), 1));
  Hlo *magnitude = log1p_or_log_twice(b, hlo_add(b, a, excess), a);
  return hlo_mul(b, hlo_unary(b, HLO_SIGN, x), magnitude);
}

static Hlo *real_acosh(HloBuilder *b, Hlo *x) {
  Hlo *excess = hlo_offset(b, x, -1);
  Hlo *root = hlo_mul(b, hlo_sqrt(b, excess), hlo_sqrt(b, hlo_offset(b, x, 1)));
  return log1p_or_log_twice(b, hlo_add(b, excess, root), x);
}

static Hlo *real_atanh(HloBuilder *b, Hlo *x) {
  Hlo *twice = hlo_sub(b, hlo_unary(b, HLO_LOG1P, x), hlo_unary(b, HLO_LOG1P, hlo_neg(b, x)));
  return hlo_scale(b, twice, 0.5);
}

// Both hyperbolic functions go through half of x, because exp(x) overflows before they do.
static Hlo *real_sinh(HloBuilder *b, Hlo *x) {
  Hlo *t = hlo_unary(b, HLO_EXPM1, hlo_scale(b, hlo_abs(b, x), 0.5));
  Hlo *exp_half = hlo_offset(b, t, 1);
  Hlo *exp_minus_half = hlo_reciprocal(b, exp_half);
  Hlo *twice_sinh_half = hlo_mul(b, t, hlo_offset(b, exp_minus_half, 1));
  Hlo *cosh_half = hlo_scale(b, hlo_add(b, exp_half, exp_minus_half), 0.5);
  Hlo *magnitude = hlo_mul(b, twice_sinh_half, cosh_half);
  return hlo_mul(b, hlo_unary(b, HLO_SIGN, x), magnitude);
}

static Hlo *real_cosh(HloBuilder *b, Hlo *x) {
  Hlo *root = hlo_exp(b, hlo_scale(b, hlo_abs(b, x), 0.5));
  Hlo *half_exp = hlo_mul(b, hlo_scale(b, root, 0.5), root);
  return hlo_add(b, half_exp, hlo_div(b, hlo_scalar_like(b, root, 0.25), half_exp));
}

// The complex inverses follow Kahan, "Branch cuts for complex elementary functions". Their
// arguments are changed part by part, which keeps the sign of a zero.
static Hlo *join(HloBuilder *b, Hlo *real, Hlo *imag) {
  return hlo_binary(b, HLO_COMPLEX, real, imag);
}

static Hlo *times_i(HloBuilder *b, Hlo *z) {
  return join(b, hlo_neg(b, hlo_imag(b, z)), hlo_real(b, z));
}

static Hlo *over_i(HloBuilder *b, Hlo *z) {
  return join(b, hlo_imag(b, z), hlo_neg(b, hlo_real(b, z)));
}

typedef struct Parts {
  Hlo *real, *imag;
} Parts;

static Parts root_of_sum(HloBuilder *b, Hlo *z, double term) {
  Hlo *root = hlo_sqrt(b, join(b, hlo_offset(b, hlo_real(b, z), term), hlo_imag(b, z)));
  return (Parts){hlo_real(b, root), hlo_imag(b, root)};
}

// The imaginary part of conj(s) * t.
static Hlo *cross(HloBuilder *b, Parts s, Parts t) {
  return hlo_sub(b, hlo_mul(b, s.real, t.imag), hlo_mul(b, s.imag, t.real));
}

static Hlo *twice_angle(HloBuilder *b, Hlo *y, Hlo *x) {
  return hlo_scale(b, hlo_binary(b, HLO_ATAN2, y, x), 2);
}

static Hlo *is_large(HloBuilder *b, Hlo *z) {
  Hlo *real_is_large = hlo_compare_to(b, HLO_GT, hlo_abs(b, hlo_real(b, z)), SQUARE_ABSORBS_ONE);
  return hlo_or(b, real_is_large,
                hlo_compare_to(b, HLO_GT, hlo_abs(b, hlo_imag(b, z)), SQUARE_ABSORBS_ONE));
}

// The part of asin, acos and acosh that grows: |asinh(moderate)|, or log |2z| where z is so large
// that `moderate` may have overflowed.
static Hlo *growing_part(HloBuilder *b, Hlo *z, Hlo *moderate) {
  Hlo *far = hlo_offset(b, hlo_real(b, hlo_log(b, z)), M_LN2);
  Hlo *near = real_asinh(b, hlo_abs(b, moderate));
  return hlo_select(b, is_large(b, z), far, near);
}

// The angle of acos, from 0 to pi.
static Hlo *acos_angle(HloBuilder *b, Hlo *z, Hlo *moderate) {
  Hlo *x = hlo_real(b, z);
  Hlo *far = hlo_binary(b, HLO_ATAN2, hlo_abs(b, hlo_imag(b, z)), x);
  Hlo *angle = hlo_select(b, is_large(b, z), far, moderate);
  return hlo_except(b, angle, hlo_compare_to(b, HLO_EQ, x, 0), M_PI_2);
}

static Hlo *complex_asin(HloBuilder *b, Hlo *z) {
  Hlo *x = hlo_real(b, z), *y = hlo_imag(b, z);
  Parts s = root_of_sum(b, hlo_neg(b, z), 1), t = root_of_sum(b, z, 1);
  Hlo *leg = hlo_sub(b, hlo_mul(b, s.real, t.real), hlo_mul(b, s.imag, t.imag));
  Hlo *angle = hlo_binary(b, HLO_ATAN2, x, hlo_select(b, is_large(b, z), hlo_abs(b, y), leg));
  angle = hlo_select(b, hlo_compare_to(b, HLO_EQ, x, 0), x, angle);
  return join(b, angle, hlo_flip_sign(b, growing_part(b, z, cross(b, s, t)), y));
}

// Its real part, and the size of its imaginary part.
static Parts acos_parts(HloBuilder *b, Hlo *z) {
  Parts s = root_of_sum(b, hlo_neg(b, z), 1), t = root_of_sum(b, z, 1);
  Hlo *angle = acos_angle(b, z, twice_angle(b, s.real, t.real));
  return (Parts){angle, growing_part(b, z, cross(b, t, s))};
}

static Hlo *complex_acos(HloBuilder *b, Hlo *z) {
  const Parts acos = acos_parts(b, z);
  return join(b, acos.real, hlo_neg(b, hlo_flip_sign(b, acos.imag, hlo_imag(b, z))));
}

static Hlo *complex_acosh(HloBuilder *b, Hlo *z) {
  const Parts acos = acos_parts(b, z);
  return join(b, acos.imag, hlo_flip_sign(b, acos.real, hlo_imag(b, z)));
}

static Hlo *complex_asinh(HloBuilder *b, Hlo *z) {
  return over_i(b, complex_asin(b, times_i(b, z)));
}

// For x >= 0 the real part is log1p(4x / |1 - z|^2) / 4. Far out it is that of 1 / z, and next to
// the pole, where the square would underflow, log(2 / |y|) / 2.
static Hlo *complex_atanh(HloBuilder *b, Hlo *z) {
  Hlo *x = hlo_abs(b, hlo_real(b, z)), *y = hlo_imag(b, z), *is_far = is_large(b, z);
  Hlo *gap = hlo_one_minus(b, x), *y_squared = hlo_square(b, y);
  Hlo *distance = hlo_add(b, hlo_square(b, gap), y_squared);
  Hlo *real = hlo_scale(b, hlo_unary(b, HLO_LOG1P, hlo_div(b, hlo_scale(b, x, 4), distance)), 0.25);
  Hlo *at_pole = hlo_scale(b, hlo_offset(b, hlo_log(b, hlo_abs(b, y)), -M_LN2), -0.5);
  real = hlo_select(b, hlo_compare_to(b, HLO_LT, distance, 0x1p-120), at_pole, real);
  real = hlo_select(b, is_far, hlo_real(b, hlo_reciprocal(b, z)), real);
  real = hlo_except(b, real, hlo_compare_to(b, HLO_EQ, x, 0), 0);
  Hlo *across = hlo_sub(b, hlo_mul(b, gap, hlo_offset(b, x, 1)), y_squared);
  Hlo *imag = hlo_scale(b, hlo_binary(b, HLO_ATAN2, hlo_scale(b, y, 2), across), 0.5);
  Hlo *far = hlo_copy_sign(b, hlo_select(b, hlo_is_nan(b, y), y, hlo_like(b, y, M_PI_2)), y);
  // Beyond SQUARE_ABSORBS_ONE squared, the angle differs from a right one by less than f64 shows.
  Hlo *is_right = hlo_compare_to(b, HLO_GT, hlo_abs(b, z), SQUARE_ABSORBS_ONE * SQUARE_ABSORBS_ONE);
  imag = hlo_select(b, is_right, far, imag);
  return join(b, hlo_copy_sign(b, real, hlo_real(b, z)), imag);
}

static Hlo *complex_atan(HloBuilder *b, Hlo *z) {
  return over_i(b, complex_atanh(b, times_i(b, z)));
}

static Hlo *complex_sinh(HloBuilder *b, Hlo *z) {
  return over_i(b, hlo_unary(b, HLO_SINE, times_i(b, z)));
}

static Hlo *complex_cosh(HloBuilder *b, Hlo *z) { return hlo_unary(b, HLO_COSINE, times_i(b, z)); }

Hlo *math_elementary(HloBuilder *b, MathFunction function, Hlo *x) {
  static const struct {
    Hlo *(*of_real)(HloBuilder *, Hlo *);
    Hlo *(*of_complex)(HloBuilder *, Hlo *);
  } FUNCTIONS[] = {
      [MATH_ASIN] = {real_asin, complex_asin},    [MATH_ACOS] = {real_acos, complex_acos},
      [MATH_ATAN] = {real_atan, complex_atan},    [MATH_ASINH] = {real_asinh, complex_asinh},
      [MATH_ACOSH] = {real_acosh, complex_acosh}, [MATH_ATANH] = {real_atanh, complex_atanh},
      [MATH_SINH] = {real_sinh, complex_sinh},    [MATH_COSH] = {real_cosh, complex_cosh},
  };
  if (hlo_type_is(hlo_type(x), HLO_KIND_COMPLEX)) return FUNCTIONS[function].of_complex(b, x);
  if (!hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)) {
    return hlo_fail(b, "the operand must be real or complex, not %s", hlo_type_name(hlo_type(x)));
  }
  return hlo_convert(b, FUNCTIONS[function].of_real(b, hlo_widen(b, x)), hlo_type(x));
}
