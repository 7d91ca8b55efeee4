// RNN, GRU and LSTM. Each direction multiplies its whole input first, and then runs one loop.
//
// Sequences of different lengths all run to the end. What comes after a sequence's length is then
// zeroed, and its final state is taken from the history.
#include "compiler/import/nn/recurrent.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/quantised.h"

enum { RNN = 1, GRU = 3, LSTM = 4 };  // The variants, which are the numbers of gates.
enum { X, WEIGHTS, RECURRENT_WEIGHTS, BIAS, LENGTHS, INITIAL_HIDDEN, INITIAL_CELL, PEEPHOLES };
enum { WEIGHT_SCALE = PEEPHOLES + 1, RECURRENT_SCALE = WEIGHT_SCALE + 2 };  // Zero points follow.
enum { FORWARD, REVERSE, BIDIRECTIONAL };
enum { HIDDEN, CELL, STATE_COUNT };

typedef struct Layer {
  OnnxOp *op;
  Hlo *x;        // [time, batch, features]
  Hlo *lengths;  // s32[batch], or null if every sequence is whole.
  int64_t directions, units;
  bool is_batch_first;
  bool is_quantised;  // The weights have 8 bits, and a column for each output.
  float clip;
} Layer;

// One direction of it.
typedef struct Pass {
  int index;
  bool is_reversed;
  NnActivation activations[3];
  Hlo *states[STATE_COUNT];     // [batch, units]
  Hlo *histories[STATE_COUNT];  // [time, batch, units], or null if it is not recorded.
} Pass;

static Hlo *part_of(HloBuilder *b, Hlo *vector, int64_t index, int64_t size) {
  return hlo_slice_in_dim(b, vector, 0, index * size, (index + 1) * size);
}

// One direction's share of an input, which has the directions at `axis`. Zeros if it is left out.
static Hlo *own_input(const Layer *layer, const Pass *pass, int index, int axis, Dims dims) {
  HloBuilder *b = layer->op->builder;
  Hlo *all =
      onnx_layer_parameter(layer->op, index, dims_insert(dims, axis, layer->directions), layer->x);
  if (!all) return hlo_full(b, hlo_type(layer->x), dims, 0);
  return hlo_reshape(b, hlo_slice_in_dim(b, all, axis, pass->index, pass->index + 1), dims);
}

// As literals, so that they can be constants inside the loop.
typedef struct QuantisedWeights {
  HloLiteral *levels, *scale, *zero_point;
  int direction;
} QuantisedWeights;

static HloLiteral *constant_parameter(OnnxOp *op, int index, Dims dims) {
  nn_check_dims(op->builder, arena_printf(op->builder->arena, "input %d", index),
                onnx_input(op, index), dims);
  return (HloLiteral *)onnx_constant_input(op, index);
}

static QuantisedWeights quantised_weights(const Layer *layer, const Pass *pass, int index,
                                          int scale, int64_t depth) {
  OnnxOp *op = layer->op;
  const int64_t width = LSTM * layer->units;
  const HloType type = hlo_type(onnx_input(op, index));
  nn_check(op->builder,
           (type == HLO_S8 || type == HLO_U8) && hlo_type(onnx_input(op, scale + 1)) == type,
           "input %d and its zero point must both be int8 or both be uint8", index);
  const Dims channels = dims_slice(DIMS(layer->directions, width), 0,
                                   hlo_rank(onnx_real_input(op, scale)) > 1 ? 2 : 1);
  QuantisedWeights weights = {.direction = pass->index};
  weights.levels = constant_parameter(op, index, DIMS(layer->directions, depth, width));
  weights.scale = constant_parameter(op, scale, channels);
  weights.zero_point = constant_parameter(op, scale + 1, channels);
  return weights;
}

static Hlo *direction_of(HloBuilder *b, HloLiteral *all, int direction, HloType type) {
  Hlo *own =
      hlo_slice_in_dim(b, hlo_constant(b, hlo_literal_retain(all)), 0, direction, direction + 1);
  return hlo_convert(b, hlo_reshape(b, own, dims_erase(hlo_dims(own), 0)), type);
}

