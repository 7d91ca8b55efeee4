// The fused recurrent cells, and an LSTM over a whole sequence.
#include "compiler/import/nn/recurrent.h"
#include "compiler/hlo/formula.h"
#include "compiler/import/tensorflow/lowering.h"

// The ops' inputs and outputs are in the order of NnLstmOperand and NnLstmOutput.

static Hlo *shaped_input(TfOp *op, int index, Dims dims) {
  Hlo *x = tf_input(op, index);
  if (dims_equal(hlo_dims(x), dims)) return x;
  return hlo_fail(op->builder, "input %d must be %s", index, dims_string(op->builder->arena, dims));
}

// The variant says that this is the second version, which has no forget bias and puts the forget
// gate before the candidate.
static NnLstm read_lstm(TfOp *op) {
  return (NnLstm){.quarter = {.input = 0,
                              .forget = op->variant ? 1 : 2,
                              .candidate = op->variant ? 2 : 1,
                              .output = 3},
                  .gate_activation.kind = NN_SIGMOID,
                  .candidate_activation.kind = NN_TANH,
                  .cell_activation.kind = NN_TANH,
                  .has_peepholes = tf_attr_bool(op, "use_peephole", false),
                  .forget_bias = tf_attr_float(op, "forget_bias", op->variant ? 0 : 1),
                  .cell_clip = tf_attr_float(op, "cell_clip", op->variant ? 0 : 3)};
}

// Reads x, which is input `index`, and what follows it. Leaves only the recurrent weights in
// `state`, and returns the rest of the gates' sums, for all steps at once.
static Hlo *project_inputs(TfOp *op, int index, Hlo **state) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, index);
  int64_t features = hlo_dim(x, -1), units = hlo_dim(tf_input(op, index + 1), 1);
  for (int i = 0; i < NN_LSTM_OPERAND_COUNT; i++) state[i] = tf_input(op, index + 1 + i);
  for (int i = NN_PREVIOUS_CELL; i <= NN_PREVIOUS_HIDDEN; i++) {
    state[i] = shaped_input(op, index + 1 + i, DIMS(hlo_dim(x, -2), units));
  }
  Hlo *weights =
      shaped_input(op, index + 1 + NN_RECURRENT_WEIGHTS, DIMS(features + units, 4 * units));
  state[NN_RECURRENT_WEIGHTS] = hlo_slice_in_dim(b, weights, 0, features, features + units);
  HloDotDims dims = {.lhs_contracting = DIMS(hlo_rank(x) - 1), .rhs_contracting = DIMS(0)};
  Hlo *product =
      hlo_at_default_precision(hlo_dot(b, x, hlo_slice_in_dim(b, weights, 0, 0, features), &dims));
  return hlo_add(b, product, shaped_input(op, index + 1 + NN_LSTM_OPERAND_COUNT, DIMS(4 * units)));
}

static void lower_lstm_cell(TfOp *op) {
  NnLstm lstm = read_lstm(op);
  Hlo *state[NN_LSTM_OPERAND_COUNT], *outputs[NN_LSTM_OUTPUT_COUNT];
  if (hlo_rank(tf_input(op, 0)) != 2) hlo_fail(op->builder, "x must be [batch, features]");
  nn_lstm_step(op->builder, &lstm, project_inputs(op, 0, state), state, outputs);
  for (int i = 0; i < NN_LSTM_OUTPUT_COUNT; i++) tf_set_output(op, i, outputs[i]);
}

// Every step runs, and those from seq_len_max on are zeroed afterwards.
static void lower_lstm_sequence(TfOp *op) {
  HloBuilder *b = op->builder;
  NnLstm lstm = read_lstm(op);
  if (hlo_rank(tf_input(op, 1)) != 3) hlo_fail(b, "x must be [time, batch, features]");
  Hlo *state[NN_LSTM_OPERAND_COUNT], *outputs[NN_LSTM_OUTPUT_COUNT],
      *length = shaped_input(op, 0, NO_DIMS);
  Hlo *projections = project_inputs(op, 1, state);
  Dims recorded = NO_DIMS;
  for (int i = 0; i < NN_LSTM_OUTPUT_COUNT; i++) {
    if (tf_output_is_used(op, i)) dims_push(&recorded, i);
  }
  Dims history = dims_insert(hlo_dims(state[NN_PREVIOUS_CELL]), 0, hlo_dim(projections, 0));
  nn_lstm_sequence(b, &lstm, projections, state, recorded, outputs);
  Hlo *time = hlo_iota(b, HLO_S32, history, 0);
  Hlo *is_live = hlo_compare(b, HLO_LT, time, hlo_convert(b, length, HLO_S32));
  for (int i = 0; i < NN_LSTM_OUTPUT_COUNT; i++) {
    if (tf_output_is_used(op, i)) tf_set_output(op, i, hlo_keep_where(b, is_live, outputs[i]));
  }
}

static void lower_gru_cell(TfOp *op) {
  Hlo *x = tf_input(op, 0), *hidden = tf_input(op, 1);
  int64_t units = hlo_dim(hidden, 1), rows = hlo_dim(x, 1) + units;
  NnGruWeights weights = {.gates = shaped_input(op, 2, DIMS(rows, 2 * units))};
  weights.gate_bias = shaped_input(op, 4, DIMS(2 * units));
  weights.candidate = shaped_input(op, 3, DIMS(rows, units));
  weights.candidate_bias = shaped_input(op, 5, DIMS(units));
  NnGruStep step = nn_gru_step(op->builder, x, hidden, &weights);
  tf_set_output(op, 0, step.reset);
  tf_set_output(op, 1, step.update);
  tf_set_output(op, 2, step.candidate);
  tf_set_output(op, 3, step.hidden);
}

static const char LSTM_OUTPUTS[] = "i cs f o ci co h";

static const TfLowering LOWERINGS[] = {
    {"BlockLSTM", lower_lstm_sequence, false, LSTM_OUTPUTS},
    {"BlockLSTMV2", lower_lstm_sequence, true, LSTM_OUTPUTS},
    {"GRUBlockCell", lower_gru_cell, 0, "r u c h"},
    {"LSTMBlockCell", lower_lstm_cell, false, LSTM_OUTPUTS},
};

const TfFamily tf_recurrent_family = {"Recurrent cells", LOWERINGS, COUNT_OF(LOWERINGS)};
