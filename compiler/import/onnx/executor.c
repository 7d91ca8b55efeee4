#include "compiler/import/onnx/executor.h"

#include "compiler/import/onnx/sized_ops.h"
#include "compiler/import/sizes/op.h"
#include "compiler/support/integer.h"

enum { MAX_WORK = 1 << 21, MAX_DEPTH = 64, MAX_DESCRIBED_INPUTS = 8 };

// What a function's input is if the call leaves it out.
static const OnnxValue LEFT_OUT = {.kind = ONNX_OPTIONAL};

bool onnx_spend(OnnxOp *op, int64_t work) {
  OnnxImporter *importer = onnx_importer(op);
  importer->work += work;
  if (importer->work > MAX_WORK) {
    hlo_fail(op->builder,
             "the model is too large: with its functions inlined and its loops unrolled, it takes "
             "more than %d operations",
             MAX_WORK);
  }
  return !hlo_failed(op->builder);
}

static Hlo *localize_part(Hlo *x, void *scope) { return import_localize(scope, x); }

const OnnxValue *onnx_localize(OnnxImporter *importer, const OnnxValue *value) {
  importer->work += value->count;
  return onnx_replace_parts(importer->arena, value, localize_part, importer->scope);
}

static const OnnxValue *initialiser(const OnnxFrame *frame, const char *name,
                                    const OnnxDefinition *definition) {
  Arena *arena = frame->importer->arena;
  HloBuilder b = hlo_builder(frame->scope->builder.computation);
  const HloSource source = {arena_strdup(b.arena, name), "Constant"};
  b.source = arena_copy(b.arena, &source, sizeof source);
  const OnnxValue *value =
      onnx_embed_tensor(frame->importer, &b, definition->dense, definition->sparse);
  if (!hlo_failed(&b)) return value;
  return onnx_failed_value(arena, arena_printf(arena, "initialiser '%s': %s", name, b.error));
}

// Initialisers are read when they are first needed, so one that is not needed costs nothing.
static const OnnxValue *look_up(OnnxFrame *frame, const char *name) {
  OnnxImporter *importer = frame->importer;
  const OnnxValue *value = NULL;
  OnnxFrame *owner = frame;
  for (; owner; owner = owner->outer) {
    value = map_get_string(&owner->values, name);
    if (value) break;
    const OnnxDefinition *definition = map_get_string(&owner->graph->definitions, name);
    if (!definition || !(definition->dense || definition->sparse)) continue;
    value = initialiser(owner, name, definition);
    map_put_string(&owner->values, name, (void *)value);
    break;
  }
  if (!owner) {
    return onnx_failed_value(
        importer->arena,
        arena_printf(importer->arena,
                     "no input, initialiser or node gives the tensor '%s', so the file is damaged",
                     name));
  }
  if (value == &LEFT_OUT) return NULL;
  if (owner->scope == frame->scope) return value;
  value = onnx_localize(importer, value);
  map_put_string(&frame->values, name, (void *)value);
  return value;
}

static OnnxValues run_nested(OnnxOp *op, OnnxFrame frame, const OnnxValue *const *arguments,
                             int count) {
  OnnxImporter *importer = onnx_importer(op);
  frame.importer = importer;
  frame.scope = importer->scope;
  frame.caller = op->node->frame;
  frame.depth = frame.caller->depth + 1;
  frame.hash = onnx_node_hash(op);
  frame.values.arena = importer->arena;
  if (frame.depth > MAX_DEPTH) {
    hlo_fail(op->builder, "functions and subgraphs are nested more than %d deep", MAX_DEPTH);
  }
  const OnnxGraph *graph = frame.graph;
  if (!onnx_spend(op, 1 + graph->inputs.count + graph->outputs.count)) return (OnnxValues){0};
  for (int i = 0; i < graph->inputs.count; i++) {
    const OnnxValue *argument = i < count && arguments[i] ? arguments[i] : &LEFT_OUT;
    map_put_string(&frame.values, graph->inputs.at[i], (void *)argument);
  }
  return onnx_run_frame(&frame);
}

OnnxGraph *onnx_graph_attribute(OnnxOp *op, const char *name, int inputs, int outputs) {
  onnx_require_attr(op, name);
  const OnnxAttribute *attribute = onnx_find_attribute(op, name, ONNX_GRAPH_ATTRIBUTE);
  if (hlo_failed(op->builder)) return NULL;
  OnnxGraph *graph = onnx_subgraph(onnx_importer(op)->library, attribute->def->g);
  if (graph->error) hlo_fail(op->builder, "in its %s, %s", name, graph->error);
  if (graph->inputs.count != inputs || graph->outputs.count != outputs) {
    hlo_fail(op->builder, "its %s has %d inputs and %d outputs, but must have %d and %d", name,
             graph->inputs.count, graph->outputs.count, inputs, outputs);
  }
  return hlo_failed(op->builder) ? NULL : graph;
}

