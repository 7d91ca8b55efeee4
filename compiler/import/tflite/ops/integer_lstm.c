// The LSTM whose input, weights and hidden state have 8 bits, and whose cell and gates have 16.
#include <math.h>

#include "compiler/hlo/evaluator.h"
#include "compiler/hlo/formula.h"
#include "compiler/import/tflite/ops/fixed_functions.h"
#include "compiler/import/tflite/ops/lstm.h"
#include "compiler/support/integer.h"

static const FixedFormat GATE_SUM = {16, 3};
static const float GATE_SUM_SCALE = 0x1p-12F;

typedef struct IntegerLstm {
  const Lstm *lstm;
  NnAffine state;   // The hidden state.
  NnAffine hidden;  // The same before a projection.
  int cell_exponent;
  int cell_clip, projection_clip;
  NnMultiplier *recurrent_multipliers;  // For each column.
  float peephole_factors[GATE_COUNT], projection_factor;
  float sum_scales[GATE_COUNT], gain_scales[GATE_COUNT];  // Before and in layer normalisation.
} IntegerLstm;

// What the loop carries.
enum {
  HIDDEN,
  CELL,
  RECURRENT_WEIGHTS,
  PROJECTION_WEIGHTS,
  PROJECTION_BIAS,
  LATE_BIASES,  // With layer normalisation, they come after it.
  PEEPHOLES,
  GAINS = PEEPHOLES + GATE_COUNT,
  CARRIED_COUNT = GAINS + GATE_COUNT
};

static Hlo *add_in_16_bits(HloBuilder *b, Hlo *x, Hlo *y) {
  return nn_saturate(b, hlo_add(b, x, y), HLO_S16);
}

static Hlo *clip(HloBuilder *b, Hlo *x, int limit) {
  return limit > 0 ? hlo_clamp(b, hlo_like(b, x, -limit), x, hlo_like(b, x, limit)) : x;
}

static Hlo *product(HloBuilder *b, Hlo *x, NnAffine affine, Hlo *weights, Hlo *bias) {
  const NnIntegers integers = {x, hlo_scalar_int(b, HLO_S32, affine.zero_point)};
  return nn_integer_product(b, integers, (NnIntegers){weights, NULL}, bias);
}

static Hlo *row_sums(HloBuilder *b, Hlo *x) { return hlo_reduce_to_column(b, HLO_ADD, x); }

// The mean has 10 bits of fraction, and so has the result. Each division rounds toward zero.
static Hlo *standardise(HloBuilder *b, Hlo *x, double least_variance) {
  enum { ONE = 1 << 10, ONE_SQUARED = ONE * ONE };
  const int64_t count = max_int(hlo_dim(x, 1), 1);
  Hlo *wide = hlo_convert(b, x, HLO_S64);
  Hlo *mean = hlo_binary_int(b, HLO_DIVIDE, hlo_scale(b, row_sums(b, wide), ONE), count);
  Hlo *variance =
      hlo_binary_int(b, HLO_MULTIPLY, row_sums(b, hlo_square(b, wide)), ONE_SQUARED / count);
  variance = hlo_binary_int(b, HLO_DIVIDE, hlo_sub(b, variance, hlo_square(b, mean)), ONE_SQUARED);
  variance = hlo_except(b, variance, hlo_compare_to(b, HLO_LT, variance, 1), least_variance);
  const FixedFactor root = fixed_inverse_root(b, hlo_convert(b, variance, HLO_S32));
  x = hlo_sub(b, hlo_scale(b, x, ONE), hlo_convert(b, mean, HLO_S32));
  return nn_rescale_by_arrays(b, x, root.mantissa, root.exponent);
}

static Hlo *normalise(HloBuilder *b, const IntegerLstm *q, Hlo *x, Hlo **carried, LstmGate gate) {
  const float scale = q->gain_scales[gate];
  x = hlo_convert(b, standardise(b, x, fmaxf(floorf(10000 * scale), 1)), HLO_S64);
  Hlo *bias = lstm_gate_columns(b, q->lstm, carried[LATE_BIASES], gate);
  x = hlo_mul(b, x, hlo_convert(b, carried[GAINS + gate], HLO_S64));
  x = nn_rounding_shift_by(b, hlo_add(b, x, hlo_convert(b, bias, HLO_S64)), 10);
  return nn_saturate(b, nn_rescale(b, hlo_convert(b, x, HLO_S32), scale / GATE_SUM_SCALE), HLO_S16);
}

