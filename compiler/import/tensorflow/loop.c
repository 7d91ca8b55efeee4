// The body is first imported as if it changed nothing. Whatever it turns out to change becomes a
// parameter, and it is imported again, until that settles.
#include "compiler/import/tensorflow/loop.h"

#include "compiler/import/sizes/forms.h"
#include "compiler/import/tensorflow/executor.h"
#include "compiler/import/tensorflow/guard.h"
#include "compiler/import/tensorflow/scope.h"

// Each level of nesting doubles the number of imports.
enum { MAX_LOOP_DEPTH = 10, MAX_UNROLLED_ITERATIONS = 4096 };

// One of the loop's values, or a resource that its body writes.
typedef struct Slot {
  TfResource *resource;
  const TfValue *initial;
  const TfValue *result;  // Of the latest import of the body.
  bool is_carried[TF_PART_COUNT];
  SizedForm forms[TF_PART_COUNT];  // Of those that are.
} Slot;

typedef struct LoopBuilder {
  TfOp *op;
  TfImporter *importer;
  const TfLoop *loop;
  VECTOR(Slot) slots;  // The values, then the resources.
  Map has_slot;        // A set of resources.
} LoopBuilder;

static bool carries(const Slot *slot, int part) {
  return slot->is_carried[part] && slot->initial->parts[part];
}

// A computation of the loop while it is imported.
typedef struct Pass {
  ImportScope *scope;
  TfJournal journal;
  TfOp op;
  TfValues values;
} Pass;

static void begin_pass(const LoopBuilder *builder, const char *name, Pass *pass) {
  TfImporter *importer = builder->importer;
  *pass = (Pass){.scope = tf_enter_scope(importer, name), .op = *builder->op};
  pass->op.builder = &pass->scope->builder;
  tf_open_journal(importer, &pass->journal);
  for (int i = 0; i < builder->slots.count; i++) {
    const Slot *slot = &builder->slots.at[i];
    TfValue carried = *slot->initial;
    for (int p = 0; p < TF_PART_COUNT; p++) {
      if (!carries(slot, p)) continue;
      HloBuilder *b = pass->op.builder;
      const SizedForm *form = &slot->forms[p];
      carried.parts[p] =
          sized_unpack(b, form, hlo_parameter(b, sized_packed_shape(b->arena, form)));
    }
    const TfValue *value =
        carries(slot, 0) || carries(slot, 1) ? tf_value(importer->arena, carried) : slot->initial;
    if (slot->resource) {
      tf_store(importer, slot->resource, value);
    } else {
      VECTOR_PUSH(importer->arena, &pass->values, value);
    }
  }
}

static TfWrites end_pass(const LoopBuilder *builder, const Pass *pass) {
  TfWrites writes = tf_roll_back(builder->importer);
  tf_leave_scope(builder->importer);
  if (hlo_failed(pass->op.builder)) hlo_fail(builder->op->builder, "%s", pass->op.builder->error);
  return writes;
}

static ImportScope *import_body(LoopBuilder *builder) {
  TfImporter *importer = builder->importer;
  const TfGuard *guard = importer->guard;
  importer->guard = NULL;  // The condition has checked it.
  Pass pass;
  begin_pass(builder, "body", &pass);
  TfValues results = builder->loop->step(&pass.op, pass.values, builder->loop->context);
  for (int i = 0; i < builder->slots.count && !hlo_failed(pass.op.builder); i++) {
    Slot *slot = &builder->slots.at[i];
    slot->result = slot->resource ? slot->resource->value : results.at[i];
  }
  TfWrites writes = end_pass(builder, &pass);
  importer->guard = guard;
  for (int i = 0; i < writes.count; i++) {
    TfResource *resource = writes.at[i].resource;
    if (map_get_pointer(&builder->has_slot, resource)) continue;
    map_put_pointer(&builder->has_slot, resource, resource);
    VECTOR_PUSH(
        importer->arena, &builder->slots,
        (Slot){.resource = resource, .initial = resource->value, .result = writes.at[i].value});
  }
  return pass.scope;
}