OnnxValues onnx_run_attribute(OnnxOp *op, const char *name, const OnnxValue *const *arguments) {
  const OnnxAttribute *attribute = onnx_find_attribute(op, name, ONNX_GRAPH_ATTRIBUTE);
  OnnxFrame frame = {.graph = onnx_subgraph(onnx_importer(op)->library, attribute->def->g),
                     .outer = attribute->frame,
                     .parameters = attribute->frame ? attribute->frame->parameters : NULL,
                     .prefix = op->node->frame->prefix};
  return run_nested(op, frame, arguments, frame.graph->inputs.count);
}

bool onnx_expect_success(OnnxOp *op, OnnxValues values) {
  for (int i = 0; i < values.count; i++) {
    if (values.at[i]->failure) hlo_fail(op->builder, "%s", values.at[i]->failure);
  }
  return !hlo_failed(op->builder);
}

static Map call_parameters(const OnnxOp *op) {
  Arena *arena = onnx_arena(op);
  const Onnx__FunctionProto *function = op->node->node->function;
  Map parameters = {.arena = arena};
  for (size_t i = 0; i < function->n_attribute_proto; i++) {
    const Onnx__AttributeProto *def = function->attribute_proto[i];
    const OnnxAttribute fallback = {onnx_text(def->name), def, NULL};
    map_put_string(&parameters, fallback.name, arena_copy(arena, &fallback, sizeof fallback));
  }
  for (int i = 0; i < op->node->attributes.count; i++) {
    map_put_string(&parameters, op->node->attributes.at[i].name, &op->node->attributes.at[i]);
  }
  return parameters;
}

static void call_function(OnnxOp *op) {
  OnnxGraph *graph = onnx_function_graph(onnx_importer(op)->library, op->node->node->function);
  if (graph->error) hlo_fail(op->builder, "in its function, %s", graph->error);
  if (op->input_count > graph->inputs.count || op->output_count > graph->outputs.count) {
    hlo_fail(op->builder, "its function has only %d inputs and %d outputs", graph->inputs.count,
             graph->outputs.count);
  }
  for (const OnnxFrame *frame = op->node->frame; frame;
       frame = frame->outer ? frame->outer : frame->caller) {
    if (frame->graph == graph) hlo_fail(op->builder, "its function calls itself");
  }
  const Map parameters = call_parameters(op);
  const OnnxFrame frame = {
      .graph = graph,
      .parameters = &parameters,
      .prefix = arena_printf(onnx_arena(op), "%.1000s/", op->builder->source->node)};
  op->node->frame->importer->work += (int64_t)parameters.count;
  const OnnxValues results = run_nested(op, frame, op->node->inputs, op->input_count);
  for (int i = 0; i < results.count; i++) onnx_set_output_value(op, i, results.at[i]);
}

static void check_inputs(OnnxOp *op, const OnnxLowering *lowering) {
  if (op->input_count > lowering->inputs.most) {
    hlo_fail(op->builder, "it has %d inputs, but takes at most %d", op->input_count,
             lowering->inputs.most);
  }
  for (int i = 0; i < lowering->inputs.least; i++) {
    if (!onnx_has_input(op, i)) hlo_fail(op->builder, "its input %d is missing", i);
  }
  for (int i = 0; i < op->input_count && lowering->narrow == ONNX_REFUSES_NARROW; i++) {
    const OnnxValue *input = op->node->inputs[i];
    if (!input || !onnx_type_is_narrow(input->type)) continue;
    hlo_fail(op->builder, "it does not take %s", onnx_type_name(input->type));
  }
}

static void lower(OnnxOp *op) {
  const OnnxLowering *lowering = op->node->node->lowering;
  check_inputs(op, lowering);
  onnx_check_attributes(op);
  if (hlo_failed(op->builder)) return;
  op->variant = lowering->variant;
  const Onnx__NodeProto *def = op->node->node->def;
  const char *node = op->builder->source->node;
  const SizedNames outer =
      sized_name_op(op->builder, (SizedNames){def->n_output > 0 ? def->output[0] : node, node});
  if (!onnx_lower_sized(op)) lowering->lower(op);
  sized_name_op(op->builder, outer);
}

