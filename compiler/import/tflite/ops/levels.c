#include "compiler/import/tflite/ops/levels.h"

#include <math.h>

#include "compiler/hlo/formula.h"

bool tflite_input_has_levels(const TfliteOp *op, int index) {
  const TfliteTensor *tensor = tflite_input_tensor(op, index);
  return tflite_is_quantised(tensor) && hlo_type_bytes(tensor->type.held_as) <= 2;
}

static int32_t zero_point_at(HloBuilder *b, const TfliteTensor *tensor, int64_t channel) {
  const FlatVector list = tensor->zero_points;
  const int64_t value = list.count == 0 ? 0 : flat_int_at(list, list.count == 1 ? 0 : channel);
  const int64_t bound = hlo_type_bytes(tensor->type.held_as) == 1 ? UINT8_MAX : UINT16_MAX;
  const bool fits =
      nn_check(b, value >= -bound && value <= bound, "the tensor '%s' has a zero point of %lld",
               tensor->name, (long long)value);
  return fits ? (int32_t)value : 0;
}

// A channel whose weights are all zero may have a scale of zero.
static float scale_at(HloBuilder *b, const TfliteTensor *tensor, int64_t channel) {
  const float scale = flat_float_at(tensor->scales, channel);
  const bool fits = nn_check(b, isfinite(scale) && scale >= 0, "the tensor '%s' has a scale of %g",
                             tensor->name, scale);
  return fits ? scale : 1;
}

NnAffine tflite_affine(HloBuilder *b, const TfliteTensor *tensor) {
  if (!nn_check(b, tensor->scales.count == 1 && hlo_type_bytes(tensor->type.held_as) <= 4,
                "the tensor '%s' must be quantised, with one scale", tensor->name)) {
    return (NnAffine){HLO_S8, 1, 0};
  }
  return (NnAffine){tensor->type.held_as, scale_at(b, tensor, 0), zero_point_at(b, tensor, 0)};
}

NnAffine tflite_input_affine(TfliteOp *op, int index) {
  return tflite_affine(op->builder, tflite_input_tensor(op, index));
}

NnAffine tflite_output_affine(TfliteOp *op) {
  return tflite_affine(op->builder, tflite_output_tensor(op, 0));
}

Hlo *tflite_centred_input(TfliteOp *op, int index) {
  Hlo *x = tflite_input(op, index);
  return nn_centre_levels(op->builder, x, tflite_input_affine(op, index));
}

NnIntegers tflite_integers_input(TfliteOp *op, int index) {
  Hlo *x = tflite_input(op, index);
  const int32_t zero_point = tflite_input_affine(op, index).zero_point;
  return (NnIntegers){x, zero_point ? hlo_scalar_int(op->builder, HLO_S32, zero_point) : NULL};
}

TfliteChannels tflite_channels(TfliteOp *op, const TfliteTensor *tensor, int dimension,
                               int64_t size) {
  static const float ONE = 1;
  HloBuilder *b = op->builder;
  const int count = tensor->scales.count;
  tflite_check(op, count > 0, "the tensor '%s' has no scale", tensor->name);
  if (!tflite_check(op, count == 1 || (count == size && tensor->channel_dimension == dimension),
                    "the tensor '%s' must have one scale, or one for each position in dimension %d",
                    tensor->name, dimension)) {
    return (TfliteChannels){1, &ONE, hlo_scalar(b, HLO_F32, 1), NULL};
  }
  float *scales = ARENA_ARRAY(op->scope->importer->scratch, float, count);
  int32_t *zero_points = ARENA_ARRAY(op->scope->importer->scratch, int32_t, count);
  bool has_zero_point = false;
  for (int i = 0; i < count; i++) {
    scales[i] = scale_at(b, tensor, i);
    zero_points[i] = zero_point_at(b, tensor, i);
    has_zero_point |= zero_points[i] != 0;
  }
  const Dims dims = count == 1 ? NO_DIMS : DIMS(count);
  TfliteChannels channels = {count, scales,
                             hlo_constant(b, hlo_literal_from(HLO_F32, dims, scales)), NULL};
  if (has_zero_point)
    channels.zero_point = hlo_constant(b, hlo_literal_from(HLO_S32, dims, zero_points));
  return channels;
}

// With both arrays in the dimensions of x, and in f32.
static TfliteChannels spread_channels(TfliteOp *op, const TfliteTensor *tensor, const Hlo *x) {
  HloBuilder *b = op->builder;
  // Old converters gave a bias the channel dimension of its weights.
  TfliteTensor mended = *tensor;
  if (hlo_rank(x) == 1) mended.channel_dimension = 0;
  const int d = mended.channel_dimension;
  TfliteChannels channels = tflite_channels(op, &mended, d, hlo_dim(x, d));
  const Dims along = channels.count == 1 ? NO_DIMS : DIMS(d);
  channels.scale = hlo_broadcast(b, channels.scale, hlo_dims(x), along);
  if (channels.zero_point) {
    channels.zero_point =
        hlo_broadcast(b, hlo_convert(b, channels.zero_point, HLO_F32), hlo_dims(x), along);
  }
  return channels;
}