// Carries what the body changed. Returns whether there was anything new.
static bool widen(const LoopBuilder *builder, const ImportScope *body, Slot *slot) {
  const TfValue *before = slot->initial;
  slot->initial =
      tf_allocate_like(builder->importer->arena, builder->op->builder, before, slot->result);
  if (slot->initial != before) return true;  // The next import shows if the buffer changes.
  bool is_new = false;
  for (int p = 0; p < TF_PART_COUNT; p++) {
    const Hlo *initial = slot->initial->parts[p], *result = slot->result->parts[p];
    if (initial && result && slot->is_carried[p] &&
        (result->sizes || slot->result->kind == TF_TENSOR))
      is_new |= sized_widen_for_loop(builder->op->builder, &slot->forms[p], result);
    if (!initial || slot->is_carried[p] || result == initial) continue;
    if (result && result == map_get_pointer(&body->locals, initial)) continue;
    is_new = slot->is_carried[p] = true;
    slot->forms[p] = sized_form(initial);
  }
  return is_new;
}

static const TfValue *loop_failure(const LoopBuilder *builder, const TfValue *cause) {
  return tf_failure(builder->importer->arena,
                    (TfFailure){.loop = builder->op->node->node->source, .causes = {cause}});
}

static bool is_fit(const Slot *slot) {
  TfValue result = *slot->result;
  for (int p = 0; p < TF_PART_COUNT; p++) {
    if (!result.parts[p]) continue;
    if (!carries(slot, p) || sized_form_holds(&slot->forms[p], result.parts[p])) {
      result.parts[p] = slot->initial->parts[p];
    } else {
      return false;
    }
  }
  return tf_values_are_alike(slot->initial, &result);
}

// Gives up on a slot that the body cannot compute or changes in shape. Returns whether it did.
static bool drop_if_unfit(const LoopBuilder *builder, Slot *slot) {
  if (tf_is_failure(slot->initial) || is_fit(slot)) return false;
  Arena *arena = builder->importer->arena;
  const TfValue *cause = slot->result;
  if (!tf_is_failure(cause)) {
    cause = tf_node_failure(
        builder->op,
        "a loop variable starts as %s and becomes %s. Keep it fixed, give the loop a constant "
        "number of iterations, at most %d, or give its greatest size with --bound=%s:N",
        tf_describe_value(arena, slot->initial), tf_describe_value(arena, slot->result),
        MAX_UNROLLED_ITERATIONS, builder->op->builder->source->node);
  }
  const TfValue *failure = loop_failure(builder, cause);
  // Later writes through the handle would be lost.
  if (tf_is_resource(slot->initial)) tf_store(builder->importer, slot->initial->resource, failure);
  slot->initial = failure;
  return true;
}

// Failures count only once all that changes is carried: a first value taken for a constant may
// have caused them.
static ImportScope *settle_body(LoopBuilder *builder) {
  for (;;) {
    ImportScope *body = import_body(builder);
    if (hlo_failed(builder->op->builder)) return body;
    bool has_widened = false, has_dropped = false;
    for (int i = 0; i < builder->slots.count; i++) {
      has_widened |= widen(builder, body, &builder->slots.at[i]);
    }
    for (int i = 0; i < builder->slots.count && !has_widened; i++) {
      has_dropped |= drop_if_unfit(builder, &builder->slots.at[i]);
    }
    if (!has_widened && !has_dropped) return body;
    import_discard_scope(body);
  }
}