static const OnnxValue *describe_failure(const OnnxOp *op) {
  Text text = {.arena = onnx_arena(op)};
  text_printf(&text, "node '%s' (%.200s", op->builder->source->node, op->node->node->type);
  for (int i = 0; i < op->input_count && i < MAX_DESCRIBED_INPUTS; i++) {
    const OnnxValue *input = op->node->inputs[i];
    text_printf(&text, "%s%s", i == 0 ? " of " : ", ",
                input ? onnx_value_string(text.arena, input) : "nothing");
  }
  text_printf(&text, "%s): %s", op->input_count > MAX_DESCRIBED_INPUTS ? ", ..." : "",
              op->builder->error);
  return onnx_failed_value(text.arena, text_string(&text));
}

// Returns null, or the failure that all its outputs are.
static const OnnxValue *try_node(OnnxOp *op) {
  OnnxImporter *importer = onnx_importer(op);
  const OnnxNode *node = op->node->node;
  for (int i = 0; i < op->input_count && !node->function; i++) {
    if (op->node->inputs[i] && op->node->inputs[i]->failure) return op->node->inputs[i];
  }
  if (node->function) {
    call_function(op);
  } else if (node->lowering) {
    lower(op);
  } else {
    importer->has_met_unsupported_op = true;
    hlo_fail(op->builder, "it is not supported");
  }
  for (int i = 0; i < op->output_count; i++) {
    if (onnx_output_is_used(op, i) && !op->node->outputs[i]) {
      hlo_fail(op->builder, "it has no output %d", i);
    }
  }
  return hlo_failed(op->builder) ? describe_failure(op) : NULL;
}

// Returns null, or the failure of the whole graph once there has been too much work.
static const OnnxValue *run_node(OnnxFrame *frame, const OnnxNode *node) {
  Arena *arena = frame->importer->arena;
  const Onnx__NodeProto *def = node->def;
  HloBuilder b = hlo_builder(frame->scope->builder.computation);
  const HloSource source = {
      arena_printf(b.arena, "%s%s", frame->prefix, onnx_node_name(arena, def)),
      arena_printf(b.arena, "%.200s", onnx_text(def->op_type))};
  b.source = arena_copy(b.arena, &source, sizeof source);
  OnnxNodeState state = {.frame = frame,
                         .node = node,
                         .attributes = onnx_resolve_attributes(frame, def),
                         .inputs = ARENA_ARRAY(arena, const OnnxValue *, def->n_input),
                         .outputs = ARENA_ARRAY(arena, const OnnxValue *, def->n_output)};
  OnnxOp op = {.builder = &b,
               .type = source.op,
               .opset = node->opset,
               .output_count = (int)def->n_output,
               .node = &state};
  for (int i = 0; i < (int)def->n_input; i++) {
    state.inputs[i] = *def->input[i] ? look_up(frame, def->input[i]) : NULL;
    if (state.inputs[i]) op.input_count = i + 1;
  }
  const int64_t size = 1 + (int64_t)(def->n_input + def->n_output + def->n_attribute) / 8;
  if (!onnx_spend(&op, size)) return describe_failure(&op);
  OnnxImporter *importer = frame->importer;
  const int64_t work_less_instructions = importer->work - b.computation->instructions.count;
  const OnnxValue *failure = try_node(&op);
  // Nodes that this one ran have paid for their own instructions.
  importer->work =
      max_int(importer->work, work_less_instructions + b.computation->instructions.count);
  for (int i = 0; i < op.output_count; i++) {
    if (!node->is_output_used[i]) continue;
    map_put_string(&frame->values, def->output[i], (void *)(failure ? failure : state.outputs[i]));
  }
  return NULL;
}

OnnxValues onnx_run_frame(OnnxFrame *frame) {
  Arena *arena = frame->importer->arena;
  OnnxGraph *graph = frame->graph;
  graph->was_lowered = true;
  const OnnxValue *exhaustion = NULL;
  for (int i = 0; i < graph->nodes.count && !exhaustion; i++) {
    exhaustion = run_node(frame, graph->nodes.at[i]);
  }
  OnnxValues results = {0};
  for (int i = 0; i < graph->outputs.count; i++) {
    const OnnxValue *value = exhaustion ? exhaustion : look_up(frame, graph->outputs.at[i]);
    if (!value) value = onnx_failed_value(arena, "a function gives back an input that is left out");
    VECTOR_PUSH(arena, &results, value);
  }
  return results;
}
