// Lowers operations in order. Each call is lowered in place, so that it has the shapes, the
// constants and the source line of its own caller.
#include "compiler/import/stablehlo/importer.h"
#include "compiler/import/stablehlo/narrow_types.h"
#include "compiler/import/stablehlo/quantised.h"

HloVector shlo_instructions_of(ShloImporter *m, MlirValues values) {
  HloVector list = {0};
  for (int i = 0; i < values.count; ++i) {
    VECTOR_PUSH(m->scanner->arena, &list, map_get_pointer(&m->values, values.at[i]));
  }
  return list;
}

static HloShape kept_shape(Arena *arena, HloShape shape) {
  if (shape.type != HLO_TUPLE) return shape;
  HloShape *elements = ARENA_ARRAY(arena, HloShape, shape.element_count);
  for (int i = 0; i < shape.element_count; ++i) elements[i] = kept_shape(arena, shape.elements[i]);
  shape.elements = elements;
  return shape;
}

// A reducer or a comparator has only its parameters, so it gets copies of constants from outside.
static HloComputation *lower_scalar_region(ShloImporter *m, HloBuilder *outer,
                                           const MlirRegion *region) {
  HloBuilder b = hlo_nested_builder(outer, "region");
  Hlo **parameters = ARENA_ARRAY(m->scanner->arena, Hlo *, region->arguments.count);
  for (int i = 0; i < region->arguments.count; ++i)
    parameters[i] = hlo_parameter(&b, kept_shape(b.arena, region->arguments.at[i]->shape));
  const HloVector captures = shlo_instructions_of(m, region->captures);
  for (int i = 0; i < captures.count && !hlo_failed(&b); ++i) {
    HloLiteral *value = import_constant_value(m->constants, captures.at[i]);
    captures.at[i] = value != NULL && value->shape.type != HLO_TUPLE
                         ? hlo_constant(&b, hlo_literal_retain(value))
                         : hlo_fail(&b, "its region may read only constants from outside");
  }
  Hlo *fault = m->fault;
  m->fault = NULL;
  const HloVector results = shlo_lower_region(m, &b, region, parameters, captures.at);
  if (m->fault != NULL) hlo_fail(&b, "a callback in its region cannot fail the run");
  m->fault = fault;
  return hlo_finish(&b,
                    results.count == 1 ? results.at[0] : hlo_tuple(&b, results.at, results.count));
}

// On one device, a manual computation is just its body.
static void lower_inline(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  const MlirRegion *region = source->regions.count == 1 ? source->regions.at[0] : NULL;
  if (region == NULL || region->arguments.count != op->operands.count) {
    hlo_fail(op->builder, "it needs a region with an argument for each operand");
    return;
  }
  op->results = shlo_lower_region(m, op->builder, region, op->operands.at,
                                  shlo_instructions_of(m, region->captures).at);
}

// Null after an error.
static const MlirOp *find_callee(ShloImporter *m, const ShloOp *op, const char *name) {
  const MlirOp *function = map_get_string(&m->functions, name);
  if (function == NULL) {
    hlo_fail(op->builder, "there is no function @%s", name);
  } else if (function->regions.at[0]->captures.count > 0) {
    hlo_fail(op->builder, "a function cannot read values from outside");
  }
  return hlo_failed(op->builder) ? NULL : function;
}

static void lower_call(ShloImporter *m, ShloOp *op, const char *attribute) {
  const MlirOp *callee = find_callee(m, op, shlo_string(op, attribute));
  if (callee != NULL) op->results = shlo_lower_function(m, op->builder, callee, op->operands);
}

static bool lower_named(ShloOp *op, const MlirOp *source, const char *name) {
  if (source->attributes.kind == MLIR_UNREAD) {
    if (!shlo_is_known(name)) return false;
    hlo_fail(op->builder, "%s", source->attributes.why_unread);
  }
  const bool is_known =
      shlo_lower_narrow_bits(op, source) ||
      (shlo_is_quantised(source) ? shlo_lower_quantised(op, source, name) : shlo_lower(op, name));
  if (is_known) shlo_narrow_results(op, source);
  return is_known;
}

