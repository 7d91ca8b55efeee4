#include "compiler/import/tflite/importer.h"

#include "compiler/import/nn/check.h"
#include "compiler/import/sizes/op.h"
#include "compiler/import/tflite/constant.h"
#include "compiler/import/tflite/registry.h"
#include "compiler/import/tflite/sized_ops.h"

// Subgraphs are lowered at each use, so these bound a model that calls itself or multiplies calls.
enum { DEEPEST_CALL = 32, MOST_WORK = 1 << 21 };

bool tflite_check_tensor(HloBuilder *b, const TfliteTensor *tensor) {
  nn_check(b, !tensor->obstacle, "the tensor '%s' %s", tensor->name, tensor->obstacle);
  return nn_check(b, tensor->type.held_as != HLO_TUPLE,
                  "the tensor '%s' is of type %s, which is not supported", tensor->name,
                  tensor->type.name);
}

static Hlo *constant_of(TfliteScope *scope, const TfliteTensor *tensor) {
  HloBuilder *b = scope->builder;
  TfliteImporter *importer = scope->importer;
  nn_check(b, tensor->data.size > 0 || dims_product(tensor->dims) == 0 || tensor->sparsity.start,
           "the tensor '%s' has no data, and no earlier op computes it", tensor->name);
  HloLiteral *literal = map_get_pointer(&importer->literals, tensor);
  if (!literal && tflite_check_tensor(b, tensor)) {
    literal = tflite_read_constant(b, tensor);
    map_put_pointer(&importer->literals, tensor,
                    hlo_literal_release_with(importer->scratch, literal));
  }
  return literal ? hlo_constant(b, hlo_literal_retain(literal)) : hlo_scalar(b, HLO_F32, 0);
}

TfliteValue tflite_tensor_value(TfliteScope *scope, int tensor) {
  const TfliteTensor *stored = &scope->graph->tensors.at[tensor];
  const TfliteVariable *variable = map_get_pointer(&scope->importer->variables_by_tensor, stored);
  if (variable && variable->value) return (TfliteValue){.array = variable->value};
  TfliteValue *value = &scope->values[tensor];
  if (!value->array && !value->handle && !value->rows) value->array = constant_of(scope, stored);
  return *value;
}

Hlo *tflite_array(HloBuilder *b, TfliteValue value) {
  if (value.array) return value.array;
  return hlo_fail(b, "%s",
                  value.rows ? "it uses a slice whose size depends on data"
                             : "it uses a variable's handle where a tensor is needed");
}

TfliteVariable *tflite_add_variable(TfliteImporter *importer, const char *name) {
  TfliteVariable *variable = ARENA_NEW(importer->scratch, TfliteVariable);
  variable->name = name;
  VECTOR_PUSH(importer->scratch, &importer->variables, variable);
  return variable;
}

void tflite_initialise_variable(TfliteImporter *importer, TfliteVariable *variable,
                                HloLiteral *initial) {
  variable->initial = initial;
  variable->value = variable->parameter = hlo_parameter(importer->entry, initial->shape);
  variable->is_written = false;
}

Hlo **tflite_variable_values(const TfliteImporter *importer) {
  Hlo **values = ARENA_ARRAY(importer->scratch, Hlo *, importer->variables.count);
  for (int i = 0; i < importer->variables.count; i++) values[i] = importer->variables.at[i]->value;
  return values;
}

void tflite_assign_variable(const TfliteScope *scope, TfliteVariable *variable, Hlo *value) {
  HloBuilder *b = scope->builder;
  if (variable->value && !hlo_shape_equal(&variable->value->shape, &value->shape)) {
    hlo_fail(b, "the variable '%s' is %s, and cannot become %s", variable->name,
             hlo_shape_string(b->arena, &variable->value->shape),
             hlo_shape_string(b->arena, &value->shape));
  }
  variable->value = value;
  variable->is_written = true;
  scope->importer->assignments++;
}

static const char *node_name(const TfliteScope *scope, const TfliteOperator *node) {
  return node->outputs.count > 0 ? scope->graph->tensors.at[node->outputs.at[0]].name : node->name;
}

