// Branches, loops and variables.
//
// A branch or a loop takes one tuple: the arrays among its inputs, and then the value of every
// variable. The passes remove what it leaves alone.
#include "compiler/import/sizes/forms.h"
#include "compiler/import/tflite/lowering.h"

typedef struct Values {
  TfliteValue *at;
  int count;
  SizedForm *forms;  // Null, or those in which the arrays cross.
} Values;

static Values with_forms(const TfliteOp *op, Values values) {
  values.forms = ARENA_ARRAY(op->scope->importer->scratch, SizedForm, values.count);
  for (int i = 0; i < values.count; i++) {
    if (values.at[i].array) values.forms[i] = sized_form(values.at[i].array);
  }
  return values;
}

typedef bool Widening(const HloBuilder *b, SizedForm *form, const Hlo *x);

// Makes room in the forms of `values` for `others`, which then have them too.
static bool widen(const TfliteOp *op, Values values, Values *others, Widening *widening) {
  bool has_widened = false;
  for (int i = 0; i < values.count && values.count == others->count; i++) {
    if (values.at[i].array && others->at[i].array)
      has_widened |= widening(op->builder, &values.forms[i], others->at[i].array);
  }
  others->forms = values.forms;
  return has_widened;
}

static Values inputs_from(TfliteOp *op, int first) {
  const int count = op->node->inputs.count > first ? op->node->inputs.count - first : 0;
  Values inputs = {ARENA_ARRAY(op->scope->importer->scratch, TfliteValue, count), count, NULL};
  for (int i = 0; i < count; i++) inputs.at[i] = tflite_input_value(op, first + i);
  return inputs;
}

// What a branch or a loop is given.
typedef struct Crossing {
  TfliteOp *op;
  TfliteImporter *importer;
  Values inputs;
  VECTOR(TfliteVariable *) variables;  // Those that have a value.
  Hlo *tuple;
  Hlo **before;  // The variables' values outside.
} Crossing;

static Hlo **variable_values(const Crossing *c) {
  Hlo **values = ARENA_ARRAY(c->importer->scratch, Hlo *, c->variables.count);
  for (int i = 0; i < c->variables.count; i++) values[i] = c->variables.at[i]->value;
  return values;
}

static Hlo *pack(const Crossing *c, HloBuilder *b, Values values, Hlo *const *variables) {
  HloVector elements = {0};
  for (int i = 0; i < values.count; i++) {
    if (!values.at[i].handle)
      VECTOR_PUSH(b->arena, &elements,
                  sized_pack(b, &values.forms[i], tflite_array(b, values.at[i])));
  }
  for (int i = 0; i < c->variables.count; i++) VECTOR_PUSH(b->arena, &elements, variables[i]);
  return hlo_tuple(b, elements.at, elements.count);
}

// The handles come from `pattern`. Also sets the variables.
static Values unpack(const Crossing *c, HloBuilder *b, Hlo *tuple, Values pattern) {
  Values values = {ARENA_ARRAY(c->importer->scratch, TfliteValue, pattern.count), pattern.count,
                   NULL};
  int next = 0;
  for (int i = 0; i < values.count; i++) {
    values.at[i].handle = pattern.at[i].handle;
    if (!values.at[i].handle)
      values.at[i].array =
          sized_unpack(b, &pattern.forms[i], hlo_get_tuple_element(b, tuple, next++));
  }
  // One that a subgraph gave its first value has none outside it.
  for (int i = 0; i < c->importer->variables.count; i++) c->importer->variables.at[i]->value = NULL;
  for (int i = 0; i < c->variables.count; i++)
    c->variables.at[i]->value = hlo_get_tuple_element(b, tuple, next++);
  return values;
}

static Crossing start_crossing(TfliteOp *op, int first_input) {
  Crossing c = {op,  op->scope->importer, with_forms(op, inputs_from(op, first_input)), {0}, NULL,
                NULL};
  for (int i = 0; i < c.importer->variables.count; i++) {
    TfliteVariable *variable = c.importer->variables.at[i];
    if (variable->value) VECTOR_PUSH(c.importer->scratch, &c.variables, variable);
  }
  c.before = variable_values(&c);
  c.tuple = pack(&c, op->builder, c.inputs, c.before);
  return c;
}

static const TfliteSubgraph *callee(const TfliteOp *op, int number) {
  return &op->scope->importer->model->subgraphs.at[op->node->callees.at[number]];
}

static Values call(TfliteOp *op, HloBuilder *b, int number, Values inputs) {
  TfliteValue *outputs = tflite_lower_subgraph(op->scope->importer, b, op->node->callees.at[number],
                                               inputs.at, inputs.count);
  return (Values){outputs, outputs ? callee(op, number)->outputs.count : 0, NULL};
}

