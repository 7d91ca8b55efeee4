// Recurrent cells. States are [batch, units], and the columns of weights are whole gates side by
// side.
//
// A `projection` is an input that has been multiplied by its weights, with the bias added. For a
// sequence that is one large product, outside the loop.
#ifndef KILN_COMPILER_IMPORT_NN_RECURRENT_H_
#define KILN_COMPILER_IMPORT_NN_RECURRENT_H_

#include "compiler/import/nn/activation.h"

// What an LSTM's step computes.
typedef enum NnLstmOutput {
  NN_INPUT_GATE,
  NN_CELL,
  NN_FORGET_GATE,
  NN_OUTPUT_GATE,
  NN_CANDIDATE,
  NN_SQUASHED_CELL,
  NN_HIDDEN,
  NN_LSTM_OUTPUT_COUNT
} NnLstmOutput;

// What it reads besides its input. The peepholes are [units], or null without `has_peepholes`.
typedef enum NnLstmOperand {
  NN_PREVIOUS_CELL,
  NN_PREVIOUS_HIDDEN,
  NN_RECURRENT_WEIGHTS,  // [units, 4 * units]
  NN_INPUT_PEEPHOLE,
  NN_FORGET_PEEPHOLE,
  NN_OUTPUT_PEEPHOLE,
  NN_LSTM_OPERAND_COUNT
} NnLstmOperand;

typedef struct NnLstm {
  struct {
    int input, forget, candidate, output;
  } quarter;  // Which quarter of the columns each has.
  NnActivation gate_activation, candidate_activation, cell_activation;
  bool has_peepholes;
  float forget_bias;
  float cell_clip;     // The cell's greatest magnitude, if it is positive.
  float sum_clip;      // Likewise, that of what the gates and the candidate are given.
  bool couples_gates;  // The forget gate is one minus the input gate.
  // If it is set, it gives the hidden state's product in place of NN_RECURRENT_WEIGHTS.
  Hlo *(*weigh)(HloBuilder *b, Hlo *hidden, const void *weights);
  const void *weights;
} NnLstm;

// `projection` is [batch, 4 * units]. Sets every output.
void nn_lstm_step(HloBuilder *b, const NnLstm *lstm, Hlo *projection, Hlo *const *operands,
                  Hlo **outputs);
// `projections` is [time, batch, 4 * units]. Sets the outputs that `recorded` lists, each
// [time, batch, units], and leaves the last cell and hidden state in `operands`.
void nn_lstm_sequence(HloBuilder *b, const NnLstm *lstm, Hlo *projections, Hlo **operands,
                      Dims recorded, Hlo **outputs);

// Weights have a row for each feature of the input, and then one for each unit.
typedef struct NnGruWeights {
  Hlo *gates, *gate_bias;  // The reset gate, and then the update gate.
  Hlo *candidate, *candidate_bias;
} NnGruWeights;

typedef struct NnGruStep {
  Hlo *reset, *update, *candidate, *hidden;
} NnGruStep;

// The reset gate is applied before the candidate's weights.
NnGruStep nn_gru_step(HloBuilder *b, Hlo *x, Hlo *hidden, const NnGruWeights *weights);

typedef struct NnGru {
  NnActivation gate_activation, candidate_activation;
  float sum_clip;  // As an LSTM's.
  bool resets_after_product;
} NnGru;

// These two run over projections of [time, batch, gates * units]. They return every hidden state,
// as [time, batch, units], and leave the last in `hidden`.
//
// The columns are the update gate, the reset gate and the candidate. The candidate's bias is added
// to its product with the hidden state.
Hlo *nn_gru_sequence(HloBuilder *b, const NnGru *gru, Hlo *projections, Hlo **hidden, Hlo *weights,
                     Hlo *candidate_bias);
Hlo *nn_rnn_sequence(HloBuilder *b, NnActivation activation, float sum_clip, Hlo *projections,
                     Hlo **hidden, Hlo *weights);

#endif
