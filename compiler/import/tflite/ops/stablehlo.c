// The StableHLO ops that LiteRT can run. The converters of JAX and PyTorch fall back on them.
#include "compiler/import/tflite/lowering.h"

static Dims wide_dims_option(TfliteOp *op, int field) {
  return tflite_dims_of(op, flat_vector(op->options, field, sizeof(int64_t)));
}

// The op's subgraph, as a function of two scalars. It sees no variables.
static HloComputation *reducer_of(TfliteOp *op, HloType type) {
  TfliteImporter *importer = op->scope->importer;
  HloBuilder b = hlo_nested_builder(op->builder, "reducer");
  TfliteValue inputs[2] = {0};
  for (int i = 0; i < 2; i++) inputs[i].array = hlo_parameter(&b, hlo_array_shape(type, NO_DIMS));
  if (!tflite_check_callees(op, 1)) return hlo_finish(&b, inputs[0].array);
  Hlo **outside = tflite_variable_values(importer);
  const int count = importer->variables.count;
  for (int i = 0; i < count; i++) importer->variables.at[i]->value = NULL;
  const int subgraph = op->node->callees.at[0];
  tflite_check(op, importer->model->subgraphs.at[subgraph].outputs.count == 1,
               "its subgraph must have one output");
  const TfliteValue *outputs = tflite_lower_subgraph(importer, &b, subgraph, inputs, 2);
  for (int i = 0; i < importer->variables.count; i++)
    importer->variables.at[i]->value = i < count ? outside[i] : NULL;
  return hlo_finish(&b, outputs ? tflite_array(&b, outputs[0]) : inputs[0].array);
}

static void lower_binary(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  tflite_set_output(op, 0, hlo_binary(op->builder, (HloOpcode)op->variant, x, tflite_input(op, 1)));
}

static void lower_pad(TfliteOp *op) {
  enum { LOW, HIGH, INTERIOR };
  Hlo *x = tflite_input(op, 0), *value = tflite_scalar_input(op, 1);
  tflite_set_output(op, 0,
                    hlo_pad(op->builder, x, value, wide_dims_option(op, LOW),
                            wide_dims_option(op, HIGH), wide_dims_option(op, INTERIOR)));
}

// The fields that gather and scatter have in common start at `first`.
static HloIndexing read_indexing(TfliteOp *op, int first) {
  return (HloIndexing){.window_dims = wide_dims_option(op, first),
                       .collapsed_dims = wide_dims_option(op, first + 1),
                       .index_map = wide_dims_option(op, first + 2),
                       .index_vector_dim = flat_int(op->options, first + 3, sizeof(int64_t), 0)};
}

static void lower_gather(TfliteOp *op) {
  enum { OFFSET_DIMS, SLICE_SIZES = 4 };
  HloIndexing indexing = read_indexing(op, OFFSET_DIMS);
  indexing.slice_sizes = wide_dims_option(op, SLICE_SIZES);
  Hlo *x = tflite_input(op, 0);
  tflite_set_output(op, 0, hlo_gather(op->builder, x, tflite_index_input(op, 1), &indexing));
}

static void lower_scatter(TfliteOp *op) {
  enum { UPDATE_WINDOW_DIMS = 1 };
  const HloIndexing indexing = read_indexing(op, UPDATE_WINDOW_DIMS);
  tflite_check(op, op->node->inputs.count == 3, "it must scatter one array");
  Hlo *x = tflite_input(op, 0), *indices = tflite_index_input(op, 1),
      *updates = tflite_input(op, 2);
  tflite_set_output(
      op, 0, hlo_scatter(op->builder, x, indices, updates, reducer_of(op, hlo_type(x)), &indexing));
}

static Dims list_or(Dims list, Dims absent) { return list.count > 0 ? list : absent; }

static void lower_reduce_window(TfliteOp *op) {
  enum { WINDOW_DIMENSIONS, WINDOW_STRIDES, BASE_DILATIONS, WINDOW_DILATIONS, PADDING };
  HloWindow window = hlo_plain_window(wide_dims_option(op, WINDOW_DIMENSIONS));
  window.strides = list_or(wide_dims_option(op, WINDOW_STRIDES), window.strides);
  window.base_dilation = list_or(wide_dims_option(op, BASE_DILATIONS), window.base_dilation);
  window.window_dilation = list_or(wide_dims_option(op, WINDOW_DILATIONS), window.window_dilation);
  const FlatVector padding = flat_vector(op->options, PADDING, sizeof(int64_t));
  for (int64_t d = 0; padding.count > 0 && d < window.sizes.count; d++) {
    window.pad_low.at[d] = flat_int_at(padding, 2 * d);
    window.pad_high.at[d] = flat_int_at(padding, 2 * d + 1);
  }
  tflite_check(op, op->node->inputs.count == 2, "it must reduce one array");
  Hlo *x = tflite_input(op, 0), *initial = tflite_scalar_input(op, 1);
  tflite_set_output(
      op, 0, hlo_reduce_window(op->builder, &x, &initial, 1, &window, reducer_of(op, hlo_type(x))));
}

static const TfliteLowering LOWERINGS[] = {
    {"STABLEHLO_ADD", lower_binary, HLO_ADD, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"STABLEHLO_AND", lower_binary, HLO_AND, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"STABLEHLO_GATHER", lower_gather, 0, TFLITE_STABLEHLO_GATHER_OPTIONS, TFLITE_QUANTISED},
    {"STABLEHLO_MAXIMUM", lower_binary, HLO_MAXIMUM, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"STABLEHLO_MINIMUM", lower_binary, HLO_MINIMUM, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"STABLEHLO_MULTIPLY", lower_binary, HLO_MULTIPLY, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"STABLEHLO_PAD", lower_pad, 0, TFLITE_STABLEHLO_PAD_OPTIONS, TFLITE_QUANTISED},
    {"STABLEHLO_REDUCE_WINDOW", lower_reduce_window, 0, TFLITE_STABLEHLO_REDUCE_WINDOW_OPTIONS,
     TFLITE_PLAIN},
    {"STABLEHLO_SCATTER", lower_scatter, 0, TFLITE_STABLEHLO_SCATTER_OPTIONS, TFLITE_PLAIN},
    {"STABLEHLO_SHIFT_LEFT", lower_binary, HLO_SHIFT_LEFT, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
};

const TfliteFamily tflite_stablehlo_family = {"StableHLO", LOWERINGS, COUNT_OF(LOWERINGS)};
