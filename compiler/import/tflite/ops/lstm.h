// One direction of a fused LSTM. The gates' weights are side by side, so that a step has one
// product, and those of the input are applied to the whole sequence before the loop.
#ifndef KILN_COMPILER_IMPORT_TFLITE_OPS_LSTM_H_
#define KILN_COMPILER_IMPORT_TFLITE_OPS_LSTM_H_

#include "compiler/import/tflite/ops/sequence.h"
#include "compiler/import/tflite/ops/weights.h"

typedef enum LstmGate { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, GATE_COUNT } LstmGate;

// The op's inputs, counted from a direction's first. Most start a run of one for each gate.
enum {
  LSTM_WEIGHTS = 0,
  LSTM_RECURRENT_WEIGHTS = 4,
  LSTM_PEEPHOLES = 8,  // The candidate has none.
  LSTM_BIASES = 11,
  LSTM_PROJECTION_WEIGHTS = 15,
  LSTM_PROJECTION_BIAS = 16,
};

typedef struct Lstm {
  int first_input, state_input;  // The hidden state, and after it the cell.
  int norm_input;                // The first gate's gains of layer normalisation, if it has them.
  LstmGate first_gate;           // Without an input gate, that is one minus the forget gate.
  TfliteActivation activation;
  float cell_clip, projection_clip;  // Greatest magnitudes, if they are positive.
  bool is_asymmetric, is_reversed;
} Lstm;

static inline int lstm_peephole_input(const Lstm *lstm, LstmGate gate) {
  if (gate == CANDIDATE) return TFLITE_LEFT_OUT;
  return lstm->first_input + LSTM_PEEPHOLES + (int)gate - (gate == OUTPUT_GATE);
}

// A gate's part of the last dimension.
Hlo *lstm_gate_columns(HloBuilder *b, const Lstm *lstm, Hlo *sums, LstmGate gate);
Hlo *lstm_biases(TfliteOp *op, const Lstm *lstm);

// x is [time, batch, features]. Returns each step's hidden state, and updates `hidden` and `cell`.
Hlo *lstm_run_integers(TfliteOp *op, const Lstm *lstm, Hlo *x, Hlo **hidden, Hlo **cell);

#endif
