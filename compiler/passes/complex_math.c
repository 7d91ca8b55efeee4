// Each formula is arranged so that no step overflows unless the result does. At zeros, infinities
// and NaN the functions give the values of the C standard's Annex G; a product is the plain one.
#include "compiler/passes/complex_math.h"

#include <math.h>

#include "compiler/hlo/formula.h"

// Past these, exp(x) or the sum of two parts comes near overflowing in f32.
static const double LARGE_EXPONENT = 80;
static const double LARGE_PART = 0x1p120;

static Complex constant(HloBuilder *b, Complex like, double value) {
  Hlo *real = hlo_like(b, like.real, value);
  return (Complex){real, hlo_like(b, like.real, 0)};
}

static Complex choose(HloBuilder *b, Hlo *predicate, Complex z, Complex w) {
  Hlo *real = hlo_select(b, predicate, z.real, w.real);
  return (Complex){real, hlo_select(b, predicate, z.imag, w.imag)};
}

static Complex each_part(HloBuilder *b, HloOpcode opcode, Complex z, Complex w) {
  Hlo *real = hlo_binary(b, opcode, z.real, w.real);
  return (Complex){real, hlo_binary(b, opcode, z.imag, w.imag)};
}

static Complex by_real(HloBuilder *b, HloOpcode opcode, Complex z, Hlo *x) {
  return each_part(b, opcode, z, (Complex){x, x});
}

static Complex negate(HloBuilder *b, Complex z) {
  Hlo *real = hlo_neg(b, z.real);
  return (Complex){real, hlo_neg(b, z.imag)};
}

static Complex times_i(HloBuilder *b, Complex z) { return (Complex){hlo_neg(b, z.imag), z.real}; }
static Complex over_i(HloBuilder *b, Complex z) { return (Complex){z.imag, hlo_neg(b, z.real)}; }

static Hlo *is_zero(HloBuilder *b, Complex z) {
  Hlo *real_is_zero = hlo_compare_to(b, HLO_EQ, z.real, 0);
  return hlo_and(b, real_is_zero, hlo_compare_to(b, HLO_EQ, z.imag, 0));
}

static Complex multiply(HloBuilder *b, Complex z, Complex w) {
  Complex straight = by_real(b, HLO_MULTIPLY, z, w.real);
  return each_part(b, HLO_ADD, straight, by_real(b, HLO_MULTIPLY, times_i(b, z), w.imag));
}

static Hlo *is_infinite(HloBuilder *b, Complex z) {
  Hlo *real_is_infinite = hlo_is_infinite(b, z.real);
  return hlo_or(b, real_is_infinite, hlo_is_infinite(b, z.imag));
}

static Hlo *is_large(HloBuilder *b, Complex z) {
  Hlo *real_is_large = hlo_compare_to(b, HLO_GT, hlo_abs(b, z.real), LARGE_PART);
  return hlo_or(b, real_is_large, hlo_compare_to(b, HLO_GT, hlo_abs(b, z.imag), LARGE_PART));
}

static Hlo *is_not_finite(HloBuilder *b, Hlo *x) {
  return hlo_not(b, hlo_unary(b, HLO_IS_FINITE, x));
}

static Hlo *either(HloBuilder *b, Hlo *predicate, const Hlo *like, double on_true,
                   double on_false) {
  return hlo_except(b, hlo_like(b, like, on_false), predicate, on_true);
}

// A zero times an infinite factor stays zero, so that a real argument gives a real result.
static Hlo *stretch(HloBuilder *b, Hlo *x, Hlo *factor) {
  Hlo *product = hlo_mul(b, x, factor);
  return hlo_select(b, hlo_compare_to(b, HLO_EQ, x, 0), x, product);
}

// z is value * factor, where the sum of the value's parts cannot overflow.
typedef struct Scaled {
  Complex value;
  Hlo *factor;
} Scaled;

static Hlo *unit_if_infinite(HloBuilder *b, Hlo *x) {
  return hlo_flip_sign(b, hlo_convert(b, hlo_is_infinite(b, x), hlo_type(x)), x);
}