Hlo *tflite_dequantise(TfliteOp *op, const TfliteTensor *tensor, Hlo *levels) {
  HloBuilder *b = op->builder;
  const TfliteChannels channels = spread_channels(op, tensor, levels);
  Hlo *x = hlo_convert(b, levels, HLO_F32);
  return hlo_mul(b, channels.zero_point ? hlo_sub(b, x, channels.zero_point) : x, channels.scale);
}

Hlo *tflite_quantise(TfliteOp *op, const TfliteTensor *tensor, Hlo *x) {
  HloBuilder *b = op->builder;
  const TfliteChannels channels = spread_channels(op, tensor, x);
  x = hlo_unary(b, HLO_ROUND_NEAREST_AFZ, hlo_div(b, x, channels.scale));
  if (channels.zero_point) x = hlo_add(b, x, channels.zero_point);
  return hlo_failed(b) ? x : hlo_convert(b, x, tensor->type.held_as);
}

Hlo *tflite_zero_of_input(TfliteOp *op, int index) {
  const int zero =
      tflite_input_has_levels(op, index) ? tflite_input_affine(op, index).zero_point : 0;
  return hlo_scalar_like(op->builder, tflite_input(op, index), zero);
}

Hlo *tflite_fold(TfliteOp *op, Hlo *x) {
  if (hlo_failed(op->builder)) return x;
  HloLiteral *literal = import_constant_value(op->scope->importer->constants, x);
  return literal ? hlo_constant(op->builder, hlo_literal_retain(literal)) : x;
}

Hlo *tflite_all_levels(HloBuilder *b, HloType type) {
  return hlo_bitcast_convert(b, hlo_iota(b, HLO_U8, DIMS(UINT8_MAX + 1), 0), type);
}

Hlo *tflite_look_up(TfliteOp *op, Hlo *table, Hlo *x) {
  HloBuilder *b = op->builder;
  Hlo *positions = hlo_binary_int(b, HLO_AND, hlo_convert(b, x, HLO_S32), UINT8_MAX);
  return hlo_take(b, tflite_fold(op, table), positions, 0);
}

TfliteActivation tflite_activation_option(const TfliteOp *op, int field) {
  return (TfliteActivation)(uint8_t)tflite_byte_option(op, field);
}

typedef struct Bounds {
  float low, high;
} Bounds;

static Bounds bounds_of(HloBuilder *b, TfliteActivation activation) {
  switch (activation) {
    case TFLITE_RELU:
      return (Bounds){0, INFINITY};
    case TFLITE_RELU_N1_TO_1:
      return (Bounds){-1, 1};
    case TFLITE_RELU6:
      return (Bounds){0, 6};
    case TFLITE_RELU_0_TO_1:
      return (Bounds){0, 1};
    default:
      nn_check(b, activation == TFLITE_NO_ACTIVATION, "the fused activation %s is not supported",
               activation == TFLITE_TANH ? "TANH" : "SIGN_BIT");
      return (Bounds){-INFINITY, INFINITY};
  }
}

static Hlo *clamp(HloBuilder *b, TfliteActivation activation, Hlo *x) {
  const Bounds bounds = bounds_of(b, activation);
  if (isinf(bounds.low)) return x;
  Hlo *low = hlo_like(b, x, bounds.low);
  return isinf(bounds.high) ? hlo_max(b, x, low)
                            : hlo_clamp(b, low, x, hlo_like(b, x, bounds.high));
}

Hlo *tflite_activate(HloBuilder *b, TfliteActivation activation, Hlo *x) {
  return activation == TFLITE_TANH ? hlo_unary(b, HLO_TANH, x) : clamp(b, activation, x);
}

void tflite_set_clamped_output(TfliteOp *op, TfliteActivation activation, Hlo *x) {
  tflite_set_output(op, 0, clamp(op->builder, activation, x));
}

void tflite_set_centred_output(TfliteOp *op, TfliteActivation activation, Hlo *centred) {
  const NnAffine affine = tflite_output_affine(op);
  const Bounds bounds = bounds_of(op->builder, activation);
  const NnLevelRange range = nn_level_range(affine, bounds.low, bounds.high);
  tflite_set_output(op, 0, nn_store_levels_in(op->builder, centred, affine, range));
}
