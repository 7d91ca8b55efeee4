#include "compiler/import/tflite/ops/lstm.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/normalisation.h"

Hlo *lstm_gate_columns(HloBuilder *b, const Lstm *lstm, Hlo *sums, LstmGate gate) {
  const int64_t units = hlo_dim(sums, -1) / (GATE_COUNT - lstm->first_gate);
  const int64_t start = (gate - lstm->first_gate) * units;
  return hlo_slice_in_dim(b, sums, hlo_rank(sums) - 1, start, start + units);
}

Hlo *lstm_biases(TfliteOp *op, const Lstm *lstm) {
  Hlo *parts[GATE_COUNT];
  for (int gate = (int)lstm->first_gate; gate < GATE_COUNT; gate++)
    parts[gate] = tflite_input_of_rank(op, lstm->first_input + LSTM_BIASES + gate, 1);
  return hlo_concatenate(op->builder, parts + lstm->first_gate, GATE_COUNT - (int)lstm->first_gate,
                         0);
}

// What the loop carries.
enum {
  HIDDEN,
  CELL,
  RECURRENT_WEIGHTS,
  RECURRENT_SCALES,
  PROJECTION_WEIGHTS,
  PROJECTION_SCALES,
  PROJECTION_BIAS,
  LATE_BIASES,  // With layer normalisation, they come after it.
  PEEPHOLES,
  GAINS = PEEPHOLES + GATE_COUNT,
  CARRIED_COUNT = GAINS + GATE_COUNT
};

static Hlo *clip(HloBuilder *b, Hlo *x, float limit) {
  return limit > 0 ? hlo_clamp(b, hlo_like(b, x, -limit), x, hlo_like(b, x, limit)) : x;
}

static Hlo *open_gate(HloBuilder *b, const Lstm *lstm, Hlo *sums, Hlo **carried, LstmGate gate) {
  Hlo *x = lstm_gate_columns(b, lstm, sums, gate), *peephole = carried[PEEPHOLES + gate];
  if (peephole) x = hlo_add(b, x, hlo_mul(b, carried[CELL], peephole));
  if (carried[LATE_BIASES] && !hlo_failed(b)) {
    x = hlo_mul(b, nn_standardise(b, x, DIMS(1), 1e-8).values, carried[GAINS + gate]);
    x = hlo_add(b, x, lstm_gate_columns(b, lstm, carried[LATE_BIASES], gate));
  }
  return gate == CANDIDATE ? tflite_activate(b, lstm->activation, x)
                           : hlo_unary(b, HLO_LOGISTIC, x);
}

static void step(HloBuilder *b, Hlo *projection, Hlo **carried, const void *context) {
  const Lstm *lstm = context;
  const TfliteWeights recurrent = {carried[RECURRENT_WEIGHTS], carried[RECURRENT_SCALES]};
  Hlo *sums =
      hlo_add(b, tflite_weigh(b, carried[HIDDEN], recurrent, lstm->is_asymmetric), projection);
  Hlo *forget = open_gate(b, lstm, sums, carried, FORGET_GATE);
  Hlo *input = lstm->first_gate == INPUT_GATE ? open_gate(b, lstm, sums, carried, INPUT_GATE)
                                              : hlo_one_minus(b, forget);
  Hlo *added = hlo_mul(b, input, open_gate(b, lstm, sums, carried, CANDIDATE));
  carried[CELL] = clip(b, hlo_add(b, hlo_mul(b, carried[CELL], forget), added), lstm->cell_clip);
  Hlo *hidden = tflite_activate(b, lstm->activation, carried[CELL]);
  hidden = hlo_mul(b, hidden, open_gate(b, lstm, sums, carried, OUTPUT_GATE));
  if (carried[PROJECTION_WEIGHTS]) {
    const TfliteWeights weights = {carried[PROJECTION_WEIGHTS], carried[PROJECTION_SCALES]};
    hidden = tflite_weigh(b, hidden, weights, lstm->is_asymmetric);
    if (carried[PROJECTION_BIAS]) hidden = hlo_add(b, hidden, carried[PROJECTION_BIAS]);
    hidden = clip(b, hidden, lstm->projection_clip);
  }
  carried[HIDDEN] = hidden;
}

static Hlo *run_floats(TfliteOp *op, const Lstm *lstm, Hlo *x, Hlo **hidden, Hlo **cell) {
  HloBuilder *b = op->builder;
  const int first = lstm->first_input + (int)lstm->first_gate,
            gates = GATE_COUNT - (int)lstm->first_gate;
  const TfliteWeights recurrent = tflite_matrix_inputs(op, first + LSTM_RECURRENT_WEIGHTS, gates);
  Hlo *carried[CARRIED_COUNT] = {*hidden, *cell, recurrent.values, recurrent.scales};
  if (tflite_has_input(op, lstm->first_input + LSTM_PROJECTION_WEIGHTS)) {
    const TfliteWeights weights =
        tflite_matrix_inputs(op, lstm->first_input + LSTM_PROJECTION_WEIGHTS, 1);
    carried[PROJECTION_WEIGHTS] = weights.values;
    carried[PROJECTION_SCALES] = weights.scales;
    carried[PROJECTION_BIAS] = tflite_optional_input(op, lstm->first_input + LSTM_PROJECTION_BIAS);
  }
  for (int gate = (int)lstm->first_gate; gate < GATE_COUNT; gate++) {
    const int peephole = lstm_peephole_input(lstm, (LstmGate)gate);
    if (tflite_has_input(op, peephole))
      carried[PEEPHOLES + gate] = tflite_real_weights_input(op, peephole);
    if (lstm->norm_input) carried[GAINS + gate] = tflite_input(op, lstm->norm_input + gate);
  }
  Hlo *projections = tflite_weigh(b, x, tflite_matrix_inputs(op, first + LSTM_WEIGHTS, gates),
                                  lstm->is_asymmetric);
  if (lstm->norm_input) {
    carried[LATE_BIASES] = lstm_biases(op, lstm);
  } else {
    projections = hlo_add(b, projections, lstm_biases(op, lstm));
  }
  Hlo *outputs = sequence_run(b, &(Sequence){step, lstm, carried, CARRIED_COUNT, lstm->is_reversed},
                              projections);
  *hidden = carried[HIDDEN];
  *cell = carried[CELL];
  return outputs;
}