// Of an infinity, the value is its direction.
static Scaled scale_down(HloBuilder *b, Complex z) {
  Hlo *large = is_large(b, z), *infinite = is_infinite(b, z);
  Complex direction = {.real = unit_if_infinite(b, z.real)};
  direction.imag = unit_if_infinite(b, z.imag);
  Complex finite = by_real(b, HLO_MULTIPLY, z, either(b, large, z.real, 0.25, 1));
  Hlo *factor = hlo_except(b, either(b, large, z.real, 4, 1), infinite, INFINITY);
  return (Scaled){choose(b, infinite, direction, finite), factor};
}

// Smith's method, which squares nothing.
static Complex divide_moderate(HloBuilder *b, Complex z, Complex w) {
  Hlo *real_size = hlo_abs(b, w.real),
      *is_steep = hlo_compare(b, HLO_LT, real_size, hlo_abs(b, w.imag));
  z = choose(b, is_steep, over_i(b, z), z);
  w = choose(b, is_steep, over_i(b, w), w);
  Hlo *is_slanted = hlo_compare_to(b, HLO_NE, w.imag, 0);
  Hlo *slope = hlo_div(b, w.imag, w.real);
  Complex turned = each_part(b, HLO_ADD, z, by_real(b, HLO_MULTIPLY, over_i(b, z), slope));
  Hlo *denominator =
      hlo_select(b, is_slanted, hlo_add(b, w.real, hlo_mul(b, w.imag, slope)), w.real);
  return by_real(b, HLO_DIVIDE, choose(b, is_slanted, turned, z), denominator);
}

static Complex divide(HloBuilder *b, Complex z, Complex w) {
  const Scaled above = scale_down(b, z), below = scale_down(b, w);
  Complex quotient = divide_moderate(b, above.value, below.value);
  return by_real(b, HLO_MULTIPLY, quotient, hlo_div(b, above.factor, below.factor));
}

static Complex reciprocal(HloBuilder *b, Complex z) { return divide(b, constant(b, z, 1), z); }

// |z|^2 is larger^2 * (1 + excess). An infinite part outweighs a NaN.
typedef struct Size {
  Hlo *larger, *excess;
} Size;

static Size size_of(HloBuilder *b, Complex z) {
  Hlo *x = hlo_abs(b, z.real), *y = hlo_abs(b, z.imag);
  Hlo *larger = hlo_max(b, x, y);
  larger = hlo_except(b, larger, is_infinite(b, z), INFINITY);
  Hlo *ratio = hlo_div(b, hlo_min(b, x, y), larger);
  return (Size){larger, hlo_square(b, hlo_except(b, ratio, hlo_is_nan(b, ratio), 0))};
}

Hlo *complex_abs(HloBuilder *b, Complex z) {
  const Size size = size_of(b, z);
  return hlo_mul(b, size.larger, hlo_sqrt(b, hlo_offset(b, size.excess, 1)));
}

static Complex sign(HloBuilder *b, Complex z) {
  z = by_real(b, HLO_MULTIPLY, z, either(b, is_large(b, z), z.real, 0.25, 1));
  Complex unit = by_real(b, HLO_DIVIDE, z, complex_abs(b, z));
  return choose(b, is_zero(b, z), z, unit);
}

// base^x (cos angle + i sin angle), where the opcode is the power of that base. A large power is
// applied in two halves, since a part of the result can be finite where the power is not.
static Complex spiral(HloBuilder *b, HloOpcode opcode, Hlo *x, Hlo *angle) {
  Hlo *is_halved = hlo_compare_to(b, HLO_GT, x, LARGE_EXPONENT);
  Hlo *first = hlo_unary(b, opcode, hlo_select(b, is_halved, hlo_scale(b, x, 0.5), x));
  Hlo *second = hlo_select(b, is_halved, first, hlo_like(b, x, 1));
  Complex z = {.real = hlo_mul(b, hlo_mul(b, hlo_unary(b, HLO_COSINE, angle), first), second)};
  z.imag = stretch(b, stretch(b, hlo_unary(b, HLO_SINE, angle), first), second);
  // An infinite x decides the size, whatever the angle.
  Hlo *has_no_angle = is_not_finite(b, angle);
  has_no_angle = hlo_and(b, has_no_angle, hlo_is_infinite(b, x));
  return choose(b, has_no_angle, (Complex){first, hlo_sub(b, first, first)}, z);
}

