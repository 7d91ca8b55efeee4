#include "compiler/import/scope.h"

#include "compiler/import/sizes/sizes.h"

// A computed constant larger than this is captured like data, rather than evaluated.
enum { MAX_EMBEDDED_ELEMENTS = 1 << 24 };

ImportScope *import_outermost_scope(Arena *arena, ImportConstants *constants,
                                    HloComputation *computation) {
  ImportScope *scope = ARENA_NEW(arena, ImportScope);
  *scope = (ImportScope){
      .builder = hlo_builder(computation), .constants = constants, .locals.arena = arena};
  return scope;
}

ImportScope *import_nested_scope(ImportScope *parent, const char *name) {
  HloComputation *computation = hlo_computation_create(parent->builder.computation->module, name);
  ImportScope *scope = import_outermost_scope(parent->locals.arena, parent->constants, computation);
  scope->parent = parent;
  scope->builder.source = parent->builder.source;
  return scope;
}

void import_discard_scope(ImportScope *scope) {
  hlo_computation_reorder(scope->builder.computation, (HloVector){0});
}

bool import_scope_holds(const ImportScope *scope, const Hlo *x) {
  return hlo_computation_holds(scope->builder.computation, x);
}

Hlo *import_embed_literal(HloBuilder *b, HloLiteral *literal) {
  if (literal->shape.dims.count == 0 || !hlo_literal_is_uniform(literal)) {
    return hlo_constant(b, hlo_literal_retain(literal));
  }
  Hlo *scalar = hlo_constant(b, hlo_literal_from(literal->shape.type, NO_DIMS, literal->data));
  return hlo_broadcast_to(b, scalar, literal->shape.dims);
}

static Hlo *capture_sized(ImportScope *scope, Hlo *x) {
  Hlo *outer = import_localize(scope->parent, x);
  Hlo *local = import_localize(scope, sized_bare(&scope->parent->builder, outer));
  for (int d = 0; d < hlo_rank(outer); d++) {
    Hlo *size = sized_dimension(outer, d);
    if (size) local = sized_attach(&scope->builder, local, d, import_localize(scope, size));
  }
  return local;
}

static Hlo *copy_or_capture(ImportScope *scope, Hlo *x) {
  HloBuilder *b = &scope->builder;
  if (x->sizes) return capture_sized(scope, x);
  if (x->opcode == HLO_CONSTANT || x->opcode == HLO_IOTA) return hlo_clone(b, x, NULL);
  if (x->opcode == HLO_BROADCAST) {
    Hlo *operand = import_localize(scope, x->operands[0]);
    return hlo_clone(b, x, &operand);
  }
  if (hlo_element_count(x) <= MAX_EMBEDDED_ELEMENTS) {
    HloLiteral *literal = import_constant_value(scope->constants, x);
    if (literal) return import_embed_literal(b, literal);
  }
  Hlo *outer = import_localize(scope->parent, x);
  Hlo *parameter = hlo_parameter(b, x->shape);
  import_constants_link(scope->constants, parameter, outer);
  VECTOR_PUSH(scope->locals.arena, &scope->captures, outer);
  return parameter;
}

Hlo *import_localize(ImportScope *scope, Hlo *x) {
  if (hlo_failed(&scope->builder) || import_scope_holds(scope, x)) return x;
  if (!scope->parent) {
    return hlo_fail(&scope->builder, "it uses a tensor outside the loop or branch that made it");
  }
  Hlo *local = map_get_pointer(&scope->locals, x);
  if (local) return local;
  const HloSource *source = scope->builder.source;
  scope->builder.source = x->source;
  local = copy_or_capture(scope, x);
  scope->builder.source = source;
  map_put_pointer(&scope->locals, x, local);
  return local;
}

HloBuilder import_wrap_scope(HloBuilder *outer, ImportScope *scope, HloShape tuple,
                             const int *positions, HloVector *results) {
  HloComputation *flat = scope->builder.computation;
  hlo_finish(&scope->builder, hlo_tuple(&scope->builder, results->at, results->count));
  HloBuilder b = hlo_nested_builder(outer, flat->name);
  if (hlo_failed(&scope->builder)) hlo_fail(&b, "%s", scope->builder.error);
  hlo_computation_sweep(flat);
  Hlo *state = hlo_parameter(&b, tuple);
  Hlo **arguments = ARENA_ARRAY(scope->locals.arena, Hlo *, flat->parameters.count);
  for (int i = 0; i < flat->parameters.count; i++) {
    arguments[i] = hlo_get_tuple_element(&b, state, positions ? positions[i] : i);
  }
  Hlo *root = hlo_inline(&b, flat, arguments);
  for (int i = 0; i < results->count; i++)
    results->at[i] = hlo_failed(&b) ? root : root->operands[i];
  import_discard_scope(scope);
  return b;
}