static const TfValue *import_condition(const LoopBuilder *builder, ImportScope **scope) {
  Pass pass;
  begin_pass(builder, "condition", &pass);
  const TfValue *goes_on = builder->loop->test(&pass.op, pass.values, builder->loop->context);
  if (builder->importer->guard) {
    const TfValue *holds = tf_guard_holds(&pass.op, builder->importer->guard, NULL);
    const TfValue *failure = tf_join_failures(builder->importer->arena, goes_on, holds);
    goes_on = failure ? failure
                      : tf_tensor(builder->importer->arena,
                                  hlo_and(pass.op.builder, tf_use_tensor(&pass.op, goes_on),
                                          holds->parts[TF_DATA]));
  }
  end_pass(builder, &pass);
  *scope = pass.scope;
  return goes_on;
}

// The while's tuple: the carried parts, then what the body and the condition capture.
typedef struct State {
  HloVector elements;
  int carried_count;
  Map positions;  // Of captures.
} State;

static const int *add_captures(Arena *arena, State *state, const ImportScope *scope) {
  int *positions = ARENA_ARRAY(arena, int, state->carried_count + scope->captures.count);
  for (int i = 0; i < state->carried_count; i++) positions[i] = i;
  for (int i = 0; i < scope->captures.count; i++) {
    Hlo *capture = scope->captures.at[i];
    int *position = &positions[state->carried_count + i];
    const int *earlier = map_get_pointer(&state->positions, capture);
    *position = earlier ? *earlier : state->elements.count;
    if (earlier) continue;
    map_put_pointer(&state->positions, capture, position);
    VECTOR_PUSH(arena, &state->elements, capture);
  }
  return positions;
}

static HloComputation *finish(HloBuilder *b, Hlo *root) {
  HloComputation *computation = hlo_finish(b, root);
  hlo_computation_sweep(computation);
  return computation;
}

static Hlo *emit_while(const LoopBuilder *builder, ImportScope *condition, Hlo *goes_on,
                       ImportScope *body) {
  TfImporter *importer = builder->importer;
  Arena *arena = importer->arena;
  State state = {.positions.arena = arena};
  HloVector next = {0}, test = {0};
  for (int i = 0; i < builder->slots.count; i++) {
    const Slot *slot = &builder->slots.at[i];
    for (int p = 0; p < TF_PART_COUNT; p++) {
      if (!carries(slot, p)) continue;
      VECTOR_PUSH(arena, &state.elements,
                  sized_pack(builder->op->builder, &slot->forms[p],
                             tf_use_part(builder->op, slot->initial, p)));
      VECTOR_PUSH(arena, &next,
                  sized_pack(&body->builder, &slot->forms[p],
                             import_localize(body, slot->result->parts[p])));
    }
  }
  state.carried_count = next.count;
  VECTOR_PUSH(arena, &test, import_localize(condition, goes_on));
  const int *body_positions = add_captures(arena, &state, body);
  const int *condition_positions = add_captures(arena, &state, condition);
  Hlo *initial = hlo_tuple(builder->op->builder, state.elements.at, state.elements.count);

  HloBuilder c = import_wrap_scope(&condition->parent->builder, condition, initial->shape,
                                   condition_positions, &test);
  HloBuilder b =
      import_wrap_scope(&body->parent->builder, body, initial->shape, body_positions, &next);
  if (hlo_failed(&b)) return initial;
  for (int i = state.carried_count; i < state.elements.count; i++) {
    VECTOR_PUSH(arena, &next, hlo_get_tuple_element(&b, b.computation->parameters.at[0], i));
  }
  return hlo_while(builder->op->builder, initial, finish(&c, test.at[0]),
                   finish(&b, hlo_tuple(&b, next.at, next.count)));
}

// `outcome` is the while, or the failure of its condition.
static const TfValue *final_value(const LoopBuilder *builder, const Slot *slot,
                                  const TfValue *outcome, int *next_element) {
  Arena *arena = builder->importer->arena;
  if (tf_is_failure(slot->initial)) {
    return tf_join_failures(arena, tf_join_failures(arena, slot->initial, slot->result), outcome);
  }
  if (!carries(slot, 0) && !carries(slot, 1)) return slot->initial;
  if (tf_is_failure(outcome)) return outcome;
  TfValue value = *slot->initial;
  for (int p = 0; p < TF_PART_COUNT; p++) {
    if (!carries(slot, p)) continue;
    HloBuilder *b = builder->op->builder;
    value.parts[p] = sized_unpack(
        b, &slot->forms[p], hlo_get_tuple_element(b, outcome->parts[TF_DATA], (*next_element)++));
  }
  return tf_value(arena, value);
}

