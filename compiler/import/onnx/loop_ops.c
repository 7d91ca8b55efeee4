// Loop and Scan.
#include <inttypes.h>

#include "compiler/import/onnx/loop.h"

static OnnxValues input_values(OnnxOp *op, int begin, int end) {
  OnnxValues values = {0};
  for (int i = begin; i < end; i++) {
    if (!onnx_has_input(op, i)) hlo_fail(op->builder, "its input %d is missing", i);
    VECTOR_PUSH(onnx_arena(op), &values, onnx_input_value(op, i));
  }
  return values;
}

static void set_outputs(OnnxOp *op, OnnxValues values) {
  for (int i = 0; i < values.count; i++) onnx_set_output_value(op, i, values.at[i]);
}

// A body may declare the trip's number and the condition as vectors of one element.
static const OnnxValue *as_declared(OnnxOp *op, const OnnxGraph *body, int index, Hlo *scalar) {
  const Onnx__TypeProto *type = body->def->input[index]->type;
  const Onnx__TensorShapeProto *shape = type && type->tensor_type ? type->tensor_type->shape : NULL;
  Hlo *x = hlo_reshape(op->builder, scalar, shape && shape->n_dim == 1 ? DIMS(1) : NO_DIMS);
  return onnx_tensor_value(onnx_arena(op), x, onnx_type_of(hlo_type(x)));
}

// The body's condition counts even if the node has none, as in ONNX Runtime: exporters write a for
// loop with a break that way.
static OnnxTrip loop_trip(OnnxOp *op, Hlo *number, OnnxValues carried, const void *body) {
  HloBuilder *b = op->builder;
  const OnnxValue **arguments = ARENA_ARRAY(onnx_arena(op), const OnnxValue *, 2 + carried.count);
  arguments[0] = as_declared(op, body, 0, hlo_convert(b, number, HLO_S64));
  arguments[1] = as_declared(op, body, 1, hlo_scalar_int(b, HLO_PRED, 1));
  for (int i = 0; i < carried.count; i++) arguments[2 + i] = carried.at[i];
  const OnnxValues results = onnx_run_attribute(op, "body", arguments);
  if (hlo_failed(b) || !onnx_expect_success(op, (OnnxValues){.at = results.at, .count = 1})) {
    return (OnnxTrip){0};
  }
  return (OnnxTrip){onnx_scalar_of(op, results.at[0], HLO_KIND_PRED, "its body's condition"),
                    {.at = results.at + 1, .count = results.count - 1}};
}

static Hlo *optional_scalar(OnnxOp *op, int index, HloKind kind, const char *what) {
  const OnnxValue *value = onnx_input_value(op, index);
  return value ? onnx_scalar_of(op, value, kind, what) : NULL;
}

// Returns the body's number of outputs, since a node may leave its last ones out.
static int body_output_count(OnnxOp *op, int least) {
  const OnnxAttribute *body = onnx_find_attribute(op, "body", ONNX_GRAPH_ATTRIBUTE);
  const int count = body ? (int)body->def->g->n_output : 0;
  return count > least ? count : least;
}

static void lower_loop(OnnxOp *op) {
  OnnxLoop loop = {.limit = optional_scalar(op, 0, HLO_KIND_SIGNED, "its limit"),
                   .condition = optional_scalar(op, 1, HLO_KIND_PRED, "its condition"),
                   .carried = input_values(op, 2, op->input_count),
                   .body = loop_trip};
  const int outputs = body_output_count(op, 1 + loop.carried.count);
  loop.scan_count = outputs - 1 - loop.carried.count;
  loop.context = onnx_graph_attribute(op, "body", 2 + loop.carried.count, outputs);
  set_outputs(op, onnx_lower_loop(op, &loop));
}

typedef struct Scan {
  int state_count, input_count, output_count;
  OnnxValues inputs;  // Each in the order of the trips, along its first dimension.
} Scan;