static Complex exponential(HloBuilder *b, Complex z) { return spiral(b, HLO_EXP, z.real, z.imag); }

// Near zero, exp(x) cos(y) - 1 is formed as expm1(x) cos(y) - 2 sin(y / 2)^2.
static Complex exponential_minus_one(HloBuilder *b, Complex z) {
  Complex result = exponential(b, z);
  Hlo *dip = hlo_scale(b, hlo_square(b, hlo_unary(b, HLO_SINE, hlo_scale(b, z.imag, 0.5))), 2);
  Hlo *cosine = hlo_unary(b, HLO_COSINE, z.imag);
  Hlo *near = hlo_sub(b, hlo_mul(b, hlo_unary(b, HLO_EXPM1, z.real), cosine), dip);
  Hlo *is_far = hlo_compare_to(b, HLO_GT, hlo_abs(b, z.real), 1);
  result.real = hlo_select(b, is_far, hlo_offset(b, result.real, -1), near);
  return result;
}

// `scale` is the logarithm of e in the opcode's base.
static Complex logarithm_in_base(HloBuilder *b, HloOpcode opcode, double scale, Complex z) {
  const Size size = size_of(b, z);
  Hlo *rest = hlo_scale(b, hlo_unary(b, HLO_LOG1P, size.excess), 0.5 * scale);
  Hlo *real = hlo_add(b, hlo_unary(b, opcode, size.larger), rest);
  return (Complex){real, hlo_scale(b, hlo_binary(b, HLO_ATAN2, z.imag, z.real), scale)};
}

static Complex logarithm(HloBuilder *b, Complex z) { return logarithm_in_base(b, HLO_LOG, 1, z); }

// Near zero, |1 + z|^2 - 1 is formed without adding the one.
static Complex logarithm_of_one_plus(HloBuilder *b, Complex z) {
  Complex result = logarithm(b, (Complex){hlo_offset(b, z.real, 1), z.imag});
  Hlo *excess = hlo_mul(b, z.real, hlo_offset(b, z.real, 2));
  excess = hlo_add(b, excess, hlo_square(b, z.imag));
  Hlo *near = hlo_scale(b, hlo_unary(b, HLO_LOG1P, excess), 0.5);
  result.real = hlo_select(b, hlo_compare_to(b, HLO_LT, complex_abs(b, z), 0.5), near, result.real);
  return result;
}

// The larger part is sqrt((|z| + |x|) / 2), of a z that is scaled away from both ends of the range.
static Complex square_root(HloBuilder *b, Complex z) {
  Hlo *shrinks = is_large(b, z);
  Complex scaled = by_real(b, HLO_MULTIPLY, z, either(b, shrinks, z.real, 0.125, 2));
  Hlo *size = complex_abs(b, scaled);
  Hlo *large = hlo_sqrt(b, hlo_add(b, size, hlo_abs(b, scaled.real)));
  large = hlo_mul(b, large, either(b, shrinks, z.real, 2, 0.5));
  Hlo *small = hlo_div(b, z.imag, hlo_scale(b, large, 2));
  Hlo *is_vertical = hlo_is_infinite(b, z.imag);
  large = hlo_except(b, large, is_vertical, INFINITY);
  small = hlo_select(b, hlo_or(b, is_vertical, is_zero(b, z)), z.imag, small);
  Complex left = {.real = hlo_abs(b, small)};
  left.imag = hlo_flip_sign(b, large, z.imag);
  return choose(b, hlo_compare_to(b, HLO_LT, z.real, 0), left, (Complex){large, small});
}

