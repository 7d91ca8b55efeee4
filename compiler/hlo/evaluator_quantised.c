// The operations of quantised models, one element at a time. opcode.h says what each means.
#include <math.h>

#include "compiler/hlo/evaluator_internal.h"
#include "compiler/hlo/widen.h"
#include "compiler/support/integer.h"

static int32_t wrapped(uint64_t x) { return (int32_t)(uint32_t)x; }

// x / 2^count, with ties away from zero.
static int64_t rounding_shift(int64_t x, int64_t count) {
  return count == 0 ? x : (x - (x < 0) + ((int64_t)1 << (count - 1))) >> count;
}

static int64_t rescale_in_steps(int64_t x, int64_t mantissa, int64_t exponent) {
  const int64_t product = wrapped((uint64_t)x << max_int(exponent, 0)) * mantissa;
  return rounding_shift(wrapped((uint64_t)((product + (1 << 30)) >> 31)), max_int(-exponent, 0));
}

static double limited(double x, double low, double high) { return fmin(fmax(x, low), high); }

static int64_t quantise(float x, float scale, float zero_point, HloType type) {
  const double count = ldexp(1, 8 * hlo_type_bytes(type));
  const double least = hlo_type_is(type, HLO_KIND_SIGNED) ? -count / 2 : 0;
  return (int64_t)limited(nearbyintf(x / scale) + zero_point, least, least + count - 1);
}

Scalar scalar_quantised(const Hlo *instruction, Scalar x, Scalar y, Scalar z) {
  const int64_t exponent = clamp_int(z.as_signed, HLO_LEAST_RESCALE, HLO_MOST_RESCALE);
  switch (instruction->opcode) {
    case HLO_DEQUANTISE:
      return (Scalar){.as_real = ((float)x.as_signed - (float)z.as_real) * (float)y.as_real};
    case HLO_QUANTISE:
      return (Scalar){.as_signed = quantise((float)x.as_real, (float)y.as_real, (float)z.as_real,
                                            hlo_type(instruction))};
    case HLO_RESCALE:
      return (Scalar){.as_signed = rescale_in_steps(x.as_signed, y.as_signed, exponent)};
    case HLO_RESCALE_ONCE:
      return (Scalar){.as_signed = rounding_shift(x.as_signed * y.as_signed, 31 - exponent)};
    default: {
      const double inside = limited(x.as_real, y.as_real, z.as_real);
      return (Scalar){.as_signed =
                          (int64_t)nearbyint(limited(inside, -HLO_MOST_ROUNDED, HLO_MOST_ROUNDED))};
    }
  }
}

// In f32, with an element for each of an array of those dimensions.
static HloLiteral *repeated_over_blocks(HloLiteral *blocks, Dims dims) {
  HloLiteral *result = literal_convert(blocks, HLO_F32);
  for (int d = dims.count - 1; d >= 0; d--) {
    Dims sizes = result->shape.dims;
    if (sizes.at[d] == dims.at[d]) continue;
    const int64_t outer = dims_product(dims_slice(sizes, 0, d + 1));
    const int64_t inner = dims_product(dims_slice(sizes, d + 1, sizes.count));
    const Dims copies = DIMS(outer, dims.at[d] / sizes.at[d], inner);
    sizes.at[d] = dims.at[d];
    HloLiteral *larger = hlo_literal_new(HLO_F32, sizes);
    copy_strided((StridedView){larger, 0, dims_strides(copies)},
                 (StridedView){result, 0, DIMS(inner, 0, 1)}, copies);
    hlo_literal_release(result);
    result = larger;
  }
  return result;
}

HloLiteral *evaluate_widen(const Hlo *widen, HloLiteral *const *operands) {
  HloLiteral *result = literal_convert(operands[HLO_LEVELS], HLO_F32);
  for (int k = (int)min_int(HLO_ZEROS, widen->operand_count - 1); k > HLO_LEVELS; k--) {
    HloLiteral *pair[] = {result, repeated_over_blocks(operands[k], hlo_dims(widen))};
    const Hlo step = {.opcode = k == HLO_ZEROS ? HLO_SUBTRACT : HLO_MULTIPLY,
                      .shape = widen->shape,
                      .operand_count = 2};
    result = evaluate_elementwise(&step, pair);
    hlo_literal_release(pair[0]);
    hlo_literal_release(pair[1]);
  }
  return result;
}
