// An angle is n quarter turns and a remainder r of at most about an eighth. The low bits of n say
// whether the result is the sine or the cosine of r, and with which sign. The sine and cosine of
// one angle thus share nearly all of their code, which the optimiser finds.
//
// Near a multiple of pi / 2 nearly all of the angle cancels, so pi / 2 is subtracted in parts.
// Lanes whose angle is too large for those parts go to libm.
#include "compiler/codegen/vector_angles.h"

#include <math.h>

#include "compiler/codegen/libm.h"
#include "compiler/codegen/vector_math_coefficients.h"

static const double F32_PARTS[] = {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50};
static const double F64_PARTS[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                                   -0x1.f1976b7ed8fbcp-110};
// The first two have 33 bits, so their products with n are exact even without FMA.
static const double SHORT_PARTS[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};

typedef struct Reduced {
  Value quarters;  // An integer, whose low bits are those of n.
  Value r;
} Reduced;

static double largest_angle(const Ir *ir, Value x) {
  return is_f64(x) && device_has_fma(ir->device) ? 0x1p40 : 0x1p20;
}

static Reduced reduce(const Ir *ir, Value size) {
  const bool has_fma = device_has_fma(ir->device);
  if (!has_fma && !is_f64(size)) {
    const Reduced wide = reduce(ir, ir_cast(ir, LLVMFPExt, size, ir_register_type(ir, HLO_F64)));
    return (Reduced){ir_cast(ir, LLVMTrunc, wide.quarters, ir_int_type(ir, 32)),
                     ir_cast(ir, LLVMFPTrunc, wide.r, ir_element_type(size))};
  }
  const double rounder = float_format(size)->rounder;
  Value rounded = times_plus(ir, size, M_2_PI, number(ir, size, rounder));
  Value n = plus(ir, rounded, -rounder);
  Value r = size;
  if (has_fma) {
    const double *parts = is_f64(size) ? F64_PARTS : F32_PARTS;
    for (int i = 0; i < 3; ++i) r = fused(ir, n, number(ir, n, -parts[i]), r);
  } else {
    Value first = times_plus(ir, n, -SHORT_PARTS[0], size);
    Value step = times(ir, n, SHORT_PARTS[1]);
    Value second = subtract(ir, first, step);
    Value lost = subtract(ir, subtract(ir, first, second), step);
    r = add(ir, second, times_plus(ir, n, -SHORT_PARTS[2], lost));
  }
  return (Reduced){bits_of(ir, rounded), r};
}

// Of the magnitude of an angle.
typedef struct Angle {
  Value sine, cosine;     // Of r.
  Value is_odd;           // Whether n is.
  Value ones, twos;       // Integers whose top bits are those bits of n.
  Value is_out_of_range;  // NaN is not, and stays NaN.
} Angle;

static Angle split_angle(const Ir *ir, Value x) {
  Value size = magnitude(ir, x);
  const Reduced a = reduce(ir, size);
  Value square = multiply(ir, a.r, a.r);
  Value ones = ir_with_int(ir, LLVMShl, a.quarters, float_format(x)->bits - 1);
  Value sine =
      multiply_add(ir, multiply(ir, a.r, square), polynomial(ir, square, &SINE_SERIES), a.r);
  Value cosine = multiply_add(ir, square, polynomial(ir, square, &COSINE_SERIES), number(ir, x, 1));
  Angle angle = {.sine = sine, .cosine = cosine, .ones = ones};
  angle.is_odd = top_bit_is_set(ir, ones);
  angle.twos = ir_with_int(ir, LLVMShl, a.quarters, float_format(x)->bits - 2);
  angle.is_out_of_range = is(ir, size, LLVMRealOGT, largest_angle(ir, x));
  return angle;
}

Value emit_sine(const Ir *ir, Value x) {
  const Angle a = split_angle(ir, x);
  Value result = ir_select(ir, a.is_odd, a.cosine, a.sine);
  result = flip_sign(ir, result, ir_binary(ir, LLVMXor, a.twos, bits_of(ir, x)));
  return emit_libm_where(ir, a.is_out_of_range, result, "sin", IR_LIST(x));
}

Value emit_cosine(const Ir *ir, Value x) {
  const Angle a = split_angle(ir, x);
  Value result = ir_select(ir, a.is_odd, a.sine, a.cosine);
  result = flip_sign(ir, result, ir_binary(ir, LLVMXor, a.twos, a.ones));
  return emit_libm_where(ir, a.is_out_of_range, result, "cos", IR_LIST(x));
}

Value emit_tangent(const Ir *ir, Value x) {
  const Angle a = split_angle(ir, x);
  Value above = ir_select(ir, a.is_odd, a.cosine, a.sine);
  Value result = divide(ir, above, ir_select(ir, a.is_odd, a.sine, a.cosine));
  result = flip_sign(ir, result, ir_binary(ir, LLVMXor, a.ones, bits_of(ir, x)));
  return emit_libm_where(ir, a.is_out_of_range, result, "tan", IR_LIST(x));
}

// The angle to the nearest axis is added to that axis's own, or taken from it.
Value emit_atan2(const Ir *ir, Value y, Value x) {
  Value across = magnitude(ir, x), up = magnitude(ir, y);
  Value is_steep = ir_compare_float(ir, LLVMRealOGT, up, across);
  Value shorter = ir_select(ir, is_steep, across, up);
  Value t = divide(ir, shorter, ir_select(ir, is_steep, up, across));
  Value square = multiply(ir, t, t);
  Value angle = multiply_add(ir, multiply(ir, t, square), polynomial(ir, square, &ATAN_SERIES), t);
  // Two zeros and two infinities have no quotient.
  Value zero = number(ir, x, 0);
  Value diagonal = ir_select(ir, is(ir, up, LLVMRealOEQ, 0), zero, number(ir, x, M_PI_4));
  angle = ir_select(ir, ir_compare_float(ir, LLVMRealOEQ, up, across), diagonal, angle);
  angle = flip_sign(ir, angle, bits_of(ir, x));
  Value axis = ir_select(ir, top_bit_is_set(ir, bits_of(ir, x)), number(ir, x, M_PI), zero);
  Value steep = subtract(ir, number(ir, x, M_PI_2), angle);
  return with_sign_of(ir, ir_select(ir, is_steep, steep, add(ir, axis, angle)), y);
}