// The sine or cosine of x + iy is value * cosh y + i slope * sinh y, with that function's value and
// slope at x. As in a spiral, a large y is applied in two halves.
static Complex sinusoid(HloBuilder *b, Hlo *value, Hlo *slope, Hlo *y) {
  Hlo *size = hlo_abs(b, y), *is_halved = hlo_compare_to(b, HLO_GT, size, LARGE_EXPONENT);
  Hlo *t = hlo_unary(b, HLO_EXPM1, hlo_select(b, is_halved, hlo_scale(b, size, 0.5), size));
  Hlo *e = hlo_offset(b, t, 1), *inverse = hlo_reciprocal(b, e);
  Hlo *cosh = hlo_scale(b, hlo_add(b, e, inverse), 0.5);
  Hlo *sinh = hlo_scale(b, hlo_mul(b, t, hlo_offset(b, inverse, 1)), 0.5);
  Hlo *second = hlo_select(b, is_halved, e, hlo_like(b, y, 1));
  Complex z = {.real = stretch(b, stretch(b, value, cosh), second)};
  z.imag = stretch(b, stretch(b, hlo_flip_sign(b, slope, y), sinh), second);
  Hlo *is_real = hlo_compare_to(b, HLO_EQ, y, 0);
  z.imag = hlo_select(b, hlo_and(b, is_real, hlo_is_nan(b, slope)), y, z.imag);
  return z;
}

// Where y is infinite, so is one part, even if x has no sine.
static Complex sine_or_cosine(HloBuilder *b, HloOpcode opcode, Complex z) {
  Hlo *sine = hlo_unary(b, HLO_SINE, z.real), *cosine = hlo_unary(b, HLO_COSINE, z.real);
  const bool is_sine = opcode == HLO_SINE;
  Complex result =
      is_sine ? sinusoid(b, sine, cosine, z.imag) : sinusoid(b, cosine, hlo_neg(b, sine), z.imag);
  Hlo *has_no_sine = hlo_is_nan(b, sine), **part = is_sine ? &result.imag : &result.real;
  *part = hlo_except(b, *part, hlo_and(b, has_no_sine, hlo_is_infinite(b, z.imag)), INFINITY);
  return result;
}

// (tanh x + i tan y) / (1 + i tanh x tan y), with 1 - tanh(x)^2 formed so that it cannot cancel.
static Complex hyperbolic_tangent(HloBuilder *b, Complex z) {
  Hlo *has_no_angle = is_not_finite(b, z.imag);
  Hlo *y = hlo_except(b, z.imag, hlo_and(b, has_no_angle, hlo_is_infinite(b, z.real)), 0);
  Hlo *h = hlo_unary(b, HLO_TANH, z.real), *t = hlo_unary(b, HLO_TAN, y);
  Hlo *decay = hlo_exp(b, hlo_scale(b, hlo_abs(b, z.real), -2));
  Hlo *sech_squared = hlo_scale(b, hlo_div(b, decay, hlo_square(b, hlo_offset(b, decay, 1))), 4);
  Hlo *inverse = hlo_reciprocal(b, hlo_offset(b, hlo_square(b, hlo_mul(b, h, t)), 1));
  Hlo *real = stretch(b, h, hlo_mul(b, hlo_offset(b, hlo_square(b, t), 1), inverse));
  return (Complex){real, stretch(b, t, hlo_mul(b, sech_squared, inverse))};
}

// On each side, the exponential is that of the argument which decays.
static Complex logistic(HloBuilder *b, Complex z) {
  Hlo *is_left = hlo_compare_to(b, HLO_LT, z.real, 0);
  Complex e = exponential(b, choose(b, is_left, z, negate(b, z)));
  Complex above = choose(b, is_left, e, constant(b, z, 1));
  return divide_moderate(b, above, (Complex){hlo_offset(b, e.real, 1), e.imag});
}