static const OnnxValue *retyped(OnnxOp *op, const OnnxValue *like, Hlo *x) {
  return onnx_tensor_value(onnx_arena(op), x, like->type);
}

static const OnnxValue *row_of(OnnxOp *op, const OnnxValue *outer, Hlo *number) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_localize(onnx_importer(op), outer)->tensor;
  const Dims dims = dims_slice(hlo_dims(x), 1, hlo_rank(x));
  // A loop of no trips still lowers its body, for the shapes of its results.
  if (hlo_dim(x, 0) == 0) return retyped(op, outer, hlo_full(b, hlo_type(x), dims, 0));
  return retyped(op, outer, hlo_reshape(b, hlo_dynamic_slice_in_dim(b, x, 0, number, 1), dims));
}

static OnnxTrip scan_trip(OnnxOp *op, Hlo *number, OnnxValues carried, const void *context) {
  const Scan *scan = context;
  OnnxValues arguments = {0};
  for (int i = 0; i < carried.count + scan->inputs.count; i++) {
    VECTOR_PUSH(
        onnx_arena(op), &arguments,
        i < carried.count ? carried.at[i] : row_of(op, scan->inputs.at[i - carried.count], number));
  }
  return (OnnxTrip){.values = onnx_run_attribute(op, "body", arguments.at)};
}

// The first dimension of some tensors, in which they must agree.
static Hlo *common_length(OnnxOp *op, OnnxValues values) {
  for (int i = 0; i < values.count && !hlo_failed(op->builder); i++) {
    const Hlo *x = values.at[i]->tensor;
    if (hlo_rank(x) > 0 && hlo_dim(x, 0) == hlo_dim(values.at[0]->tensor, 0) &&
        sized_dimension(x, 0) == sized_dimension(values.at[0]->tensor, 0))
      continue;
    hlo_fail(op->builder, "its inputs differ in the length that it scans");
  }
  return hlo_failed(op->builder) ? hlo_scalar_int(op->builder, HLO_S64, 0)
                                 : sized_size(op->builder, values.at[0]->tensor, 0);
}

static OnnxValues run_scan(OnnxOp *op, const Scan *scan, OnnxValues state) {
  return onnx_lower_loop(op, &(OnnxLoop){.limit = common_length(op, scan->inputs),
                                         .carried = state,
                                         .scan_count = scan->output_count,
                                         .body = scan_trip,
                                         .context = scan});
}

// Counts the node's inputs from `first` on, and checks that they are tensors.
static Scan describe_scan(OnnxOp *op, int first) {
  onnx_require_attr(op, "num_scan_inputs");
  const int64_t scanned = onnx_attr_int(op, "num_scan_inputs", 1);
  if (scanned < 1 || scanned > op->input_count - first) {
    hlo_fail(op->builder, "num_scan_inputs is %" PRId64 ", which does not fit its inputs", scanned);
    return (Scan){0};
  }
  onnx_inputs(op, first, op->input_count);
  Scan scan = {.state_count = op->input_count - first - (int)scanned, .input_count = (int)scanned};
  const int outputs = body_output_count(op, scan.state_count);
  scan.output_count = outputs - scan.state_count;
  onnx_graph_attribute(op, "body", op->input_count - first, outputs);
  return scan;
}

// Of a list with an entry for each of `count` tensors, which are all 0 if it is absent.
static int64_t setting(OnnxOp *op, const char *name, int index, int count) {
  const int64_t *values = NULL;
  const int given = onnx_attr_int_list(op, name, &values);
  if (given != 0 && given != count) hlo_fail(op->builder, "%s must have %d entries", name, count);
  return given == count ? values[index] : 0;
}

static Hlo *move_axis(HloBuilder *b, Hlo *x, int from, int to) {
  if (hlo_failed(b)) return x;
  return hlo_transpose(b, x, dims_insert(dims_erase(dims_range(0, hlo_rank(x)), from), to, from));
}

