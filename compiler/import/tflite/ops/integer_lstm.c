// The LSTM whose input, weights and hidden state have 8 bits, and whose cell and gates have 16.
#include <math.h>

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
} IntegerLstm;

// What the loop carries.
enum {
  HIDDEN,
  CELL,
  RECURRENT_WEIGHTS,
  PROJECTION_WEIGHTS,
  PROJECTION_BIAS,
  PEEPHOLES,
  CARRIED_COUNT = PEEPHOLES + GATE_COUNT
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

static Hlo *open_gate(HloBuilder *b, const IntegerLstm *q, Hlo *sums, Hlo *cell, Hlo **carried,
                      LstmGate gate) {
  Hlo *x = lstm_gate_columns(b, q->lstm, sums, gate), *peephole = carried[PEEPHOLES + gate];
  if (peephole)
    x = add_in_16_bits(b, x, nn_rescale(b, hlo_mul(b, cell, peephole), q->peephole_factors[gate]));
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
static Hlo *gate_weights(TfliteOp *op, const Lstm *lstm, int first, float input_scale,
                         NnMultiplier **multipliers) {
  first += lstm->first_input + (int)lstm->first_gate;
  const int gates = GATE_COUNT - (int)lstm->first_gate;
  Hlo *weights = tflite_matrix_inputs(op, first, gates).values;
  const int64_t units = hlo_dim(weights, 1) / gates;
  if (!tflite_check(op, hlo_element_count(weights) > 0, "the weights are empty")) return weights;
  *multipliers = ARENA_ARRAY(op->scope->importer->scratch, NnMultiplier, hlo_dim(weights, 1));
  for (int gate = 0; gate < gates; gate++) {
    const float factor = tflite_input_affine(op, first + gate).scale * input_scale / GATE_SUM_SCALE;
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
  tflite_check(op, !lstm->norm_input, "layer normalisation of levels is not supported");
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
  q.hidden = tflite_affine(op->builder,
                           &op->scope->graph->tensors.at[intermediates->at[HIDDEN_INTERMEDIATE]]);
  q.hidden.type = HLO_S8;
  q.cell_clip = level_of_clip(lstm->cell_clip, cell.scale, INT16_MAX);
  q.projection_clip =
      level_of_clip(lstm->projection_clip, tflite_output_affine(op).scale, INT8_MAX);
  return q;
}

Hlo *lstm_run_integers(TfliteOp *op, const Lstm *lstm, Hlo *x, Hlo **hidden, Hlo **cell) {
  HloBuilder *b = op->builder;
  IntegerLstm q = read_scales(op, lstm);
  Hlo *carried[CARRIED_COUNT] = {*hidden, *cell};
  carried[RECURRENT_WEIGHTS] =
      gate_weights(op, lstm, LSTM_RECURRENT_WEIGHTS, q.state.scale, &q.recurrent_multipliers);
  const int projection = lstm->first_input + LSTM_PROJECTION_WEIGHTS;
  if (tflite_has_input(op, projection)) {
    carried[PROJECTION_WEIGHTS] = tflite_matrix_inputs(op, projection, 1).values;
    carried[PROJECTION_BIAS] = tflite_optional_input(op, lstm->first_input + LSTM_PROJECTION_BIAS);
    q.projection_factor =
        tflite_input_affine(op, projection).scale * q.hidden.scale / q.state.scale;
  }
  for (int gate = (int)lstm->first_gate; gate < GATE_COUNT; gate++) {
    const int peephole = lstm_peephole_input(lstm, (LstmGate)gate);
    if (!tflite_has_input(op, peephole)) continue;
    carried[PEEPHOLES + gate] = tflite_centred_input(op, peephole);
    q.peephole_factors[gate] =
        ldexpf(tflite_input_affine(op, peephole).scale, q.cell_exponent) / GATE_SUM_SCALE;
  }
  const NnAffine input = tflite_input_affine(op, 0);
  NnMultiplier *multipliers = NULL;
  Hlo *weights = gate_weights(op, lstm, LSTM_WEIGHTS, input.scale, &multipliers);
  Hlo *sums = product(b, x, input, weights, lstm_biases(op, lstm));
  if (hlo_failed(b)) return x;
  sums = nn_saturate(
      b, nn_rescale_channels(b, sums, multipliers, hlo_dim(weights, 1), NN_ROUND_TWICE), HLO_S16);
  Hlo *outputs = sequence_run(b, &(Sequence){step, &q, carried, CARRIED_COUNT, lstm->is_reversed},
                              hlo_convert(b, sums, HLO_S16));
  *hidden = carried[HIDDEN];
  *cell = carried[CELL];
  return outputs;
}