static Hlo *run(TfliteOp *op, Lstm lstm, Hlo *x) {
  lstm.first_gate =
      tflite_has_input(op, lstm.first_input + LSTM_WEIGHTS) ? INPUT_GATE : FORGET_GATE;
  const Hlo *recurrent =
      tflite_input_of_rank(op, lstm.first_input + LSTM_RECURRENT_WEIGHTS + FORGET_GATE, 2);
  Hlo *hidden = sequence_state(op, lstm.state_input, hlo_dim(x, 1), hlo_dim(recurrent, 1));
  Hlo *cell = sequence_state(op, lstm.state_input + 1, hlo_dim(x, 1), hlo_dim(recurrent, 0));
  if (hlo_failed(op->builder)) return x;
  Hlo *outputs = (tflite_input_has_levels(op, 0) ? lstm_run_integers : run_floats)(op, &lstm, x,
                                                                                   &hidden, &cell);
  sequence_keep_state(op, lstm.state_input, hidden);
  sequence_keep_state(op, lstm.state_input + 1, cell);
  return outputs;
}

static Lstm read_options(const TfliteOp *op, int asymmetric_field) {
  enum { FUSED_ACTIVATION, CELL_CLIP, PROJ_CLIP };
  return (Lstm){.first_input = 1,
                .activation = tflite_activation_option(op, FUSED_ACTIVATION),
                .cell_clip = flat_float(op->options, CELL_CLIP),
                .projection_clip = flat_float(op->options, PROJ_CLIP),
                .is_asymmetric = tflite_byte_option(op, asymmetric_field)};
}

static void lower_lstm(TfliteOp *op) {
  enum { KERNEL_TYPE = 3, TIME_MAJOR = 3, ASYMMETRIC_INPUTS, DIAGONAL_RECURRENT_TENSORS };
  enum { STATES = 18, NORM_GAINS = 20 };
  const SequenceKind kind = (SequenceKind)op->variant;
  if (kind == ONE_STEP) {
    tflite_check(op, !tflite_byte_option(op, KERNEL_TYPE), "the BASIC kernel is not supported");
  } else {
    tflite_check(op, !tflite_byte_option(op, DIAGONAL_RECURRENT_TENSORS),
                 "diagonal recurrent weights are not supported");
  }
  Lstm lstm = read_options(op, ASYMMETRIC_INPUTS);
  lstm.state_input = STATES;
  lstm.norm_input = tflite_has_input(op, NORM_GAINS + FORGET_GATE) ? NORM_GAINS : 0;
  const bool is_time_major = tflite_byte_option(op, TIME_MAJOR);
  sequence_set_outputs(op, kind, is_time_major, false,
                       run(op, lstm, sequence_input(op, kind, is_time_major)), NULL);
}

static void lower_bidirectional_lstm(TfliteOp *op) {
  enum { MERGE_OUTPUTS = 3, TIME_MAJOR, ASYMMETRIC_INPUTS };
  enum { BACKWARD_WEIGHTS = 18, FORWARD_STATES = 35, BACKWARD_STATES = 37, AUXILIARY_INPUT = 39 };
  tflite_check(op, !tflite_has_input(op, AUXILIARY_INPUT), "an auxiliary input is not supported");
  const bool is_time_major = flat_int(op->options, TIME_MAJOR, 1, 1);
  Hlo *x = sequence_input(op, BOTH_WAYS, is_time_major);
  Lstm lstm = read_options(op, ASYMMETRIC_INPUTS);
  lstm.state_input = FORWARD_STATES;
  Hlo *forwards = run(op, lstm, x);
  lstm.first_input = BACKWARD_WEIGHTS;
  lstm.state_input = BACKWARD_STATES;
  lstm.is_reversed = true;
  sequence_set_outputs(op, BOTH_WAYS, is_time_major, tflite_byte_option(op, MERGE_OUTPUTS),
                       forwards, run(op, lstm, x));
}

static const TfliteLowering LOWERINGS[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", lower_bidirectional_lstm, 0,
     TFLITE_BIDIRECTIONAL_SEQUENCE_LSTM_OPTIONS, TFLITE_QUANTISED},
    {"LSTM", lower_lstm, ONE_STEP, TFLITE_LSTM_OPTIONS, TFLITE_QUANTISED},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", lower_lstm, FORWARDS,
     TFLITE_UNIDIRECTIONAL_SEQUENCE_LSTM_OPTIONS, TFLITE_QUANTISED},
};

const TfliteFamily tflite_lstm_family = {"LSTM", LOWERINGS, COUNT_OF(LOWERINGS)};