static Hlo *weigh_in_integers(HloBuilder *b, Hlo *x, const void *context) {
  const QuantisedWeights *w = context;
  Hlo *levels = direction_of(b, w->levels, w->direction, HLO_S32);
  levels = hlo_sub(b, levels, direction_of(b, w->zero_point, w->direction, HLO_S32));
  return onnx_dynamic_product(b, x, levels, direction_of(b, w->scale, w->direction, HLO_F32));
}

static Hlo *project(const Layer *layer, const Pass *pass, Hlo *x) {
  HloBuilder *b = layer->op->builder;
  if (layer->is_quantised) {
    const QuantisedWeights weights =
        quantised_weights(layer, pass, WEIGHTS, WEIGHT_SCALE, hlo_dim(x, 2));
    return hlo_failed(b) ? x : weigh_in_integers(b, x, &weights);
  }
  const Dims dims = DIMS(layer->op->variant * layer->units, hlo_dim(x, 2));
  return hlo_at_default_precision(
      hlo_dot(b, x, own_input(layer, pass, WEIGHTS, 0, dims),
              &(HloDotDims){.lhs_contracting = DIMS(2), .rhs_contracting = DIMS(1)}));
}

static Hlo *in_own_order(const Layer *layer, const Pass *pass, Hlo *sequence) {
  HloBuilder *b = layer->op->builder;
  if (!pass->is_reversed || hlo_failed(b)) return sequence;
  return layer->lengths ? nn_reverse_sequences(b, sequence, layer->lengths, 1, 0)
                        : hlo_reverse(b, sequence, DIMS(0));
}

static void run_lstm(const Layer *layer, Pass *pass, Hlo *projections, Hlo *weights) {
  OnnxOp *op = layer->op;
  HloBuilder *b = op->builder;
  NnLstm lstm = {.quarter = {.input = 0, .output = 1, .forget = 2, .candidate = 3},
                 .gate_activation = pass->activations[0],
                 .candidate_activation = pass->activations[1],
                 .cell_activation = pass->activations[2],
                 .has_peepholes = onnx_has_input(op, PEEPHOLES),
                 .sum_clip = layer->clip,
                 .couples_gates = onnx_attr_bool(op, "input_forget", false)};
  QuantisedWeights levels;
  if (layer->is_quantised) {
    levels = quantised_weights(layer, pass, RECURRENT_WEIGHTS, RECURRENT_SCALE, layer->units);
    if (hlo_failed(b)) return;
    lstm.weigh = weigh_in_integers;
    lstm.weights = &levels;
  }
  Hlo *operands[NN_LSTM_OPERAND_COUNT] = {pass->states[CELL], pass->states[HIDDEN], weights};
  if (lstm.has_peepholes) {
    Hlo *peepholes = own_input(layer, pass, PEEPHOLES, 0, DIMS(3 * layer->units));
    operands[NN_INPUT_PEEPHOLE] = part_of(b, peepholes, 0, layer->units);
    operands[NN_OUTPUT_PEEPHOLE] = part_of(b, peepholes, 1, layer->units);
    operands[NN_FORGET_PEEPHOLE] = part_of(b, peepholes, 2, layer->units);
  }
  Hlo *outputs[NN_LSTM_OUTPUT_COUNT] = {0};
  nn_lstm_sequence(b, &lstm, projections, operands,
                   layer->lengths ? DIMS(NN_HIDDEN, NN_CELL) : DIMS(NN_HIDDEN), outputs);
  pass->states[HIDDEN] = operands[NN_PREVIOUS_HIDDEN];
  pass->states[CELL] = operands[NN_PREVIOUS_CELL];
  pass->histories[HIDDEN] = outputs[NN_HIDDEN];
  pass->histories[CELL] = outputs[NN_CELL];
}

static void stop_at_lengths(const Layer *layer, Pass *pass) {
  HloBuilder *b = layer->op->builder;
  for (int i = 0; i < STATE_COUNT && pass->histories[i]; i++) {
    Dims dims = hlo_dims(pass->histories[i]);
    Hlo *time = hlo_iota(b, HLO_S32, dims, 0);
    Hlo *last = hlo_broadcast(b, hlo_offset(b, layer->lengths, -1), dims, DIMS(1));
    Hlo *final = hlo_keep_where(b, hlo_compare(b, HLO_EQ, time, last), pass->histories[i]);
    pass->states[i] = hlo_reduce_with(b, HLO_ADD, final, DIMS(0));
    pass->histories[i] = hlo_keep_where(b, hlo_compare(b, HLO_LE, time, last), pass->histories[i]);
  }
}

