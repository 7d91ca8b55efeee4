#include "compiler/import/nn/recurrent.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/sizes.h"

static Hlo *weigh(HloBuilder *b, Hlo *x, Hlo *weights) {
  return hlo_at_default_precision(hlo_matmul(b, x, weights));
}

// Part `index` of the columns, in parts as wide as `state`.
static Hlo *gate_columns(HloBuilder *b, Hlo *gates, int index, const Hlo *state) {
  int64_t units = hlo_dim(state, 1);
  return hlo_slice_in_dim(b, gates, 1, index * units, (index + 1) * units);
}

static Hlo *clip(HloBuilder *b, Hlo *x, float limit) {
  if (!(limit > 0)) return x;
  Hlo *high = hlo_like(b, x, limit);
  return hlo_clamp(b, hlo_like(b, x, -limit), x, high);
}

static Hlo *at_time(HloBuilder *b, Hlo *sequence, Hlo *time) {
  Hlo *step = hlo_dynamic_slice_in_dim(b, sequence, 0, time, 1);
  return hlo_reshape(b, step, dims_erase(hlo_dims(step), 0));
}

static Hlo *record(HloBuilder *b, Hlo *history, Hlo *step, Hlo *time) {
  step = hlo_reshape(b, step, dims_insert(hlo_dims(step), 0, 1));
  return hlo_dynamic_update_in_dim(b, history, step, 0, time);
}

static Hlo *open_gate(HloBuilder *b, const NnLstm *lstm, Hlo *sum, Hlo *cell, Hlo *peephole) {
  if (lstm->has_peepholes) sum = hlo_add(b, sum, hlo_mul(b, cell, peephole));
  return nn_activate(b, lstm->gate_activation, clip(b, sum, lstm->sum_clip));
}

