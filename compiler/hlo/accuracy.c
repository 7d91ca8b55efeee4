#include "compiler/hlo/accuracy.h"

#include <math.h>

#include "compiler/hlo/formula.h"

// More than glibc and CUDA's libdevice state for any function that has an opcode, but for erfc.
static const double LIBM_ULPS = 4;
// Of a result that is rounded from a wider type.
static const double ROUNDED_ULPS = 1;

// The bounds of docs/numerics.md. The table has the functions that are polynomials on every device.
// The others may call libm, and where they are polynomials too, those keep to its bound.
static double ordinary_ulps(HloOpcode opcode, HloType type) {
  static const double INLINE_ULPS[HLO_OPCODE_COUNT] = {
      [HLO_ERF] = 2,   [HLO_ERFC] = 6,  [HLO_EXP] = 1.5, [HLO_EXP2] = 1.5,   [HLO_EXPM1] = 2.5,
      [HLO_LOG] = 1.5, [HLO_LOG1P] = 2, [HLO_LOG2] = 2,  [HLO_LOGISTIC] = 3, [HLO_TANH] = 3};
  if (opcode == HLO_OPCODE_COUNT || opcode == HLO_ERF_PLUS_ONE) return INFINITY;
  if (opcode == HLO_SQRT) return 0.5;
  if (hlo_type_widened(type) != type) return ROUNDED_ULPS;
  if (opcode == HLO_RSQRT) return 1.5;
  if (type == HLO_F32 && INLINE_ULPS[opcode] != 0) return INLINE_ULPS[opcode];
  return opcode == HLO_ERFC ? INFINITY : LIBM_ULPS;
}

static double allowed_ulps(HloAccuracy accuracy, HloOpcode opcode, HloType type) {
  const bool is_at_most_one = opcode == HLO_SINE || opcode == HLO_COSINE || opcode == HLO_TANH ||
                              opcode == HLO_LOGISTIC || opcode == HLO_ERF;
  const double relative = fmax(accuracy.relative, is_at_most_one ? accuracy.absolute : 0);
  return fmax(accuracy.ulps, ldexp(relative, hlo_fraction_bits(type)));
}

static HloType accurate_type(HloBuilder *b, HloAccuracy accuracy, HloOpcode opcode, HloType type) {
  const bool is_complex = hlo_type_is(type, HLO_KIND_COMPLEX);
  if (accuracy.mode == HLO_HIGHEST_ACCURACY) return is_complex ? HLO_C128 : HLO_F64;
  const double allowed = allowed_ulps(accuracy, opcode, type);
  const double ordinary = is_complex ? INFINITY : ordinary_ulps(opcode, type);
  const double best = is_complex || type == HLO_F64 ? ordinary : fmin(ordinary, ROUNDED_ULPS);
  if (isinf(best)) {
    hlo_fail(b, "result_accuracy: kiln states no bound for this function of %s: ask for a mode",
             hlo_type_name(type));
  } else if (allowed < best) {
    hlo_fail(b, "result_accuracy: for this function of %s, kiln can promise no less than %g ulps",
             hlo_type_name(type), best);
  }
  return allowed >= ordinary ? type : HLO_F64;
}

void hlo_widen_for_accuracy(HloBuilder *b, HloAccuracy accuracy, HloOpcode opcode,
                            HloVector operands) {
  if (accuracy.mode == HLO_DEFAULT_ACCURACY) return;
  if (operands.count != 1 || !hlo_type_is(hlo_type(operands.at[0]), HLO_KIND_INEXACT) ||
      (opcode != HLO_OPCODE_COUNT && !hlo_opcode_is(opcode, HLO_TRANSCENDENTAL))) {
    hlo_fail(b, "result_accuracy is only for approximated functions of one number");
    return;
  }
  Hlo *x = operands.at[0];
  operands.at[0] = hlo_convert(b, x, accurate_type(b, accuracy, opcode, hlo_type(x)));
}