static void lower_scan(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Scan scan = describe_scan(op, 0);
  for (int i = 0; i < scan.input_count && !hlo_failed(b); i++) {
    const OnnxValue *input = onnx_input_value(op, scan.state_count + i);
    const int axis =
        onnx_axis(op, setting(op, "scan_input_axes", i, scan.input_count), hlo_rank(input->tensor));
    Hlo *x = move_axis(b, input->tensor, axis, 0);
    if (setting(op, "scan_input_directions", i, scan.input_count)) x = hlo_reverse(b, x, DIMS(0));
    VECTOR_PUSH(onnx_arena(op), &scan.inputs, retyped(op, input, x));
  }
  const OnnxValues results = run_scan(op, &scan, input_values(op, 0, scan.state_count));
  for (int i = scan.state_count; i < results.count; i++) {
    if (!results.at[i]) continue;
    const int k = i - scan.state_count;
    Hlo *x = results.at[i]->tensor;
    if (setting(op, "scan_output_directions", k, scan.output_count)) x = hlo_reverse(b, x, DIMS(0));
    const int axis =
        onnx_axis(op, setting(op, "scan_output_axes", k, scan.output_count), hlo_rank(x));
    results.at[i] = retyped(op, results.at[i], move_axis(b, x, 0, axis));
  }
  set_outputs(op, results);
}

// In opset 8, everything has a batch dimension first. That is an outer loop, which carries nothing.
static OnnxTrip batch_trip(OnnxOp *op, Hlo *number, OnnxValues carried, const void *context) {
  Scan scan = *(const Scan *)context;
  const OnnxValues batched = scan.inputs;
  OnnxValues state = carried;
  scan.inputs = (OnnxValues){0};
  for (int i = 0; i < batched.count; i++) {
    const OnnxValue *row = row_of(op, batched.at[i], number);
    const int k = i - scan.state_count;
    if (k >= 0 && setting(op, "directions", k, scan.input_count)) {
      row = retyped(op, row, hlo_reverse(op->builder, row->tensor, DIMS(0)));
    }
    VECTOR_PUSH(onnx_arena(op), k < 0 ? &state : &scan.inputs, row);
  }
  return (OnnxTrip){.values = run_scan(op, &scan, state)};
}

static void lower_batched_scan(OnnxOp *op) {
  Scan scan = describe_scan(op, 1);
  scan.inputs = input_values(op, 1, op->input_count);
  if (hlo_failed(op->builder)) return;
  const int64_t *lengths = NULL;
  const int count = onnx_has_input(op, 0) ? onnx_int_list_input(op, 0, &lengths) : 0;
  for (int i = 0; i < count; i++) {
    const Hlo *x = scan.inputs.at[scan.state_count]->tensor;
    if (lengths[i] == hlo_dim(x, 1) && !x->sizes) continue;
    hlo_fail(op->builder, "kiln scans only whole sequences, but sequence_lens cuts one short");
  }
  set_outputs(op,
              onnx_lower_loop(op, &(OnnxLoop){.limit = common_length(op, scan.inputs),
                                              .scan_count = scan.state_count + scan.output_count,
                                              .body = batch_trip,
                                              .context = &scan}));
}

static const OnnxLowering LOWERINGS[] = {
    {"Loop", lower_loop, .inputs = {0, ONNX_MANY}, .attributes = "body",
     .narrow = ONNX_READS_NARROW},
    {"Scan", lower_batched_scan, .since = 8, .inputs = {0, ONNX_MANY},
     .attributes = "body num_scan_inputs directions"},
    {"Scan", lower_scan, .since = 9, .inputs = {1, ONNX_MANY},
     .attributes = "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
                   "scan_output_directions",
     .narrow = ONNX_READS_NARROW},
};

const OnnxFamily onnx_loop_family = {"Loops", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
