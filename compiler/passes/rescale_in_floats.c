// A layer's last rescale, whose result is clamped to 8 bits, takes a third of the instructions in
// f32 where there are vectors. The result moves by at most one step, and only next to a tie.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

// A rescale by no more than 2 to this hides the rounding of what it is given.
enum { HIDING_EXPONENT = -8 };

static bool is_constant_rescale(const Hlo *x) {
  return (x->opcode == HLO_RESCALE || x->opcode == HLO_RESCALE_ONCE) &&
         is_broadcast_constant(x->operands[1]) && is_broadcast_constant(x->operands[2]);
}

static Hlo *factor_of(HloBuilder *b, const Hlo *rescale) {
  Hlo *exponent = hlo_convert(b, rescale->operands[2], HLO_F32);
  exponent = hlo_clamp(b, hlo_scalar_like(b, exponent, HLO_LEAST_RESCALE), exponent,
                       hlo_scalar_like(b, exponent, HLO_MOST_RESCALE));
  return hlo_mul(b, hlo_convert(b, rescale->operands[1], HLO_F32),
                 hlo_unary(b, HLO_EXP2, hlo_offset(b, exponent, -31)));
}

// Whether x is a byte less a zero point, so that a shift of it cannot overflow.
static bool is_centred_byte(const Hlo *x) {
  double zero_point;
  if (x->opcode == HLO_SUBTRACT && splat_value(x->operands[1], &zero_point) &&
      fabs(zero_point) <= UINT8_MAX) {
    x = x->operands[0];
  }
  return x->opcode == HLO_CONVERT && hlo_type_bytes(hlo_type(x->operands[0])) == 1;
}

static Hlo *times(HloBuilder *b, Hlo *x, Hlo *factor) {
  double count;
  if (x->opcode == HLO_SHIFT_LEFT && is_centred_byte(x->operands[0]) &&
      splat_value(x->operands[1], &count) && count >= 0 && count <= 22) {
    factor = hlo_scale(b, factor, exp2(count));
    x = x->operands[0];
  }
  return hlo_mul(b, hlo_convert(b, x, HLO_F32), factor);
}

// A quantised sum rescales both of its terms, and then their total.
static Hlo *in_floats(HloBuilder *b, const Hlo *rescale) {
  Hlo *x = rescale->operands[0], *factor = factor_of(b, rescale);
  double exponent;
  if ((x->opcode != HLO_ADD && x->opcode != HLO_SUBTRACT) || !is_constant_rescale(x->operands[0]) ||
      !is_constant_rescale(x->operands[1]) || !splat_value(rescale->operands[2], &exponent) ||
      exponent > HIDING_EXPONENT) {
    return times(b, x, factor);
  }
  Hlo *terms[2];
  for (int k = 0; k < 2; k++) {
    terms[k] =
        times(b, x->operands[k]->operands[0], hlo_mul(b, factor, factor_of(b, x->operands[k])));
  }
  return hlo_binary(b, x->opcode, terms[0], terms[1]);
}

static Hlo *rewrite(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  double low, high, zero_point = 0;
  if (x->opcode != HLO_CLAMP || hlo_type(x) != HLO_S32 || !splat_value(x->operands[0], &low) ||
      !splat_value(x->operands[2], &high) || low < INT8_MIN || high > UINT8_MAX || low > high) {
    return NULL;
  }
  const Hlo *steps = x->operands[1];
  if (steps->opcode == HLO_ADD && splat_value(steps->operands[1], &zero_point))
    steps = steps->operands[0];
  if (!is_constant_rescale(steps) || fabs(zero_point) > UINT8_MAX) return NULL;
  Hlo *rounded =
      hlo_ternary(b, HLO_ROUND_INTO, in_floats(b, steps), hlo_scalar(b, HLO_F32, low - zero_point),
                  hlo_scalar(b, HLO_F32, high - zero_point));
  return hlo_offset(b, rounded, zero_point);
}

bool rescale_in_floats(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return !device_is_microcontroller(device) &&
         hlo_rewrite_module(module, rewrite, NULL, diagnostics);
}