static Hlo *open_gate(HloBuilder *b, const IntegerLstm *q, Hlo *sums, Hlo *cell, Hlo **carried,
                      LstmGate gate) {
  Hlo *x = lstm_gate_columns(b, q->lstm, sums, gate), *peephole = carried[PEEPHOLES + gate];
  if (peephole)
    x = add_in_16_bits(b, x, nn_rescale(b, hlo_mul(b, cell, peephole), q->peephole_factors[gate]));
  if (carried[LATE_BIASES]) x = normalise(b, q, x, carried, gate);
  return (gate == CANDIDATE ? fixed_tanh : fixed_logistic)(b, x, GATE_SUM);
}

static Hlo *next_cell(HloBuilder *b, const IntegerLstm *q, Hlo *sums, Hlo **carried) {
  Hlo *cell = hlo_convert(b, carried[CELL], HLO_S32);
  Hlo *forget = open_gate(b, q, sums, cell, carried, FORGET_GATE);
  Hlo *input = q->lstm->first_gate == INPUT_GATE ? open_gate(b, q, sums, cell, carried, INPUT_GATE)
                                                 : hlo_offset(b, hlo_neg(b, forget), INT16_MAX);
  Hlo *added = hlo_mul(b, input, open_gate(b, q, sums, cell, carried, CANDIDATE));
  Hlo *kept = nn_rounding_shift_by(b, hlo_mul(b, cell, forget), 15);
  return clip(b, add_in_16_bits(b, kept, nn_rounding_shift_by(b, added, 30 + q->cell_exponent)),
              q->cell_clip);
}

static void step(HloBuilder *b, Hlo *projection, Hlo **carried, const void *context) {
  const IntegerLstm *q = context;
  Hlo *sums = product(b, carried[HIDDEN], q->state, carried[RECURRENT_WEIGHTS], NULL);
  if (hlo_failed(b)) return;
  sums = nn_rescale_channels(b, sums, q->recurrent_multipliers, hlo_dim(sums, -1), NN_ROUND_TWICE);
  sums = add_in_16_bits(b, sums, hlo_convert(b, projection, HLO_S32));
  Hlo *cell = next_cell(b, q, sums, carried);
  Hlo *squashed = fixed_tanh(b, cell, (FixedFormat){16, 15 + q->cell_exponent});
  Hlo *hidden = hlo_mul(b, squashed, open_gate(b, q, sums, cell, carried, OUTPUT_GATE));
  hidden = nn_store_levels(b, nn_rescale(b, hidden, 0x1p-30F / q->hidden.scale), q->hidden);
  if (carried[PROJECTION_WEIGHTS]) {
    hidden = product(b, hidden, q->hidden, carried[PROJECTION_WEIGHTS], carried[PROJECTION_BIAS]);
    hidden = clip(b, nn_store_levels(b, nn_rescale(b, hidden, q->projection_factor), q->state),
                  q->projection_clip);
  }
  carried[HIDDEN] = hidden;
  carried[CELL] = hlo_convert(b, cell, HLO_S16);
}

// The gates' matrices from input `first` on, and for each column what brings its sums to a gate's
// scale.
static Hlo *gate_weights(TfliteOp *op, const IntegerLstm *q, int first, float input_scale,
                         NnMultiplier **multipliers) {
  const Lstm *lstm = q->lstm;
  first += lstm->first_input + (int)lstm->first_gate;
  const int gates = GATE_COUNT - (int)lstm->first_gate;
  Hlo *weights = tflite_matrix_inputs(op, first, gates).values;
  const int64_t units = hlo_dim(weights, 1) / gates;
  if (!tflite_check(op,
                    hlo_element_count(weights) > 0 && units <= HLO_MOST_GROWN_ELEMENTS / GATE_COUNT,
                    "the weights are empty or too large"))
    return weights;
  *multipliers = ARENA_ARRAY(op->scope->importer->scratch, NnMultiplier, hlo_dim(weights, 1));
  for (int gate = 0; gate < gates; gate++) {
    const float factor = tflite_input_affine(op, first + gate).scale * input_scale /
                         q->sum_scales[lstm->first_gate + gate];
    for (int64_t i = 0; i < units; i++) (*multipliers)[gate * units + i] = nn_multiplier(factor);
  }
  return weights;
}

static int level_of_clip(float clip, float scale, int greatest) {
  return clip > 0 ? (int)fminf(clip / scale, (float)greatest) : 0;
}

