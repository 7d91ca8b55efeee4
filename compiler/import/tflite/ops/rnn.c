// The plain recurrent layer, and SVDF: a filter over time for each of a layer's features.
#include "compiler/hlo/formula.h"
#include "compiler/import/tflite/ops/sequence.h"
#include "compiler/import/tflite/ops/weights.h"

typedef struct Rnn {
  TfliteActivation activation;
  bool is_asymmetric;
} Rnn;

enum { HIDDEN, RECURRENT_WEIGHTS, RECURRENT_SCALES, CARRIED_COUNT };

static void rnn_step(HloBuilder *b, Hlo *projection, Hlo **carried, const void *context) {
  const Rnn *rnn = context;
  const TfliteWeights weights = {carried[RECURRENT_WEIGHTS], carried[RECURRENT_SCALES]};
  Hlo *sums = hlo_add(b, tflite_weigh(b, carried[HIDDEN], weights, rnn->is_asymmetric), projection);
  carried[HIDDEN] = tflite_activate(b, rnn->activation, sums);
}

// From `first` on, the inputs are the weights, the recurrent weights, the bias and the state.
static Hlo *run_rnn(TfliteOp *op, const Rnn *rnn, Hlo *x, int first, bool is_reversed) {
  HloBuilder *b = op->builder;
  Hlo *projections = tflite_weigh(b, x, tflite_matrix_inputs(op, first, 1), rnn->is_asymmetric);
  projections = hlo_add(b, projections, tflite_input_of_rank(op, first + 2, 1));
  const TfliteWeights recurrent = tflite_matrix_inputs(op, first + 1, 1);
  Hlo *carried[] = {sequence_state(op, first + 3, hlo_dim(x, 1), hlo_dim(projections, 2)),
                    recurrent.values, recurrent.scales};
  Hlo *outputs =
      sequence_run(b, &(Sequence){rnn_step, rnn, carried, CARRIED_COUNT, is_reversed}, projections);
  sequence_keep_state(op, first + 3, carried[HIDDEN]);
  return outputs;
}

static void lower_rnn(TfliteOp *op) {
  static const struct {
    int activation, asymmetric_inputs;
  } FIELDS[] = {[ONE_STEP] = {0, 1}, [FORWARDS] = {1, 2}, [BOTH_WAYS] = {1, 3}};
  enum { TIME_MAJOR, MERGE_OUTPUTS = 2 };
  enum { FORWARD_INPUTS = 1, BACKWARD_INPUTS = 5, AUXILIARY_INPUT = 9 };
  const SequenceKind kind = (SequenceKind)op->variant;
  const Rnn rnn = {tflite_activation_option(op, FIELDS[kind].activation),
                   tflite_byte_option(op, FIELDS[kind].asymmetric_inputs)};
  const bool is_time_major = tflite_byte_option(op, TIME_MAJOR);
  tflite_check(op, !tflite_input_has_levels(op, 0), "a quantised input is not supported");
  tflite_check(op, !tflite_has_input(op, AUXILIARY_INPUT), "an auxiliary input is not supported");
  Hlo *x = sequence_input(op, kind, is_time_major);
  Hlo *forwards = run_rnn(op, &rnn, x, FORWARD_INPUTS, false);
  Hlo *backwards = kind == BOTH_WAYS ? run_rnn(op, &rnn, x, BACKWARD_INPUTS, true) : NULL;
  sequence_set_outputs(op, kind, is_time_major, tflite_byte_option(op, MERGE_OUTPUTS), forwards,
                       backwards);
}

enum { SVDF_INPUT, SVDF_FEATURE_WEIGHTS, SVDF_TIME_WEIGHTS, SVDF_BIAS, SVDF_MEMORY };

// Drops each feature's oldest value from the memory and adds its newest. Returns [batch, features,
// time].
static Hlo *remember(TfliteOp *op, Hlo *features) {
  HloBuilder *b = op->builder;
  const int64_t length = hlo_dim(tflite_input_of_rank(op, SVDF_TIME_WEIGHTS, 2), 1);
  Hlo *memory =
      hlo_reshape(b, tflite_input(op, SVDF_MEMORY), dims_concat(hlo_dims(features), DIMS(length)));
  Hlo *kept = hlo_slice_in_dim(b, memory, 2, 1, length);
  memory = hlo_concatenate(
      b, HLO_LIST(kept, hlo_reshape(b, features, dims_concat(hlo_dims(features), DIMS(1)))), 2);
  sequence_keep_state(op, SVDF_MEMORY, memory);
  return memory;
}

