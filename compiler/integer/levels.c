#include "compiler/integer/levels.h"

#include <math.h>

#include "compiler/hlo/formula.h"

static int32_t nearest_level(NnAffine affine, float value) {
  const double count = ldexp(1, 8 * hlo_type_bytes(affine.type));
  const double least = hlo_type_is(affine.type, HLO_KIND_SIGNED) ? -count / 2 : 0;
  const double level = affine.zero_point + (double)roundf(value / affine.scale);
  return (int32_t)fmin(fmax(level, least), least + count - 1);
}

NnLevelRange nn_level_range(NnAffine affine, float low, float high) {
  return (NnLevelRange){nearest_level(affine, low), nearest_level(affine, high)};
}

Hlo *nn_centre_levels(HloBuilder *b, Hlo *x, NnAffine affine) {
  return hlo_binary_int(b, HLO_SUBTRACT, hlo_convert(b, x, HLO_S32), affine.zero_point);
}

Hlo *nn_store_levels_in(HloBuilder *b, Hlo *centred, NnAffine affine, NnLevelRange range) {
  Hlo *levels = hlo_binary_int(b, HLO_ADD, centred, affine.zero_point);
  levels = hlo_clamp(b, hlo_scalar_like(b, levels, range.low), levels,
                     hlo_scalar_like(b, levels, range.high));
  return hlo_convert(b, levels, affine.type);
}

Hlo *nn_store_levels(HloBuilder *b, Hlo *centred, NnAffine affine) {
  return nn_store_levels_in(b, centred, affine, nn_level_range(affine, -INFINITY, INFINITY));
}

Hlo *nn_integer_sum(HloBuilder *b, HloOpcode opcode, Hlo *x, float x_scale, Hlo *y, float y_scale,
                    float result_scale, int extra_bits) {
  const double common = 2 * (double)fmaxf(x_scale, y_scale);
  x = nn_rescale(b, hlo_binary_int(b, HLO_SHIFT_LEFT, x, extra_bits), x_scale / common);
  y = nn_rescale(b, hlo_binary_int(b, HLO_SHIFT_LEFT, y, extra_bits), y_scale / common);
  return nn_rescale(b, hlo_binary(b, opcode, x, y), common / ldexp(result_scale, extra_bits));
}