static TfValues build_while(TfOp *op, const TfLoop *loop, TfValues initial) {
  TfImporter *importer = tf_importer(op);
  LoopBuilder builder = {
      .op = op, .importer = importer, .loop = loop, .has_slot.arena = importer->arena};
  for (int i = 0; i < initial.count; i++) {
    VECTOR_PUSH(importer->arena, &builder.slots, (Slot){.initial = initial.at[i]});
  }
  ImportScope *body = settle_body(&builder), *condition;
  if (hlo_failed(op->builder)) return initial;
  const TfValue *outcome = import_condition(&builder, &condition);
  if (hlo_failed(op->builder)) return initial;
  outcome = tf_is_failure(outcome)
                ? loop_failure(&builder, outcome)
                : tf_tensor(importer->arena,
                            emit_while(&builder, condition, outcome->parts[TF_DATA], body));
  TfValues values = {0};
  for (int i = 0, next_element = 0; i < builder.slots.count; i++) {
    const Slot *slot = &builder.slots.at[i];
    const TfValue *value = final_value(&builder, slot, outcome, &next_element);
    if (slot->resource) {
      tf_store(importer, slot->resource, value);
    } else {
      VECTOR_PUSH(importer->arena, &values, value);
    }
  }
  return values;
}

// Null unless the test's answer is known now.
static const HloLiteral *known_test(TfOp *op, const TfLoop *loop, TfValues values) {
  TfImporter *importer = tf_importer(op);
  TfJournal journal;
  tf_open_journal(importer, &journal);
  const TfValue *goes_on = loop->test(op, values, loop->context);
  tf_roll_back(importer);
  if (hlo_failed(op->builder) || tf_is_failure(goes_on)) return NULL;
  return import_constant_value(importer->constants, goes_on->parts[TF_DATA]);
}

// Lets shapes and lists change from one iteration to the next. Changes nothing if it fails.
static bool unroll(TfOp *op, const TfLoop *loop, TfValues *values) {
  TfImporter *importer = tf_importer(op);
  TfJournal journal;
  tf_open_journal(importer, &journal);
  TfValues current = *values;
  bool has_ended = false;
  for (int i = 0; i <= MAX_UNROLLED_ITERATIONS && !tf_is_exhausted(importer); i++) {
    const HloLiteral *goes_on = known_test(op, loop, current);
    has_ended = goes_on && !hlo_literal_get_int(goes_on, 0);
    if (!goes_on || has_ended) break;
    current = loop->step(op, current, loop->context);
    if (hlo_failed(op->builder)) break;
  }
  TfWrites writes = tf_roll_back(importer);
  if (!has_ended) return false;
  for (int i = 0; i < writes.count; i++)
    tf_store(importer, writes.at[i].resource, writes.at[i].value);
  *values = current;
  return true;
}

TfValues tf_build_loop(TfOp *op, const TfLoop *loop, TfValues values) {
  TfImporter *importer = tf_importer(op);
  if (importer->loop_depth == MAX_LOOP_DEPTH) {
    hlo_fail(op->builder, "loops are nested more than %d deep", MAX_LOOP_DEPTH);
  }
  if (hlo_failed(op->builder)) return values;
  importer->loop_depth++;
  bool is_unrolled = map_get_pointer(importer->unrolled_loops, op->node->node->source) &&
                     unroll(op, loop, &values);
  if (!is_unrolled && !hlo_failed(op->builder)) values = build_while(op, loop, values);
  importer->loop_depth--;
  return values;
}