static IntegerLstm read_scales(TfliteOp *op, const Lstm *lstm) {
  enum { INTERMEDIATE_COUNT = 5, HIDDEN_INTERMEDIATE = 4 };
  const TfliteIndices *intermediates = &op->node->intermediates;
  IntegerLstm q = {lstm, .state = tflite_input_affine(op, lstm->state_input)};
  const NnAffine cell = tflite_input_affine(op, lstm->state_input + 1);

  tflite_check(op, lstm->activation == TFLITE_TANH, "with levels, the activation must be TANH");
  tflite_check(op,
               tflite_input_affine(op, 0).type == HLO_S8 && q.state.type == HLO_S8 &&
                   cell.type == HLO_S16 && intermediates->count == INTERMEDIATE_COUNT,
               "with levels, the input and the hidden state must have 8 bits, and the cell and the "
               "gates 16");
  q.cell_exponent = (int)clamp_int(lroundf(log2f(cell.scale)), -16, 0);
  if (!tflite_check(op,
                    q.cell_exponent >= -15 && q.cell_exponent <= -9 &&
                        fabsf(log2f(cell.scale) - (float)q.cell_exponent) < 1e-3F,
                    "the cell's scale must be a power of two from 2^-15 to 2^-9")) {
    return q;
  }
  const TfliteTensor *tensors = op->scope->graph->tensors.at;
  for (int gate = (int)lstm->first_gate; gate < GATE_COUNT; gate++) {
    q.sum_scales[gate] = GATE_SUM_SCALE;
    if (!lstm->norm_input) continue;
    q.sum_scales[gate] = tflite_affine(op->builder, &tensors[intermediates->at[gate]]).scale;
    q.gain_scales[gate] = tflite_input_affine(op, lstm->norm_input + gate).scale;
  }
  q.hidden = tflite_affine(op->builder, &tensors[intermediates->at[HIDDEN_INTERMEDIATE]]);
  q.hidden.type = HLO_S8;
  q.cell_clip = level_of_clip(lstm->cell_clip, cell.scale, INT16_MAX);
  q.projection_clip =
      level_of_clip(lstm->projection_clip, tflite_output_affine(op).scale, INT8_MAX);
  return q;
}

Hlo *lstm_run_integers(TfliteOp *op, const Lstm *lstm, Hlo *x, Hlo **hidden, Hlo **cell) {
  HloBuilder *b = op->builder;
  IntegerLstm q = read_scales(op, lstm);
  if (hlo_failed(b)) return x;
  Hlo *carried[CARRIED_COUNT] = {*hidden, *cell};
  carried[RECURRENT_WEIGHTS] =
      gate_weights(op, &q, LSTM_RECURRENT_WEIGHTS, q.state.scale, &q.recurrent_multipliers);
  const int projection = lstm->first_input + LSTM_PROJECTION_WEIGHTS;
  if (tflite_has_input(op, projection)) {
    carried[PROJECTION_WEIGHTS] = tflite_matrix_inputs(op, projection, 1).values;
    carried[PROJECTION_BIAS] = tflite_optional_input(op, lstm->first_input + LSTM_PROJECTION_BIAS);
    // The reference subtracts this zero point, which shows in where the levels saturate.
    q.hidden.zero_point = -q.hidden.zero_point;
    q.projection_factor =
        tflite_input_affine(op, projection).scale * q.hidden.scale / q.state.scale;
  }
  for (int gate = (int)lstm->first_gate; gate < GATE_COUNT; gate++) {
    if (lstm->norm_input) carried[GAINS + gate] = tflite_input(op, lstm->norm_input + gate);
    const int peephole = lstm_peephole_input(lstm, (LstmGate)gate);
    if (!tflite_has_input(op, peephole)) continue;
    carried[PEEPHOLES + gate] = tflite_centred_input(op, peephole);
    q.peephole_factors[gate] =
        ldexpf(tflite_input_affine(op, peephole).scale, q.cell_exponent) / q.sum_scales[gate];
  }
  const NnAffine input = tflite_input_affine(op, 0);
  NnMultiplier *multipliers = NULL;
  Hlo *weights = gate_weights(op, &q, LSTM_WEIGHTS, input.scale, &multipliers);
  Hlo *biases = lstm_biases(op, lstm);
  if (lstm->norm_input) carried[LATE_BIASES] = biases;
  Hlo *sums = product(b, x, input, weights, lstm->norm_input ? NULL : biases);
  if (hlo_failed(b)) return x;
  sums = nn_saturate(
      b, nn_rescale_channels(b, sums, multipliers, hlo_dim(weights, 1), NN_ROUND_TWICE), HLO_S16);
  Hlo *outputs = sequence_run(b, &(Sequence){step, &q, carried, CARRIED_COUNT, lstm->is_reversed},
                              hlo_convert(b, sums, HLO_S16));
  *hidden = carried[HIDDEN];
  *cell = carried[CELL];
  return outputs;
}