void nn_lstm_step(HloBuilder *b, const NnLstm *lstm, Hlo *projection, Hlo *const *operands,
                  Hlo **outputs) {
  Hlo *cell = operands[NN_PREVIOUS_CELL];
  Hlo *hidden = operands[NN_PREVIOUS_HIDDEN];
  Hlo *product = lstm->weigh ? lstm->weigh(b, hidden, lstm->weights)
                             : weigh(b, hidden, operands[NN_RECURRENT_WEIGHTS]);
  Hlo *sums = hlo_add(b, product, projection);
  Hlo *forget_sum =
      hlo_offset(b, gate_columns(b, sums, lstm->quarter.forget, cell), lstm->forget_bias);
  Hlo *input_sum = gate_columns(b, sums, lstm->quarter.input, cell);
  outputs[NN_INPUT_GATE] = open_gate(b, lstm, input_sum, cell, operands[NN_INPUT_PEEPHOLE]);
  outputs[NN_FORGET_GATE] = open_gate(b, lstm, forget_sum, cell, operands[NN_FORGET_PEEPHOLE]);
  if (lstm->couples_gates) outputs[NN_FORGET_GATE] = hlo_one_minus(b, outputs[NN_INPUT_GATE]);
  Hlo *candidate_sum =
      clip(b, gate_columns(b, sums, lstm->quarter.candidate, cell), lstm->sum_clip);
  outputs[NN_CANDIDATE] = nn_activate(b, lstm->candidate_activation, candidate_sum);
  Hlo *kept = hlo_mul(b, cell, outputs[NN_FORGET_GATE]);
  cell = hlo_add(b, kept, hlo_mul(b, outputs[NN_CANDIDATE], outputs[NN_INPUT_GATE]));
  cell = clip(b, cell, lstm->cell_clip);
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
  nn_lstm_step(b, sequence->lstm, at_time(b, state[PROJECTIONS], time), state, outputs);
  state[NN_PREVIOUS_CELL] = outputs[NN_CELL];
  state[NN_PREVIOUS_HIDDEN] = outputs[NN_HIDDEN];
  for (int i = 0; i < sequence->recorded.count; i++) {
    Hlo **history = &state[FIRST_HISTORY + i];
    *history = record(b, *history, outputs[sequence->recorded.at[i]], time);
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
  Hlo *length = sized_dimension(projections, 0);
  sized_for(b, steps, length, state, FIRST_HISTORY + recorded.count, sequence_step, &sequence);
  operands[NN_PREVIOUS_CELL] = state[NN_PREVIOUS_CELL];
  operands[NN_PREVIOUS_HIDDEN] = state[NN_PREVIOUS_HIDDEN];
  for (int i = 0; i < recorded.count; i++)
    outputs[recorded.at[i]] = sized_attach(b, state[FIRST_HISTORY + i], 0, length);
}

static Hlo *gru_layer(HloBuilder *b, Hlo *x, Hlo *hidden, Hlo *weights, Hlo *bias) {
  return hlo_add(b, weigh(b, hlo_concatenate(b, HLO_LIST(x, hidden), 1), weights), bias);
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

// What the loop of a GRU or a plain RNN carries. Only a GRU has the last.
enum { HIDDEN, HISTORY, INPUTS, WEIGHTS, CANDIDATE_BIAS };

static void projected_gru_step(HloBuilder *b, Hlo *time, Hlo **state, const void *context) {
  const NnGru *gru = context;
  Hlo *hidden = state[HIDDEN], *weights = state[WEIGHTS], *input = at_time(b, state[INPUTS], time);
  int64_t gate_width = 2 * hlo_dim(hidden, 1);
  Hlo *product =
      weigh(b, hidden,
            gru->resets_after_product ? weights : hlo_matrix_columns(b, weights, 0, gate_width));
  Hlo *gates[2];
  for (int i = 0; i < 2; i++) {
    Hlo *sum = hlo_add(b, gate_columns(b, product, i, hidden), gate_columns(b, input, i, hidden));
    gates[i] = nn_activate(b, gru->gate_activation, clip(b, sum, gru->sum_clip));
  }
  Hlo *update = gates[0], *reset = gates[1];
  Hlo *recalled = gru->resets_after_product
                      ? gate_columns(b, product, 2, hidden)
                      : weigh(b, hlo_mul(b, reset, hidden), gate_columns(b, weights, 2, hidden));
  recalled = hlo_add(b, recalled, state[CANDIDATE_BIAS]);
  if (gru->resets_after_product) recalled = hlo_mul(b, reset, recalled);
  Hlo *sum = hlo_add(b, recalled, gate_columns(b, input, 2, hidden));
  Hlo *candidate = nn_activate(b, gru->candidate_activation, clip(b, sum, gru->sum_clip));
  state[HIDDEN] = hlo_add(b, hlo_mul(b, update, hlo_sub(b, hidden, candidate)), candidate);
  state[HISTORY] = record(b, state[HISTORY], state[HIDDEN], time);
}

typedef struct Rnn {
  NnActivation activation;
  float sum_clip;
} Rnn;

static void rnn_step(HloBuilder *b, Hlo *time, Hlo **state, const void *context) {
  const Rnn *rnn = context;
  Hlo *product = weigh(b, state[HIDDEN], state[WEIGHTS]);
  Hlo *sum = hlo_add(b, product, at_time(b, state[INPUTS], time));
  state[HIDDEN] = nn_activate(b, rnn->activation, clip(b, sum, rnn->sum_clip));
  state[HISTORY] = record(b, state[HISTORY], state[HIDDEN], time);
}

static Hlo *run_steps(HloBuilder *b, Hlo **hidden, Hlo **state, int count, HloLoopBody *step,
                      const void *context) {
  int64_t steps = hlo_dim(state[INPUTS], 0);
  state[HIDDEN] = *hidden;
  state[HISTORY] = hlo_full(b, hlo_type(*hidden), dims_insert(hlo_dims(*hidden), 0, steps), 0);
  Hlo *length = sized_dimension(state[INPUTS], 0);
  sized_for(b, steps, length, state, count, step, context);
  *hidden = state[HIDDEN];
  return sized_attach(b, state[HISTORY], 0, length);
}

Hlo *nn_gru_sequence(HloBuilder *b, const NnGru *gru, Hlo *projections, Hlo **hidden, Hlo *weights,
                     Hlo *candidate_bias) {
  Hlo *state[] = {[INPUTS] = projections, [WEIGHTS] = weights, [CANDIDATE_BIAS] = candidate_bias};
  return run_steps(b, hidden, state, COUNT_OF(state), projected_gru_step, gru);
}

Hlo *nn_rnn_sequence(HloBuilder *b, NnActivation activation, float sum_clip, Hlo *projections,
                     Hlo **hidden, Hlo *weights) {
  Hlo *state[] = {[INPUTS] = projections, [WEIGHTS] = weights};
  return run_steps(b, hidden, state, COUNT_OF(state), rnn_step, &(Rnn){activation, sum_clip});
}