// Each unit sums `rank` neighbouring features.
static Hlo *filter_memory(TfliteOp *op, Hlo *memory, Hlo *weights) {
  enum { RANK };
  HloBuilder *b = op->builder;
  const int64_t rank = tflite_int_option(op, RANK), features = hlo_dim(memory, 1);
  if (!tflite_check(op, rank > 0 && features % rank == 0, "the rank must divide the features"))
    return memory;
  Hlo *products = hlo_reshape(b, hlo_mul(b, memory, weights),
                              DIMS(hlo_dim(memory, 0), features / rank, rank, hlo_dim(memory, 2)));
  Hlo *sums = hlo_reduce_with(b, HLO_ADD, products, DIMS(2, 3)),
      *bias = tflite_optional_input(op, SVDF_BIAS);
  return bias ? hlo_add(b, sums, bias) : sums;
}

// TFLite applies no activation to levels, although the op names one.
static void lower_integer_svdf(TfliteOp *op) {
  HloBuilder *b = op->builder;
  const NnAffine input = tflite_input_affine(op, SVDF_INPUT),
                 state = tflite_input_affine(op, SVDF_MEMORY);
  const float feature_scale = tflite_input_affine(op, SVDF_FEATURE_WEIGHTS).scale;
  const float time_scale = tflite_input_affine(op, SVDF_TIME_WEIGHTS).scale;
  NnIntegers weights = tflite_integers_input(op, SVDF_FEATURE_WEIGHTS);
  weights.levels = hlo_transpose(b, weights.levels, DIMS(1, 0));
  Hlo *features = nn_integer_product(b, tflite_integers_input(op, SVDF_INPUT), weights, NULL);
  features =
      nn_store_levels(b, nn_rescale(b, features, input.scale * feature_scale / state.scale), state);
  Hlo *memory = nn_centre_levels(b, remember(op, features), state);
  Hlo *sums = filter_memory(op, memory, tflite_centred_input(op, SVDF_TIME_WEIGHTS));
  tflite_set_centred_output(
      op, TFLITE_NO_ACTIVATION,
      nn_rescale(b, sums, state.scale * time_scale / tflite_output_affine(op).scale));
}

static void lower_svdf(TfliteOp *op) {
  enum { FUSED_ACTIVATION = 1, ASYMMETRIC_INPUTS };
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input_of_rank(op, SVDF_INPUT, 2);
  if (tflite_input_has_levels(op, SVDF_INPUT)) {
    lower_integer_svdf(op);
    return;
  }
  Hlo *features = tflite_weigh(b, x, tflite_matrix_inputs(op, SVDF_FEATURE_WEIGHTS, 1),
                               tflite_byte_option(op, ASYMMETRIC_INPUTS));
  Hlo *memory = remember(op, features);
  Hlo *sums = filter_memory(op, memory, tflite_real_weights_input(op, SVDF_TIME_WEIGHTS));
  tflite_set_output(op, 0,
                    tflite_activate(b, tflite_activation_option(op, FUSED_ACTIVATION), sums));
}

static const TfliteLowering LOWERINGS[] = {
    {"BIDIRECTIONAL_SEQUENCE_RNN", lower_rnn, BOTH_WAYS, TFLITE_BIDIRECTIONAL_SEQUENCE_RNN_OPTIONS,
     TFLITE_QUANTISED},
    {"RNN", lower_rnn, ONE_STEP, TFLITE_RNN_OPTIONS, TFLITE_QUANTISED},
    {"SVDF", lower_svdf, 0, TFLITE_SVDF_OPTIONS, TFLITE_QUANTISED},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", lower_rnn, FORWARDS, TFLITE_SEQUENCE_RNN_OPTIONS,
     TFLITE_QUANTISED},
};

const TfliteFamily tflite_rnn_family = {"RNN and SVDF", LOWERINGS, COUNT_OF(LOWERINGS)};
