#include "compiler/import/tflite/ops/weights.h"

#include "compiler/import/nn/einsum.h"

TfliteWeights tflite_weights_input(TfliteOp *op, int index, int dimension) {
  HloBuilder *b = op->builder;
  Hlo *values = tflite_input(op, index);
  if (!tflite_input_has_levels(op, index)) return (TfliteWeights){values, NULL};
  const int64_t outputs = hlo_dim(values, dimension);
  const TfliteChannels channels =
      tflite_channels(op, tflite_input_tensor(op, index), dimension, outputs);
  // The first converters declared these weights as uint8, with a zero point that means nothing.
  const bool is_old = hlo_type(values) == HLO_U8;
  tflite_check(op, is_old || (hlo_type(values) == HLO_S8 && !channels.zero_point),
               "the weights of a layer of floats must have 8 bits and no zero point");
  return (TfliteWeights){hlo_bitcast_convert(b, values, HLO_S8),
                         hlo_broadcast_to(b, channels.scale, DIMS(outputs))};
}

Hlo *tflite_real_weights_input(TfliteOp *op, int index) {
  HloBuilder *b = op->builder;
  const TfliteWeights weights = tflite_weights_input(op, index, 0);
  if (!weights.scales) return weights.values;
  Hlo *values = hlo_convert(b, weights.values, HLO_F32);
  return hlo_mul(b, values, hlo_broadcast(b, weights.scales, hlo_dims(values), DIMS(0)));
}

TfliteWeights tflite_matrix_inputs(TfliteOp *op, int first, int count) {
  HloBuilder *b = op->builder;
  Hlo **values = ARENA_ARRAY(b->arena, Hlo *, count),
      **scales = ARENA_ARRAY(b->arena, Hlo *, count);
  bool have_scales = true;
  for (int i = 0; i < count; i++) {
    tflite_input_of_rank(op, first + i, 2);
    const TfliteWeights part = tflite_weights_input(op, first + i, 0);
    values[i] = part.values;
    scales[i] = part.scales;
    have_scales &= part.scales != NULL;
  }
  Hlo *matrix = hlo_transpose(b, hlo_concatenate(b, values, count, 0), DIMS(1, 0));
  return (TfliteWeights){matrix, have_scales ? hlo_concatenate(b, scales, count, 0) : NULL};
}

Hlo *tflite_scale_sums(HloBuilder *b, Hlo *sums, Hlo *input_scale, TfliteWeights weights) {
  Hlo *x = hlo_convert(b, sums, HLO_F32);
  return hlo_mul(b, hlo_mul(b, x, weights.scales), input_scale);
}

Hlo *tflite_weigh(HloBuilder *b, Hlo *x, TfliteWeights weights, bool is_asymmetric) {
  if (!weights.scales) return nn_matrix_product(b, x, false, weights.values, false);
  if (!nn_check(b, hlo_rank(x) >= 2, "the input must have at least two dimensions")) return x;
  const NnDynamicLevels rows = nn_quantise_dynamically(b, x, DIMS(hlo_rank(x) - 1), !is_asymmetric);
  Hlo *sums = nn_integer_product(b, rows.integers, (NnIntegers){weights.values, NULL}, NULL);
  return tflite_scale_sums(b, sums, rows.scale, weights);
}