static const char *describe(const TfliteScope *scope, const TfliteOperator *node) {
  enum { MOST_SHOWN = 8 };
  Text text = {.arena = scope->importer->scratch};
  text_printf(&text, "node '%s' (%s", node_name(scope, node), node->name);
  for (int i = 0, shown = 0; i < node->inputs.count && shown < MOST_SHOWN; i++) {
    if (node->inputs.at[i] == TFLITE_LEFT_OUT) continue;
    const TfliteTensor *tensor = &scope->graph->tensors.at[node->inputs.at[i]];
    const Hlo *array = scope->values[node->inputs.at[i]].array;
    text_printf(&text, "%s%s%s", shown++ ? ", " : " of ", tensor->type.name,
                dims_string(text.arena, array ? hlo_dims(array) : tensor->dims));
  }
  text_append(&text, ")");
  return text_string(&text);
}

static void refuse_quantised_inputs(TfliteOp *op) {
  for (int i = 0; i < op->node->inputs.count; i++) {
    const TfliteTensor *tensor = tflite_input_tensor(op, i);
    nn_check(op->builder, !tflite_is_quantised(tensor) || hlo_type_bytes(tensor->type.held_as) > 2,
             "it is not supported for quantised tensors");
  }
}

static void lower_operator(TfliteScope *scope, const TfliteOperator *node) {
  HloBuilder *b = scope->builder;
  const TfliteLowering *lowering = tflite_find_lowering(node);
  TfliteOp op = {b, scope, node, lowering->variant, {.buffer = node->options.buffer}};
  if (node->options_kind == lowering->options) op.options = node->options;
  HloSource *source = ARENA_NEW(b->arena, HloSource);
  *source = (HloSource){arena_strdup(b->arena, node_name(scope, node)), lowering->name};
  const HloSource *outer = b->source;
  b->source = source;
  if (lowering->operands == TFLITE_PLAIN) refuse_quantised_inputs(&op);
  const SizedNames outer_names = sized_name_op(b, (SizedNames){source->node, source->node});
  if (!hlo_failed(b) && !tflite_lower_sized(&op, lowering)) lowering->lower(&op);
  sized_name_op(b, outer_names);
  b->source = outer;
  nn_check(b, !scope->importer->model->buffer.error, "the file is damaged");
  if (hlo_failed(b) && !scope->importer->failed_op)
    scope->importer->failed_op = describe(scope, node);
}

static void bind_input(TfliteScope *scope, int tensor, TfliteValue value) {
  const TfliteTensor *stored = &scope->graph->tensors.at[tensor];
  if (value.array && tflite_check_tensor(scope->builder, stored)) {
    nn_check(scope->builder, hlo_type(value.array) == stored->type.held_as,
             "a subgraph takes %s as '%s', and is given %s", stored->type.name, stored->name,
             hlo_type_name(hlo_type(value.array)));
  }
  scope->values[tensor] = value;
}

TfliteValue *tflite_lower_subgraph(TfliteImporter *importer, HloBuilder *b, int subgraph,
                                   const TfliteValue *inputs, int input_count) {
  const TfliteSubgraph *graph = &importer->model->subgraphs.at[subgraph];
  importer->work += 1 + graph->tensors.count + graph->operators.count + importer->variables.count;
  nn_check(b, importer->depth < DEEPEST_CALL, "subgraphs call each other without end");
  nn_check(b, importer->work <= MOST_WORK, "the model has too many ops and tensors");
  if (!nn_check(b, input_count == graph->inputs.count, "subgraph %d takes %d inputs, not %d",
                subgraph, graph->inputs.count, input_count)) {
    return NULL;
  }
  TfliteScope scope = {importer, graph, b,
                       ARENA_ARRAY(importer->scratch, TfliteValue, graph->tensors.count)};
  for (int i = 0; i < input_count; i++) bind_input(&scope, graph->inputs.at[i], inputs[i]);
  importer->depth++;
  for (int i = 0; i < graph->operators.count && !hlo_failed(b); i++)
    lower_operator(&scope, &graph->operators.at[i]);
  importer->depth--;
  TfliteValue *outputs = ARENA_ARRAY(importer->scratch, TfliteValue, graph->outputs.count);
  for (int i = 0; i < graph->outputs.count; i++)
    outputs[i] = tflite_tensor_value(&scope, graph->outputs.at[i]);
  return hlo_failed(b) ? NULL : outputs;
}