static bool passes_on(const TfliteSubgraph *body, int i) {
  return i < body->inputs.count && i < body->outputs.count &&
         body->inputs.at[i] == body->outputs.at[i];
}

// `body` is a loop's, or null. An input that cannot change, and is small enough to decide a shape,
// stays a constant if it is one.
static Values enter(const Crossing *c, HloBuilder *b, int number, const TfliteSubgraph *body) {
  const Values inputs = unpack(c, b, hlo_parameter(b, c->tuple->shape), c->inputs);
  for (int i = 0; i < inputs.count && !hlo_failed(b); i++) {
    Hlo *outer = c->inputs.at[i].array;
    if (!outer || (body && !passes_on(body, i)) || hlo_element_count(outer) > HLO_MAX_RANK * 2)
      continue;
    HloLiteral *known = import_constant_value(c->importer->constants, outer);
    if (known) inputs.at[i].array = hlo_constant(b, hlo_literal_retain(known));
  }
  return call(c->op, b, number, inputs);
}

static bool check_alike(TfliteOp *op, Values a, Values b, const char *what) {
  if (!tflite_check(op, a.count == b.count, "%s differ in number", what)) return false;
  for (int i = 0; i < a.count; i++) {
    const Hlo *x = a.at[i].array, *y = b.at[i].array;
    tflite_check(op, a.at[i].handle == b.at[i].handle, "%s name different variables at position %d",
                 what, i);
    if (!x || !y || sized_form_holds(&a.forms[i], y)) continue;
    hlo_fail(op->builder,
             "%s are %s and %s at position %d. If it grows in a loop, give its greatest size with "
             "--bound=%s:N",
             what, sized_shape_string(op->builder->arena, x),
             sized_shape_string(op->builder->arena, y), i, op->builder->source->node);
  }
  return !hlo_failed(op->builder);
}

static void set_outputs(TfliteOp *op, Values values) {
  if (!tflite_check(op, values.count == op->node->outputs.count,
                    "it has %d outputs, and its subgraph %d", op->node->outputs.count,
                    values.count))
    return;
  for (int i = 0; i < values.count; i++) tflite_set_output_value(op, i, values.at[i]);
}

static void lower_if(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *condition = hlo_convert(b, tflite_scalar_input(op, 0), HLO_PRED);
  if (!tflite_check_callees(op, 2)) return;
  const HloLiteral *known = import_constant_value(op->scope->importer->constants, condition);
  if (known) {
    set_outputs(op, call(op, b, hlo_literal_get_int(known, 0) ? 0 : 1, inputs_from(op, 1)));
    return;
  }
  const Crossing c = start_crossing(op, 1);
  HloBuilder builders[2];
  Values outputs[2];
  Hlo **written[2];
  for (int i = 0; i < 2; i++) {
    builders[i] = hlo_nested_builder(b, i == 0 ? "then" : "else");
    outputs[i] = enter(&c, &builders[i], i, NULL);
    written[i] = variable_values(&c);
  }
  outputs[0] = with_forms(op, outputs[0]);
  widen(op, outputs[0], &outputs[1], sized_widen_for_branch);
  if (!check_alike(op, outputs[0], outputs[1], "the branches' outputs")) return;
  HloComputation *branches[2];
  for (int i = 0; i < 2; i++)
    branches[i] = hlo_finish(&builders[i], pack(&c, &builders[i], outputs[i], written[i]));
  Hlo *result = hlo_conditional(b, condition, branches, HLO_LIST(c.tuple, c.tuple));
  set_outputs(op, unpack(&c, b, result, outputs[0]));
}

static HloComputation *loop_condition(const Crossing *c) {
  HloBuilder b = hlo_nested_builder(c->op->builder, "condition");
  const int64_t assignments = c->importer->assignments;
  const Values outputs = enter(c, &b, 0, callee(c->op, 1));
  nn_check(&b, c->importer->assignments == assignments,
           "a condition that assigns a variable is not supported");
  if (!nn_check(&b, outputs.count == 1, "the condition must have one output")) return b.computation;
  return hlo_finish(&b, hlo_reshape(&b, tflite_array(&b, outputs.at[0]), NO_DIMS));
}