static Hlo *times_unless_zero(HloBuilder *b, Hlo *x, Hlo *y) {
  Hlo *product = stretch(b, x, y);
  return hlo_except(b, product, hlo_compare_to(b, HLO_EQ, y, 0), 0);
}

// exp(w log z), where a zero times anything is zero. So z^0 and 1^w are 1, and a real infinity has
// the powers that it has as a real number. As in XLA and NumPy, zero has no negative powers.
static Complex power(HloBuilder *b, Complex z, Complex w) {
  const Complex log = logarithm(b, z);
  Hlo *growth = times_unless_zero(b, w.real, log.real);
  growth = hlo_sub(b, growth, times_unless_zero(b, w.imag, log.imag));
  Hlo *angle = times_unless_zero(b, w.real, log.imag);
  angle = hlo_add(b, angle, times_unless_zero(b, w.imag, log.real));
  Hlo *is_pole = hlo_compare_to(b, HLO_LT, w.real, 0);
  growth = hlo_except(b, growth, hlo_and(b, is_pole, is_zero(b, z)), NAN);
  return spiral(b, HLO_EXP, growth, hlo_except(b, angle, hlo_is_nan(b, growth), NAN));
}

// -i log((x + iy) / sqrt(x^2 + y^2)), which scaling both operands alike does not change.
static Complex angle_of(HloBuilder *b, Complex y, Complex x) {
  Hlo *scale = size_of(b, y).larger;
  scale = hlo_max(b, scale, size_of(b, x).larger);
  y = by_real(b, HLO_DIVIDE, y, scale);
  x = by_real(b, HLO_DIVIDE, x, scale);
  Complex radius = multiply(b, x, x);
  radius = square_root(b, each_part(b, HLO_ADD, radius, multiply(b, y, y)));
  return over_i(b,
                logarithm(b, divide_moderate(b, each_part(b, HLO_ADD, x, times_i(b, y)), radius)));
}

static Complex unsupported(HloBuilder *b, HloOpcode opcode) {
  Hlo *failure = hlo_fail(b, "%s is not supported on complex numbers", hlo_opcode_name(opcode));
  return (Complex){failure, failure};
}

Complex complex_unary(HloBuilder *b, HloOpcode opcode, Complex z) {
  switch (opcode) {
    case HLO_NEGATE:
      return negate(b, z);
    case HLO_SIGN:
      return sign(b, z);
    case HLO_EXP:
      return exponential(b, z);
    case HLO_EXP2:
      return spiral(b, HLO_EXP2, z.real, hlo_scale(b, z.imag, M_LN2));
    case HLO_EXPM1:
      return exponential_minus_one(b, z);
    case HLO_LOG:
      return logarithm(b, z);
    case HLO_LOG1P:
      return logarithm_of_one_plus(b, z);
    case HLO_LOG2:
      return logarithm_in_base(b, HLO_LOG2, M_LOG2E, z);
    case HLO_SQRT:
      return square_root(b, z);
    case HLO_RSQRT:
      return reciprocal(b, square_root(b, z));
    case HLO_SINE:
    case HLO_COSINE:
      return sine_or_cosine(b, opcode, z);
    case HLO_TAN:
      return over_i(b, hyperbolic_tangent(b, times_i(b, z)));
    case HLO_TANH:
      return hyperbolic_tangent(b, z);
    case HLO_LOGISTIC:
      return logistic(b, z);
    default:
      return unsupported(b, opcode);
  }
}

Complex complex_binary(HloBuilder *b, HloOpcode opcode, Complex z, Complex w) {
  switch (opcode) {
    case HLO_ADD:
    case HLO_SUBTRACT:
      return each_part(b, opcode, z, w);
    case HLO_MULTIPLY:
      return multiply(b, z, w);
    case HLO_DIVIDE:
      return divide(b, z, w);
    case HLO_ATAN2:
      return angle_of(b, z, w);
    case HLO_POWER:
      return power(b, z, w);
    default:
      return unsupported(b, opcode);
  }
}