// jax.export wraps CHLO in composites. Its own lowering is shorter than the decomposition.
static void lower_composite(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  const char *name = shlo_string(op, "name");
  const MlirAttribute *own = op->attributes;
  op->attributes = mlir_find(own, "composite_attributes");
  if (strncmp(name, "chlo.", strlen("chlo.")) == 0 && !shlo_is_quantised(source) &&
      shlo_lower(op, shlo_make_static(m, op, source, name))) {
    shlo_narrow_results(op, source);
    return;
  }
  op->attributes = own;
  lower_call(m, op, "decomposition");
}

// Where they are depends on the version of the custom call's interface.
static const MlirAttribute *options_of_custom_call(const ShloOp *op) {
  static const char *const NAMES[] = {"backend_config", "mhlo.backend_config", "mhlo.attributes"};
  for (int i = 0; i < COUNT_OF(NAMES); ++i) {
    const MlirAttribute *options = mlir_find(op->attributes, NAMES[i]);
    if (options != NULL && options->kind == MLIR_DICTIONARY) return options;
  }
  return NULL;
}

static void add_callees(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  const char *name = shlo_callee_name(source);
  const MlirOp *function = name != NULL ? find_callee(m, op, name) : NULL;
  const MlirOp *owner = function != NULL ? function : source;
  for (int k = 0; k < owner->regions.count; ++k) {
    VECTOR_PUSH(op->scratch, &op->callees,
                lower_scalar_region(m, op->builder, owner->regions.at[k]));
  }
}

// Zeros stand in for its results, so that the lowering goes on and finds the other such ops.
static void note_unsupported(ShloImporter *m, ShloOp *op, const MlirOp *source, const char *name) {
  for (int i = 0; i < op->result_count; ++i) {
    const HloShape shape = shlo_shape(op, i);
    shlo_add_result(op, hlo_full(op->builder, shape.type, shape.dims, 0));
  }
  for (int i = 0; i < m->unsupported.count; ++i) {
    if (strcmp(m->unsupported.at[i].name, name) == 0) return;
  }
  VECTOR_PUSH(op->scratch, &m->unsupported,
              (ShloUnsupported){name, op->builder->source->node, source});
}

static void lower_by_name(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  const char *name = source->name;
  if (shlo_is(source, "stablehlo.custom_call")) {
    name = arena_printf(op->scratch, "@%s", shlo_string(op, "call_target_name"));
    if (strcmp(name, "@shape_assertion") == 0) {
      shlo_check_shape_assertion(m, op);
      return;
    }
    op->attributes = options_of_custom_call(op);
  }
  add_callees(m, op, source);
  name = shlo_make_static(m, op, source, name);
  if (hlo_failed(op->builder)) return;
  if (m->has_callbacks && shlo_is_callback(source)) {
    shlo_lower_callback(m, op, source);
  } else if (!lower_named(op, source, name)) {
    note_unsupported(m, op, source, name);
  }
}

static void dispatch(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  if (shlo_is(source, "func.call")) {
    lower_call(m, op, "callee");
  } else if (shlo_is(source, "stablehlo.composite")) {
    lower_composite(m, op, source);
  } else if (shlo_is(source, "stablehlo.while")) {
    shlo_lower_while(m, op, source);
  } else if (shlo_is(source, "stablehlo.case") || shlo_is(source, "stablehlo.if")) {
    shlo_lower_conditional(m, op, source);
  } else if (shlo_is(source, "sdy.manual_computation") ||
             shlo_is(source, "sdy.named_computation")) {
    lower_inline(m, op, source);
  } else {
    lower_by_name(m, op, source);
  }
}

