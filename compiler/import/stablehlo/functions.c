// A region may read values from around it, but a computation has only its parameters. So control
// flow passes such values in, and a reducer or comparator gets a copy of a constant.
#include "compiler/import/stablehlo/functions.h"
#include "compiler/import/stablehlo/nibbles.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/import/mlir/location.h"
#include "compiler/import/stablehlo/lowering.h"
#include "compiler/import/stablehlo/quantised.h"

static HloVector lower_region(ShloImporter *m, HloBuilder *b, const MlirRegion *region,
                              Hlo *const *arguments, Hlo *const *captures);

static bool is(const MlirOp *op, const char *name) { return strcmp(op->name, name) == 0; }

static HloVector instructions_of(ShloImporter *m, MlirValues values) {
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

static Hlo **add_parameters(ShloImporter *m, HloBuilder *b, const MlirRegion *region) {
  Hlo **parameters = ARENA_ARRAY(m->scanner->arena, Hlo *, region->arguments.count);
  for (int i = 0; i < region->arguments.count; ++i) {
    parameters[i] = hlo_parameter(b, kept_shape(b->arena, region->arguments.at[i]->shape));
  }
  return parameters;
}

static Hlo **elements_of(ShloImporter *m, HloBuilder *b, Hlo *tuple, int count) {
  Hlo **elements = ARENA_ARRAY(m->scanner->arena, Hlo *, count);
  for (int i = 0; i < count; ++i) elements[i] = hlo_get_tuple_element(b, tuple, i);
  return elements;
}

static Hlo *array_or_tuple(HloBuilder *b, HloVector values) {
  return values.count == 1 ? values.at[0] : hlo_tuple(b, values.at, values.count);
}

static HloComputation *lower_scalar_region(ShloImporter *m, HloBuilder *outer,
                                           const MlirRegion *region) {
  HloBuilder b = hlo_nested_builder(outer, "region");
  Hlo **parameters = add_parameters(m, &b, region);
  const HloVector captures = instructions_of(m, region->captures);
  for (int i = 0; i < captures.count; ++i) {
    const Hlo *x = captures.at[i];
    captures.at[i] = x->opcode == HLO_CONSTANT
                         ? hlo_clone(&b, x, NULL)
                         : hlo_fail(&b, "its region may read only constants from outside");
  }
  return hlo_finish(&b, array_or_tuple(&b, lower_region(m, &b, region, parameters, captures.at)));
}

// The loop's tuple is its operands, then what the condition captures, then what the body does.
static void lower_while(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  const int count = op->operands.count;
  if (source->regions.count != 2 || source->regions.at[0]->arguments.count != count ||
      source->regions.at[1]->arguments.count != count) {
    hlo_fail(op->builder, "it needs two regions, with an argument for each operand");
    return;
  }
  HloVector state = op->operands;
  int first_capture[2];
  for (int k = 0; k < 2; ++k) {
    const HloVector captures = instructions_of(m, source->regions.at[k]->captures);
    first_capture[k] = state.count;
    for (int i = 0; i < captures.count; ++i) VECTOR_PUSH(op->scratch, &state, captures.at[i]);
  }
  Hlo *initial = hlo_tuple(op->builder, state.at, state.count);
  HloComputation *callees[2];
  for (int k = 0; k < 2; ++k) {
    HloBuilder b = hlo_nested_builder(op->builder, k == 0 ? "condition" : "body");
    Hlo **elements = elements_of(m, &b, hlo_parameter(&b, initial->shape), state.count);
    HloVector results =
        lower_region(m, &b, source->regions.at[k], elements, elements + first_capture[k]);
    for (int i = count; k == 1 && i < state.count; ++i)
      VECTOR_PUSH(op->scratch, &results, elements[i]);
    callees[k] = hlo_finish(
        &b, k == 0 ? array_or_tuple(&b, results) : hlo_tuple(&b, results.at, results.count));
  }
  shlo_add_results(op, hlo_while(op->builder, initial, callees[0], callees[1]));
  if (op->results.count > count) op->results.count = count;
}

static void lower_conditional(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  const int count = source->regions.count;
  HloComputation **branches = ARENA_ARRAY(op->scratch, HloComputation *, count);
  Hlo **arguments = ARENA_ARRAY(op->scratch, Hlo *, count);
  for (int k = 0; k < count; ++k) {
    const MlirRegion *region = source->regions.at[k];
    if (region->arguments.count > 0) hlo_fail(op->builder, "a branch takes no arguments");
    const HloVector captures = instructions_of(m, region->captures);
    arguments[k] = hlo_tuple(op->builder, captures.at, captures.count);
    HloBuilder b = hlo_nested_builder(op->builder, "branch");
    Hlo **elements = elements_of(m, &b, hlo_parameter(&b, arguments[k]->shape), captures.count);
    const HloVector results = lower_region(m, &b, region, NULL, elements);
    branches[k] = hlo_finish(&b, hlo_tuple(&b, results.at, results.count));
  }
  shlo_add_results(op,
                   hlo_conditional(op->builder, shlo_operand(op, 0), branches, arguments, count));
}

// On one device, a manual computation is just its body.
static void lower_inline(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  const MlirRegion *region = source->regions.count == 1 ? source->regions.at[0] : NULL;
  if (region == NULL || region->arguments.count != op->operands.count) {
    hlo_fail(op->builder, "it needs a region with an argument for each operand");
    return;
  }
  op->results = lower_region(m, op->builder, region, op->operands.at,
                             instructions_of(m, region->captures).at);
}

// Null after an error.
static HloComputation *find_callee(ShloImporter *m, const ShloOp *op, const char *name) {
  const MlirOp *function = map_get_string(&m->functions, name);
  if (function == NULL) hlo_fail(op->builder, "there is no function @%s", name);
  HloComputation *callee = function == NULL ? NULL : shlo_lower_function(m, function);
  if (callee != NULL && callee->root == NULL) hlo_fail(op->builder, "@%s is recursive", name);
  return m->scanner->error == NULL && !hlo_failed(op->builder) ? callee : NULL;
}

static void lower_call(ShloImporter *m, ShloOp *op, const char *attribute) {
  HloComputation *callee = find_callee(m, op, shlo_string(op, attribute));
  if (callee != NULL)
    shlo_add_results(op, hlo_call(op->builder, callee, op->operands.at, op->operands.count));
}

static bool lower_named(ShloOp *op, const MlirOp *source, const char *name) {
  if (source->attributes.kind == MLIR_UNREAD) {
    if (!shlo_is_known(name)) return false;
    hlo_fail(op->builder, "%s", source->attributes.why_unread);
  }
  const bool is_known =
      shlo_is_quantised(source) ? shlo_lower_quantised(op, source, name) : shlo_lower(op, name);
  if (is_known) shlo_narrow_to_nibbles(op, source);
  return is_known;
}

// jax.export wraps CHLO in composites. Its own lowering is shorter than the decomposition.
static void lower_composite(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  const char *name = shlo_string(op, "name");
  const MlirAttribute *own = op->attributes;
  op->attributes = mlir_find(own, "composite_attributes");
  if (strncmp(name, "chlo.", strlen("chlo.")) == 0 && !shlo_is_quantised(source) &&
      shlo_lower(op, name))
    return;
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

static void add_called_function(ShloImporter *m, ShloOp *op) {
  const MlirAttribute *list = mlir_find(op->attributes, "called_computations");
  if (list == NULL || list->kind != MLIR_LIST || list->items.count == 0 ||
      list->items.at[0].kind != MLIR_STRING) {
    return;
  }
  const HloComputation *function = find_callee(m, op, list->items.at[0].string);
  if (function == NULL) return;
  HloBuilder b = hlo_nested_builder(op->builder, "region");
  HloVector parameters = {0};
  for (int i = 0; i < function->parameters.count; ++i) {
    VECTOR_PUSH(op->scratch, &parameters, hlo_parameter(&b, function->parameters.at[i]->shape));
  }
  Hlo *result = hlo_get_tuple_element(&b, hlo_inline(&b, function, parameters.at), 0);
  VECTOR_PUSH(op->scratch, &op->callees, hlo_finish(&b, result));
}

// Zeros stand in for its results, so that the lowering goes on and finds the other such ops.
static void note_unsupported(ShloImporter *m, ShloOp *op, const MlirOp *source, const char *name) {
  for (int i = 0; i < op->result_count; ++i) {
    const HloShape shape = shlo_shape(op, i);
    shlo_add_result(op, hlo_full(op->builder, shape.type, shape.dims, 0));
  }
  for (int i = 0; i < m->unsupported_names.count; ++i) {
    if (strcmp(m->unsupported_names.at[i], name) == 0) return;
  }
  VECTOR_PUSH(op->scratch, &m->unsupported, source);
  VECTOR_PUSH(op->scratch, &m->unsupported_names, name);
}

static void dispatch(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  if (is(source, "func.call")) {
    lower_call(m, op, "callee");
  } else if (is(source, "stablehlo.composite")) {
    lower_composite(m, op, source);
  } else if (is(source, "stablehlo.while")) {
    lower_while(m, op, source);
  } else if (is(source, "stablehlo.case") || is(source, "stablehlo.if")) {
    lower_conditional(m, op, source);
  } else if (is(source, "sdy.manual_computation") || is(source, "sdy.named_computation")) {
    lower_inline(m, op, source);
  } else {
    const char *name = source->name;
    if (is(source, "stablehlo.custom_call")) {
      name = arena_printf(op->scratch, "@%s", shlo_string(op, "call_target_name"));
      add_called_function(m, op);
      op->attributes = options_of_custom_call(op);
    }
    for (int k = 0; k < source->regions.count; ++k) {
      VECTOR_PUSH(op->scratch, &op->callees,
                  lower_scalar_region(m, op->builder, source->regions.at[k]));
    }
    if (!hlo_failed(op->builder) && !lower_named(op, source, name))
      note_unsupported(m, op, source, name);
  }
}

const HloSource *shlo_source_of(const ShloImporter *m, const MlirOp *op) {
  Arena *arena = m->module->arena;
  const MlirFrames frames = mlir_location_frames(m->scanner->arena, op->location);
  const char *name = mlir_location_name(op->location);
  const char *place =
      arena_printf(arena, "%s %d", m->source->text ? "line" : "operation", op->line);
  if (frames.count > 0) {
    const char *file = frames.at[0]->file, *slash = strrchr(file, '/');
    place = arena_printf(arena, "%s:%" PRId64, slash ? slash + 1 : file, frames.at[0]->line);
  }
  const HloSource source = {name != NULL ? arena_printf(arena, "%s at %s", name, place) : place,
                            arena_strdup(arena, op->name)};
  return arena_copy(arena, &source, sizeof source);
}

static void bind(ShloImporter *m, HloBuilder *b, MlirValues values, Hlo *const *instructions) {
  for (int i = 0; i < values.count && !hlo_failed(b); ++i) {
    if (!hlo_shape_equal(&instructions[i]->shape, &values.at[i]->shape)) {
      hlo_fail(b, "a value is declared as %s, but is %s",
               hlo_shape_string(b->arena, &values.at[i]->shape),
               hlo_shape_string(b->arena, &instructions[i]->shape));
    }
    map_put_pointer(&m->values, values.at[i], instructions[i]);
  }
}

static void lower_op(ShloImporter *m, HloBuilder *b, const MlirOp *source) {
  Arena *scratch = m->scanner->arena;
  HloShape *shapes = ARENA_ARRAY(scratch, HloShape, source->results.count);
  for (int i = 0; i < source->results.count; ++i) shapes[i] = source->results.at[i]->shape;
  for (int i = 0; i < source->results.count; ++i) {
    if (mlir_is_static(&shapes[i])) continue;
    hlo_fail(b, "this shape is symbolic: export the function with a number for every dimension");
  }
  ShloOp op = {.builder = b,
               .scratch = scratch,
               .operands = instructions_of(m, source->operands),
               .attributes = &source->attributes,
               .shapes = shapes,
               .result_count = source->results.count};
  const HloSource *outer = b->source;
  const HloSource *own = b->source = shlo_source_of(m, source);
  op.accuracy = shlo_accuracy(&op);
  if (!hlo_failed(b)) dispatch(m, &op, source);
  if (op.results.count != op.result_count) {
    hlo_fail(b, "it has %d results, but %d are declared", op.results.count, op.result_count);
  }
  bind(m, b, source->results, op.results.at);
  b->source = outer;
  if (!hlo_failed(b)) return;
  while (b->parent != NULL) b = b->parent;
  const char *origin = source->location != NULL || m->source->text == NULL
                           ? arena_printf(scratch, " (%s)", own->node)
                           : "";
  scan_fail(m->scanner, source->place, "%s%s: %s", source->name, origin, b->error);
}

static bool is_return(const MlirOp *op) {
  return is(op, "func.return") || is(op, "stablehlo.return") || is(op, "sdy.return");
}

// Returns no results after an error.
static HloVector lower_region(ShloImporter *m, HloBuilder *b, const MlirRegion *region,
                              Hlo *const *arguments, Hlo *const *captures) {
  const int last = region->ops.count - 1;
  if (last < 0 || !is_return(region->ops.at[last])) hlo_fail(b, "a region must end with a return");
  if (m->depth >= MAX_NESTING) hlo_fail(b, "calls are nested too deeply");
  if (hlo_failed(b)) return (HloVector){0};
  const HloVector outside = instructions_of(m, region->captures);
  bind(m, b, region->arguments, arguments);
  bind(m, b, region->captures, captures);
  m->depth++;
  for (int i = 0; i < last && !hlo_failed(b); ++i) lower_op(m, b, region->ops.at[i]);
  m->depth--;
  if (hlo_failed(b)) return (HloVector){0};
  const HloVector results = instructions_of(m, region->ops.at[last]->operands);
  bind(m, b, region->captures, outside.at);
  return results;
}

HloComputation *shlo_lower_function(ShloImporter *m, const MlirOp *function) {
  HloComputation *computation = map_get_pointer(&m->computations, function);
  if (computation != NULL) return computation;
  computation = hlo_computation_create(m->module, "function");
  map_put_pointer(&m->computations, function, computation);
  HloBuilder b = hlo_builder(computation);
  const MlirRegion *region = function->regions.at[0];
  if (region->captures.count > 0) hlo_fail(&b, "a function cannot read values from outside");
  const HloVector results = lower_region(m, &b, region, add_parameters(m, &b, region), NULL);
  hlo_finish(&b, hlo_tuple(&b, results.at, results.count));
  if (hlo_failed(&b)) scan_fail(m->scanner, function->place, "%s", b.error);
  return computation;
}