static void run(const Layer *layer, Pass *pass) {
  OnnxOp *op = layer->op;
  HloBuilder *b = op->builder;
  int64_t units = layer->units, width = op->variant * units;
  for (int i = 0; i < STATE_COUNT; i++) {
    pass->states[i] = own_input(layer, pass, INITIAL_HIDDEN + i, layer->is_batch_first,
                                DIMS(hlo_dim(layer->x, 1), units));
  }
  Hlo *products = project(layer, pass, in_own_order(layer, pass, layer->x));
  Hlo *recurrent =
      layer->is_quantised
          ? NULL
          : hlo_transpose(b, own_input(layer, pass, RECURRENT_WEIGHTS, 0, DIMS(width, units)),
                          DIMS(1, 0));
  Hlo *biases = own_input(layer, pass, BIAS, 0, DIMS(2 * width));
  Hlo *recurrent_bias = part_of(b, biases, 1, width), *candidate_bias = NULL;
  if (op->variant == GRU) {  // The reset gate may scale the candidate's bias.
    candidate_bias = part_of(b, recurrent_bias, 2, units);
    recurrent_bias = hlo_pad_in_dim(b, part_of(b, recurrent_bias, 0, 2 * units),
                                    hlo_scalar_like(b, biases, 0), 0, 0, units);
  }
  Hlo *projections = hlo_add(b, products, hlo_add(b, part_of(b, biases, 0, width), recurrent_bias));
  if (op->variant == LSTM) {
    run_lstm(layer, pass, projections, recurrent);
  } else if (op->variant == GRU) {
    NnGru gru = {pass->activations[0], pass->activations[1], layer->clip,
                 onnx_attr_bool(op, "linear_before_reset", false)};
    pass->histories[HIDDEN] =
        nn_gru_sequence(b, &gru, projections, &pass->states[HIDDEN], recurrent, candidate_bias);
  } else {
    pass->histories[HIDDEN] = nn_rnn_sequence(b, pass->activations[0], layer->clip, projections,
                                              &pass->states[HIDDEN], recurrent);
  }
  if (hlo_failed(b)) return;
  if (layer->lengths) stop_at_lengths(layer, pass);
  pass->histories[HIDDEN] = in_own_order(layer, pass, pass->histories[HIDDEN]);
}

static void read_activations(const Layer *layer, Pass *passes) {
  OnnxOp *op = layer->op;
  int each = op->variant == RNN ? 1 : op->variant - 1;
  const char *const *names;
  int count = onnx_attr_string_list(op, "activations", &names);
  // An RNN's default lists both directions, even if it has one.
  if (!nn_check(op->builder,
                count == 0 || count == each * layer->directions || (each == 1 && count == 2),
                "there must be %d activations for each direction", each)) {
    return;
  }
  OnnxActivationParameters parameters;
  parameters.alpha_count = onnx_attr_float_list(op, "activation_alpha", &parameters.alphas);
  parameters.beta_count = onnx_attr_float_list(op, "activation_beta", &parameters.betas);
  for (int i = 0; i < each * layer->directions; i++) {
    const char *usual = i % each == 0 && op->variant != RNN ? "Sigmoid" : "Tanh";
    passes[i / each].activations[i % each] =
        onnx_named_activation(op, count ? names[i] : usual, &parameters);
  }
}

static Hlo *read_lengths(OnnxOp *op, const Hlo *x) {
  if (!onnx_has_input(op, LENGTHS)) return NULL;
  HloBuilder *b = op->builder;
  Hlo *lengths = onnx_integer_input(op, LENGTHS), *steps = sized_size(b, x, 0);
  if (!nn_check_dims(b, "sequence_lens", lengths, DIMS(hlo_dim(x, 1)))) return NULL;
  const HloLiteral *known = onnx_try_constant_input(op, LENGTHS);
  if (known && !x->sizes && hlo_literal_is_uniform(known) &&
      hlo_literal_get_int(known, 0) == hlo_dim(x, 0))
    return NULL;
  return hlo_convert(b, hlo_clamp(b, hlo_scalar(b, HLO_S64, 0), lengths, steps), HLO_S32);
}