static bool fits(const HloShape *shape, const HloShape *declared) {
  bool equal = shape->type == declared->type && shape->dims.count == declared->dims.count &&
               shape->element_count == declared->element_count;
  for (int d = 0; equal && d < shape->dims.count; ++d)
    equal = declared->dims.at[d] == MLIR_UNKNOWN_SIZE || declared->dims.at[d] == shape->dims.at[d];
  for (int i = 0; equal && i < shape->element_count; ++i)
    equal = fits(&shape->elements[i], &declared->elements[i]);
  return equal;
}

static void bind(ShloImporter *m, HloBuilder *b, MlirValues values, Hlo *const *instructions) {
  for (int i = 0; i < values.count && !hlo_failed(b); ++i) {
    if (!fits(&instructions[i]->shape, &values.at[i]->shape)) {
      hlo_fail(b, "a value is declared as %s, but is %s",
               hlo_shape_string(b->arena, &values.at[i]->shape),
               hlo_shape_string(b->arena, &instructions[i]->shape));
    }
    map_put_pointer(&m->values, values.at[i], instructions[i]);
  }
}

static void lower_op(ShloImporter *m, HloBuilder *b, const MlirOp *source) {
  Arena *scratch = m->scanner->arena;
  ShloOp op = {.builder = b,
               .scratch = scratch,
               .operands = shlo_instructions_of(m, source->operands),
               .attributes = &source->attributes,
               .result_count = source->results.count};
  const ShloOrigin outer_origin = m->origin;
  const HloSource *outer = b->source;
  const HloSource *own = b->source = shlo_enter_source(m, source);
  op.accuracy = shlo_accuracy(&op);
  dispatch(m, &op, source);
  if (op.results.count != op.result_count) {
    hlo_fail(b, "it has %d results, but %d are declared", op.results.count, op.result_count);
  }
  bind(m, b, source->results, op.results.at);
  b->source = outer;
  m->origin = outer_origin;
  if (!hlo_failed(b)) return;
  while (b->parent != NULL) b = b->parent;
  const char *origin = source->location != NULL || m->source->text == NULL
                           ? arena_printf(scratch, " (%s)", own->node)
                           : "";
  scan_fail(m->scanner, source->place, "%s%s: %s", source->name, origin, b->error);
}

static bool is_return(const MlirOp *op) {
  return shlo_is(op, "func.return") || shlo_is(op, "stablehlo.return") || shlo_is(op, "sdy.return");
}

HloVector shlo_lower_region(ShloImporter *m, HloBuilder *b, const MlirRegion *region,
                            Hlo *const *arguments, Hlo *const *captures) {
  const int last = region->ops.count - 1;
  if (last < 0 || !is_return(region->ops.at[last])) hlo_fail(b, "a region must end with a return");
  if (m->depth >= MAX_NESTING) hlo_fail(b, "calls are nested too deeply");
  if (hlo_failed(b)) return (HloVector){0};
  const HloVector outside = shlo_instructions_of(m, region->captures);
  bind(m, b, region->arguments, arguments);
  bind(m, b, region->captures, captures);
  m->depth++;
  for (int i = 0; i < last && !hlo_failed(b); ++i) lower_op(m, b, region->ops.at[i]);
  m->depth--;
  if (hlo_failed(b)) return (HloVector){0};
  const HloVector results = shlo_instructions_of(m, region->ops.at[last]->operands);
  bind(m, b, region->captures, outside.at);
  return results;
}

HloVector shlo_lower_function(ShloImporter *m, HloBuilder *b, const MlirOp *function,
                              HloVector arguments) {
  const MlirRegion *body = function->regions.at[0];
  if (body->captures.count > 0) hlo_fail(b, "a function cannot read values from outside");
  if (body->arguments.count != arguments.count)
    hlo_fail(b, "the function takes %d arguments, not %d", body->arguments.count, arguments.count);
  return shlo_lower_region(m, b, body, arguments.at, NULL);
}
