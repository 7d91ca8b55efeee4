#include "compiler/import/nn/recurrent.h"

#include "compiler/hlo/formula.h"

// Part `index` of the columns, in parts as wide as `state`.
static Hlo *gate_columns(HloBuilder *b, Hlo *gates, int index, const Hlo *state) {
  int64_t units = hlo_dim(state, 1);
  return hlo_slice_in_dim(b, gates, 1, index * units, (index + 1) * units);
}

static Hlo *open_gate(HloBuilder *b, const NnLstm *lstm, Hlo *sum, Hlo *cell, Hlo *peephole) {
  if (lstm->has_peepholes) sum = hlo_add(b, sum, hlo_mul(b, cell, peephole));
  return nn_activate(b, lstm->gate_activation, sum);
}

void nn_lstm_step(HloBuilder *b, const NnLstm *lstm, Hlo *projection, Hlo *const *operands,
                  Hlo **outputs) {
  Hlo *cell = operands[NN_PREVIOUS_CELL];
  Hlo *product = hlo_matmul(b, operands[NN_PREVIOUS_HIDDEN], operands[NN_RECURRENT_WEIGHTS]);
  Hlo *sums = hlo_add(b, product, projection);
  Hlo *forget_sum =
      hlo_offset(b, gate_columns(b, sums, lstm->quarter.forget, cell), lstm->forget_bias);
  Hlo *input_sum = gate_columns(b, sums, lstm->quarter.input, cell);
  outputs[NN_INPUT_GATE] = open_gate(b, lstm, input_sum, cell, operands[NN_INPUT_PEEPHOLE]);
  outputs[NN_FORGET_GATE] = open_gate(b, lstm, forget_sum, cell, operands[NN_FORGET_PEEPHOLE]);
  Hlo *candidate_sum = gate_columns(b, sums, lstm->quarter.candidate, cell);
  outputs[NN_CANDIDATE] = nn_activate(b, lstm->candidate_activation, candidate_sum);
  Hlo *kept = hlo_mul(b, cell, outputs[NN_FORGET_GATE]);
  cell = hlo_add(b, kept, hlo_mul(b, outputs[NN_CANDIDATE], outputs[NN_INPUT_GATE]));
  if (lstm->cell_clip > 0) {
    Hlo *limit = hlo_like(b, cell, lstm->cell_clip);
    cell = hlo_clamp(b, hlo_like(b, cell, -lstm->cell_clip), cell, limit);
  }
  outputs[NN_CELL] = cell;
  Hlo *output_sum = gate_columns(b, sums, lstm->quarter.output, cell);
  outputs[NN_OUTPUT_GATE] = open_gate(b, lstm, output_sum, cell, operands[NN_OUTPUT_PEEPHOLE]);
  outputs[NN_SQUASHED_CELL] = nn_activate(b, lstm->cell_activation, cell);
  outputs[NN_HIDDEN] = hlo_mul(b, outputs[NN_SQUASHED_CELL], outputs[NN_OUTPUT_GATE]);
}

// The loop carries the operands, the projections, and then each output that is recorded.
enum { PROJECTIONS = NN_LSTM_OPERAND_COUNT, FIRST_HISTORY };

typedef struct Sequence {
  const NnLstm *lstm;
  Dims recorded;
} Sequence;

static void sequence_step(HloBuilder *b, Hlo *time, Hlo **state, const void *context) {
  const Sequence *sequence = context;
  Hlo *outputs[NN_LSTM_OUTPUT_COUNT];
  Hlo *projection = hlo_dynamic_slice_in_dim(b, state[PROJECTIONS], 0, time, 1);
  projection = hlo_reshape(b, projection, dims_erase(hlo_dims(projection), 0));
  nn_lstm_step(b, sequence->lstm, projection, state, outputs);
  state[NN_PREVIOUS_CELL] = outputs[NN_CELL];
  state[NN_PREVIOUS_HIDDEN] = outputs[NN_HIDDEN];
  for (int i = 0; i < sequence->recorded.count; i++) {
    Hlo *output = outputs[sequence->recorded.at[i]], **history = &state[FIRST_HISTORY + i];
    output = hlo_reshape(b, output, dims_insert(hlo_dims(output), 0, 1));
    *history = hlo_dynamic_update_in_dim(b, *history, output, 0, time);
  }
}

void nn_lstm_sequence(HloBuilder *b, const NnLstm *lstm, Hlo *projections, Hlo **operands,
                      Dims recorded, Hlo **outputs) {
  Hlo *state[FIRST_HISTORY + NN_LSTM_OUTPUT_COUNT] = {[PROJECTIONS] = projections};
  for (int i = 0; i < NN_LSTM_OPERAND_COUNT; i++) {
    state[i] = operands[i] ? operands[i] : hlo_scalar_like(b, projections, 0);
  }
  int64_t steps = hlo_dim(projections, 0);
  Dims history = dims_insert(hlo_dims(state[NN_PREVIOUS_CELL]), 0, steps);
  for (int i = 0; i < recorded.count; i++) {
    state[FIRST_HISTORY + i] = hlo_full(b, hlo_type(state[NN_RECURRENT_WEIGHTS]), history, 0);
  }
  Sequence sequence = {lstm, recorded};
  if (steps > 0) hlo_for(b, steps, state, FIRST_HISTORY + recorded.count, sequence_step, &sequence);
  operands[NN_PREVIOUS_CELL] = state[NN_PREVIOUS_CELL];
  operands[NN_PREVIOUS_HIDDEN] = state[NN_PREVIOUS_HIDDEN];
  for (int i = 0; i < recorded.count; i++) outputs[recorded.at[i]] = state[FIRST_HISTORY + i];
}

static Hlo *gru_layer(HloBuilder *b, Hlo *x, Hlo *hidden, Hlo *weights, Hlo *bias) {
  return hlo_add(b, hlo_matmul(b, hlo_concatenate(b, HLO_LIST(x, hidden), 1), weights), bias);
}

NnGruStep nn_gru_step(HloBuilder *b, Hlo *x, Hlo *hidden, const NnGruWeights *weights) {
  Hlo *gates =
      hlo_unary(b, HLO_LOGISTIC, gru_layer(b, x, hidden, weights->gates, weights->gate_bias));
  Hlo *reset = gate_columns(b, gates, 0, hidden), *update = gate_columns(b, gates, 1, hidden);
  Hlo *sum =
      gru_layer(b, x, hlo_mul(b, hidden, reset), weights->candidate, weights->candidate_bias);
  Hlo *candidate = hlo_unary(b, HLO_TANH, sum);
  Hlo *next = hlo_add(b, hlo_mul(b, update, hlo_sub(b, hidden, candidate)), candidate);
  return (NnGruStep){reset, update, candidate, next};
}
