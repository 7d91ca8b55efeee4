#include "compiler/import/tensorflow/scope.h"

#include "compiler/hlo/function.h"

// A computed constant larger than this is captured like data, rather than evaluated.
enum { MAX_EMBEDDED_ELEMENTS = 1 << 24 };

TfScope *tf_enter_scope(TfImporter *importer, const char *name) {
  TfScope *scope = ARENA_NEW(importer->arena, TfScope);
  scope->parent = importer->scope;
  scope->builder = hlo_builder(hlo_computation_create(importer->imported->module, name));
  if (scope->parent) scope->builder.source = scope->parent->builder.source;
  scope->locals.arena = importer->arena;
  return importer->scope = scope;
}

void tf_leave_scope(TfImporter *importer) { importer->scope = importer->scope->parent; }

void tf_discard_scope(TfScope *scope) {
  hlo_computation_reorder(scope->builder.computation, (HloVector){0});
}

bool tf_scope_holds(const TfScope *scope, const Hlo *x) {
  const HloVector *instructions = &scope->builder.computation->instructions;
  return x->position >= 0 && x->position < instructions->count &&
         instructions->at[x->position] == x;
}

// A constant, or the broadcast of one if all its elements are alike.
static Hlo *embed_literal(HloBuilder *b, HloLiteral *literal) {
  if (literal->shape.dims.count == 0 || !hlo_literal_is_uniform(literal)) {
    return hlo_constant(b, hlo_literal_retain(literal));
  }
  Hlo *scalar = hlo_constant(b, hlo_literal_from(literal->shape.type, NO_DIMS, literal->data));
  return hlo_broadcast_to(b, scalar, literal->shape.dims);
}

static Hlo *copy_or_capture(TfImporter *importer, TfScope *scope, Hlo *x) {
  HloBuilder *b = &scope->builder;
  if (x->opcode == HLO_CONSTANT || x->opcode == HLO_IOTA) return hlo_clone(b, x, NULL);
  if (x->opcode == HLO_BROADCAST) {
    Hlo *operand = tf_localize(importer, scope, x->operands[0]);
    return hlo_clone(b, x, &operand);
  }
  if (hlo_element_count(x) <= MAX_EMBEDDED_ELEMENTS) {
    HloLiteral *literal = import_constant_value(importer->constants, x);
    if (literal) return embed_literal(b, literal);
  }
  Hlo *outer = tf_localize(importer, scope->parent, x);
  Hlo *parameter = hlo_parameter(b, x->shape);
  import_constants_link(importer->constants, parameter, outer);
  VECTOR_PUSH(importer->arena, &scope->captures, outer);
  return parameter;
}

Hlo *tf_localize(TfImporter *importer, TfScope *scope, Hlo *x) {
  if (hlo_failed(&scope->builder) || tf_scope_holds(scope, x)) return x;
  if (!scope->parent) {
    return hlo_fail(&scope->builder, "it uses a tensor outside the loop or branch that made it");
  }
  Hlo *local = map_get_pointer(&scope->locals, x);
  if (local) return local;
  const HloSource *source = scope->builder.source;
  scope->builder.source = x->source;
  local = copy_or_capture(importer, scope, x);
  scope->builder.source = source;
  map_put_pointer(&scope->locals, x, local);
  return local;
}

HloBuilder tf_wrap_scope(TfImporter *importer, TfScope *scope, HloShape tuple, const int *positions,
                         HloVector *results) {
  HloComputation *flat = scope->builder.computation;
  hlo_finish(&scope->builder, hlo_tuple(&scope->builder, results->at, results->count));
  HloBuilder b = hlo_nested_builder(&scope->parent->builder, flat->name);
  if (hlo_failed(&scope->builder)) hlo_fail(&b, "%s", scope->builder.error);
  hlo_computation_sweep(flat);
  Hlo *state = hlo_parameter(&b, tuple);
  Hlo **arguments = ARENA_ARRAY(importer->arena, Hlo *, flat->parameters.count);
  for (int i = 0; i < flat->parameters.count; i++) {
    arguments[i] = hlo_get_tuple_element(&b, state, positions ? positions[i] : i);
  }
  Hlo *root = hlo_inline(&b, flat, arguments);
  for (int i = 0; i < results->count; i++)
    results->at[i] = hlo_failed(&b) ? root : root->operands[i];
  tf_discard_scope(scope);
  return b;
}

void tf_open_journal(TfImporter *importer, TfJournal *journal) {
  *journal = (TfJournal){.parent = importer->journal,
                         .number = ++importer->journal_count,
                         .written.arena = importer->arena};
  importer->journal = journal;
}

TfWrites tf_roll_back(TfImporter *importer) {
  TfWrites writes = importer->journal->old_values;
  importer->journal = importer->journal->parent;
  for (int i = 0; i < writes.count; i++) {
    const TfValue *old = writes.at[i].value;
    writes.at[i].value = writes.at[i].resource->value;
    writes.at[i].resource->value = old;
  }
  return writes;
}

void tf_store(TfImporter *importer, TfResource *resource, const TfValue *value) {
  TfJournal *journal = importer->journal;
  if (journal && resource->birth < journal->number &&
      !map_get_pointer(&journal->written, resource)) {
    map_put_pointer(&journal->written, resource, resource);
    VECTOR_PUSH(importer->arena, &journal->old_values, (TfWrite){resource, resource->value});
  }
  resource->value = value;
}