// Joins one value for each direction, at `axis`.
static Hlo *stack(const Layer *layer, Hlo *first, Hlo *second, int axis) {
  HloBuilder *b = layer->op->builder;
  Dims dims = dims_insert(hlo_dims(first), axis, 1);
  first = hlo_reshape(b, first, dims);
  return layer->directions == 1
             ? first
             : hlo_concatenate(b, HLO_LIST(first, hlo_reshape(b, second, dims)), axis);
}

static void lower_layer(OnnxOp *op, bool is_quantised) {
  HloBuilder *b = op->builder;
  int direction = onnx_attr_choice(op, "direction", "forward reverse bidirectional");
  Layer layer = {.op = op,
                 .x = onnx_wide_input(op, X),
                 .directions = direction == BIDIRECTIONAL ? 2 : 1,
                 .units = hlo_dim(onnx_input(op, RECURRENT_WEIGHTS), is_quantised ? 1 : 2),
                 .is_quantised = is_quantised,
                 .is_batch_first = onnx_attr_bool(op, "layout", false),
                 .clip = onnx_attr_float(op, "clip", 0)};
  nn_check(b, onnx_attr_int(op, "hidden_size", layer.units) == layer.units,
           "hidden_size does not match the recurrent weights");
  nn_check(b, !onnx_has_attr(op, "clip") || layer.clip > 0, "clip must be positive");
  Pass passes[2] = {{.index = 0, .is_reversed = direction == REVERSE},
                    {.index = 1, .is_reversed = true}};
  read_activations(&layer, passes);
  if (!onnx_check_rank(op, "X", layer.x, 3)) return;
  if (layer.is_batch_first) layer.x = hlo_transpose(b, layer.x, DIMS(1, 0, 2));
  layer.lengths = read_lengths(op, layer.x);
  for (int i = 0; i < layer.directions; i++) run(&layer, &passes[i]);
  if (hlo_failed(b)) return;

  Hlo *y = stack(&layer, passes[0].histories[HIDDEN], passes[1].histories[HIDDEN], 1);
  onnx_set_narrowed_output(op, 0, layer.is_batch_first ? hlo_transpose(b, y, DIMS(2, 0, 1, 3)) : y);
  for (int i = 0; i < (op->variant == LSTM ? STATE_COUNT : 1); i++) {
    onnx_set_narrowed_output(
        op, 1 + i, stack(&layer, passes[0].states[i], passes[1].states[i], layer.is_batch_first));
  }
}

static void lower_recurrent_layer(OnnxOp *op) { lower_layer(op, false); }
static void lower_quantised_lstm(OnnxOp *op) { lower_layer(op, true); }

#define ATTRIBUTES "activation_alpha activation_beta activations clip direction hidden_size layout"

static const OnnxLowering LOWERINGS[] = {
    {"GRU", lower_recurrent_layer, GRU, .inputs = {3, 6},
     .attributes = ATTRIBUTES " linear_before_reset"},
    {"LSTM", lower_recurrent_layer, LSTM, .inputs = {3, 8},
     .attributes = ATTRIBUTES " input_forget"},
    {"RNN", lower_recurrent_layer, RNN, .inputs = {3, 6}, .attributes = ATTRIBUTES},
};

const OnnxFamily onnx_recurrent_family = {"Recurrent layers", LOWERINGS, COUNT_OF(LOWERINGS), NULL};

static const OnnxLowering RUNTIME_LOWERINGS[] = {
    {"DynamicQuantizeLSTM", lower_quantised_lstm, LSTM, .inputs = {3, 12},
     .attributes =
         "activation_alpha activation_beta activations clip direction hidden_size input_forget"},
};

const OnnxFamily onnx_runtime_recurrent_family = {"ONNX Runtime's recurrent layers",
                                                  RUNTIME_LOWERINGS, COUNT_OF(RUNTIME_LOWERINGS),
                                                  ONNX_RUNTIME_DOMAIN};