static void lower_while(TfliteOp *op) {
  HloBuilder *b = op->builder;
  if (!tflite_check_callees(op, 2)) return;
  Crossing c = start_crossing(op, 0);
  HloComputation *condition = loop_condition(&c);
  HloBuilder body = hlo_nested_builder(b, "body");
  Values outputs = enter(&c, &body, 1, callee(op, 1));
  while (!hlo_failed(b) && widen(op, c.inputs, &outputs, sized_widen_for_loop)) {
    c.tuple = pack(&c, b, c.inputs, c.before);
    condition = loop_condition(&c);
    body = hlo_nested_builder(b, "body");
    outputs = enter(&c, &body, 1, callee(op, 1));
  }
  if (!check_alike(op, c.inputs, outputs, "the body's inputs and outputs")) return;
  hlo_finish(&body, pack(&c, &body, outputs, variable_values(&c)));
  const Values results =
      unpack(&c, b, hlo_while(b, c.tuple, condition, body.computation), c.inputs);
  for (int i = 0; i < results.count; i++) {
    if (passes_on(callee(op, 1), i)) results.at[i] = c.inputs.at[i];
  }
  set_outputs(op, results);
}

static void lower_composite(TfliteOp *op) {
  if (tflite_check_callees(op, 1)) set_outputs(op, call(op, op->builder, 0, inputs_from(op, 0)));
}

// The subgraph runs now, and what it assigns becomes the state that an instance starts with.
static void lower_call_once(TfliteOp *op) {
  HloBuilder *b = op->builder;
  TfliteImporter *importer = op->scope->importer;
  tflite_check(op, b == importer->entry, "it is not supported inside control flow");
  if (!tflite_check_callees(op, 1) || map_get_pointer(&importer->initialisers, callee(op, 0)))
    return;
  map_put_pointer(&importer->initialisers, callee(op, 0), importer);
  const int earlier = importer->variables.count;
  Hlo **before = tflite_variable_values(importer);
  call(op, b, 0, (Values){0});
  for (int i = 0; i < importer->variables.count && !hlo_failed(b); i++) {
    TfliteVariable *variable = importer->variables.at[i];
    if (variable->value == (i < earlier ? before[i] : NULL)) continue;
    HloLiteral *initial = import_constant_value(importer->constants, variable->value);
    if (tflite_check(op, initial && (i >= earlier || !before[i]),
                     "the variable '%s' must get a constant, and have no value before",
                     variable->name)) {
      tflite_initialise_variable(importer, variable, initial);
    }
  }
}

static void lower_var_handle(TfliteOp *op) {
  enum { CONTAINER, SHARED_NAME };
  TfliteImporter *importer = op->scope->importer;
  const Bytes container = flat_bytes(op->options, CONTAINER),
              name = flat_bytes(op->options, SHARED_NAME);
  const char *key = arena_printf(importer->scratch, "%zu %.*s%.*s", container.size,
                                 (int)container.size, container.data, (int)name.size, name.data);
  TfliteVariable *variable = map_get_string(&importer->variables_by_name, key);
  if (!variable) {
    variable =
        tflite_add_variable(importer, arena_strndup(importer->scratch, name.data, name.size));
    variable->key = key;
    map_put_string(&importer->variables_by_name, key, variable);
  }
  tflite_set_output_value(op, 0, (TfliteValue){.handle = variable});
}

static TfliteVariable *variable_input(TfliteOp *op) {
  TfliteVariable *variable = tflite_input_value(op, 0).handle;
  tflite_check(op, variable != NULL, "input 0 must come from VAR_HANDLE");
  return variable;
}

static void lower_read_variable(TfliteOp *op) {
  const TfliteVariable *variable = variable_input(op);
  if (variable && tflite_check(op, variable->value != NULL,
                               "the variable '%s' is read before it has a value", variable->name))
    tflite_set_output(op, 0, variable->value);
}

static void lower_assign_variable(TfliteOp *op) {
  TfliteVariable *variable = variable_input(op);
  if (variable) tflite_assign_variable(op->scope, variable, tflite_input(op, 1));
}

static const TfliteLowering LOWERINGS[] = {
    {"ASSIGN_VARIABLE", lower_assign_variable, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"CALL_ONCE", lower_call_once, 0, TFLITE_CALL_ONCE_OPTIONS, TFLITE_QUANTISED},
    {"IF", lower_if, 0, TFLITE_IF_OPTIONS, TFLITE_QUANTISED},
    {"READ_VARIABLE", lower_read_variable, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"STABLEHLO_COMPOSITE", lower_composite, 0, TFLITE_COMPOSITE_OPTIONS, TFLITE_QUANTISED},
    {"VAR_HANDLE", lower_var_handle, 0, TFLITE_VAR_HANDLE_OPTIONS, TFLITE_QUANTISED},
    {"WHILE", lower_while, 0, TFLITE_WHILE_OPTIONS, TFLITE_QUANTISED},
};

const TfliteFamily tflite_control_flow_family = {"Control flow and variables", LOWERINGS,
                                                 COUNT_OF(LOWERINGS)};
